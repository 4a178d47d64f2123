"""The low-rank solver: the same loss on Nyström features, in time and memory linear in the rows."""

from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.svm import newton
from rsaframe.svm.gram import Gram
from rsaframe.svm.nystrom import Nystrom
from rsaframe.svm.problem import Problem

ROUNDING = 0.2  # the width over which the hinge's corner is rounded


@dataclass(frozen=True)
class _StreamedFeatures:
    """Φ computed afresh for each product, for when it does not fit in memory."""

    nystrom: Nystrom
    rows: Ints
    members: Ints

    @property
    def rank(self) -> int:
        return len(self.nystrom.landmarks)

    def take(self, variables: Ints) -> Floats:
        return self.nystrom.features(self.rows[self.members[variables]])[0]

    def dot(self, w: Floats) -> Floats:
        gram, landmarks = self.nystrom.gram.with_vectors(self.nystrom.landmarks)
        return gram.dot(self.rows, landmarks, self.nystrom.whitening @ w)[self.members]

    def transposed_dot(self, values: Floats) -> Floats:
        gram, landmarks = self.nystrom.gram.with_vectors(self.nystrom.landmarks)
        sums = np.bincount(self.members, values)
        used = np.flatnonzero(sums)
        return gram.dot(landmarks, self.rows[used], sums[used]) @ self.nystrom.whitening


def solve_low_rank(gram: Gram, problem: Problem, rank: int, memory: float) -> tuple[Floats, Floats, float, bool]:
    """Landmarks from the problem's own rows, their coefficients, the bias, and whether it converged."""
    rows, members = np.unique(problem.rows, return_inverse=True)
    nystrom = Nystrom.of(gram, rows, rank, np.random.default_rng(0))
    features: newton.Features
    if 4 * len(rows) * len(nystrom.landmarks) < memory:
        features = newton.StoredFeatures(nystrom.features(rows)[0], members)
    else:
        features = _StreamedFeatures(nystrom, rows, members)
    diagonals = [problem.softness(width) for width in (2, 0.5, ROUNDING)]
    centred = problem.target + np.where(problem.positive, 1, -1) * ROUNDING * problem.scale / 2
    zero = np.zeros(len(problem))
    estimate = newton.minimise(features, problem, zero, centred, diagonals, 0.01 * problem.scale, in_model=True)
    return nystrom.landmarks, nystrom.whitening @ estimate.w, estimate.bias, estimate.converged
