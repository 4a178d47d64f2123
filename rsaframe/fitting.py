"""Trains a pipeline on several folds at once, so that they share every pass over the kernel."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rsaframe import contracts
from rsaframe.arrays import Floats, Ints
from rsaframe.balancing import TrainingSet, pose
from rsaframe.cache import Cache, digest
from rsaframe.chain import Chain
from rsaframe.errors import require
from rsaframe.evaluation.splits import Fold
from rsaframe.parallel import thread_map
from rsaframe.pipeline import Pipeline
from rsaframe.progress import progress
from rsaframe.registry import identity_of
from rsaframe.stages import Contest, Prediction
from rsaframe.svm.gram import Gram
from rsaframe.svm.machine import Solution
from rsaframe.svm.problem import Problem
from rsaframe.svm.rows import Selected
from rsaframe.windows import Windows

_SHARED = Cache("classifiers")


@dataclass
class Classifier:
    """One contest in one fold."""

    fold: Fold
    contest: Contest
    margins: Floats | None = None
    """Of the residues of the fold's test chains."""
    ensemble: list[Solution] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fitted:
    pipeline: Pipeline
    """With the state that its stages learnt in this fold."""
    classifiers: list[Classifier]
    predictions: list[Prediction]
    """For the test chains, not yet decoded."""


def fit_folds(
    pipeline: Pipeline, chains: Sequence[Chain], folds: Sequence[Fold], *, share: str | None = None
) -> list[Fitted]:
    """With `share`, a fingerprint of the chains, classifiers that another job has trained are reused."""
    labels = contracts.labels(pipeline.task, chains)
    if not pipeline.learns_features:
        return _fit_on_one_kernel(pipeline, chains, labels, folds, share)
    for stage in pipeline.descriptors:  # what they cache, such as ESM-2's output, the encoder's fit can then use
        if getattr(stage, "shares_work", False):
            contracts.described(stage, chains, pipeline.window)
    fitted = []
    for fold in folds:
        learnt = pipeline.with_features_fitted([chains[k] for k in fold.train], [labels[k] for k in fold.train])
        fitted += _fit_on_one_kernel(learnt, chains, labels, [fold], share)
    return fitted


def contest_name(contest: Contest, classes: Sequence[str]) -> str:
    return "-vs-".join(classes[side[0]] if len(side) == 1 else "rest" for side in contest if side) or "regression"


def _fit_on_one_kernel(
    pipeline: Pipeline,
    chains: Sequence[Chain],
    labels: list[Floats],
    folds: Sequence[Fold],
    share: str | None,
) -> list[Fitted]:
    by_fold = [[Classifier(fold, contest) for contest in pipeline.contests] for fold in folds]
    missing = [classifier for classifiers in by_fold for classifier in classifiers]
    if share:
        missing = [c for c in missing if not _recall(c, _key(pipeline, share, c))]
    if missing:
        _train(pipeline, chains, np.concatenate(labels), missing)
    for classifier in missing if share else ():
        record = json.dumps([classifier.curves, classifier.notes])
        _SHARED.put(_key(pipeline, share, classifier), {"margins": classifier.margins, "record": record})
    fitted = []
    for fold, classifiers in zip(folds, by_fold, strict=True):
        margins = np.column_stack([np.asarray(classifier.margins) for classifier in classifiers])
        predictions = pipeline.combined(margins, [len(chains[k]) for k in fold.test]) if len(fold.test) else []
        fitted.append(Fitted(pipeline, classifiers, predictions))
    return fitted


def _train(pipeline: Pipeline, chains: Sequence[Chain], labels: Floats, classifiers: list[Classifier]) -> None:
    windows = pipeline.windows(chains)
    gram = Gram.of(windows, pipeline.kernel, windows.feature_weights() if pipeline.feature_weights else None)
    chain_of = np.repeat(np.arange(len(chains)), np.diff(windows.starts))
    clusters = np.unique([str(chain.cluster) for chain in chains], return_inverse=True)[1]

    # Balancers may solve too, several at a time, so each gets half the budget and small ones run more at once.
    solver = replace(pipeline.solver, memory=pipeline.solver.memory / 2)
    at_once = max(2, int(pipeline.solver.memory / (100 + len(windows) ** 2 / 2e6)))

    def balance(classifier: Classifier) -> list[tuple[Gram, Problem]]:
        contest = classifier.contest
        rows = _training_rows(pipeline, windows, labels, classifier)
        if not pipeline.task.classes:
            return [(gram, Problem.regression(rows, labels[rows], solver.C, solver.epsilon))]
        positive = np.isin(labels[rows], contest.positive)
        own = replace(gram, rows=Selected(windows, rows))
        training = TrainingSet(
            positive.copy(),
            chain_of[rows],
            clusters[chain_of[rows]],
            own,
            solver,
            classifier.curves,
            classifier.notes,
        )
        # Seeded by what it is, so that a classifier is the same whichever others are trained with it.
        rng = np.random.default_rng([pipeline.seed, int(digest(classifier.fold.name, tuple(contest)), 16)])
        samples = contracts.balanced(pipeline.balancer, training, rng)
        bar.update()
        return [pose(sample, gram, rows, positive, solver.C) for sample in samples]

    with progress("Balancing", len(classifiers), " classifiers") as bar:
        posed = thread_map(balance, classifiers, at_once=at_once)
    solutions = iter(pipeline.solver.solve_each([problem for problems in posed for problem in problems]))
    for classifier, problems in zip(classifiers, posed, strict=True):
        classifier.ensemble = [next(solutions) for _ in problems]
        tested = windows.rows_of(classifier.fold.test)
        classifier.margins = np.mean([solution.margins[tested] for solution in classifier.ensemble], axis=0)
        if not all(solution.converged for solution in classifier.ensemble):
            classifier.notes["solver"] = "did not converge"


def _training_rows(pipeline: Pipeline, windows: Windows, labels: Floats, classifier: Classifier) -> Ints:
    rows = windows.rows_of(classifier.fold.train)
    rows = rows[~np.isnan(labels[rows])]
    for side in filter(None, classifier.contest):
        require(
            np.isin(labels[rows], side).any(),
            f"No residue is {' or '.join(pipeline.task.classes[k] for k in side)} among the training chains of "
            f"{classifier.fold.name}. Add chains, or choose a threshold that both classes reach.",
        )
    classes = classifier.contest.positive + classifier.contest.negative
    return rows[np.isin(labels[rows], classes)] if classes else rows


def _key(pipeline: Pipeline, share: str | None, classifier: Classifier) -> str:
    stages = (pipeline.task, pipeline.encoder, *pipeline.descriptors, pipeline.kernel, pipeline.balancer)
    settings = (pipeline.solver, pipeline.window, pipeline.feature_weights, pipeline.seed)
    fold = classifier.fold
    return digest(share, *map(identity_of, stages), settings, fold.name, fold.train, fold.test, classifier.contest)


def _recall(classifier: Classifier, key: str) -> bool:
    if entry := _SHARED.get(key):
        classifier.margins = entry["margins"]
        classifier.curves, classifier.notes = json.loads(entry["record"].item())
    return bool(entry)
