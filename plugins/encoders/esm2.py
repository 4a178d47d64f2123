from collections.abc import Sequence
from dataclasses import dataclass

from rsaframe import Chain
from rsaframe.arrays import Floats
from rsaframe.errors import unknown

from ..esm.embedding import LanguageModel
from .reduction import Reduced


@dataclass(frozen=True)
class Esm2(Reduced, LanguageModel):
    """ESM-2's embeddings, reduced in the training fold. Needs the esm extra."""

    components: int = 128
    reduction: str = "pca"
    """pca; or learned, which first passes through a small network trained on the fold's labels."""
    width: int = 192
    depth: int = 3
    epochs: int = 5
    dropout: float = 0.2

    def __post_init__(self) -> None:
        LanguageModel.__post_init__(self)
        Reduced.__post_init__(self)
        if self.reduction not in ("pca", "learned"):
            raise unknown("encoder.reduction", self.reduction, ("pca", "learned"))

    @property
    def defaults(self) -> dict[str, object]:
        shared = dict.fromkeys(("descriptor.model", "task.contacts"), self.model)
        return super().defaults | shared | dict.fromkeys(("descriptor.precision", "task.precision"), self.precision)

    @property
    def has_network(self) -> bool:
        return self.reduction == "learned"

    def unreduced(self, chains: Sequence[Chain]) -> list[Floats]:
        return [entry["embedding"] for entry in self.analyse([chain.sequence for chain in chains])]
