from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe import Chain
from rsaframe.alphabet import look_up
from rsaframe.arrays import Floats


@dataclass(frozen=True)
class OneHot:
    """A 1 for the residue's amino acid among 20. Needs only the sequence."""

    def encode(self, chains: Sequence[Chain]) -> list[Floats]:
        return [look_up(np.eye(20), chain.sequence) for chain in chains]
