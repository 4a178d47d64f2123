"""Samplers from imbalanced-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rsaframe import Sample, TrainingSet
from rsaframe.errors import require, unknown

from .duplicate import Duplicate


@dataclass(frozen=True)
class Smote:
    """Invent minority residues on the lines between neighbouring ones (Chawla et al. 2002)."""

    neighbours: int = 5

    def __post_init__(self) -> None:
        require(self.neighbours >= 1, f"balancer.neighbours must be 1 or more, not {self.neighbours}.")

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        from imblearn.over_sampling import SMOTE

        others = len(training.sides()[0]) - 1
        if not others:
            return Duplicate().balance(training, rng)
        return [_resampled(SMOTE(k_neighbors=min(self.neighbours, others)), training, rng)]


@dataclass(frozen=True)
class Imblearn:
    """Any sampler of imbalanced-learn, by its class name; from Python, also a sampler object."""

    sampler: Any = "TomekLinks"

    def __post_init__(self) -> None:
        self._fresh_sampler()

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        return [_resampled(self._fresh_sampler(), training, rng)]

    def _fresh_sampler(self) -> Any:
        from imblearn import combine, over_sampling, under_sampling
        from sklearn import clone

        if not isinstance(self.sampler, str):
            return clone(self.sampler)
        known = {name: getattr(m, name) for m in (combine, over_sampling, under_sampling) for name in m.__all__}
        if self.sampler not in known:
            raise unknown("balancer.sampler", self.sampler, known)
        return known[self.sampler]()


def _resampled(sampler: Any, training: TrainingSet, rng: np.random.Generator) -> Sample:
    """Rows that the sampler only kept become indices, so that they share the fold's kernel."""
    if "random_state" in sampler.get_params():
        sampler.set_params(random_state=int(rng.integers(2**31)))
    x = training.features(np.arange(len(training)))
    rows, labels = sampler.fit_resample(x, training.positive.astype(int))
    if hasattr(sampler, "sample_indices_"):
        return Sample(np.asarray(sampler.sample_indices_))
    kept = len(x) if np.array_equal(rows[: len(x)], x) else 0
    return Sample(np.arange(kept), synthetic=rows[kept:], synthetic_positive=labels[kept:] == 1)
