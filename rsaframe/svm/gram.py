"""The kernel matrix of a set of rows, computed tile by tile and never stored."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from rsaframe.arrays import Floats, Ints
from rsaframe.parallel import cores, thread_map
from rsaframe.svm.kernels import Kernel, Linear
from rsaframe.svm.rows import Dense, Rows, Stacked, blocks

TILE_ROWS, TILE_COLUMNS = 512, 384  # a float32 tile stays in a 1 MB cache between the product and the exp
PANEL = 8192  # columns whose features are expanded at a time


@dataclass(frozen=True)
class Gram:
    rows: Rows
    kernel: Kernel
    weights: Floats | None = None
    """Scales each feature before the kernel sees it."""
    centre: Floats | None = None
    dtype: DTypeLike = np.float32

    @classmethod
    def of(cls, rows: Rows, kernel: Kernel, weights: Floats | None = None) -> "Gram":
        centre = rows.take(_spread(len(rows))).mean(axis=0) if kernel.stationary else None
        return cls(rows, kernel, weights, centre)

    def accurate_to(self, error: float, coefficient_norm: float) -> "Gram":
        """Use float64 if float32 rounding could move a product with such coefficients by about `error`."""
        sample = _spread(len(self.rows))
        precise = replace(self, dtype=np.float64)
        left, right = precise.factor(sample, left=True), precise.factor(sample, left=False)
        summed = np.einsum("ij,ij->i", np.abs(left), np.abs(right)).max()
        size = np.abs(self.kernel.finish(np.einsum("ij,ij->i", left, right))).max()
        # An exponential turns the rounding of a large sum into a relative error of the kernel value.
        relative = np.finfo(np.float32).eps * (max(1, summed / 2) if self.kernel.stationary else 4)
        return precise if relative * size * coefficient_norm > error or relative > 1e-5 else self

    def with_vectors(self, vectors: Floats) -> tuple["Gram", Ints]:
        """The same kernel with more rows at the end, and their indices."""
        rows = Stacked([self.rows, Dense(vectors)])
        return replace(self, rows=rows), np.arange(len(self.rows), len(rows))

    def factor(self, indices: Ints, *, left: bool) -> Floats:
        x = self.rows.take(indices)
        if self.centre is not None:
            x = np.subtract(x, self.centre, dtype=np.result_type(x, self.dtype))
        x = x.astype(self.dtype, copy=False)
        if self.weights is not None:
            x *= self.weights
        return self.kernel.factor(x, left=left)

    def tile(self, left: Floats, right: Floats) -> Floats:
        return self.kernel.finish(left @ right.T)

    def diagonal(self, indices: Ints) -> Floats:
        left, right = self.factor(indices, left=True), self.factor(indices, left=False)
        return self.kernel.finish(np.einsum("ij,ij->i", left, right))

    def dot(self, rows: Ints, columns: Ints, coefficients: Floats) -> Floats:
        """`K[rows, columns] @ coefficients` in float64. Neither list of indices may have repeats."""
        result = np.zeros((len(rows), *coefficients.shape[1:]))
        if not len(rows) or not len(columns):
            return result
        if isinstance(self.kernel, Linear):
            return self._linear_dot(rows, columns, coefficients)
        # Mixing the signs keeps the float32 sum within a tile small, however the rows are sorted.
        order = np.random.default_rng(0).permutation(len(columns))
        columns, coefficients = columns[order], coefficients[order].astype(self.dtype)
        place = np.full(len(self.rows), -1)
        place[rows] = np.arange(len(rows))
        shared = place[columns] >= 0
        if shared.sum() < 2 * TILE_ROWS:
            return self._rectangle(rows, columns, coefficients)
        # Rows that are also columns form a symmetric block, half of which need not be computed.
        inside = place[columns[shared]]
        outside = np.setdiff1d(np.arange(len(rows)), inside, assume_unique=True)
        result[inside] = self._symmetric(columns[shared], coefficients[shared])
        result[inside] += self._rectangle(columns[shared], columns[~shared], coefficients[~shared])
        result[outside] = self._rectangle(rows[outside], columns, coefficients)
        return result

    def _rectangle(self, rows: Ints, columns: Ints, coefficients: Floats) -> Floats:
        result = np.zeros((len(rows), *coefficients.shape[1:]))
        for panel in blocks(len(columns), PANEL) if len(rows) else ():
            right = self.factor(columns[panel], left=False)

            def strip(block: slice, right: Floats = right, part: Floats = coefficients[panel]) -> None:
                left = self.factor(rows[block], left=True)
                for tile in blocks(len(right), TILE_COLUMNS):
                    result[block] += self.tile(left, right[tile]) @ part[tile]

            thread_map(strip, blocks(len(rows), TILE_ROWS))
        return result

    def _symmetric(self, indices: Ints, coefficients: Floats) -> Floats:
        result = np.zeros(coefficients.shape)
        strips = [slice(start, start + TILE_ROWS) for start in range(0, len(indices), TILE_ROWS)]
        for start in range(0, len(indices), PANEL):
            panel = slice(start, start + PANEL)
            right = self.factor(indices[panel], left=False)

            def strip(block: slice, right: Floats = right, panel: slice = panel) -> Floats:
                """Add to this block's rows; return what the mirror image adds to the panel's."""
                left, part = self.factor(indices[block], left=True), coefficients[panel]
                own = slice(max(0, block.start - panel.start), max(0, block.stop - panel.start))
                result[block] += self.tile(left, right[own]) @ part[own]
                mirrored = np.zeros_like(part)
                for first in range(own.stop, len(right), TILE_COLUMNS):
                    tile = slice(first, first + TILE_COLUMNS)
                    values = self.tile(left, right[tile])
                    result[block] += values @ part[tile]
                    mirrored[tile] = values.T @ coefficients[block]
                return mirrored

            above = strips[: panel.stop // TILE_ROWS]
            mirror = np.zeros_like(result[panel])
            for batch in blocks(len(above), 32 * cores()):
                for mirrored in thread_map(strip, above[batch]):
                    mirror += mirrored
            result[panel] += mirror
        return result

    def _linear_dot(self, rows: Ints, columns: Ints, coefficients: Floats) -> Floats:
        precise = replace(self, dtype=np.float64)
        normal = sum(
            precise.factor(columns[block], left=False).T @ coefficients[block]
            for block in blocks(len(columns), TILE_ROWS)
        )
        parts = [precise.factor(rows[block], left=True) @ normal for block in blocks(len(rows), TILE_ROWS)]
        return np.concatenate(parts)


def _spread(length: int) -> Ints:
    return np.arange(0, length, max(1, length // 256))
