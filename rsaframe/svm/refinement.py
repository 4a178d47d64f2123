"""Steps under the approximate kernel, checked against true scores, while that is cheaper than LIBSVM."""

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.svm import newton
from rsaframe.svm.columns import Columns
from rsaframe.svm.gram import Gram
from rsaframe.svm.problem import Problem
from rsaframe.svm.start import Approximation

AT_ONCE = 8000  # unsettled variables in one step
SETTLED_COMPANY = 2200  # settled variables that stay active, beyond one for each unsettled


class Active:
    """The variables near the margin. Only their scores are kept up to date; the next pass checks the rest."""

    def __init__(self, gram: Gram, problem: Problem, u: Floats, score: Floats, buffer: Ints, *, whole: bool) -> None:
        self._gram, self._buffer = gram, buffer
        self.all_u, self.variables = u.copy(), np.arange(len(u))
        self.problem, self.score = problem, score
        self.narrow(len(u) if whole else self.needed)

    @property
    def u(self) -> Floats:
        return self.all_u[self.variables]

    @property
    def gap(self) -> float:
        return self.problem.gap(self.u, self.score)

    @property
    def unsettled(self) -> int:
        return int(np.count_nonzero(self.problem.slack(self.u, self.score) <= 0))

    @property
    def needed(self) -> int:
        return 2 * self.unsettled + SETTLED_COMPANY

    def narrow(self, count: int) -> None:
        near = least(self.problem.slack(self.u, self.score), count)
        self.variables, self.problem, self.score = self.variables[near], self.problem.subset(near), self.score[near]
        self.columns = Columns(self._gram, self.problem, self._buffer)

    def scores_at(self, u: Floats) -> Floats:
        return self.score - self.columns.dot(u - self.u, u)

    def move(self, u: Floats, score: Floats) -> None:
        self.all_u[self.variables], self.score = u, score


def refine(active: Active, approximation: Approximation, tolerance: float, working_set: int) -> None:
    """Until the unsettled variables are few enough for LIBSVM, or no longer get fewer."""
    damping, width, failures, rng = 3.0, 0.05, 0, np.random.default_rng(0)
    best_gap, unsettled = active.gap, active.unsettled
    while unsettled > working_set / 3 and active.gap > 2 * tolerance and failures < 4:
        if not active.columns.all_fit(active.u) and active.needed < 0.7 * len(active.problem):
            active.narrow(active.needed)
        precision, moved = min(active.gap / 30, 0.05 * active.problem.scale), False
        # What Φ misses grows with the variables that move at once, so very many take turns.
        for block in np.array_split(rng.permutation(len(active.problem)), -(-unsettled // AT_ONCE)):
            damping, gained = _step(active, np.sort(block), approximation, damping, width, precision)
            moved |= gained
        failures += 1
        if not moved:
            continue
        before, unsettled, width = unsettled, active.unsettled, max(width / 2, 0.002)
        if unsettled < 0.85 * before or (unsettled > working_set and active.gap < 0.8 * best_gap):
            failures, best_gap = 0, min(active.gap, best_gap)
        elif unsettled <= working_set:
            break


def _step(
    active: Active, block: Ints, approximation: Approximation, damping: float, width: float, precision: float
) -> tuple[float, bool]:
    """Move a block of the active variables if that gains anything. Returns the next damping, and whether it did."""
    problem, new, score = active.problem.subset(block), active.u, active.score
    rows, members = np.unique(problem.rows, return_inverse=True)
    features, residual = newton.StoredFeatures(approximation.table[rows], members), approximation.felt_residual(problem)
    diagonal = np.maximum(damping * residual, problem.softness(width))
    new[block] = newton.minimise(
        features, problem, new[block], score[block] - np.median(score), [diagonal], precision
    ).u
    step, after = (new - active.u)[block], active.scores_at(new)
    # The curvature that Φ missed along this step damps the next (Barzilai and Borwein).
    missed = step @ (score - after)[block] - np.sum(features.transposed_dot(step) ** 2)
    if gained := bool(step @ (score + after)[block] > 0):
        active.move(new, after)
    return float(np.clip(missed / max(step @ (residual * step), 1e-300), 1.5, 100)), gained


def least(slack: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(slack, count)[:count]) if count < len(slack) else np.arange(len(slack))
