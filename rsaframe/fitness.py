"""The validation AUC of an SVM trained on each of many subsets, cheaply enough for a search to use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.balancing import Sample, TrainingSet
from rsaframe.cache import digest
from rsaframe.evaluation.metrics import auc_of_columns
from rsaframe.parallel import thread_map
from rsaframe.svm.nystrom import Nystrom

KINDS = ("auto", "exact", "surrogate")
EXACT_UP_TO = 400  # rows in a subset; an exact fit then takes about as long as a surrogate one
SHARED_KERNEL_UP_TO = 4000  # candidate rows; past this the decomposition solver is faster
SURROGATE_RANK = 128


class Fitness:
    """Call it with subsets of `candidates` (indices into the training set, repeats allowed)."""

    def __init__(self, training: TrainingSet, candidates: Ints, validation: Ints) -> None:
        self.training, self.candidates, self.validation = training, candidates, validation
        self._place = np.full(len(training), -1)
        self._place[candidates] = np.arange(len(candidates))
        self._seen: dict[str, float] = {}

    def __call__(self, subsets: Sequence[Ints]) -> Floats:
        keys = [digest(np.sort(subset)) for subset in subsets]
        new = {key: subset for key, subset in zip(keys, subsets, strict=True) if key not in self._seen}
        if new:
            areas = auc_of_columns(self.training.positive[self.validation], self._margins(list(new.values())))
            self._seen.update(zip(new, areas.tolist(), strict=True))
        return np.array([self._seen[key] for key in keys])

    def _margins(self, subsets: list[Ints]) -> Floats:
        """(validation rows, subsets)."""
        return self.training.margins([Sample(subset) for subset in subsets])[self.validation]


class SharedKernelFitness(Fitness):
    """The exact SVM again, with the kernel computed once: a subset is then only a list of row pointers."""

    def __init__(self, training: TrainingSet, candidates: Ints, validation: Ints) -> None:
        from rsaframe.svm.binding import KernelMatrix

        super().__init__(training, candidates, validation)
        self._matrix = KernelMatrix(training.gram, candidates)

    def _margins(self, subsets: list[Ints]) -> Floats:
        solver = self.training.solver

        def train(subset: Ints) -> Floats:
            members = np.sort(self._place[subset])  # LIBSVM then reads each kernel row from left to right
            positive = self.training.positive[self.candidates[members]]
            u, _ = self._matrix.train(members, positive, solver.C, solver.C, solver.tolerance)
            return np.bincount(members, u, len(self.candidates))

        return self.training.gram.dot(self.validation, self.candidates, np.column_stack(thread_map(train, subsets)))


class SurrogateFitness(Fitness):
    """A least-squares SVM on Nyström features. Its normal equations are sums over rows, so each subset costs
    only the rows in which it differs from the nearest one that was scored lately."""

    def __init__(self, training: TrainingSet, candidates: Ints, validation: Ints) -> None:
        super().__init__(training, candidates, validation)
        nystrom = Nystrom.of(training.gram, candidates, SURROGATE_RANK, np.random.default_rng(0))
        features = nystrom.features(candidates)[0]
        centre = features.mean(axis=0)
        labels = np.where(training.positive[candidates], 1, -1)
        self._table = np.column_stack([features - centre, np.ones(len(labels)), labels]).astype(np.float32)
        self._held_out = nystrom.features(validation)[0] - centre
        size = self._table.shape[1]
        self._ridge = np.diag(np.append(np.full(size - 2, 2 / training.solver.C), 0))
        self._counts, self._sums = np.zeros((1, len(candidates)), np.float32), [np.zeros((size, size))]

    def _margins(self, subsets: list[Ints]) -> Floats:
        counts = np.array([np.bincount(self._place[s], minlength=len(self.candidates)) for s in subsets], np.float32)
        distances = np.einsum("ij,ij->i", self._counts, self._counts) - 2 * counts @ self._counts.T
        sums = [self._summed(own, base) for own, base in zip(counts, distances.argmin(axis=1), strict=True)]
        self._counts, self._sums = np.vstack([counts, self._counts])[:64], [*sums, *self._sums][:64]
        equations = np.array(sums)
        weights = np.linalg.solve(equations[:, :-1, :-1] + self._ridge, equations[:, :-1, -1:])
        return np.asarray(self._held_out @ weights[:, :-1, 0].T.astype(np.float32))

    def _summed(self, counts: Floats, base: int) -> Floats:
        change = counts - self._counts[base]
        total: Floats = self._sums[base].copy()
        for sign in (1, -1):
            changed = np.flatnonzero(sign * change > 0)
            rows = self._table[changed] * np.sqrt(sign * change[changed, None])
            total += sign * (rows.T @ rows)
        return total


def exact_fitness(training: TrainingSet, candidates: Ints, validation: Ints) -> Fitness:
    if len(candidates) <= SHARED_KERNEL_UP_TO and training.solver.solver == "exact":
        norm = training.solver.C * len(candidates) ** 0.5
        precise = replace(training, gram=training.gram.accurate_to(training.solver.tolerance, norm))
        return SharedKernelFitness(precise, candidates, validation)
    return Fitness(training, candidates, validation)
