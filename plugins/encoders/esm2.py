from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rsaframe import Chain, state
from rsaframe.arrays import Floats
from rsaframe.errors import require, unknown

from ..esm.embedding import LanguageModel
from ..esm.reduction import apply, hidden_layers, principal_components

SAMPLED_RESIDUES = 100_000


@dataclass(frozen=True)
class Esm2(LanguageModel):
    """ESM-2's embeddings, reduced in the training fold. Needs the esm extra."""

    components: int = 128
    reduction: str = "pca"
    """pca; or learned, which first passes through a small network trained on the fold's labels."""
    first: Floats | None = state()
    second: Floats | None = state()
    projection: Floats | None = state()

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.components >= 1, f"encoder.components must be 1 or more, not {self.components}.")
        if self.reduction not in ("pca", "learned"):
            raise unknown("encoder.reduction", self.reduction, ("pca", "learned"))

    @property
    def defaults(self) -> dict[str, object]:
        shared = {"descriptor.model": self.model, "task.contacts": self.model}
        shared |= dict.fromkeys(("descriptor.precision", "task.precision"), self.precision)
        return {"window": 1, "feature_weights": False, "kernel.gamma": 0.5, **shared}

    def fit(self, chains: Sequence[Chain], labels: Sequence[Floats]) -> Self:
        embeddings, fitted = self._embeddings(chains), self
        if self.reduction == "learned":
            known = np.concatenate([e[~np.isnan(own)] for e, own in zip(embeddings, labels, strict=True)])
            first, second = hidden_layers(known, np.concatenate([own[~np.isnan(own)] for own in labels]))
            fitted = replace(self, first=first, second=second)
        stride = -(-sum(map(len, chains)) // SAMPLED_RESIDUES)
        sample = fitted._hidden(np.concatenate([embedding[::stride] for embedding in embeddings]))
        return replace(fitted, projection=principal_components(sample, self.components))

    def encode(self, chains: Sequence[Chain]) -> list[Floats]:
        return [apply(np.asarray(self.projection), self._hidden(embedding)) for embedding in self._embeddings(chains)]

    def _hidden(self, x: Floats) -> Floats:
        for layer in (self.first, self.second):
            x = x if layer is None else np.maximum(apply(layer, x), 0)
        return x

    def _embeddings(self, chains: Sequence[Chain]) -> list[Floats]:
        return [entry["embedding"] for entry in self.analyse([chain.sequence for chain in chains])]
