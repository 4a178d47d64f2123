"""Metrics under many weightings of the chains at once.

Each takes `chain`, the chain of every residue, and `weights` of shape (resamples, chains), and returns one value
for each resample. The pooled score, each fold's and the whole bootstrap are then one call. Undefined is NaN.
"""

import numpy as np

from rsaframe.arrays import Bools, Floats, Ints

RANK_LEVELS = 2048  # scores are ranked to this resolution, which moves an AUC by about 1e-6


def ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)


def mean(values: Floats | Bools, chain: Ints, weights: Floats) -> Floats:
    count = weights.shape[1]
    return ratio(weights @ np.bincount(chain, values, count), weights @ np.bincount(chain, minlength=count))


def pearson(x: Floats, y: Floats, chain: Ints, weights: Floats) -> Floats:
    mx, my, xx, yy, xy = (mean(values, chain, weights) for values in (x, y, x * x, y * y, x * y))
    return ratio(xy - mx * my, np.sqrt(np.maximum((xx - mx**2) * (yy - my**2), 0)))


def confusion(observed: Ints, predicted: Ints, n_classes: int, chain: Ints, weights: Floats) -> Floats:
    """(resamples, observed, predicted) counts."""
    return _histogram(observed * n_classes + predicted, n_classes**2, chain, weights).reshape(-1, n_classes, n_classes)


def accuracy(counts: Floats) -> Floats:
    return ratio(np.trace(counts, axis1=1, axis2=2), counts.sum(axis=(1, 2)))


def recalls(counts: Floats) -> Floats:
    """(resamples, classes)."""
    return ratio(np.diagonal(counts, axis1=1, axis2=2), counts.sum(axis=2))


def mcc(counts: Floats) -> Floats:
    """Matthews' correlation, in Gorodkin's form for any number of classes; 0 if either side is constant."""
    total, observed, predicted = counts.sum(axis=(1, 2)), counts.sum(axis=2), counts.sum(axis=1)
    covariance = np.trace(counts, axis1=1, axis2=2) * total - (observed * predicted).sum(axis=1)
    spreads = [total**2 - (side**2).sum(axis=1) for side in (observed, predicted)]
    return np.nan_to_num(ratio(covariance, np.sqrt(spreads[0] * spreads[1])))


def ranking(positive: Bools, scores: Floats, chain: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """The area under the ROC curve, and the average precision."""
    edges = np.unique(scores)
    if len(edges) > RANK_LEVELS:
        edges = np.unique(np.quantile(scores, np.linspace(0, 1, RANK_LEVELS), method="higher"))
    level = len(edges) - 1 - np.searchsorted(edges, scores)  # 0 is the highest
    hits, misses = (_histogram(level[side], len(edges), chain[side], weights) for side in (positive, ~positive))
    found = hits.cumsum(axis=1)
    area = ratio((misses * (found - hits / 2)).sum(axis=1), hits.sum(axis=1) * misses.sum(axis=1))
    precision = np.nan_to_num(ratio(found, found + misses.cumsum(axis=1)))
    return area, ratio((hits * precision).sum(axis=1), hits.sum(axis=1))


def calibration_error(positive: Bools, probability: Floats, chain: Ints, weights: Floats) -> Floats:
    """Expected calibration error, over ten bins of equal width."""
    bins = np.minimum(probability * 10, 9).astype(int)
    gaps = [np.abs(mean((positive - probability) * (bins == k), chain, weights)) for k in range(10)]
    return np.asarray(np.sum(gaps, axis=0))


def auc_of_columns(positive: Bools, scores: Floats) -> Floats:
    """The Wilcoxon-Mann-Whitney statistic of each column, unweighted and exact."""
    hits, misses = np.sort(scores[positive].T), np.sort(scores[~positive].T)
    wins = [
        np.searchsorted(m, h).sum() + np.searchsorted(m, h, "right").sum() for h, m in zip(hits, misses, strict=True)
    ]
    return np.asarray(np.array(wins) / float(2 * hits.shape[1] * misses.shape[1]))


def _histogram(bins: Ints, size: int, chain: Ints, weights: Floats) -> Floats:
    from scipy.sparse import csr_array

    by_chain = csr_array((np.ones(len(bins)), (bins, chain)), shape=(size, weights.shape[1]))
    return np.asarray(by_chain @ weights.T).T
