from dataclasses import dataclass

import numpy as np

from rsaframe import Sample, TrainingSet
from rsaframe.errors import require

from .duplicate import draw


@dataclass(frozen=True)
class Ensemble:
    """Average SVMs trained on several undersamples, which between them cover as much of the majority as they can."""

    members: int = 5

    def __post_init__(self) -> None:
        require(self.members >= 1, f"balancer.members must be 1 or more, not {self.members}.")

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        minority, majority = training.sides()
        parts = draw(majority, self.members * len(minority), rng).reshape(self.members, -1)
        return [Sample(np.append(minority, part)) for part in parts]
