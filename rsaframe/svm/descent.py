"""Solves the part of a problem that lies near the margin, in rounds of LIBSVM."""

from dataclasses import dataclass, field

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.svm import subproblem
from rsaframe.svm.gram import Gram
from rsaframe.svm.problem import Problem
from rsaframe.svm.refinement import Active, least, refine
from rsaframe.svm.start import Approximation

WHOLE = 2200  # up to this many variables, LIBSVM is fastest on the whole problem
WORKING_SET = 3500
LARGEST_WORKING_SET = 8000  # used only when it holds every unsettled variable
PATIENCE = 5  # rounds that gain nothing before a fit is declared stuck


@dataclass
class Fit:
    """One problem on its way to the solution."""

    problem: Problem
    u: Floats
    margins: Floats
    """K @ `applied`, for every row of the kernel."""
    applied: Floats
    fresh: tuple[Ints, Floats] = field(default_factory=lambda: (np.zeros(0, int), np.zeros(0)))
    """Rows for which K @ `u` is already known, and its values."""
    whole: bool = False
    """Whether LIBSVM gets the whole problem at once."""
    stalls: int = 0
    least_gap: float = np.inf

    @property
    def score(self) -> Floats:
        return np.asarray(self.problem.target - self.margins[self.problem.rows])

    @property
    def gap(self) -> float:
        return self.problem.gap(self.applied, self.score)


@dataclass(frozen=True)
class Workspace:
    """Bytes that one problem after another reuses: touching fresh memory costs as much as filling it."""

    columns: Ints
    matrix: Ints


@dataclass(frozen=True)
class Descent:
    gram: Gram
    approximation: Approximation | None
    tolerance: float
    largest: int
    """The most variables in a working set."""

    def improve(self, fit: Fit, workspace: Workspace) -> None:
        whole = fit.whole
        active = Active(self.gram, fit.problem, fit.u, fit.score, workspace.columns, whole=whole)
        if self.approximation and not whole:
            refine(active, self.approximation, self.tolerance, min(WORKING_SET + 1000, self.largest))
        # Far from the solution the active set is a poor guess, so it is soon drawn again.
        for _ in range(8):
            if active.gap < self.tolerance or fit.stalls >= PATIENCE:
                break
            problem, u, score = active.problem, active.u, active.score
            working, tolerance = (np.arange(len(u)), self.tolerance) if whole else self._working_set(problem, u, score)
            part, new = problem.subset(working), u.copy()
            total = u[working].sum() - active.all_u.sum()
            new[working], after = subproblem.optimise(
                self.gram, part, u[working], score[working], total, tolerance, workspace.matrix
            )
            if not whole:  # from the kernel itself, since LIBSVM sees it rounded to float32
                after = active.scores_at(new)
            gained = (new - u) @ (score + after) > 0
            before = part.gap(u[working], score[working])
            solved = part.gap(new[working], after[working]) < max(self.tolerance, before / 2)
            fit.stalls += 0 if gained and solved else PATIENCE if whole else 1
            active.move(new, after)
            if not whole and active.gap < 0.7 * fit.least_gap:
                fit.stalls, fit.least_gap = 0, active.gap
        margins = np.zeros(len(active.columns.rows))
        margins[active.columns.members] = active.problem.target - active.score
        fit.u, fit.fresh = active.all_u, (active.columns.rows, margins)

    def _working_set(self, problem: Problem, u: Floats, score: Floats) -> tuple[Ints, float]:
        """The variables for the next round, and a tolerance that leaves room for what the round will disturb."""
        slack = problem.slack(u, score)
        wanted = int(1.1 * np.count_nonzero(slack <= 0)) + 600
        free = int(np.count_nonzero(problem.free(u)))
        gap = problem.gap(u, score)
        rough = gap / 100 if gap > 3 * problem.scale else 0  # precision is wasted this far from the solution
        # Sparse solutions are found sooner in small steps.
        modest = min(WORKING_SET, 3 * int(np.count_nonzero(u)) + 400)
        if wanted <= min(self.largest, max(modest, 2 * free)) or len(u) <= min(self.largest, modest):
            return least(slack, wanted), max(0.5 * self.tolerance, rough)
        # Not everything unsettled fits: take the worst from both ends, as SVMlight does.
        half = min(modest, self.largest) // 2
        rising = least(np.where(u < problem.upper, -score, np.inf), half)
        falling = least(np.where(u > problem.lower, score, np.inf), half)
        return np.union1d(rising, falling), max(0.2 * self.tolerance, rough)
