"""The dual problem that classification and regression share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rsaframe.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Problem:
    """Minimise ½ uᵀKu − targetᵀu, with Σu = 0, over the signed coefficients u = yα.

    A positive variable lies in [0, c_positive] and a negative one in [−c_negative, 0]. Several variables may
    share a row of K. The *score* of a variable, target − Ku, is the bias that would put it on the margin.
    """

    rows: Ints
    positive: Bools
    target: Floats
    c_positive: float
    c_negative: float

    @classmethod
    def classification(cls, rows: Ints, positive: Bools, c_positive: float, c_negative: float) -> "Problem":
        return cls(rows, positive, np.where(positive, 1.0, -1.0), c_positive, c_negative)

    @classmethod
    def regression(cls, rows: Ints, values: Floats, c: float, epsilon: float) -> "Problem":
        target = np.concatenate([values - epsilon, values + epsilon], dtype=np.float64)
        return cls(np.tile(rows, 2), np.repeat([True, False], len(rows)), target, c, c)

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, variables: Ints) -> "Problem":
        return replace(
            self, rows=self.rows[variables], positive=self.positive[variables], target=self.target[variables]
        )

    @cached_property
    def upper(self) -> Floats:
        return np.where(self.positive, float(self.c_positive), 0.0)

    @cached_property
    def lower(self) -> Floats:
        return np.where(self.positive, 0.0, -float(self.c_negative))

    @cached_property
    def scale(self) -> float:
        """The size of a typical score."""
        return float(np.ptp(self.target) / 2) or 1.0

    def softness(self, width: float) -> Floats:
        """What must be added to the kernel's diagonal to round the hinge over `width` times the scale."""
        return width * self.scale / np.where(self.positive, self.c_positive, self.c_negative)

    def by_row(self, values: Floats) -> tuple[Ints, Floats]:
        """The distinct rows whose variables have a value other than zero, and the sum for each."""
        sums = np.bincount(self.rows, values)
        rows = np.flatnonzero(sums)
        return rows, sums[rows]

    def free(self, u: Floats) -> Bools:
        """The variables that are at neither bound."""
        return (u > self.lower) & (u < self.upper)

    def extremes(self, u: Floats, score: Floats) -> tuple[float, float]:
        """The highest score among variables that can rise, and the lowest among those that can fall."""
        return (
            float(score.max(where=u < self.upper, initial=-np.inf)),
            float(score.min(where=u > self.lower, initial=np.inf)),
        )

    def gap(self, u: Floats, score: Floats) -> float:
        """LIBSVM stops when this is under its tolerance."""
        highest, lowest = self.extremes(u, score)
        return highest - lowest

    def bias(self, u: Floats, score: Floats) -> float:
        """LIBSVM's rule: the mean score of the free variables, or else the middle of what bounds allow."""
        free = self.free(u)
        if free.any():
            return float(score[free].mean())
        return float(np.mean([value for value in self.extremes(u, score) if np.isfinite(value)]))

    def slack(self, u: Floats, score: Floats) -> Floats:
        """How far each score must move before its variable wants to change; negative for violators.

        It is measured from the bias at which as much wants to rise as to fall, so that the least slack picks
        out violators of both sides even far from the solution. Free variables have none.
        """
        order = np.argsort(-score)
        filled = np.cumsum((self.upper - self.lower)[order])
        bias = score[order[min(np.searchsorted(filled, (u - self.lower).sum()), len(u) - 1)]]
        rising = np.where(u < self.upper, bias - score, np.inf)
        slack = np.minimum(rising, np.where(u > self.lower, score - bias, np.inf))
        # The worst pair always comes first, which guarantees progress.
        slack[np.argmax(np.where(u < self.upper, score, -np.inf))] = -np.inf
        slack[np.argmin(np.where(u > self.lower, score, np.inf))] = -np.inf
        return slack
