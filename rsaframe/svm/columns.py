"""Kernel columns kept for reuse, since the same few variables change from one step to the next."""

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.parallel import thread_map
from rsaframe.svm.gram import TILE_COLUMNS, TILE_ROWS, Gram
from rsaframe.svm.kernels import Linear
from rsaframe.svm.problem import Problem
from rsaframe.svm.rows import blocks


class Columns:
    """The kernel among the variables of one problem. As many columns as fit are kept in `buffer` (bytes)."""

    def __init__(self, gram: Gram, problem: Problem, buffer: Ints) -> None:
        self._gram, self._problem = gram, problem
        self.rows, self.members = np.unique(problem.rows, return_inverse=True)
        column_bytes = len(self.rows) * np.dtype(gram.dtype).itemsize
        capacity = 0 if isinstance(gram.kernel, Linear) else len(buffer) // column_bytes
        self._table = buffer[: capacity * column_bytes].view(gram.dtype).reshape(capacity, len(self.rows))
        self._kept = np.zeros(0, int)

    def all_fit(self, u: Floats) -> bool:
        """Whether there is room for the columns of all free variables."""
        return bool(np.count_nonzero(self._problem.free(u)) <= len(self._table))

    def dot(self, step: Floats, u: Floats) -> Floats:
        """K @ step. Only variables that are free in `u` are likely to move again, so only their columns are kept."""
        sums = np.bincount(self.members, step)
        free = np.bincount(self.members, self._problem.free(u)) > 0
        worth_keeping = np.setdiff1d(np.flatnonzero(free & (sums != 0)), self._kept)
        self._keep(np.random.default_rng(0).permutation(worth_keeping)[: len(self._table) - len(self._kept)])

        known = sums[self._kept].astype(self._table.dtype)
        parts = thread_map(lambda block: known[block] @ self._table[block], blocks(len(known), 256))
        sums[self._kept] = 0
        others = np.flatnonzero(sums)
        return np.asarray(sum(parts, self._gram.dot(self.rows, self.rows[others], sums[others]))[self.members])

    def _keep(self, columns: Ints) -> None:
        if not len(columns):
            return
        table = self._table[len(self._kept) :][: len(columns)]
        left = self._gram.factor(self.rows[columns], left=True)

        def fill(block: slice) -> None:
            right = self._gram.factor(self.rows[block], left=False)
            for tile in blocks(len(left), TILE_COLUMNS):
                table[tile, block] = self._gram.tile(left[tile], right)

        thread_map(fill, blocks(len(self.rows), TILE_ROWS))
        self._kept = np.append(self._kept, columns)
