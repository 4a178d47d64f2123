"""LIBSVM's exact solution at any size. `docs/solver.md` explains the method."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.parallel import in_worker, thread_map
from rsaframe.progress import progress
from rsaframe.svm import subproblem
from rsaframe.svm.binding import BYTES_PER_ENTRY
from rsaframe.svm.gram import Gram
from rsaframe.svm.problem import Problem
from rsaframe.svm.start import Approximation, from_pilot

WHOLE = 2200  # up to this many variables, LIBSVM is fastest on the whole problem
WORKING_SET = 3500
LARGEST_WORKING_SET = 8000  # used only when it holds every unsettled variable
PATIENCE = 3  # rounds that gain nothing before a fit is declared stuck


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
    stalls: int = 0

    @property
    def score(self) -> Floats:
        return self.problem.target - self.margins[self.problem.rows]

    @property
    def gap(self) -> float:
        return self.problem.gap(self.applied, self.score)


def solve_exactly(gram: Gram, problems: Sequence[Problem], tolerance: float, memory: float) -> list[Fit]:
    """Solve until LIBSVM's stopping rule holds on every variable, or no progress is possible.

    All problems share each pass over the kernel. Half of `memory` (bytes) is for the approximate kernel and
    half for the working sets.
    """
    fits = [Fit(p, np.zeros(len(p)), np.zeros(len(gram.rows)), np.zeros(len(p))) for p in problems]
    largest = int(np.clip(np.sqrt(memory / 2 / BYTES_PER_ENTRY), 100, LARGEST_WORKING_SET))
    large = [fit for fit in fits if len(fit.problem) > min(WHOLE, largest)]
    with progress("Solving", len(fits) + len(large), "step", show=not in_worker()) as bar:
        approximation = _start(gram, large, memory / 2)
        bar.update(len(large))
        descent = _Descent(gram, approximation, tolerance, largest, _Allowance(memory / 2))
        pending = fits
        while pending:
            _update_margins(gram, pending)
            remaining = [fit for fit in pending if fit.gap >= tolerance and fit.stalls < PATIENCE]
            bar.update(len(pending) - len(remaining))
            pending = remaining
            thread_map(descent.improve, pending)
    return fits


def _start(gram: Gram, fits: list[Fit], memory: float) -> Approximation | None:
    dense = []
    for fit, u in zip(fits, thread_map(lambda fit: from_pilot(gram, fit.problem), fits), strict=True):
        if u is None:
            dense.append(fit)
        else:
            fit.u = u
    if not dense:
        return None
    rank = min(3.6 * np.sqrt(max(len(fit.problem) for fit in dense)), 1200, memory / 4 / len(gram.rows))
    approximation = Approximation.of(gram, max(int(rank), 16))
    for fit, u in zip(dense, thread_map(lambda fit: approximation.start(fit.problem), dense), strict=True):
        fit.u = u
    return approximation


def _update_margins(gram: Gram, fits: list[Fit]) -> None:
    """One pass over the kernel brings every fit up to date."""
    changes = [fit.problem.by_row(fit.u - fit.applied) for fit in fits]
    columns = np.unique(np.concatenate([rows for rows, _ in changes]))
    coefficients = np.zeros((len(columns), len(fits)))
    for k, (rows, values) in enumerate(changes):
        coefficients[np.searchsorted(columns, rows), k] = values
    known = np.bincount(np.concatenate([fit.fresh[0] for fit in fits]), minlength=len(gram.rows))
    stale = np.flatnonzero(known < len(fits))
    added = gram.dot(stale, columns, coefficients)
    for k, fit in enumerate(fits):
        fit.margins[stale] += added[:, k]
        fit.margins[fit.fresh[0]] = fit.fresh[1]
        fit.applied = fit.u.copy()


class _Allowance:
    """Makes working sets wait for each other when together they would pass the memory budget."""

    def __init__(self, total: float) -> None:
        self._total = self._free = total
        self._changed = threading.Condition()

    def take(self, amount: float) -> float:
        amount = min(amount, self._total)
        with self._changed:
            self._changed.wait_for(lambda: self._free >= amount - 1)
            self._free -= amount
        return amount

    def give(self, amount: float) -> None:
        with self._changed:
            self._free += amount
            self._changed.notify_all()


@dataclass(frozen=True)
class _Descent:
    gram: Gram
    approximation: Approximation | None
    tolerance: float
    largest: int
    allowance: _Allowance

    def improve(self, fit: Fit) -> None:
        """Solve the part of a problem near the margin, keeping only that part's scores up to date."""
        slack = fit.problem.slack(fit.u, fit.score)
        active = _least(slack, 2 * int(np.count_nonzero(slack <= 0)) + WHOLE)
        problem, u, score = fit.problem.subset(active), fit.u[active], fit.score[active]
        total = u.sum() - fit.u.sum()
        if self.approximation and u.any():
            working_set = min(WORKING_SET + 1000, self.largest)
            u, score = self.approximation.refine(self.gram, problem, u, score, self.tolerance, working_set)
        # Far from the solution the active set is a poor guess, so it is soon drawn again.
        for _ in range(8):
            if problem.gap(u, score) < self.tolerance or fit.stalls >= PATIENCE:
                break
            self._round(fit, problem, u, score, total)
        fit.u[active] = u
        rows, first = np.unique(problem.rows, return_index=True)
        fit.fresh = rows, (problem.target - score)[first]

    def _round(self, fit: Fit, problem: Problem, u: Floats, score: Floats, total: float) -> None:
        """Let LIBSVM solve one working set, and update `u` and `score` in place."""
        whole = len(fit.problem) <= min(WHOLE, self.largest)
        slack = problem.slack(u, score)
        wanted = int(1.15 * np.count_nonzero(slack <= 0)) + 200
        free = int(np.count_nonzero((u > problem.lower) & (u < problem.upper)))
        if wanted > min(self.largest, max(WORKING_SET, 2 * free)):
            wanted = min(WORKING_SET, self.largest)
        working = _least(slack, len(u) if whole else min(wanted, 3 * int(np.count_nonzero(u)) + 400))
        part = problem.subset(working)
        tolerance = self.tolerance if whole else 0.8 * self.tolerance  # leave room for rounding
        taken = self.allowance.take(BYTES_PER_ENTRY * len(working) ** 2)
        try:
            rest = u.sum() - u[working].sum()
            new, after = subproblem.optimise(self.gram, part, u[working], score[working], total - rest, tolerance)
        finally:
            self.allowance.give(taken)
        step = new - u[working]
        if not whole and self.gram.dtype == np.float64:  # LIBSVM saw only float32 kernel values
            after = score[working] - self.gram.dot_variables(part.rows, part, step)
        gained = step @ (score[working] + after) > 0
        solved = part.gap(new, after) < max(self.tolerance, part.gap(u[working], score[working]) / 2)
        fit.stalls += not (gained and solved)
        others = np.setdiff1d(np.arange(len(u)), working, assume_unique=True)
        score[others] -= self.gram.dot_variables(problem.rows[others], part, step)
        u[working], score[working] = new, after


def _least(slack: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(slack, count)[:count]) if count < len(slack) else np.arange(len(slack))
