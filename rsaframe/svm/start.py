"""A first guess at the solution, so that few variables are left to settle."""

from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.svm import newton, subproblem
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
        diagonals = [np.maximum(1.5 * self.felt_residual(problem), problem.softness(width)) for width in (2, 0.5, 0.1)]
        features = newton.StoredFeatures(self.table, problem.rows)
        zero = np.zeros(len(problem))
        return newton.minimise(features, problem, zero, problem.target, diagonals, 0.03 * problem.scale).u

    def felt_residual(self, problem: Problem) -> Floats:
        """Copies of a row move together, so each feels the residual of all."""
        keys: Ints = problem.rows * 2 + problem.positive
        return self.residual[problem.rows] * np.bincount(keys)[keys]
