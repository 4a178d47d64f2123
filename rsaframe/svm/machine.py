"""Trained kernel machines, and the solver that makes them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.errors import require, unknown
from rsaframe.parallel import single_threaded_blas
from rsaframe.svm.gram import Gram
from rsaframe.svm.kernels import Kernel
from rsaframe.svm.problem import Problem
from rsaframe.svm.rows import Dense, Rows, blocks

SOLVED_TOGETHER = 48  # more would cost memory and save little


@dataclass(frozen=True)
class Machines:
    """Decision functions `K(x, vectors) @ coefficients + biases`, one per column, that share their vectors."""

    kernel: Kernel
    weights: Floats | None
    vectors: Floats
    coefficients: Floats
    biases: Floats

    def margins(self, rows: Rows, indices: Ints | None = None) -> Floats:
        indices = np.arange(len(rows)) if indices is None else indices
        if not len(self.vectors):
            return np.tile(self.biases, (len(indices), 1))
        # Centre and precision come from the model alone, so a row's result never depends on its company.
        own = Gram.of(Dense(self.vectors), self.kernel, self.weights)
        error = 1e-3 if len(self.vectors) > 200 else 0  # a small model loses no time in float64
        own = own.accurate_to(error, float(np.linalg.norm(self.coefficients, axis=0).max()))
        gram, columns = replace(own, rows=rows).with_vectors(self.vectors)
        with single_threaded_blas():
            return gram.dot(indices, columns, self.coefficients) + self.biases


@dataclass(frozen=True)
class Solution:
    gram: Gram
    margins: Floats
    """The decision value of every row of the kernel, whether it was trained on or not."""
    support: Ints
    """The rows that are support vectors; for the low-rank solver, its landmarks, which it adds as rows."""
    coefficients: Floats
    bias: float
    converged: bool = True


@dataclass(frozen=True)
class Solver:
    """The `svm.*` options."""

    C: float = 1.0
    epsilon: float = 0.1
    """Regression ignores errors smaller than this."""
    tolerance: float = 1e-3
    memory: float = 2000
    """Megabytes for the solver's own buffers."""
    solver: str = "exact"
    rank: int = 1000
    """Landmarks of the low-rank solver."""

    def __post_init__(self) -> None:
        for name in ("C", "tolerance", "memory", "rank"):
            require(0 < getattr(self, name) < np.inf, f"svm.{name} must be above 0, not {getattr(self, name)}.")
        require(self.epsilon >= 0, f"svm.epsilon must be 0 or more, not {self.epsilon}.")
        if self.solver not in ("exact", "low-rank"):
            raise unknown("svm.solver", self.solver, ("exact", "low-rank"))

    def solve(self, gram: Gram, problems: Sequence[Problem]) -> list[Solution]:
        """Solve problems on rows of one kernel, sharing the work between them."""
        norm = max(float(np.linalg.norm(problem.upper - problem.lower)) for problem in problems)
        with single_threaded_blas():
            if self.solver == "low-rank":
                return [self._low_rank(gram, problem) for problem in problems]
            return self._exact(gram.accurate_to(self.tolerance / 5, norm), problems)

    def solve_each(self, posed: Sequence[tuple[Gram, Problem]]) -> list[Solution]:
        """Solve problems on various kernels; those on the same one share their work."""
        solutions: dict[int, Solution] = {}
        for gram in {id(gram): gram for gram, _ in posed}.values():
            members = [k for k, (own, _) in enumerate(posed) if own is gram]
            for group in blocks(len(members), SOLVED_TOGETHER):
                solved = self.solve(gram, [posed[k][1] for k in members[group]])
                solutions.update(zip(members[group], solved, strict=True))
        return [solutions[k] for k in range(len(posed))]

    def _exact(self, gram: Gram, problems: Sequence[Problem]) -> list[Solution]:
        from rsaframe.svm.exact import solve_exactly  # prediction needs neither LIBSVM nor SciPy

        solutions = []
        for fit in solve_exactly(gram, problems, self.tolerance, self.memory * 1e6):
            converged = fit.gap < self.tolerance
            if not converged:
                _warn(f"at a gap of {fit.gap:.2g}, above the tolerance of {self.tolerance:g}")
            bias = fit.problem.bias(fit.u, fit.score)
            support, coefficients = fit.problem.by_row(fit.u)
            solutions.append(Solution(gram, fit.margins + bias, support, coefficients, bias, converged))
        return solutions

    def _low_rank(self, gram: Gram, problem: Problem) -> Solution:
        from rsaframe.svm.lowrank import solve_low_rank

        landmarks, coefficients, bias, converged = solve_low_rank(gram, problem, self.rank, self.memory * 1e6)
        if not converged:
            _warn("before its low-rank solution had settled")
        machines = Machines(gram.kernel, gram.weights, landmarks, coefficients[:, None], np.array([bias]))
        extended, support = gram.with_vectors(landmarks)
        return Solution(extended, machines.margins(gram.rows)[:, 0], support, coefficients, bias, converged)


def _warn(where: str) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(f"The SVM stopped {where}. Lower C, or scale the features.", ConvergenceWarning, stacklevel=3)


def machines_of(ensembles: Sequence[Sequence[Solution]]) -> Machines:
    """Copy out what prediction needs: one decision function for each ensemble, the mean of its members."""
    members = [(k, solution) for k, ensemble in enumerate(ensembles) for solution in ensemble]
    vectors, coefficients = [], []
    for rows in {id(solution.gram.rows): solution.gram.rows for _, solution in members}.values():
        sharing = [(k, solution) for k, solution in members if solution.gram.rows is rows]
        support = np.unique(np.concatenate([solution.support for _, solution in sharing]))
        vectors.append(rows.take(support))
        coefficients.append(np.zeros((len(support), len(ensembles))))
        for k, solution in sharing:
            coefficients[-1][np.searchsorted(support, solution.support), k] += solution.coefficients / len(ensembles[k])
    biases = np.array([np.mean([solution.bias for solution in ensemble]) for ensemble in ensembles])
    gram = members[0][1].gram
    return Machines(gram.kernel, gram.weights, np.concatenate(vectors), np.concatenate(coefficients), biases)
