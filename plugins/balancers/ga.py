"""Zou et al.'s genetic sampling. A chromosome's genes are the indices of the residues to train on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.errors import require

from .duplicate import draw
from .search import Search, Space


@dataclass(frozen=True)
class GaUnder(Search):
    """Evolve which majority residues to keep, with the SVM's AUC on validation chains as fitness."""

    crossover: float = 0.8
    """The chance that a pair of parents crosses."""
    mutation: float = 0.35
    """The chance that a child mutates."""
    mutated_share: float = 0.02
    """The share of its genes that a mutation redraws."""
    start: str = "support"
    """Draw the first population from the `support` vectors, as the paper does, or at `random`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("crossover", "mutation", "mutated_share"):
            require(
                0 <= getattr(self, name) <= 1,
                f"balancer.{name} must be from 0 to 1, not {getattr(self, name)}.",
            )
        require(
            self.start in ("support", "random"),
            f"balancer.start must be support or random, not {self.start}.",
        )

    def evolve(self, space: Space, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
        favoured = support if self.start == "support" and len(support := space.support()) else space.pool
        founders = (draw(favoured, space.size, rng) for _ in range(self.population))
        population = np.array([self._repaired(genes, space, rng) for genes in founders])
        while True:
            fitness = space.score(population)
            yield population, fitness
            elite, parents = population[fitness.argmax()], population[roulette(fitness, rng)]
            children = [self._mutated(child, space, rng) for child in self._crossed(parents, rng)[1:]]
            population = np.array([elite, *children])

    def _crossed(self, parents: Ints, rng: np.random.Generator) -> Ints:
        """Neighbours swap everything after one random point."""
        children = parents.copy()
        for first in range(0, len(parents) - 1, 2):
            if rng.random() < self.crossover:
                point = rng.integers(1, max(2, parents.shape[1]))
                children[first : first + 2, point:] = parents[first : first + 2, point:][::-1]
        return children

    def _mutated(self, genes: Ints, space: Space, rng: np.random.Generator) -> Ints:
        redrawn = np.zeros(space.size, bool)
        if rng.random() < self.mutation:
            redrawn[rng.choice(space.size, max(1, round(self.mutated_share * space.size)), replace=False)] = True
        return self._repaired(genes, space, rng, redrawn)

    def _repaired(self, genes: Ints, space: Space, rng: np.random.Generator, redrawn: Bools | None = None) -> Ints:
        """Redraw the marked genes, and when undersampling also the repeats, from the residues not in use."""
        genes, redrawn = genes.copy(), np.zeros(space.size, bool) if redrawn is None else redrawn
        if self.oversamples:
            genes[redrawn] = rng.choice(space.pool, redrawn.sum())
        else:
            holder = np.full(space.pool.max() + 1, -1)
            holder[genes[~redrawn]] = np.flatnonzero(~redrawn)
            redrawn = holder[genes] != np.arange(space.size)
            genes[redrawn] = rng.choice(space.pool[holder[space.pool] < 0], redrawn.sum(), replace=False)
        # In order, a stretch of genes is a stretch of the data, so that crossover seldom makes repeats.
        return np.sort(genes)


@dataclass(frozen=True)
class GaOver(GaUnder):
    """Evolve how often to repeat each minority residue, with the same fitness and operators as ga."""

    oversamples: ClassVar[bool] = True


def roulette(fitness: Floats, rng: np.random.Generator) -> Ints:
    """As many parents as there are chromosomes. AUCs are nearly equal, so the wheel counts from the worst."""
    shares = fitness - fitness.min()
    return rng.choice(len(fitness), len(fitness), p=shares / shares.sum() if shares.any() else None)
