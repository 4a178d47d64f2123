"""HH-suite's `.hhm` profiles."""

import numpy as np

from rsaframe import profiles
from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.arrays import Floats
from rsaframe.io.files import Source


def read_hhm(source: Source) -> tuple[str, Floats]:
    """The query's residues and their (L, 20) scores."""
    lines = enumerate(source.lines(), 1)
    order = next((line.split()[1:] for _, line in lines if line.split()[:1] == ["HMM"]), [])
    if sorted(order) != sorted(AMINO_ACIDS):
        raise source.error("no HMM line names the 20 amino acids. Write it with hhmake.")
    rows = [(number, fields) for number, line in lines if (fields := line.split())]
    end = next((k for k, (_, fields) in enumerate(rows) if fields == ["//"]), 0)
    if end < 4 or end % 2:
        raise source.error("the profile is cut short. Rebuild it with hhmake.")
    letters, costs, diversity = [], [], []
    # Two header lines; then for each residue a line of −1000 log2 p, and a line with Neff × 1000 in eighth place.
    for (number, emissions), (_, transitions) in zip(rows[2:end:2], rows[3:end:2], strict=True):
        try:
            letter, _, *values = emissions[:22]
            if len(values) < 20 or len(letter) != 1 or not "A" <= letter.upper() <= "Z" or not letter.isascii():
                raise ValueError
            costs.append([np.inf if value == "*" else float(abs(int(value[:9]))) for value in values])
            diversity.append(min(int(transitions[7][:9]) / 1000, 20))
        except (ValueError, IndexError):
            raise source.error("this is not a line of an HH-suite profile. Rebuild it.", number) from None
        letters.append(letter.upper())
    frequencies = np.exp2(-np.array(costs) / 1000)[:, [order.index(a) for a in AMINO_ACIDS]]
    return "".join(letters), profiles.from_frequencies(frequencies, np.array(diversity))
