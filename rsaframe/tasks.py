"""Bases for tasks with one label per residue. A new task adds its `classes` and `labels`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rsaframe.alphabet import GAP, codes
from rsaframe.arrays import Floats, Ints
from rsaframe.chain import Chain
from rsaframe.evaluation import metrics
from rsaframe.stages import Prediction, Table, Task, state


def labelled(task: Task, chains: Sequence[Chain], arrays: Sequence[Floats]) -> tuple[Floats, Ints, Floats]:
    """For every residue that has a label: the label, the index of its chain, and its row of `arrays`."""
    labels = np.concatenate([task.labels(chain) for chain in chains])
    known = ~np.isnan(labels)
    owners = np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])
    return labels[known], owners[known], np.concatenate(arrays)[known]


def fit_logistic(x: Floats, classes: Ints, n_classes: int) -> Floats:
    """(features + 1, classes) weights for `probabilities`."""
    from sklearn.linear_model import LogisticRegression

    # One average row of each class, so that a class missing from a small sample is rare and not impossible.
    centre, spread = x.mean(axis=0), x.std(axis=0) + 1e-9
    rows = np.vstack([(x - centre) / spread, np.zeros((n_classes, x.shape[1]))])
    model = LogisticRegression(max_iter=1000).fit(rows, np.append(classes, range(n_classes)))
    slopes = model.coef_.T / spread[:, None]
    weights = np.vstack([slopes, model.intercept_ - centre @ slopes])
    return np.pad(weights, ((0, 0), (n_classes - weights.shape[1], 0)))


def probabilities(x: Floats, weights: Floats) -> Floats:
    logits = x @ weights[:-1] + weights[-1]
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def residue_columns(chain: Chain) -> dict[str, Sequence[object]]:
    return {"position": range(1, len(chain) + 1), "residue": chain.sequence}


def rounded(values: Floats, digits: int = 3) -> list[object]:
    return list((values.astype(float).round(digits) + 0).tolist())


def _mean_by_amino_acid(task: Task, chains: Sequence[Chain]) -> Floats:
    """(amino acids, classes) shares, or (amino acids, 1) means; the overall figure for one never seen."""
    labels, _, residues = labelled(task, chains, [codes(chain.sequence) for chain in chains])
    values = np.eye(len(task.classes))[labels.astype(int)] if task.classes else labels[:, None]
    return np.array([values[residues == k if k in residues else ...].mean(axis=0) for k in range(GAP)])


@dataclass(frozen=True, kw_only=True)
class _PerResidue:
    calibration: Floats | None = state()

    calibrated_in_folds: ClassVar[bool] = False

    @property
    def classes(self) -> tuple[str, ...]:
        return ()

    def labels(self, chain: Chain) -> Floats:
        raise NotImplementedError

    def on(self, chains: Sequence[Chain]) -> Self:
        return self


@dataclass(frozen=True, kw_only=True)
class Classification(_PerResidue):
    def calibrate(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> Self:
        observed, _, margins = labelled(self, chains, [np.asarray(p.margins) for p in predictions])
        return replace(self, calibration=fit_logistic(margins, observed.astype(int), len(self.classes)))

    def decode(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> list[Prediction]:
        if self.calibration is None:
            return list(predictions)
        return [replace(p, probabilities=probabilities(np.asarray(p.margins), self.calibration)) for p in predictions]

    def table(self, chain: Chain, prediction: Prediction) -> Table:
        columns = residue_columns(chain) | {"state": [self.classes[int(k)] for k in prediction.values]}
        shares = () if prediction.probabilities is None else prediction.probabilities.T
        return columns | {f"p_{name}": rounded(share) for name, share in zip(self.classes, shares, strict=False)}

    def metrics(self, chains: Sequence[Chain], predictions: Sequence[Prediction], weights: Floats) -> dict[str, Floats]:
        observed, chain, rows = labelled(self, chains, [np.column_stack([p.values, p.scores]) for p in predictions])
        size = len(self.classes)
        counts = metrics.confusion(observed.astype(int), rows[:, 0].astype(int), size, chain, weights)
        recalls = metrics.recalls(counts)
        ranked = [metrics.ranking(observed == k, rows[:, 1 + k], chain, weights) for k in range(size == 2, size)]
        areas, precisions = np.mean(ranked, axis=0)
        return {
            "auc": areas,
            "accuracy": metrics.accuracy(counts),
            "balanced_accuracy": recalls.mean(axis=1),
            "mcc": metrics.mcc(counts),
            "average_precision": precisions,
            **{f"recall.{name}": recall for name, recall in zip(self.classes, recalls.T, strict=True)},
        }

    def baselines(self, train: Sequence[Chain], test: Sequence[Chain]) -> dict[str, list[Prediction]]:
        """Each amino acid's commonest class."""
        shares = _mean_by_amino_acid(self, train)
        scores = [shares[codes(chain.sequence)] for chain in test]
        return {"majority": [Prediction(score.argmax(axis=1), score) for score in scores]}


@dataclass(frozen=True, kw_only=True)
class Regression(_PerResidue):
    def calibrate(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> Self:
        return self

    def decode(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> list[Prediction]:
        return list(predictions)

    def table(self, chain: Chain, prediction: Prediction) -> Table:
        return residue_columns(chain) | {"value": rounded(prediction.values, 4)}

    def metrics(self, chains: Sequence[Chain], predictions: Sequence[Prediction], weights: Floats) -> dict[str, Floats]:
        observed, chain, values = labelled(self, chains, [p.values for p in predictions])
        return {
            "pearson": metrics.pearson(observed, values.astype(float), chain, weights),
            "mae": metrics.mean(np.abs(observed - values), chain, weights),
        }

    def baselines(self, train: Sequence[Chain], test: Sequence[Chain]) -> dict[str, list[Prediction]]:
        """Each amino acid's mean."""
        means = _mean_by_amino_acid(self, train)
        scores = [means[codes(chain.sequence)] for chain in test]
        return {"mean": [Prediction(score[:, 0], score) for score in scores]}
