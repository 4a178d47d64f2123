"""Turns the residues that a structure shows into a chain whose gaps stay gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe.chain import MAX_LENGTH, Chain
from rsaframe.io.files import Source

LONGEST_GAP = 100  # a larger jump in the numbering more often marks a fused protein than missing residues


@dataclass(frozen=True)
class Residue:
    letter: str
    number: int
    insertion: str
    area: float
    bonded: bool
    """Whether a peptide bond joins it to the residue before."""
    position: int | None = None
    """In the full sequence, from 0."""


def chain_of(source: Source, name: str, residues: Sequence[Residue], full_sequence: str = "") -> Chain:
    """Residues without coordinates come from `full_sequence`; without one, each gap is filled with X."""
    positions = [-1 if residue.position is None else residue.position for residue in residues]
    if not (positions[0] >= 0 and positions[-1] < len(full_sequence) and (np.diff(positions) > 0).all()):
        jumps = np.diff([residue.number for residue in residues]) - 1
        missing = np.where((jumps > 0) & (jumps <= LONGEST_GAP), jumps, 1) * [not r.bonded for r in residues[1:]]
        positions = [0, *np.cumsum(missing + 1, dtype=int).tolist()]
        full_sequence = "X" * (positions[-1] + 1)
    if len(full_sequence) > MAX_LENGTH:
        raise source.error(f"chain {name} is over the limit of {MAX_LENGTH:,} residues. Split it.")
    letters, numbers = list(full_sequence), [""] * len(full_sequence)
    areas = np.full(len(letters), np.nan, np.float32)
    for position, residue in zip(positions, residues, strict=True):
        letters[position], areas[position] = residue.letter, residue.area
        numbers[position] = f"{residue.number}{residue.insertion.strip()}"
    return Chain(
        f"{source.stem}_{name}" if name else source.stem,
        "".join(letters),
        numbers=tuple(numbers),
        asa=areas,
        aliases=(source.stem + name, source.stem),
        source=source.name,
    )
