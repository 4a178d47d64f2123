from dataclasses import dataclass

import numpy as np

from rsaframe import Sample, TrainingSet


@dataclass(frozen=True)
class NoBalancer:
    """Train on the residues as they are."""

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        return [Sample(np.arange(len(training)))]
