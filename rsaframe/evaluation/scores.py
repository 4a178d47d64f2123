"""Pooled and per-fold metrics with intervals, for the model and for each baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe import contracts
from rsaframe.arrays import Floats
from rsaframe.cache import digest
from rsaframe.chain import Chain
from rsaframe.evaluation import metrics
from rsaframe.evaluation.splits import Fold
from rsaframe.fitting import contest_name
from rsaframe.stages import Contest, Prediction, Task
from rsaframe.tasks import labelled

RESAMPLES = 1000


@dataclass(frozen=True)
class Scores:
    metrics: dict[str, float]
    """Flat: `auc`, `auc.low`, `auc.high`, `fold1.auc`, `baseline.majority.auc`. Undefined ones are left out."""
    resamples: dict[str, Floats]
    """Each of the model's metrics under each resampling of the clusters."""
    pairing: str
    """Equal for two runs only if their chains, labels, clusters and folds are, and so their resamples."""


def score(
    task: Task,
    chains: Sequence[Chain],
    folds: Sequence[str],
    predictions: Sequence[Prediction],
    baselines: Mapping[str, Sequence[Prediction]],
    contests: Sequence[Contest] = (),
) -> Scores:
    """`folds` names the fold of each chain."""
    fold_names = sorted(set(folds), key=lambda name: (len(name), name))
    names, clusters = np.unique([str(chain.cluster) for chain in chains], return_inverse=True)
    # A fixed seed gives every run on these chains the same resamples, which is what pairs them.
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    in_fold = np.array(folds) == np.array(fold_names)[:, None]
    weights = np.vstack([np.ones(len(chains)), in_fold, draws[:, clusters]])

    with contracts.blaming(task):
        own = task.metrics(chains, predictions, weights) | _by_contest(task, chains, predictions, contests, weights)
        trivial = {
            f"baseline.{baseline}.{name}": values
            for baseline, guesses in baselines.items()
            for name, values in task.metrics(chains, guesses, weights).items()
        }
    flat: dict[str, float] = {}
    for name, values in (own | trivial).items():
        flat[name] = values[0]
        if len(names) > 1 and np.isfinite(values[-RESAMPLES:]).any():
            flat[f"{name}.low"], flat[f"{name}.high"] = interval(values[-RESAMPLES:])
        if name in own and len(fold_names) > 1:
            flat |= {f"{fold}.{name}": value for fold, value in zip(fold_names, values[1:], strict=False)}
    described = sorted(
        digest(chain.sequence, chain.cluster, fold, np.nan_to_num(labels, nan=-1e9))
        for chain, fold, labels in zip(chains, folds, contracts.labels(task, chains), strict=True)
    )
    return Scores(
        {name: float(value) for name, value in flat.items() if np.isfinite(value)},
        {name: values[-RESAMPLES:] for name, values in own.items()},
        digest(described, getattr(task, "threshold", None)),
    )


def baselines_of(task: Task, chains: Sequence[Chain], folds: Sequence[Fold]) -> dict[str, list[Prediction]]:
    """Each baseline's predictions for the test chains, fold after fold."""
    with contracts.blaming(task):
        by_fold = [task.baselines([chains[k] for k in fold.train], [chains[k] for k in fold.test]) for fold in folds]
    return {name: [guess for found in by_fold for guess in found[name]] for name in by_fold[0]}


def interval(resamples: Floats) -> tuple[float, float]:
    """The central 95%."""
    low, high = np.nanquantile(resamples, [0.025, 0.975])
    return float(low), float(high)


def _by_contest(
    task: Task,
    chains: Sequence[Chain],
    predictions: Sequence[Prediction],
    contests: Sequence[Contest],
    weights: Floats,
) -> dict[str, Floats]:
    """Each binary classifier's accuracy on the residues of its own classes."""
    if not task.classes or not contests:
        return {}
    observed, chain, margins = labelled(task, chains, [np.asarray(p.margins) for p in predictions])
    found = {}
    for contest, margin in zip(contests, margins.T, strict=True):
        own = np.isin(observed, contest.positive + contest.negative)
        right = (margin[own] > 0) == np.isin(observed[own], contest.positive)
        found[f"classifier.{contest_name(contest, task.classes)}"] = metrics.mean(right, chain[own], weights)
    return found
