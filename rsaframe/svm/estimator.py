"""The solver as scikit-learn estimators."""

from itertools import combinations
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rsaframe.arrays import Floats
from rsaframe.errors import require, unknown
from rsaframe.svm.export import write_libsvm
from rsaframe.svm.gram import Gram
from rsaframe.svm.kernels import Kernel, Linear, Polynomial, Rbf
from rsaframe.svm.machine import Solver, machines_of
from rsaframe.svm.problem import Problem
from rsaframe.svm.rows import Dense

_FLOATS = [np.float64, np.float32]


class _KernelMachine(BaseEstimator):  # type: ignore[misc]
    def _solve(self, x: Floats, problems: list[Problem]) -> None:
        solver = Solver(C=self.C, tolerance=self.tol, memory=self.memory, solver=self.solver, rank=self.rank)
        gram = Gram.of(Dense(x), self._kernel(x))
        solutions = solver.solve(gram, problems)
        self.machines_ = machines_of([[solution] for solution in solutions])
        support = np.unique(np.concatenate([solution.support for solution in solutions]))
        self.support_ = support[support < len(x)]
        self.support_vectors_ = self.machines_.vectors
        self.dual_coef_ = self.machines_.coefficients.T
        self.intercept_ = self.machines_.biases
        self.converged_ = all(solution.converged for solution in solutions)

    def _kernel(self, x: Floats) -> Kernel:
        gamma = self.gamma
        if gamma == "scale":
            gamma = 1 / (x.shape[1] * (x.var(dtype=np.float64) or 1 / x.shape[1]))
        elif gamma == "auto":
            gamma = 1 / x.shape[1]
        elif isinstance(gamma, str):
            raise unknown("gamma", gamma, ["scale", "auto"])
        match self.kernel:
            case "rbf":
                return Rbf(float(gamma))
            case "linear":
                return Linear()
            case "poly":
                return Polynomial(int(self.degree), float(gamma), float(self.coef0))
        raise unknown("kernel", str(self.kernel), ["rbf", "linear", "poly"])

    def _margins(self, x: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.machines_.margins(Dense(validate_data(self, x, dtype=_FLOATS, reset=False)))


class KernelSVC(ClassifierMixin, _KernelMachine):  # type: ignore[misc]
    """LIBSVM's C-SVC, fast. Parameters mean what they do in `sklearn.svm.SVC`.

    `memory` is the solver's budget in megabytes. `solver="low-rank"` swaps the exact solution for one on `rank`
    Nyström features. With more than two classes, `dual_coef_` has one row for each pair of classes.
    """

    def __init__(
        self,
        *,
        C: float = Solver.C,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = Solver.tolerance,
        memory: float = Solver.memory,
        solver: str = Solver.solver,
        rank: int = Solver.rank,
    ) -> None:
        self.C, self.kernel, self.gamma, self.degree, self.coef0 = C, kernel, gamma, degree, coef0
        self.class_weight, self.tol, self.memory, self.solver, self.rank = (
            class_weight,
            tol,
            memory,
            solver,
            rank,
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, y = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        require(len(self.classes_) > 1, "y holds only one class. A classifier needs two or more.")
        self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        require((self.class_weight_ > 0).all(), "Every class weight must be above 0.")
        bounds = self.C * self.class_weight_
        problems = []
        for first, second in combinations(range(len(self.classes_)), 2):
            rows = np.flatnonzero((labels == first) | (labels == second))
            problems.append(Problem.classification(rows, labels[rows] == second, bounds[second], bounds[first]))
        self._solve(x, problems)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """For two classes the margin of `classes_[1]`; for more, each class's votes, with ties broken by margin."""
        margins = self._margins(X)
        if len(self.classes_) == 2:
            return margins[:, 0]
        sums = margins @ self._sides()
        scores: Floats = self._votes(margins) + sums / (3 * (np.abs(sums) + 1))
        return scores

    def predict(self, X: ArrayLike) -> Any:
        """The class with most votes; among equals the first, as in LIBSVM."""
        votes = self._votes(self._margins(X))
        return self.classes_[votes.argmax(axis=1)]

    def export_libsvm(self, path: str | PathLike[str]) -> None:
        """Write a model file for `svm-predict`. Classes that are not whole numbers are written as 0, 1, …"""
        check_is_fitted(self)
        whole = self.classes_.dtype.kind in "iubf"
        write_libsvm(path, self.machines_, [int(c) if whole else k for k, c in enumerate(self.classes_)])

    def _sides(self) -> Floats:
        """(pairs, classes): 1 for each pair's positive class and −1 for its negative one."""
        first, second = np.triu_indices(len(self.classes_), 1)
        return np.eye(len(self.classes_))[second] - np.eye(len(self.classes_))[first]

    def _votes(self, margins: Floats) -> Floats:
        votes: Floats = (margins >= 0) @ self._sides().clip(0) + (margins < 0) @ (-self._sides()).clip(0)
        return votes


class KernelSVR(RegressorMixin, _KernelMachine):  # type: ignore[misc]
    """LIBSVM's epsilon-regression. Parameters are those of `sklearn.svm.SVR` and of `KernelSVC`."""

    def __init__(
        self,
        *,
        C: float = Solver.C,
        epsilon: float = Solver.epsilon,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = Solver.tolerance,
        memory: float = Solver.memory,
        solver: str = Solver.solver,
        rank: int = Solver.rank,
    ) -> None:
        self.C, self.kernel, self.gamma, self.degree, self.coef0 = C, kernel, gamma, degree, coef0
        self.epsilon, self.tol, self.memory, self.solver, self.rank = epsilon, tol, memory, solver, rank

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, values = validate_data(self, X, y, dtype=_FLOATS, y_numeric=True)
        require(self.epsilon >= 0, f"epsilon must be 0 or more, not {self.epsilon}.")
        self._solve(x, [Problem.regression(np.arange(len(x)), values, self.C, self.epsilon)])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._margins(X)[:, 0]

    def export_libsvm(self, path: str | PathLike[str]) -> None:
        """Write a model file for `svm-predict`."""
        check_is_fitted(self)
        write_libsvm(path, self.machines_, None)
