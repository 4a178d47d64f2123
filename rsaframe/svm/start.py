"""Cheap moves towards the solution, so that LIBSVM has few variables left to settle."""

from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.svm import newton, subproblem
from rsaframe.svm.columns import Columns
from rsaframe.svm.gram import Gram
from rsaframe.svm.nystrom import Nystrom
from rsaframe.svm.problem import Problem

PILOT_SIZE = 500
SPARSE = 0.15  # denser solutions are reached far sooner from the approximate kernel


def from_pilot(gram: Gram, problem: Problem) -> Floats | None:
    """The solution of a small sample, if so few of it are support vectors that it makes a good start."""
    rng = np.random.default_rng(0)
    sides = [np.flatnonzero(problem.positive), np.flatnonzero(~problem.positive)]
    sample = np.concatenate([rng.choice(side, min(len(side), PILOT_SIZE // 2), replace=False) for side in sides])
    part = problem.subset(sample)
    u = np.zeros(len(problem))
    u[sample], _ = subproblem.optimise(gram, part, u[sample], part.target, 0.0, 0.1 * problem.scale)
    return u if np.count_nonzero(u) < SPARSE * len(sample) else None


@dataclass(frozen=True)
class Approximation:
    """K ≈ ΦΦᵀ + diag(residual)."""

    table: Floats
    residual: Floats

    @classmethod
    def of(cls, gram: Gram, rank: int) -> "Approximation":
        rows = np.arange(len(gram.rows))
        return cls(*Nystrom.of(gram, rows, rank, np.random.default_rng(0)).features(rows))

    def is_poor(self, problem: Problem) -> bool:
        """Whether what Φ leaves out can move a variable's score by more than the margin."""
        return bool(np.mean(self.residual[problem.rows] / problem.softness(1)) > 1.5)

    def start(self, problem: Problem) -> Floats:
        """The solution under the approximate kernel."""
        diagonals = [np.maximum(1.5 * self._residual(problem), problem.softness(width)) for width in (2, 0.5, 0.1)]
        features = newton.StoredFeatures(self.table, problem.rows)
        zero = np.zeros(len(problem))
        return newton.minimise(features, problem, zero, problem.target, diagonals, 0.03 * problem.scale).u

    def refine(
        self, columns: Columns, problem: Problem, u: Floats, score: Floats, tolerance: float, working_set: int
    ) -> tuple[Floats, Floats]:
        """Alternate steps under the approximate kernel with true scores, while that is cheaper than LIBSVM."""
        features = newton.StoredFeatures(self.table[columns.rows], columns.members)
        residual = self._residual(problem)
        damping, width, failures = 3.0, 0.05, 0
        best_gap = gap = problem.gap(u, score)
        unsettled = _unsettled(problem, u, score)
        while unsettled > working_set / 3 and gap > 2 * tolerance and failures < 4:
            diagonal = np.maximum(damping * residual, problem.softness(width))
            precision = min(gap / 30, 0.05 * problem.scale)
            new = newton.minimise(features, problem, u, score - np.median(score), [diagonal], precision).u
            step = new - u
            after = score - columns.dot(step, new)
            # Damp the next step by the curvature that Φ missed along this one (Barzilai and Borwein).
            missed = step @ (score - after) - np.sum(features.transposed_dot(step) ** 2)
            damping = float(np.clip(missed / max(step @ (residual * step), 1e-300), 1.5, 100))
            failures += 1
            if step @ (score + after) <= 0:
                continue
            u, score, width = new, after, max(width / 2, 0.002)
            gap, before, unsettled = problem.gap(u, score), unsettled, _unsettled(problem, u, score)
            if unsettled < 0.85 * before or (unsettled > working_set and gap < 0.8 * best_gap):
                failures, best_gap = 0, min(gap, best_gap)
            elif unsettled <= working_set:
                break
        return u, score

    def _residual(self, problem: Problem) -> Floats:
        """Copies of a row move together, so each feels the residual of all."""
        keys: Ints = problem.rows * 2 + problem.positive
        return self.residual[problem.rows] * np.bincount(keys)[keys]


def _unsettled(problem: Problem, u: Floats, score: Floats) -> int:
    return int(np.count_nonzero(problem.slack(u, score) <= 0))
