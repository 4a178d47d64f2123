"""A small convolutional network along the chain. Applying it takes only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.errors import require

DILATIONS = (1, 3, 2, 4, 8)  # repeated; residues 3 and 4 apart share a face of a helix
GAP = max(DILATIONS)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The options of every encoder that trains such networks."""

    width: int = 64
    """The network's channels."""
    depth: int = 5
    """Its convolutional blocks."""
    epochs: int = 6
    dropout: float = 0.0
    input_dropout: float = 0.0
    networks: int = 1
    """Several, trained from different starts, cancel some of each other's errors."""

    def __post_init__(self) -> None:
        for name, least in (("width", 1), ("depth", 0), ("epochs", 1), ("networks", 1)):
            require(getattr(self, name) >= least, f"encoder.{name} must be {least} or more, not {getattr(self, name)}.")
        for name, share in (("dropout", self.dropout), ("input_dropout", self.input_dropout)):
            require(0 <= share < 1, f"encoder.{name} must be from 0 to below 1, not {share}.")


class Network(NamedTuple):
    """Its matrices are NumPy's or, in training, torch's."""

    first: Any
    blocks: Any
    """(depth, 5 × width + 1, width). Each reads a residue, two neighbours and the chain's mean, and adds to it."""
    second: Any

    def hidden(self, x: Floats) -> Floats:
        """The last layer for one chain's (L, inputs)."""
        return np.asarray(self.forward(np, packed([x]), membership([len(x)]))[GAP:])

    def forward(self, xp: Any, x: Any, members: Any, kept: Any = 1) -> Any:
        """`xp` is NumPy or torch, and `kept` is dropout's factor."""
        relu = getattr(xp, "relu", lambda values: values.clip(0))
        inside, shares = members.sum(1)[:, None], (members / members.sum(0)).T
        h = relu(affine(self.first, x)) * (inside * kept)
        width = h.shape[1]
        for block, step in zip(self.blocks, DILATIONS * len(self.blocks), strict=False):
            around = xp.concatenate([xp.roll(h, step, 0), h, xp.roll(h, -step, 0)], 1) @ block[: 3 * width]
            whole = members @ affine(block[3 * width : 4 * width + 1], shares @ h)
            h = h + (relu(around + whole) * inside) @ block[-width:]
        return relu(affine(self.second, h))


def affine(layer: Any, x: Any) -> Any:
    """A layer's last row is its offset."""
    return x @ layer[:-1] + layer[-1]


def packed(chains: Sequence[Floats], rows: int = 1) -> Floats:
    """Chains one below the other, each after a gap that no dilation spans; padded to a multiple of `rows`."""
    gap = np.zeros((GAP, chains[0].shape[1]))
    stacked = np.concatenate([part for chain in chains for part in (gap, chain)], dtype=np.float32)
    return np.pad(stacked, ((0, -len(stacked) % rows), (0, 0)))


def membership(lengths: Sequence[int], rows: int = 1) -> Floats:
    """(packed rows, chains): 1 where a row belongs to a chain."""
    return packed([np.tile(own, (length, 1)) for own, length in zip(np.eye(len(lengths)), lengths, strict=True)], rows)
