"""Newton's method on the SVM whose kernel is low-rank plus diagonal, ΦΦᵀ + D.

In the primal that is a linear SVM on Φ whose hinge is rounded over a width of C·D. It gives the exact solver
its start, and is the whole of the low-rank solver.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.parallel import thread_map
from rsaframe.svm.problem import Problem
from rsaframe.svm.rows import blocks

MAX_STEPS = 40
HESSIAN_ROWS_PER_FEATURE = 10
LEAST_HESSIAN_SHARE = 0.1  # a thinner sample misses the rare rows that hold some directions


class Features(Protocol):
    """Φ, with one row per variable of a problem."""

    @property
    def rank(self) -> int: ...

    def take(self, variables: Ints) -> Floats: ...

    def dot(self, w: Floats) -> Floats:
        """Φ @ w."""
        ...

    def transposed_dot(self, values: Floats) -> Floats:
        """Φᵀ @ values, where most values may be zero."""
        ...


@dataclass(frozen=True)
class StoredFeatures:
    table: Floats
    rows: Ints

    @property
    def rank(self) -> int:
        return int(self.table.shape[1])

    def take(self, variables: Ints) -> Floats:
        return self.table[self.rows[variables]]

    def dot(self, w: Floats) -> Floats:
        single = w.astype(np.float32)
        parts = thread_map(lambda block: self.table[block] @ single, blocks(len(self.table), 8192))
        return np.concatenate(parts, dtype=np.float64)[self.rows]

    def transposed_dot(self, values: Floats) -> Floats:
        sums = np.bincount(self.rows, values).astype(np.float32)
        used = np.flatnonzero(sums)

        def part(block: slice) -> Floats:
            chosen = used[block]
            parts = [sums[chosen[b]] @ self.table[chosen[b]] for b in blocks(len(chosen), 256)]
            return np.asarray(np.sum(parts, axis=0, dtype=np.float64))

        return np.asarray(sum(thread_map(part, blocks(len(used), 4096)), np.zeros(self.rank)))


@dataclass(frozen=True)
class Estimate:
    u: Floats
    w: Floats
    """Φᵀ times the change in u."""
    bias: float
    converged: bool


def minimise(
    features: Features,
    problem: Problem,
    start: Floats,
    score: Floats,
    diagonals: Sequence[Floats],
    precision: float,
    *,
    in_model: bool = False,
) -> Estimate:
    """Move on from `start`, whose true scores are given, as far as the approximate kernel suggests.

    `diagonals` narrow step by step to the real D, because a narrow hinge is too flat for Newton from afar.
    The last stops when the scores that u implies (with `in_model`, those that w implies) are good to about
    `precision`. The sum of u is kept.
    """
    w, bias = np.zeros(features.rank), 0.0
    residual = score.copy()  # score − Φw − bias
    u, moved, converged = start, np.zeros(features.rank), False
    probe = features.take(np.arange(0, len(problem), -(-len(problem) // 128)))

    for stage, diagonal in enumerate(diagonals, 1):
        hessian = _Hessian(features, diagonal)

        def respond(residual: Floats, softness: Floats = 1 / diagonal) -> Floats:
            return np.asarray(np.clip(start + residual * softness, problem.lower, problem.upper))

        for _ in range(MAX_STEPS if stage == len(diagonals) else 2):
            previous, u = u, respond(residual)
            moved += features.transposed_dot(u - previous)
            downhill = np.append(moved - w, (u - start).sum())
            step = hessian.solve(problem.free(u), downhill)
            if stage == len(diagonals) and np.std(probe @ (step if in_model else downhill)[:-1]) < precision:
                converged = True
                break
            shift = features.dot(step[:-1]) + step[-1]

            def slope(t: float, w: Floats = w, d: Floats = step[:-1], r: Floats = residual, s: Floats = shift) -> float:
                return float((w + t * d) @ d - (respond(r - t * s) - start) @ s)

            length = _root(slope, -float(step @ downhill), 0.1)
            w, bias, residual = w + length * step[:-1], bias + length * step[-1], residual - length * shift

    def excess(offset: float) -> float:
        return float((respond(residual - offset) - start).sum())

    initial = excess(0)
    direction = np.sign(initial) * precision
    offset = direction * _root(lambda t: -np.sign(initial) * excess(t * direction), -abs(initial), 1e-9)
    return Estimate(respond(residual - offset), w, bias + offset, converged)


class _Hessian:
    """The Hessian in (w, bias): a sum over the variables on the rounded part of the hinge, or a sample of them.

    Few variables enter or leave that band in a step, so only theirs are added or taken away.
    """

    def __init__(self, features: Features, diagonal: Floats) -> None:
        self._features, self._diagonal = features, diagonal
        self._order = np.random.default_rng(0).random(len(diagonal))
        self._summed, self._sum = np.zeros(len(diagonal), bool), np.zeros(0)

    def solve(self, band: Bools, vector: Floats) -> Floats:
        wanted = HESSIAN_ROWS_PER_FEATURE * max(self._features.rank, 400)
        share = float(np.clip(wanted / max(int(band.sum()), 1), LEAST_HESSIAN_SHARE, 1))
        sample = band & (self._order < share)
        if 2 * np.count_nonzero(sample != self._summed) < np.count_nonzero(sample):
            self._sum += self._over(sample & ~self._summed) - self._over(self._summed & ~sample)
        else:
            self._sum = self._over(sample)
        self._summed = sample
        hessian = self._sum / share
        # float32 rounding must not make it indefinite.
        np.fill_diagonal(hessian, (hessian.diagonal() + 1) * (1 + 1e-6))
        return np.linalg.solve(hessian, vector)

    def _over(self, chosen: Bools) -> Floats:
        variables, size = np.flatnonzero(chosen), self._features.rank + 1

        def part(block: slice) -> Floats:
            scaled = np.ones((block.stop - block.start, size), np.float32)
            scaled[:, :-1] = self._features.take(variables[block])
            scaled /= np.sqrt(self._diagonal[variables[block], None]).astype(np.float32)
            return scaled.T @ scaled

        total = np.zeros((size, size))
        for product in thread_map(part, blocks(len(variables), max(2048, size))):
            total += product
        return total


def _root(rising: Callable[[float], float], at_zero: float, tolerance: float) -> float:
    """Where a rising function that starts negative comes within `tolerance` of zero, relative to its start."""
    low, below, high, above = 0.0, at_zero, np.inf, np.inf
    t = 1.0
    for attempt in range(100):
        value = rising(t)
        if abs(value) <= -at_zero * tolerance or at_zero >= 0:
            break
        if value < 0:
            low, below = t, value
        else:
            high, above = t, value
        if high == np.inf:
            t *= 2
        else:  # secant steps, with a bisection now and then in case one end sticks
            t = low + (high - low) * (0.5 if attempt % 3 == 2 else below / (below - above))
    return t
