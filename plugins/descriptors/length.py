"""What is known of a residue without looking at any amino acid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsaframe import Chain
from rsaframe.arrays import Floats


@dataclass(frozen=True)
class Length:
    """The chain's length alone: the control for long-range, whose maximum grows with it."""

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        return [np.full((len(chain), 1), log_scaled(len(chain))) for chain in chains]


@dataclass(frozen=True)
class Position:
    """The distances to the two ends of the chain."""

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        before = [np.arange(len(chain)) for chain in chains]
        return [log_scaled(np.column_stack([count, count[::-1]])) for count in before]


def log_scaled(residues: Any) -> Floats:
    """0 up to 20 residues and 1 from 1,000, past which chains are too rare to learn from."""
    return np.asarray(np.log(np.clip(residues, 20, 1000) / 20) / np.log(50))
