"""Six measures on the columns of a multiple alignment. Zou et al. name them; the definitions are ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rsaframe import Chain, profiles
from rsaframe.alphabet import AMINO_ACIDS, GAP, UNKNOWN
from rsaframe.arrays import Floats, Ints
from rsaframe.smoothing import running_mean

CLASSES = ("AVLIMC", "FWYH", "STNQ", "KR", "DE", "GP")
SMOOTHING = 7  # residues on each side
SIDE = 20  # how far from a column its two sides reach


@dataclass(frozen=True)
class AlignmentMeasures:
    """Amino-acid, class and indel entropy, sequence ends, consistency and correlation; each from 0 to 1."""

    needs: ClassVar[tuple[str, ...]] = ("alignment",)
    defaults: ClassVar[dict[str, object]] = {
        "window": 1,
        "feature_weights": False,
        "kernel.gamma": 0.5,
        "svm.C": 64,
    }

    def encode(self, chains: Sequence[Chain]) -> list[Floats]:
        return [c.features["alignment"] if c.alignment is None else measures(c.alignment) for c in chains]


def measures(alignment: Ints) -> Floats:
    """(L, 6)."""
    weights = profiles.sequence_weights(alignment)
    counts = profiles.column_counts(alignment, weights)[:, :UNKNOWN]
    in_class = np.array([[letter in members for members in CLASSES] for letter in AMINO_ACIDS])
    present = alignment != GAP
    # A sequence spans from its first residue to its last; gaps in between are indels.
    spanned = np.maximum.accumulate(present, axis=1) & np.maximum.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    indels = np.column_stack([weights @ present, weights @ (spanned & ~present)])
    entropies = np.column_stack([_entropy(counts), _entropy(counts @ in_class), _entropy(indels)])

    ends = np.append(weights @ (spanned[:, 1:] != spanned[:, :-1]), 0)
    position = np.arange(alignment.shape[1])
    left, right = (
        spanned[:, np.maximum(position - SIDE, 0)],
        spanned[:, np.minimum(position + SIDE, position[-1])],
    )
    consistency = weights @ (left & right) / np.maximum(weights @ (left | right), 1e-12)
    return np.column_stack(
        [
            running_mean(entropies, SMOOTHING),
            np.sqrt(np.minimum(running_mean(ends, SMOOTHING) * (2 * SMOOTHING + 1), 1)),
            consistency,
            _correlation(alignment, weights),
        ]
    )


def _entropy(counts: Floats) -> Floats:
    """Of each row, as a share of the largest possible."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
    return np.asarray(-(shares * np.log(np.maximum(shares, 1e-12))).sum(axis=1) / np.log(counts.shape[1]))


def _correlation(alignment: Ints, weights: Floats) -> Floats:
    """Across sequences, between identity to the query on the left of each column and on its right; 0.5 if none."""
    same = np.cumsum(np.pad(alignment == alignment[0], ((0, 0), (1, 0))), axis=1, dtype=np.int32)
    position = np.arange(alignment.shape[1])
    left = same[:, position] - same[:, np.maximum(position - SIDE, 0)]
    right = same[:, np.minimum(position + 1 + SIDE, len(position))] - same[:, position + 1]
    x, y = left - weights @ left, right - weights @ right
    spread = np.sqrt((weights @ x**2) * (weights @ y**2))
    return np.asarray(np.clip((1 + weights @ (x * y) / np.maximum(spread, 1e-6)) / 2, 0, 1))
