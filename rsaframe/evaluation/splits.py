"""Folds that keep each homology cluster on one side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Ints
from rsaframe.chain import Chain
from rsaframe.errors import require

INNER_PARTS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    name: str
    train: Ints
    """Indices of chains."""
    test: Ints


def folds_of(chains: Sequence[Chain], count: int, seed: int) -> list[Fold]:
    """The division in the `split` column if there is one, else `count` folds of about equal residues."""
    if any(chain.split for chain in chains):
        for chain in chains:
            require(
                chain.split,
                f"{chain.source}: {chain.id} has no split, but other chains do. Give it train or test.",
            )
        tested = np.array([chain.split == "test" for chain in chains])
        require(tested.any() and not tested.all(), "The split column must hold both train and test. Or remove it.")
        return [Fold("fold1", np.flatnonzero(~tested), np.flatnonzero(tested))]
    clusters = len({chain.cluster for chain in chains})
    require(
        clusters >= count,
        f"The {len(chains)} chains form only {clusters} homology clusters, too few for {count} folds. "
        + ("Add unrelated chains." if clusters < 2 else f"Use folds={clusters}, or add unrelated chains."),
    )
    parts = _parts(chains, count, seed)
    return [Fold(f"fold{k + 1}", np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in range(count)]


def inner_fold(chains: Sequence[Chain], fold: Fold, seed: int) -> Fold:
    """About a fifth of a fold's training chains held out from the rest, for tuning and calibration."""
    parts = _parts([chains[k] for k in fold.train], INNER_PARTS, seed)
    require(
        parts.any(),
        "Calibration and tuning need two or more homology clusters to train on. Add unrelated chains.",
    )
    held_out = parts == parts.max()
    return Fold(f"{fold.name}-inner", fold.train[~held_out], fold.train[held_out])


def overlap(chains: Sequence[Chain], fold: Fold) -> list[str]:
    """The test chains that have a relative among the training chains."""
    trained = {chains[k].cluster for k in fold.train}
    return [chains[k].id for k in fold.test if chains[k].cluster in trained]


def _parts(chains: Sequence[Chain], count: int, seed: int) -> Ints:
    """Deal clusters in random order to the emptiest part; very large ones first, so that the rest can even out."""
    _, clusters = np.unique([str(chain.cluster) for chain in chains], return_inverse=True)
    sizes = np.bincount(clusters, [len(chain) for chain in chains])
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(np.where(sizes > sizes.sum() / count / 4, -sizes, 0)[order], kind="stable")]
    filled, parts = np.zeros(count), np.zeros(len(sizes), int)
    for cluster in order:
        parts[cluster] = filled.argmin()
        filled[parts[cluster]] += sizes[cluster]
    return parts[clusters]
