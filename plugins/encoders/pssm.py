from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rsaframe import Chain, profiles
from rsaframe.arrays import Floats
from rsaframe.errors import require


@dataclass(frozen=True)
class Pssm:
    """The profile's 20 scores, clipped to ±clip and mapped to [0, 1]."""

    clip: float = 7.0

    needs: ClassVar[tuple[str, ...]] = ("profile",)

    def __post_init__(self) -> None:
        require(self.clip > 0, f"encoder.clip must be above 0, not {self.clip}.")

    def encode(self, chains: Sequence[Chain]) -> list[Floats]:
        return [(np.clip(self.scores(chain), -self.clip, self.clip) + self.clip) / (2 * self.clip) for chain in chains]

    def scores(self, chain: Chain) -> Floats:
        return np.asarray(chain.profile)


@dataclass(frozen=True)
class Blosum(Pssm):
    """Each residue's row of BLOSUM62, scaled like a profile. Needs only the sequence."""

    needs: ClassVar[tuple[str, ...]] = ()

    def scores(self, chain: Chain) -> Floats:
        return profiles.from_sequence(chain.sequence)
