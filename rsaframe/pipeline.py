"""The stages, composed. Cross-validation, training and prediction all run through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rsaframe import contracts
from rsaframe.arrays import Floats
from rsaframe.chain import Chain
from rsaframe.errors import require
from rsaframe.stages import Balancer, Combiner, Contest, Descriptor, Encoder, Prediction, Task
from rsaframe.svm.kernels import Kernel
from rsaframe.svm.machine import Solver
from rsaframe.windows import Windows

MAX_WINDOW = 101


@dataclass(frozen=True)
class Pipeline:
    task: Task
    encoder: Encoder
    descriptors: tuple[Descriptor, ...]
    kernel: Kernel
    balancer: Balancer
    combiner: Combiner
    solver: Solver
    window: int = 15
    feature_weights: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        require(
            self.window % 2 == 1 and 1 <= self.window <= MAX_WINDOW,
            f"window must be an odd number from 1 to {MAX_WINDOW}, so that it has a centre; not {self.window}.",
        )
        require(self.seed >= 0, f"seed must be 0 or more, not {self.seed}.")

    @property
    def contests(self) -> Sequence[Contest]:
        """The binary classifiers; in regression, one with no classes."""
        return contracts.contests(self.combiner, len(self.task.classes)) if self.task.classes else [Contest((), ())]

    @property
    def needs(self) -> list[str]:
        """The fields of `Chain` that its features cannot do without."""
        return [need for stage in (self.encoder, *self.descriptors) for need in getattr(stage, "needs", ())]

    @property
    def learns_features(self) -> bool:
        """If not, every fold has the same features, and so the same kernel."""
        return any(hasattr(stage, "fit") for stage in (self.encoder, *self.descriptors))

    def with_features_fitted(self, chains: Sequence[Chain], labels: Sequence[Floats]) -> "Pipeline":
        def fitted(stage: Any) -> Any:
            with contracts.blaming(stage):
                return stage.fit(chains, labels) if hasattr(stage, "fit") else stage

        return replace(self, descriptors=tuple(map(fitted, self.descriptors)), encoder=fitted(self.encoder))

    def windows(self, chains: Sequence[Chain]) -> Windows:
        contracts.check_needs([self.encoder, *self.descriptors], chains)
        # Features must not see the answer.
        hidden = {"exposed", str(getattr(self.task, "column", "")).lower()}
        blind = [
            replace(chain, asa=None, domains=None, columns={k: v for k, v in chain.columns.items() if k not in hidden})
            for chain in chains
        ]
        # Descriptors go first, as a contact map brings the embedding with it.
        described = [contracts.described(stage, blind, self.window) for stage in self.descriptors]
        return Windows(contracts.encoded(self.encoder, blind), described, self.window)

    def combined(self, margins: Floats, lengths: Sequence[int]) -> list[Prediction]:
        """Each chain's prediction before decoding, from the (residues, contests) margins of all."""
        values, scores = margins[:, 0], margins
        if self.task.classes:
            values, scores = contracts.combined(self.combiner, margins, len(self.task.classes))
        parts = (np.split(array, np.cumsum(lengths)[:-1]) for array in (values, scores, margins))
        return [Prediction(*arrays) for arrays in zip(*parts, strict=True)]
