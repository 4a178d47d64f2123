from dataclasses import dataclass

import numpy as np

from rsaframe import Contest
from rsaframe.arrays import Floats, Ints

from .dag import one_versus_one


@dataclass(frozen=True)
class Jury:
    """Each class sums its signed margins in the one-versus-one and one-versus-rest classifiers."""

    def contests(self, n_classes: int) -> list[Contest]:
        rests = [Contest((k,), tuple(j for j in range(n_classes) if j != k)) for k in range(n_classes)]
        return one_versus_one(n_classes) + (rests if n_classes > 2 else [])

    def combine(self, margins: Floats, n_classes: int) -> tuple[Ints, Floats]:
        signs = [
            [(c.positive == (k,)) - (c.negative == (k,)) for k in range(n_classes)] for c in self.contests(n_classes)
        ]
        scores = margins @ np.array(signs)
        return scores.argmax(axis=1), scores
