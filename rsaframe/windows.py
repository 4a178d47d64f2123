"""Sliding windows over per-residue features, expanded only as they are asked for."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rsaframe.arrays import Floats, Ints


class Windows:
    """One row per residue: for each window position k encoded values and a spacer; then the descriptors.

    The spacer is 1, and the values 0, beyond the ends of the chain.
    """

    def __init__(self, encoded: Sequence[Floats], described: Sequence[Sequence[Floats]], window: int) -> None:
        half, self._unit, self._window = window // 2, encoded[0].shape[1] + 1, window
        lengths = [len(values) for values in encoded]
        self.starts = np.cumsum([0, *lengths])
        padded = np.zeros((self.starts[-1] + half * (len(lengths) + 1), self._unit), np.float32)
        padded[:, -1] = 1
        self._first = np.arange(self.starts[-1]) + half * np.repeat(np.arange(len(lengths)), lengths)
        for k, values in enumerate(encoded):
            inside = padded[self.starts[k] + half * (k + 1) :][: len(values)]
            inside[:, :-1], inside[:, -1] = values, 0
        self._windows = sliding_window_view(padded.ravel(), window * self._unit)[:: self._unit]
        columns = [np.concatenate(values, dtype=np.float32) for values in described]
        self._described = np.hstack([np.zeros((len(self), 0), np.float32), *columns])

    def __len__(self) -> int:
        return len(self._first)

    def take(self, indices: Ints) -> Floats:
        return np.hstack([self._windows[self._first[indices]], self._described[indices]])

    def rows_of(self, chains: Ints) -> Ints:
        return np.concatenate([np.arange(0), *(np.arange(self.starts[k], self.starts[k + 1]) for k in chains)])

    def feature_weights(self) -> Floats:
        """Kim & Park's W: exp(−z²/100) + 1 at z residues from the centre; 1 for spacers and descriptors."""
        weights = np.ones((self._window, self._unit), np.float32)
        weights[:, :-1] += np.exp(-((np.arange(self._window) - self._window // 2) ** 2) / 100)[:, None]
        return np.append(weights, np.ones(self._described.shape[1], np.float32))
