from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe import Chain
from rsaframe.arrays import Floats
from rsaframe.errors import require, unknown

from .alignment import AlignmentMeasures
from .pssm import Blosum, Pssm
from .reduction import Reduced

INPUTS: dict[str, Pssm | AlignmentMeasures] = {"blosum": Blosum(), "pssm": Pssm(), "alignment": AlignmentMeasures()}


@dataclass(frozen=True)
class Learned(Reduced):
    """A small convolutional network on other encoders' values, trained in the fold. Training needs the esm extra."""

    inputs: tuple[str, ...] = ("blosum",)
    """Any of blosum, pssm and alignment."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.inputs, f"encoder.inputs is empty. Give any of {', '.join(INPUTS)}.")
        for name in set(self.inputs) - INPUTS.keys():
            raise unknown("encoder.inputs", name, INPUTS)

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(need for name in self.inputs for need in INPUTS[name].needs)

    def unreduced(self, chains: Sequence[Chain]) -> list[Floats]:
        encoded = [INPUTS[name].encode(chains) for name in self.inputs]
        return [np.hstack(parts, dtype=np.float32) for parts in zip(*encoded, strict=True)]
