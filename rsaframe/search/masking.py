"""Hides low-complexity, membrane and coiled-coil stretches of a database, which make PSI-BLAST drift.

Kim & Park name the three kinds and not the rules, so these are ours.
"""

from collections.abc import Sequence

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS, HYDROPATHY, codes
from rsaframe.arrays import Bools, Floats, Ints

_BETWEEN = "-" * 28  # keeps every window inside one sequence


def masked(sequences: Sequence[str]) -> list[str]:
    """The sequences with X over each such stretch."""
    text = _BETWEEN.join(["", *sequences, ""])
    residues = codes(text)
    hidden = _low_complexity(residues) | _membrane(residues) | _coiled_coil(residues)
    letters = np.where(hidden, np.uint8(ord("X")), np.frombuffer(text.encode(), np.uint8))
    return letters.tobytes().decode().split(_BETWEEN)[1:-1]


def _low_complexity(residues: Ints) -> Bools:
    """Twelve residues with at most 2.2 bits of entropy, which is SEG's trigger."""
    shares = np.arange(13) / 12
    terms = (-shares * np.log2(np.maximum(shares, 1e-9))).astype(np.float32)
    entropy = np.sum([terms[_sums((residues == code).view(np.uint8), 12)] for code in range(20)], axis=0)
    return _spread(entropy <= 2.2, residues, 12)


def _membrane(residues: Ints) -> Bools:
    """Nineteen residues with a mean hydropathy over 2."""
    return _spread(_sums(np.append(HYDROPATHY, [0, 0]).astype(np.float32)[residues], 19) > 2.0 * 19, residues, 19)


def _coiled_coil(residues: Ints) -> Bools:
    """Four heptads with no proline, 7 of 8 core places hydrophobic, and 16 of the other 20 polar or alanine."""

    def among(letters: str) -> Ints:
        return np.isin(np.arange(22), [AMINO_ACIDS.index(letter) for letter in letters]).view(np.uint8)[residues]

    def in_core(flags: Ints) -> Ints:
        places = [flags[k : len(flags) - 27 + k] for k in range(28) if k % 7 in (0, 3)]
        return np.asarray(np.sum(places, axis=0, dtype=np.uint8))

    polar = among("AEKQRDNST")
    coiled = (in_core(among("LIVMA")) >= 7) & (_sums(polar, 28) - in_core(polar) >= 16)
    return _spread(coiled & (_sums(among("P"), 28) == 0), residues, 28)


def _sums(values: Ints | Floats, width: int) -> Ints:
    sums = values[: len(values) - width + 1].copy()
    for k in range(1, width):
        sums += values[k : len(values) - width + 1 + k]
    return sums


def _spread(starts: Bools, residues: Ints, width: int) -> Bools:
    """Every residue of the flagged windows, leaving out windows that hold anything but amino acids."""
    whole = starts & (_sums((residues >= 20).view(np.uint8), width) == 0)
    return _sums(np.pad(whole.view(np.uint8), width - 1), width) > 0
