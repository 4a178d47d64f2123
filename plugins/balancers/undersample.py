from dataclasses import dataclass

import numpy as np

from rsaframe import Sample, TrainingSet

from .duplicate import draw


@dataclass(frozen=True)
class Undersample:
    """Keep a random part of the majority class, as large as the minority."""

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        minority, majority = training.sides()
        return [Sample(np.append(minority, draw(majority, len(minority), rng)))]
