"""A 20 × 20 table with amino acids along its top and down its side."""

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.arrays import Floats
from rsaframe.io.files import Source

LARGEST = 100


def read_pair_matrix(source: Source) -> Floats:
    """In the order of `AMINO_ACIDS`, whatever the file's."""
    rows = [
        cells
        for line in source.lines()
        if not line.startswith("#") and (cells := line.upper().replace(",", " ").split())
    ]
    try:
        columns = [rows[0][-20:].index(letter) for letter in AMINO_ACIDS]
        by_letter = {cells[0]: cells[1:] for cells in rows[1:] if len(cells) == 21}
        matrix = np.array([by_letter[letter] for letter in AMINO_ACIDS], float)[:, columns]
    except (ValueError, KeyError, IndexError):
        raise source.error(
            "it is not a 20 × 20 table of numbers. Head each row and column with a one-letter code."
        ) from None
    if not ((matrix >= 0) & (matrix <= LARGEST)).all():
        raise source.error(f"its values must be from 0 to {LARGEST}. Give observed over expected, with a mean near 1.")
    return matrix
