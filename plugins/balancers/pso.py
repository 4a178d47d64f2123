from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Floats, Ints

from .search import Search, Space


@dataclass(frozen=True)
class ParticleSwarm(Search):
    """A swarm searches for the majority residues to keep, with the GA's fitness.

    A particle gives every majority residue a priority, and stands for those with the highest.
    """

    inertia: float = 0.73
    attraction: float = 1.5
    """Towards the particle's own best place, and towards the swarm's (Clerc & Kennedy 2002)."""

    def evolve(self, space: Space, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
        shape = (self.population, len(space.pool))
        places, speeds = rng.random(shape, np.float32), np.zeros(shape, np.float32)
        best_places, best_fitness = places.copy(), np.full(self.population, -np.inf)
        best_choices = np.zeros((self.population, space.size), int)
        while True:
            choices = space.pool[np.argpartition(-places, space.size - 1)[:, : space.size]]
            fitness = space.score(choices)
            better = fitness > best_fitness
            best_places[better], best_choices[better], best_fitness[better] = (
                places[better],
                choices[better],
                fitness[better],
            )
            yield best_choices, best_fitness
            pulls = (best_places - places, best_places[best_fitness.argmax()] - places)
            speeds = self.inertia * speeds + self.attraction * sum(rng.random(shape, np.float32) * p for p in pulls)
            places = places + speeds
