"""What a plugin must provide, stage by stage.

    read chains → label → split → encode → describe → window → balance → solve → combine → decode → score

A plugin is a dataclass. Its fields are its options, except those made with `state()`. Any plugin may also have:

- `defaults`, a mapping of other settings that suit it, such as `{"window": 1, "svm.C": 2}` (tasks and encoders);
- `needs`, the fields of `Chain` that it cannot do without, such as `("profile",)`;
- `shares_work = True`, for a descriptor to run before the encoder is fitted, as it fills a cache that both use;
- `fit(chains, labels)`, returning a copy with its state learnt from a training fold (encoders and descriptors).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.balancing import Sample, TrainingSet
from rsaframe.chain import Chain, Domains


def state(default: Any = None) -> Any:
    """A field that is learnt and not chosen: an array or plain value, saved with the model."""
    return field(default=default, repr=False, compare=False, metadata={"state": True})


class Dataset(Protocol):
    def load(self) -> "Loaded": ...


class Loaded(NamedTuple):
    chains: Sequence[Chain]
    left_out: Sequence[str] = ()
    """A message for each file that could not be used."""


class Encoder(Protocol):
    def encode(self, chains: Sequence[Chain]) -> Sequence[Floats]:
        """An (L, k) array for each chain. A residue's features are the rows of its whole window."""
        ...


class Descriptor(Protocol):
    def describe(self, chains: Sequence[Chain], window: int) -> Sequence[Floats]:
        """An (L, k) array for each chain. A residue's own row is appended to its window."""
        ...


class Balancer(Protocol):
    def balance(self, training: TrainingSet, rng: np.random.Generator) -> Sequence[Sample]:
        """One SVM is trained on each sample, and their margins are averaged."""
        ...


class Contest(NamedTuple):
    """A binary classifier, as the classes on each of its sides."""

    positive: tuple[int, ...]
    negative: tuple[int, ...]


class Combiner(Protocol):
    def contests(self, n_classes: int) -> Sequence[Contest]:
        """The classifiers to train."""
        ...

    def combine(self, margins: Floats, n_classes: int) -> tuple[Ints, Floats]:
        """From (n, contests) margins, the n chosen classes and an (n, n_classes) score for each class."""
        ...


@dataclass(frozen=True)
class Prediction:
    """For one chain of L residues."""

    values: Floats
    """(L,) class numbers, or real values."""
    scores: Floats
    """(L, classes), higher for the likelier class; in regression (L, 1), the raw estimate."""
    margins: Floats | None = None
    """(L, contests)."""
    probabilities: Floats | None = None
    """(L, classes), once the task has been calibrated."""
    domains: Domains | None = None
    cuts: tuple[tuple[int, float], ...] = ()
    """The last position before each cut between domains, and the confidence in it."""


Table = Mapping[str, Sequence[object]]
"""Columns of equal length, by name."""


class Task(Protocol):
    """`rsaframe.tasks.Classification` and `Regression` provide everything but the classes and labels."""

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for regression."""
        ...

    @property
    def calibrated_in_folds(self) -> bool:
        """Whether the metrics depend on `calibrate`, so that cross-validation must run it in each fold."""
        ...

    def labels(self, chain: Chain) -> Floats:
        """(L,) class numbers or real values, NaN where unknown."""
        ...

    def on(self, chains: Sequence[Chain]) -> Self:
        """The task as it applies to this dataset. Raises `InputError` if it does not."""
        ...

    def calibrate(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> Self:
        """Learn the decoder's state from chains that the SVMs did not train on."""
        ...

    def decode(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> list[Prediction]: ...

    def table(self, chain: Chain, prediction: Prediction) -> Table:
        """The output columns that follow `id`."""
        ...

    def metrics(self, chains: Sequence[Chain], predictions: Sequence[Prediction], weights: Floats) -> dict[str, Floats]:
        """Each metric for each row of (resamples, chains) weights. The first is the one that tuning maximises."""
        ...

    def baselines(self, train: Sequence[Chain], test: Sequence[Chain]) -> dict[str, list[Prediction]]:
        """Trivial predictors to compare with, by name."""
        ...
