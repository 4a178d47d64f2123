"""Multiple alignments: A3M, A2M, aligned FASTA and Stockholm."""

import io
import re
import string
from collections.abc import Iterator
from itertools import islice

from rsaframe.alphabet import GAP, codes
from rsaframe.arrays import Ints
from rsaframe.io import fasta
from rsaframe.io.fasta import clean_sequence, records
from rsaframe.io.files import Source

A3M = (".a3m", ".a2m")
STOCKHOLM = (".sto", ".stk", ".stockholm")
FASTA = (".afa", ".aln", ".msa", *fasta.SUFFIXES)
SUFFIXES = (*A3M, *STOCKHOLM, *FASTA)
MAX_DEPTH = 1_000_000

_ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)\b")
_WITHOUT_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".")


def read_alignment(source: Source, sequence: str) -> tuple[str, Ints] | None:
    """The query's residues, and (sequences, L) codes for its columns.

    The query is the row that spells `sequence`, or else the first. None is for a FASTA file of plain sequences,
    such as comes with a PDB entry.
    """
    named = _stockholm(source) if source.suffix in STOCKHOLM else list(islice(_fasta(source), MAX_DEPTH + 1))
    if source.suffix in FASTA and _unaligned([row for _, row in named]):
        return None
    if not named:
        raise source.error("it holds no sequences. Rebuild the alignment.")
    if len(named) > MAX_DEPTH:
        raise source.error(f"it is over the limit of {MAX_DEPTH:,} sequences. Thin it out with hhfilter.")
    rows = [row for _, row in named]
    # Small letters mean insertions only where the rows do not already line up.
    if len(set(map(len, rows))) > 1:
        rows = [row.translate(_WITHOUT_INSERTIONS) for row in rows]
    for (name, _), row in zip(named, rows, strict=True):
        if len(row) != len(rows[0]) or not row:
            raise source.error(f"{name} has {len(row)} columns but the first row has {len(rows[0])}. Align them.")
    text = "".join(rows)
    if odd := re.search(r"[^A-Za-z.\-]", text):
        name = named[odd.start() // len(rows[0])][0]
        raise source.error(f"{name} has {odd.group()!r}, which is neither a residue nor a gap. Remove it.")
    spelt = (row.upper().replace("-", "").replace(".", "") for row in rows)
    query = next((k for k, letters in enumerate(spelt) if letters == sequence), 0)
    alignment = codes(text.upper()).reshape(len(rows), -1)
    alignment[[0, query]] = alignment[[query, 0]]
    if (alignment[0] == GAP).all():
        raise source.error("its first row is all gaps. Put the query first.")
    return re.sub(r"[.\-]", "", rows[query]).upper(), alignment[:, alignment[0] != GAP]


def query_of(source: Source) -> str:
    """The sequence that an A3M or A2M file starts with. The rest is not parsed."""
    _, row = next(_fasta(source), ("", ""))
    return clean_sequence(re.sub(r"[.\-]", "", row), f"{source.name}: its first row")


def _unaligned(rows: list[str]) -> bool:
    return not any("-" in row or "." in row for row in rows) and (len(rows) == 1 or len(set(map(len, rows))) > 1)


def _fasta(source: Source) -> Iterator[tuple[str, str]]:
    for header, text, _ in records(source):
        if not _ANNOTATION.match(header):
            yield header[:40], "".join(text.split()).rstrip("*")


def _stockholm(source: Source) -> list[tuple[str, str]]:
    from pyhmmer.easel import MSAFile

    content = source.read_text().encode()
    try:
        with MSAFile(io.BytesIO(content), format="stockholm") as file:
            # jackhmmer writes one alignment for each round; the last is its answer.
            *_, msa = file
    except (ValueError, EOFError, RuntimeError) as error:
        raise source.error(f"this is not a Stockholm alignment ({error}). Rebuild it.") from None
    return list(zip(msa.names, msa.alignment, strict=True))
