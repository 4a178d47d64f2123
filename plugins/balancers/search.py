"""What the GA and the particle swarm share: the validation chains, the fitness and the final choice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar

import numpy as np

from rsaframe import InputError, Sample, TrainingSet
from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.errors import require, unknown
from rsaframe.fitness import EXACT_UP_TO, KINDS, Fitness, SurrogateFitness, exact_fitness

from .duplicate import draw

SUPPORT_TOLERANCE = 0.05  # they only seed a search, and an unbalanced SVM is slow to settle its last digits


@dataclass(frozen=True)
class Space:
    """A candidate is `size` members of `pool`, which are trained on together with all of `fixed`."""

    pool: Ints
    fixed: Ints
    size: int
    fitness: Fitness

    def support(self) -> Ints:
        """The members of the pool that are support vectors when nothing is balanced."""
        training = self.fitness.training
        rough = replace(training, solver=replace(training.solver, tolerance=SUPPORT_TOLERANCE))
        margins = rough.margins([Sample(self.fitness.candidates)])[:, 0] * np.where(training.positive, 1, -1)
        return np.asarray(self.pool[margins[self.pool] < 1 + SUPPORT_TOLERANCE])

    def subsets(self, candidates: Ints) -> list[Ints]:
        return [np.append(self.fixed, candidate) for candidate in candidates]

    def score(self, candidates: Ints) -> Floats:
        return self.fitness(self.subsets(candidates))


@dataclass(frozen=True)
class Search:
    population: int = 40
    generations: int = 100
    patience: int = 15
    """Stop after this many generations without a gain."""
    least_gain: float = 1e-4
    """A smaller rise in the AUC does not count as a gain."""
    validation: float = 0.25
    """The share of the training fold that measures fitness."""
    fitness: str = "auto"
    """exact, surrogate, or auto for exact on small problems."""
    finalists: int = 2
    """After a search by the surrogate, the real SVM ranks this many."""

    oversamples: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.fitness not in KINDS:
            raise unknown("balancer.fitness", self.fitness, KINDS)
        for name, least in (("population", 2), ("generations", 1), ("patience", 1), ("finalists", 1)):
            require(getattr(self, name) >= least, f"balancer.{name} must be {least} or more.")
        require(0 < self.validation < 1, f"balancer.validation must be between 0 and 1, not {self.validation}.")

    def evolve(self, space: Space, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
        """Yield each generation's (population, size) candidates and their fitness, without end."""
        raise NotImplementedError

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        minority, majority = training.sides()
        if len(minority) == len(majority):
            training.notes["search"] = "none, as the classes are already level"
            return [Sample(np.arange(len(training)))]
        held_out = self._validation_rows(training, rng)
        inner, validation = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        fixed, pool = self._fixed_and_pool(training, inner)
        kind = self.fitness
        if kind == "auto":
            kind = "exact" if 2 * len(fixed) <= EXACT_UP_TO else "surrogate"
        training.notes["fitness"] = kind

        fitness = (exact_fitness if kind == "exact" else SurrogateFitness)(training, inner, validation)
        space = Space(pool, fixed, len(fixed), fitness)
        ranked = self._search(space, training, rng)
        if kind == "surrogate":
            ranked = ranked[: self.finalists]
            confirmed = Fitness(training, inner, validation)(space.subsets(ranked))
            training.curves["fitness.confirmed"] = [confirmed.max()]
            ranked = ranked[np.argsort(-confirmed, kind="stable")]
        # The validation chains rejoin the training set, levelled at random.
        rejoining, others = self._fixed_and_pool(training, validation)
        return [Sample(np.concatenate([fixed, ranked[0], rejoining, draw(others, len(rejoining), rng)]))]

    def _search(self, space: Space, training: TrainingSet, rng: np.random.Generator) -> Ints:
        """The distinct candidates of the last generation, fittest first."""
        best, mean = training.curves["fitness.best"], training.curves["fitness.mean"] = [], []
        for candidates, scores in islice(self.evolve(space, rng), self.generations):  # noqa: B007
            best.append(float(scores.max()))
            mean.append(float(scores.mean()))
            if len(best) > self.patience and best[-1] - best[-1 - self.patience] <= self.least_gain:
                break
        return candidates[np.unique(-scores, return_index=True)[1]]

    def _fixed_and_pool(self, training: TrainingSet, among: Ints) -> tuple[Ints, Ints]:
        minority, majority = training.sides(among)
        return (majority, minority) if self.oversamples else (minority, majority)

    def _validation_rows(self, training: TrainingSet, rng: np.random.Generator) -> Bools:
        """Whole clusters, such that each side has both classes."""
        clusters, members, sizes = np.unique(training.cluster, return_inverse=True, return_counts=True)
        for _ in range(200):
            order = rng.permutation(len(clusters))
            count = np.searchsorted(np.cumsum(sizes[order]), self.validation * len(training)) + 1
            held_out = np.isin(members, order[: min(int(count), len(clusters) - 1)])
            if all(len(np.unique(training.positive[side])) == 2 for side in (held_out, ~held_out)):
                return held_out
        raise InputError(
            "A search needs each class in two or more homology clusters of every training fold, to validate on. "
            "Add chains, or use balancer=undersample."
        )
