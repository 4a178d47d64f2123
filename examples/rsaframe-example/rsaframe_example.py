"""One plugin for each stage. The file also works uninstalled: `rsaframe plugin=rsaframe_example.py encoder=zscore`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rsaframe import Chain, Contest, Sample, TrainingSet, hookimpl, state
from rsaframe.alphabet import HYDROPATHY, look_up
from rsaframe.arrays import Floats, Ints


@dataclass(frozen=True)
class ZScore:
    """The profile, standardised with the training fold's mean and spread."""

    spread: float = 0.2
    mean: Floats | None = state()
    deviation: Floats | None = state()

    needs: ClassVar[tuple[str, ...]] = ("profile",)

    def fit(self, chains: Sequence[Chain], labels: Sequence[Floats]) -> Self:
        scores = np.concatenate([chain.profile for chain in chains])
        return replace(self, mean=scores.mean(axis=0), deviation=scores.std(axis=0))

    def encode(self, chains: Sequence[Chain]) -> list[Floats]:
        return [self.spread * (chain.profile - self.mean) / self.deviation for chain in chains]


@dataclass(frozen=True)
class HelixFace:
    """How far a residue points towards the hydrophobic face, if its window were a helix."""

    degrees: float = 100.0

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        half = window // 2
        wheel = np.cos(np.radians(self.degrees) * np.arange(-half, half + 1)) / window
        padded = [np.pad(look_up(HYDROPATHY, chain.sequence), half) for chain in chains]
        return [np.convolve(values, wheel, "valid")[:, None] for values in padded]


@dataclass(frozen=True)
class PerChain:
    """Undersample the majority class within each chain."""

    def balance(self, training: TrainingSet, rng: np.random.Generator) -> list[Sample]:
        minority, majority = training.sides()
        kept = [minority]
        for chain, count in zip(*np.unique(training.chain[minority], return_counts=True), strict=True):
            kept.append(rng.permutation(majority[training.chain[majority] == chain])[:count])
        return [Sample(np.concatenate(kept))]


@dataclass(frozen=True)
class Ladder:
    """For ordered classes: one classifier at each step, which asks whether the class is above it."""

    def contests(self, n_classes: int) -> list[Contest]:
        return [Contest(tuple(range(step, n_classes)), tuple(range(step))) for step in range(1, n_classes)]

    def combine(self, margins: Floats, n_classes: int) -> tuple[Ints, Floats]:
        above = np.pad(margins, ((0, 0), (1, 0)), constant_values=np.inf)
        below = np.pad(-margins, ((0, 0), (0, 1)), constant_values=np.inf)
        return (margins > 0).sum(axis=1), np.minimum(above, below)


@hookimpl
def rsaframe_encoders() -> dict[str, type]:
    return {"zscore": ZScore}


@hookimpl
def rsaframe_descriptors() -> dict[str, type]:
    return {"helix-face": HelixFace}


@hookimpl
def rsaframe_balancers() -> dict[str, type]:
    return {"per-chain": PerChain}


@hookimpl
def rsaframe_combiners() -> dict[str, type]:
    return {"ladder": Ladder}
