from dataclasses import dataclass

import numpy as np

from rsaframe import Sample, TrainingSet
from rsaframe.errors import require


@dataclass(frozen=True)
class ClassWeight:
    """Multiply each class's C by (n / 2 n_class)^power, or by the weights given outright."""

    power: float = 1.0
    minority: float | None = None
    majority: float | None = None

    def __post_init__(self) -> None:
        require(0 <= self.power <= 4, f"balancer.power must be from 0 to 4, not {self.power}.")
        for name, weight in (("minority", self.minority), ("majority", self.majority)):
            require(weight is None or 0 < weight < np.inf, f"balancer.{name} must be above 0, not {weight}.")

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        sides = training.sides()
        small, large = ((len(training) / (2 * len(side))) ** self.power for side in sides)
        if self.minority or self.majority:
            small, large = self.minority or 1.0, self.majority or 1.0
        weights = (small, large) if training.positive[sides[0][0]] else (large, small)
        return [Sample(np.arange(len(training)), *weights)]
