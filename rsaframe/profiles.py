"""Puts profiles from every source on one scale: PSI-BLAST's log-odds scores, in about half bits."""

from collections.abc import Iterator

import numpy as np

from rsaframe.alphabet import BACKGROUND, BLOSUM62, GAP, UNKNOWN, look_up
from rsaframe.arrays import Floats, Ints
from rsaframe.smoothing import running_mean

NATS_PER_UNIT = 0.3176  # BLAST's ungapped lambda for BLOSUM62
PSEUDOCOUNTS = 10.0
KEPT_DEPTH = 1000

_SUBSTITUTION = BACKGROUND * np.exp(NATS_PER_UNIT * BLOSUM62)
_SUBSTITUTION /= _SUBSTITUTION.sum(axis=1, keepdims=True)


def from_sequence(sequence: str) -> Floats:
    """What PSI-BLAST scores with when it has no hits: the rows of BLOSUM62."""
    return look_up(BLOSUM62, sequence).astype(np.float32)


def from_frequencies(frequencies: Floats, diversity: Floats) -> Floats:
    """Scores from observed (L, 20) frequencies, with the pseudocounts of Altschul et al. 1997.

    `diversity` is HH-suite's Neff at each position: the exponential of the mean entropy of the columns,
    from 1 for a lone sequence to about 15.
    """
    total = frequencies.sum(axis=1, keepdims=True)
    observed = np.where(total > 0, frequencies / np.maximum(total, 1e-9), BACKGROUND)
    evidence = _independent_sequences(diversity)[:, None] - 1
    mixed = (evidence * observed + PSEUDOCOUNTS * observed @ _SUBSTITUTION) / (evidence + PSEUDOCOUNTS)
    scores: Floats = np.log(mixed / BACKGROUND) / NATS_PER_UNIT
    return scores.astype(np.float32)


def from_alignment(alignment: Ints) -> Floats:
    """Scores from a (sequences, L) alignment of codes."""
    frequencies = column_counts(alignment, sequence_weights(alignment))[:, :UNKNOWN]
    return from_frequencies(frequencies, local_diversity(frequencies))


def column_counts(alignment: Ints, weights: Floats) -> Floats:
    """(L, 22): the total weight of the sequences with each code in each column."""
    length = alignment.shape[1]
    counts = np.zeros(length * (GAP + 1))
    for rows, cells in _cells(alignment):
        counts += np.bincount(cells.ravel(), np.repeat(weights[rows], length), len(counts))
    return counts.reshape(length, -1)


def sequence_weights(alignment: Ints) -> Floats:
    """Position-based weights (Henikoff & Henikoff 1994), which sum to 1.

    Each is a mean over the sequence's own residues, so that a fragment counts where it is; 30 damps tiny ones.
    """
    counts = column_counts(alignment, np.ones(len(alignment)))
    counts[:, UNKNOWN:] = 0
    kinds = (counts > 0).sum(axis=1, keepdims=True)
    share = np.divide(1, counts * kinds, np.zeros(counts.shape), where=counts > 0).ravel()
    sums = np.concatenate([share[cells].sum(axis=1) for _, cells in _cells(alignment)])
    weights: Floats = (sums + 1e-12) / ((alignment < UNKNOWN).sum(axis=1) + 30)
    return np.asarray(weights / weights.sum())


def _cells(alignment: Ints) -> Iterator[tuple[slice, Ints]]:
    """A few rows at a time, each residue as an index into a flat (L, 22) table."""
    step = max(1, 2**22 // alignment.shape[1])
    for start in range(0, len(alignment), step):
        rows = slice(start, start + step)
        yield rows, alignment[rows] + np.arange(alignment.shape[1]) * (GAP + 1)


def local_diversity(frequencies: Floats) -> Floats:
    """Neff from the entropy of the 41 columns around each position."""
    p = frequencies / np.maximum(frequencies.sum(axis=1, keepdims=True), 1e-12)
    return np.exp(running_mean(-(p * np.log(np.maximum(p, 1e-12))).sum(axis=1), 20))


def _independent_sequences(diversity: Floats) -> Floats:
    return np.maximum(diversity, 1) ** 1.5


def thinned(alignment: Ints) -> Ints:
    """At most `KEPT_DEPTH` rows, evenly spread and with the query first: what a chain keeps in memory."""
    return np.ascontiguousarray(alignment[:: -(-len(alignment) // KEPT_DEPTH)])
