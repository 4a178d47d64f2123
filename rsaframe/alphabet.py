"""The amino acids, in the order that every 20-column array uses."""

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.data import FOLDER

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
UNKNOWN, GAP = 20, 21

# Robinson & Robinson 1991, as in BLAST.
BACKGROUND = np.array([
    7.805, 5.129, 4.487, 5.364, 1.925, 4.264, 6.295, 7.377, 2.199, 5.142,
    9.019, 5.744, 2.243, 3.856, 5.203, 7.120, 5.841, 1.330, 3.216, 6.441,
]) / 100  # fmt: skip

# Kyte & Doolittle 1982.
HYDROPATHY = np.array([
    1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5,
    3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2,
])  # fmt: skip

BLOSUM62 = np.loadtxt(FOLDER / "blosum62.tsv", skiprows=1, usecols=range(1, 21))
"""Half bits (Henikoff & Henikoff 1992)."""

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list(AMINO_ACIDS.encode())] = range(20)
_CODES[list(b"UO-.")] = AMINO_ACIDS.index("C"), AMINO_ACIDS.index("K"), GAP, GAP


def codes(sequence: str) -> Ints:
    """0 to 19 for amino acids (selenocysteine counts as C, pyrrolysine as K), else UNKNOWN or GAP."""
    return _CODES[np.frombuffer(sequence.encode("ascii"), np.uint8)]


def look_up(table: Floats, sequence: str) -> Floats:
    """The row of a per-amino-acid table for each residue; for X, B, Z and J the average row."""
    return np.concatenate([table, [BACKGROUND @ table]])[codes(sequence)]
