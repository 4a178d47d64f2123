"""LIBSVM's exact solution at any size. `docs/solver.md` explains the method."""

from collections.abc import Sequence

import numpy as np

from rsaframe.parallel import in_worker, thread_map
from rsaframe.progress import progress
from rsaframe.svm.binding import buffer_bytes
from rsaframe.svm.descent import LARGEST_WORKING_SET, PATIENCE, WHOLE, Descent, Fit, Workspace
from rsaframe.svm.gram import Gram
from rsaframe.svm.problem import Problem
from rsaframe.svm.start import Approximation, from_pilot

BYTES_PER_ENTRY = 12  # of a working set: a float64 for LIBSVM to read, and a float32 in its cache


def solve_exactly(gram: Gram, problems: Sequence[Problem], tolerance: float, memory: float) -> list[Fit]:
    """Solve until LIBSVM's stopping rule holds on every variable, or no progress is possible.

    All problems share each pass over the kernel. `memory` is in bytes: up to half goes to the approximate kernel,
    and the rest to working sets and kept columns.
    """
    fits = [Fit(p, np.zeros(len(p)), np.zeros(len(gram.rows)), np.zeros(len(p))) for p in problems]
    longest = max(map(len, problems))
    largest = int(np.clip(np.sqrt(memory / 2 / BYTES_PER_ENTRY), 100, LARGEST_WORKING_SET))
    for fit in fits:
        fit.whole = len(fit.problem) <= min(WHOLE, largest)
    large = [fit for fit in fits if not fit.whole]
    with progress("Solving", len(fits) + len(large), " steps", show=not in_worker()) as bar:
        approximation = _start(gram, large, memory)
        bar.update(len(large))
        spare = memory - (approximation.table.nbytes if approximation else 0)
        whole = max((len(fit.problem) for fit in fits if fit.whole), default=0)
        kept = 0 if all(fit.whole for fit in fits) else min(spare * (0.6 if len(fits) == 1 else 0.25), 4 * longest**2)
        usual_working_set = max(whole, min(longest, largest, max(WHOLE, longest // 4), 5000))
        side_by_side = max(1, int(spare // (kept + BYTES_PER_ENTRY * usual_working_set**2)))
        descent, idle = Descent(gram, approximation, tolerance, largest), list[Workspace]()

        def improve(fit: Fit) -> None:
            try:
                workspace = idle.pop()
            except IndexError:  # pages that are never touched cost nothing
                sizes = (int(kept), buffer_bytes(max(whole, min(longest, largest)) + 3))
                workspace = Workspace(*(np.empty(size, np.uint8) for size in sizes))
            descent.improve(fit, workspace)
            idle.append(workspace)

        pending = fits
        while pending:
            _update_margins(gram, pending)
            remaining = [fit for fit in pending if fit.gap >= tolerance and fit.stalls < PATIENCE]
            bar.update(len(pending) - len(remaining))
            pending = remaining
            thread_map(improve, pending, at_once=side_by_side)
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
    rank = min(3.6 * np.sqrt(max(len(fit.problem) for fit in dense)), 1200, memory / 8 / len(gram.rows))
    approximation = Approximation.of(gram, max(int(rank), 16))
    for fit in dense:  # without a good start, rounds of LIBSVM cost more than one run on everything
        fit.whole = approximation.is_poor(fit.problem) and BYTES_PER_ENTRY * len(fit.problem) ** 2 < 0.9 * memory
    dense = [fit for fit in dense if not fit.whole]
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
