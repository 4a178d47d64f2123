"""The base of encoders that reduce their inputs to a few features, fitted on the training fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Self

import numpy as np

from rsaframe import Chain, state
from rsaframe.arrays import Floats
from rsaframe.errors import require
from rsaframe.parallel import thread_map

from .network import Network, Recipe, affine

SAMPLED_RESIDUES = 100_000


@dataclass(frozen=True, kw_only=True)
class Reduced(Recipe):
    components: int = 16
    first: Floats | None = state()
    """This and the next two hold the networks' matrices, each network's below the last's."""
    blocks: Floats | None = state()
    second: Floats | None = state()
    projection: Floats | None = state()

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.components >= 1, f"encoder.components must be 1 or more, not {self.components}.")

    @property
    def defaults(self) -> dict[str, object]:
        return {"window": 1, "feature_weights": False, "kernel.gamma": 0.5}

    @property
    def has_network(self) -> bool:
        return True

    def unreduced(self, chains: Sequence[Chain]) -> list[Floats]:
        raise NotImplementedError

    def fit(self, chains: Sequence[Chain], labels: Sequence[Floats]) -> Self:
        inputs, fitted = self.unreduced(chains), self
        if self.has_network:
            require(find_spec("torch"), "Training the encoder's network needs torch. Run: pip install '.[esm]'")
            from .network_training import trained

            networks = [trained(inputs, labels, self, seed) for seed in range(self.networks)]
            first, blocks, second = map(np.concatenate, zip(*networks, strict=True))
            fitted = replace(self, first=first, blocks=blocks, second=second)
        stride = -(-sum(map(len, chains)) // SAMPLED_RESIDUES)
        sample = np.concatenate(thread_map(fitted._hidden, inputs[::stride]))
        return replace(fitted, projection=_principal_components(sample, self.components))

    def encode(self, chains: Sequence[Chain]) -> list[Floats]:
        return thread_map(lambda x: affine(self.projection, self._hidden(x)), self.unreduced(chains))

    def _hidden(self, x: Floats) -> Floats:
        if self.first is None:
            return x.astype(np.float32)
        stacked = self.first, np.empty(0) if self.blocks is None else self.blocks, np.asarray(self.second)
        parts = zip(*(np.split(matrices, self.networks) for matrices in stacked), strict=True)
        return np.hstack([Network(*own).hidden(x) for own in parts])


def _principal_components(x: Floats, count: int) -> Floats:
    """A layer that projects on the leading axes, scaled to a total variance of 1."""
    centre = x.mean(axis=0)
    centred = x - centre
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(float) / len(x))
    projection = axes[:, ::-1][:, :count] / np.sqrt(max(variances[::-1][:count].sum(), 1e-12))
    return np.vstack([projection, -centre @ projection]).astype(np.float32)
