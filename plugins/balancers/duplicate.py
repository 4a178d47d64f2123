from dataclasses import dataclass

import numpy as np

from rsaframe import Sample, TrainingSet
from rsaframe.arrays import Ints


@dataclass(frozen=True)
class Duplicate:
    """Repeat the minority class until the classes are level."""

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        minority, majority = training.sides()
        return [Sample(np.append(majority, draw(minority, len(majority), rng)))]


def draw(pool: Ints, count: int, rng: np.random.Generator) -> Ints:
    """`count` members of the pool at random, none twice until all have been drawn."""
    return np.resize(rng.permutation(pool), count)
