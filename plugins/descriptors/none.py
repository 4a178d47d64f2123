from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe import Chain
from rsaframe.arrays import Floats


@dataclass(frozen=True)
class NoDescriptor:
    """Add nothing to the window."""

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        return [np.zeros((len(chain), 0)) for chain in chains]
