"""Paired differences between runs that resampled the same clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.errors import require, unknown
from rsaframe.evaluation.scores import interval

HEADLINES = ("pearson", "accuracy", "auc", "mcc", "ndo", "chain_mcc")


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    parameters: Mapping[str, str]
    metrics: Mapping[str, float]
    pairing: str
    resamples: Mapping[str, Floats]


@dataclass(frozen=True)
class Comparison:
    runs: Sequence[Run]
    """The first is the reference."""
    metrics: Sequence[str]

    @classmethod
    def of(cls, runs: Sequence[Run], metrics: Sequence[str] = ()) -> "Comparison":
        for run in runs:
            require(
                run.pairing == runs[0].pairing,
                f"'{run.name}' and '{runs[0].name}' differ in their chains, labels or folds, so they cannot be paired. "
                "Run both with the same dataset, task, folds and seed.",
            )
        shared = [
            name for name in runs[0].resamples if all(name in run.resamples and name in run.metrics for run in runs)
        ]
        for name in set(metrics) - set(shared):
            raise unknown("metric", name, shared)
        return cls(runs, metrics or [name for name in HEADLINES if name in shared] or shared[:3])

    @property
    def differing(self) -> list[str]:
        """Parameters that differ, leaving out the options that merely come with a different plugin."""
        names = sorted({name for run in self.runs for name in run.parameters})
        values = {name: {run.parameters[name] for run in self.runs if name in run.parameters} for name in names}
        return [name for name in names if len(values[name]) > 1 or ("." not in name and not self._everywhere(name))]

    def _everywhere(self, name: str) -> bool:
        return all(name in run.parameters for run in self.runs)

    def difference(self, run: Run, metric: str) -> tuple[float, float, float]:
        """From the reference, with its 95% interval."""
        reference = self.runs[0]
        paired = np.asarray(run.resamples[metric]) - reference.resamples[metric]
        return run.metrics[metric] - reference.metrics[metric], *interval(paired)
