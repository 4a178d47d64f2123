"""Text PSSMs from PSI-BLAST (3 or 4 characters a column) and from MMseqs2's `profile2pssm`."""

import re

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.arrays import Floats
from rsaframe.io.files import Source

SUFFIXES = (".pssm", ".opssm", ".ascii_pssm")
_ROW = re.compile(r"\s*([0-9]{1,9})\s+([A-Za-z*])\s(.*)")
_SCORES = re.compile(r"(?:[ \t]*+-?[0-9]{1,4}+(?![0-9])){20}")  # legacy columns run together: -10-11


def read_pssm(source: Source) -> tuple[str, Floats, bool]:
    """The residues, their (L, 20) scores, and whether the residues are only a consensus."""
    lines = enumerate(source.lines(), 1)
    for _, line in lines:
        consensus = line.split()[:2] == ["Pos", "Cns"]
        order = line.split()[2 if consensus else 0 :][:20]
        if sorted(order) == sorted(AMINO_ACIDS):
            break
    else:
        raise source.error("no line names the 20 amino acids. Write it with psiblast -out_ascii_pssm.")
    letters, rows, first = [], list[str](), None
    for number, line in lines:
        if line.startswith("Query profile"):
            raise source.error("a second profile starts here. Give each chain a file of its own.", number)
        if not (row := _ROW.match(line)):
            continue
        first = int(row[1]) if first is None else first
        if not (scores := _SCORES.match(row[3])) or int(row[1]) != first + len(rows):
            raise source.error("the row is cut short or out of order. Rebuild the profile.", number)
        letters.append(row[2].upper().replace("*", "X"))
        rows.append(scores[0].replace("-", " -"))
    if not rows:
        raise source.error("it has no rows of scores. Rebuild the profile.")
    columns = [order.index(a) for a in AMINO_ACIDS]
    return "".join(letters), np.loadtxt(rows, np.int16, usecols=columns, ndmin=2).astype(np.float32), consensus
