from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe import Chain
from rsaframe.alphabet import look_up
from rsaframe.arrays import Floats
from rsaframe.errors import require
from rsaframe.smoothing import running_mean

# phi, psi and the side chain's chi angles; proline's ring leaves only psi. In the order ARNDCQEGHILKMFPSTWYV.
ROTATABLE_ANGLES = np.array([2, 6, 4, 4, 3, 5, 5, 2, 4, 4, 4, 6, 5, 4, 1, 3, 3, 4, 4, 3.0])


@dataclass(frozen=True)
class ConformationalEntropy:
    """The mean number of rotatable dihedral angles around each residue."""

    span: int = 41

    def __post_init__(self) -> None:
        require(self.span >= 1, f"descriptor.span must be 1 or more, not {self.span}.")

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        means = [running_mean(look_up(ROTATABLE_ANGLES, chain.sequence), self.span // 2) for chain in chains]
        return [(mean[:, None] - 3) / 1.5 for mean in means]  # about 0 to 1 in real proteins
