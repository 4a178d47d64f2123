"""What a balancer is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.svm.gram import Gram
from rsaframe.svm.machine import Solver
from rsaframe.svm.problem import Problem


@dataclass(frozen=True)
class Sample:
    """The training data of one SVM."""

    indices: Ints
    """Into the training set; they may repeat."""
    positive_weight: float = 1.0
    """Multiplies C for the positive class."""
    negative_weight: float = 1.0
    synthetic: Floats | None = None
    """New feature rows, for methods that invent them."""
    synthetic_positive: Bools | None = None


@dataclass(frozen=True)
class TrainingSet:
    """The n labelled residues of one binary problem in one training fold."""

    positive: Bools
    chain: Ints
    cluster: Ints
    """Hold out whole clusters to validate on."""
    gram: Gram
    """The kernel among these residues."""
    solver: Solver
    curves: dict[str, list[float]] = field(default_factory=dict)
    """A balancer may add series here, such as fitness by generation; they are logged with the run."""
    notes: dict[str, str] = field(default_factory=dict)
    """Likewise for remarks."""

    def __len__(self) -> int:
        return len(self.positive)

    def features(self, indices: Ints) -> Floats:
        return self.gram.rows.take(indices)

    def sides(self, among: Ints | None = None) -> tuple[Ints, Ints]:
        """The indices of the smaller class and of the larger one."""
        indices = np.arange(len(self)) if among is None else among
        one, other = indices[self.positive[indices]], indices[~self.positive[indices]]
        return (one, other) if len(one) <= len(other) else (other, one)

    def margins(self, samples: Sequence[Sample]) -> Floats:
        """Train the real SVM on each sample. Returns (n, samples) decision values."""
        posed = [pose(sample, self.gram, np.arange(len(self)), self.positive, self.solver.C) for sample in samples]
        return np.column_stack([solution.margins[: len(self)] for solution in self.solver.solve_each(posed)])


def pose(sample: Sample, gram: Gram, rows: Ints, positive: Bools, c: float) -> tuple[Gram, Problem]:
    """A sample as a problem on `gram`, or on an extension of it if there are synthetic rows."""
    problem = Problem.classification(
        rows[sample.indices], positive[sample.indices], c * sample.positive_weight, c * sample.negative_weight
    )
    if sample.synthetic is None or sample.synthetic_positive is None:
        return gram, problem
    extended, added = gram.with_vectors(sample.synthetic.astype(np.float32))
    sides = np.append(problem.positive, sample.synthetic_positive)
    return extended, replace(problem, rows=np.append(problem.rows, added), positive=sides, target=2.0 * sides - 1)
