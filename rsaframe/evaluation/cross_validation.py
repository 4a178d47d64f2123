"""Cross-validation by homology cluster."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe import contracts
from rsaframe.chain import Chain
from rsaframe.evaluation.scores import Scores, baselines_of, score
from rsaframe.evaluation.splits import Fold, folds_of, inner_fold, overlap
from rsaframe.fitting import Fitted, contest_name, fit_folds
from rsaframe.stages import Prediction, Task
from rsaframe.study import Study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    study: Study
    chains: list[Chain]
    """The chains that were tested; `folds` and `predictions` follow their order."""
    folds: list[str]
    predictions: list[Prediction]
    scores: Scores
    curves: dict[str, list[float]]
    """From the balancer, such as `fitness.best.fold1.exposed-vs-buried`."""
    notes: dict[str, str]

    @property
    def metrics(self) -> dict[str, float]:
        return self.scores.metrics

    def __repr__(self) -> str:
        from rsaframe.report.summary import summary

        return summary(self)


def planned_folds(study: Study) -> list[Fold]:
    return folds_of(study.chains, study.settings.folds, study.settings.pipeline.seed)


def cross_validate(study: Study, *, share: bool = False) -> Evaluation:
    """With `share`, classifiers are kept in the cache for the other jobs of a sweep."""
    chains, task, folds = study.chains, study.settings.pipeline.task, planned_folds(study)
    notes = {}
    if related := overlap(chains, folds[0]):
        notes["overlap"] = (
            f"{len(related)} test chains have a relative among the training chains: {', '.join(related[:10])}"
        )
    results, tuned = _fit(study, folds, study.fingerprint if share else None)
    if any(tuned):
        notes["tuned"] = "; ".join(f"{fold.name} {choice}" for fold, choice in zip(folds, tuned, strict=True))

    tested, predictions = [], []
    curves: dict[str, list[float]] = {}
    remarks: dict[str, Counter[str]] = defaultdict(Counter)
    for fold in folds:
        fitted, decoder = results[fold.name]
        test = [chains[k] for k in fold.test]
        tested += test
        with contracts.blaming(task):
            predictions += decoder.decode(test, fitted.predictions)
        for classifier in fitted.classifiers:
            suffix = f"{fold.name}.{contest_name(classifier.contest, task.classes)}"
            curves |= {f"{name}.{suffix}": values for name, values in classifier.curves.items() if values}
            for name, text in classifier.notes.items():
                remarks[name][text] += 1
    notes |= {name: "; ".join(f"{text} ({n} classifiers)" for text, n in c.items()) for name, c in remarks.items()}
    names = [fold.name for fold in folds for _ in fold.test]
    scores = score(
        task, tested, names, predictions, baselines_of(task, chains, folds), study.settings.pipeline.contests
    )
    means = _mean_curves(curves)
    scores.metrics.update({name: values[-1] for name, values in means.items()})
    return Evaluation(study, tested, names, predictions, scores, means | curves, notes)


def _mean_curves(curves: dict[str, list[float]]) -> dict[str, list[float]]:
    """Each series averaged over classifiers; one that stopped early stays at its last value."""
    by_series = defaultdict(list)
    for name, values in curves.items():
        by_series[name.rpartition(".fold")[0]].append(values)
    return {
        name: np.mean([np.pad(curve, (0, max(map(len, own)) - len(curve)), "edge") for curve in own], axis=0).tolist()
        for name, own in by_series.items()
    }


def _fit(study: Study, folds: Sequence[Fold], share: str | None) -> tuple[dict[str, tuple[Fitted, Task]], list[str]]:
    """For each fold its classifiers and its calibrated task; and what tuning chose."""
    chains, pipeline, tuning = study.chains, study.settings.pipeline, study.settings.tuning
    tuned = tuning.choose(pipeline, chains, folds, share)
    results = {}
    for choice in dict.fromkeys(tuned):
        outer = [fold for fold, own in zip(folds, tuned, strict=True) if own == choice]
        inner = [inner_fold(chains, fold, pipeline.seed) for fold in outer if pipeline.task.calibrated_in_folds]
        fitted = fit_folds(tuning.candidates(pipeline)[choice], chains, outer + inner, share=share)
        for k, fold in enumerate(outer):
            task = pipeline.task
            if inner:
                with contracts.blaming(task):
                    task = task.calibrate([chains[i] for i in inner[k].test], fitted[len(outer) + k].predictions)
            results[fold.name] = fitted[k], task
    return results, tuned
