"""Cuff & Barton's `.all` (CB513) and `.concise` (RS126) files."""

import re

import numpy as np

from rsaframe import profiles
from rsaframe.alphabet import codes
from rsaframe.chain import Chain
from rsaframe.io.fasta import clean_sequence
from rsaframe.io.files import Source
from rsaframe.io.table import parse_exposed

SUFFIXES = (".all", ".concise")


def read_cuff_barton(source: Source) -> Chain:
    """Labels come from the `DSSPACC` line alone: `access` is a prediction, not an observation."""
    pairs = (line.strip().partition(":") for line in source.lines())
    lines = [(name, text.replace(",", "")) for name, _, text in pairs]
    fields = dict(lines)
    if not (text := fields.get("RES") or fields.get("OrigSeq")):
        raise source.error("it has no RES or OrigSeq line. Check that it is one of Cuff & Barton's files.")
    # As in DSSP, which they come from, a small letter among capitals is half of a disulfide.
    sequence = clean_sequence(text if text.islower() else re.sub("[a-z]", "C", text), source.name)
    rows = [text.upper() for name, text in lines if name.startswith(("align", "seq_"))]
    # Some distributed files have rows of the wrong length, which cannot be placed.
    rows = [row for row in rows if len(row) == len(sequence) and row.isascii()]
    alignment = np.array([codes(row) for row in dict.fromkeys([sequence, *rows])])
    labels = fields.get("DSSPACC")
    return Chain(
        source.stem,
        sequence,
        profile=profiles.from_alignment(alignment),
        alignment=alignment,
        columns={"exposed": parse_exposed(labels, len(sequence), source.name)} if labels else {},
        source=source.name,
    )
