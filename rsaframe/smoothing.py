"""Averages along a chain."""

import numpy as np

from rsaframe.arrays import Floats


def running_mean(values: Floats, reach: int) -> Floats:
    """The mean of the rows within `reach` of each row; near the ends, of those that exist."""
    sums = np.cumsum(values, axis=0, dtype=np.float64)
    sums = np.concatenate([np.zeros_like(sums[:1]), sums])
    position = np.arange(len(values))
    first, last = np.maximum(position - reach, 0), np.minimum(position + reach + 1, len(values))
    means: Floats = ((sums[last] - sums[first]).T / (last - first)).T
    return means
