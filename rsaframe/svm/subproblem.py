"""LIBSVM on a working set, with every other variable held fixed.

The fixed variables add a linear term, and make the working set sum to a constant other than zero. LIBSVM
takes neither, so three dummy rows of the kernel carry them:

- copies of a positive and of a negative *anchor*, which a large negative self-kernel drives to their bounds.
  Their kernel with the working set is the linear term, and they supply nearly all of the constant;
- a *spring*, which a large positive self-kernel holds at the rest of the constant.
"""

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.svm.binding import KernelMatrix
from rsaframe.svm.gram import Gram
from rsaframe.svm.problem import Problem


def optimise(
    gram: Gram, problem: Problem, u: Floats, score: Floats, total: float, tolerance: float, buffer: Ints | None = None
) -> tuple[Floats, Floats]:
    """The best `u` that sums to `total`, given the present `u` and its scores; and the new scores."""
    rows, members = np.unique(problem.rows, return_inverse=True)
    signs = np.where(problem.positive, 1.0, -1.0)
    plain = not u.any() and not total and np.array_equal(score, signs)
    if not plain:
        # Variables on one row can have different linear terms (in regression), and then need a row each.
        keys, members = np.unique(problem.rows * 2 + problem.positive, return_inverse=True)
        rows = keys // 2
    matrix = KernelMatrix(gram, rows, 0 if plain else 3, buffer)
    if plain:
        new, _ = matrix.train(members, problem.positive, problem.c_positive, problem.c_negative, tolerance)
    else:
        centred = score - np.median(score)  # the constraint makes a common offset free; this keeps the bias small
        linear = np.zeros(len(rows))
        linear[members] = signs - centred
        linear -= matrix.dot(np.bincount(members, u))
        new = _with_dummies(matrix, problem, members, linear, total, tolerance)
    return new, score - matrix.dot(np.bincount(members, new - u))[members]


def _with_dummies(
    matrix: KernelMatrix,
    problem: Problem,
    members: Ints,
    linear: Floats,
    total: float,
    tolerance: float,
) -> Floats:
    # The sum keeps a variable under what all the others can offset, so a larger bound would only add anchors.
    reachable = 2 * (len(members) * min(problem.c_positive, problem.c_negative) + abs(total))
    c_up, c_down = min(problem.c_positive, reachable), min(problem.c_negative, reachable)
    # Anchors and spring must sum to −total, with the spring half way between its bounds if it can be.
    downs = max(1, int(np.ceil((total + 2 * c_up) / c_down)))
    ups = int((downs * c_down - total) // c_up)
    up_mass, down_mass = ups * c_up, downs * c_down
    rest = down_mass - total - up_mass
    pin = 1e3 * (np.abs(linear).max() + np.abs(matrix.dot(np.ones(len(linear)))).max() * max(c_up, c_down) + 1)
    stiffness = 1e4 / c_up

    size = len(linear)
    leading = (linear / up_mass).astype(np.float32).astype(np.float64)
    trailing = (leading * up_mass - linear) / down_mass  # what float32 lost
    pull = (stiffness * rest - 1) / down_mass
    matrix.set(size, np.append(np.zeros(size), [stiffness, 0, pull]))
    matrix.set(size + 1, np.append(leading, [0, -pin / c_up, 0]))
    matrix.set(size + 2, np.append(trailing, [pull, 0, -pin / c_down]))
    # Among equals LIBSVM picks the last, so the anchors move first.
    dummies = np.repeat([size, size + 1, size + 2], [1, ups, downs])
    u, _ = matrix.train(
        np.append(members, dummies), np.append(problem.positive, dummies < size + 2), c_up, c_down, tolerance
    )
    anchors = np.abs(u[len(members) + 1 :]).sum()
    if not np.isclose(anchors, up_mass + down_mass, rtol=1e-9):
        raise RuntimeError("LIBSVM did not keep the variables outside its working set fixed.")
    return _summing_to(problem, u[: len(members)], total)


def _summing_to(problem: Problem, u: Floats, total: float) -> Floats:
    """Hand the little that the spring gave way to the free variables."""
    missing = total - u.sum()
    free = problem.free(u)
    room = np.where(free, (problem.upper if missing > 0 else problem.lower) - u, 0)
    if abs(room.sum()) > abs(missing):
        u = u + room * (missing / room.sum())
    return u
