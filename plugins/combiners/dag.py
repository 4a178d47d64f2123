"""Decision DAGs over the one-versus-one classifiers (Platt et al. 2000)."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from rsaframe import Contest
from rsaframe.arrays import Floats, Ints


def one_versus_one(n_classes: int) -> list[Contest]:
    return [Contest((high,), (low,)) for low, high in combinations(range(n_classes), 2)]


@dataclass(frozen=True)
class Dag2:
    """Test the first class against the last (exposed/buried) and drop the loser, until one is left."""

    rotation: ClassVar[int] = 0

    def contests(self, n_classes: int) -> list[Contest]:
        return one_versus_one(n_classes)

    def combine(self, margins: Floats, n_classes: int) -> tuple[Ints, Floats]:
        """A class's score is its narrowest margin over any rival."""
        lead = np.full((len(margins), n_classes, n_classes), np.inf)
        low, high = np.triu_indices(n_classes, 1)
        lead[:, high, low], lead[:, low, high] = margins, -margins
        order = np.roll(np.arange(n_classes), -self.rotation)
        first, last = np.zeros(len(margins), int), np.full(len(margins), n_classes - 1)
        for _ in range(n_classes - 1):
            first_wins = lead[np.arange(len(margins)), order[first], order[last]] >= 0
            first, last = first + ~first_wins, last - first_wins
        return order[first], lead.min(axis=2)


@dataclass(frozen=True)
class Dag1(Dag2):
    """The DAG that starts with the first two classes (buried/intermediate)."""

    rotation: ClassVar[int] = 1


@dataclass(frozen=True)
class Dag3(Dag2):
    """The DAG that starts with the second and third classes (intermediate/exposed)."""

    rotation: ClassVar[int] = 2
