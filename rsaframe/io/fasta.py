"""FASTA, and protein sequences as people type them."""

import re
from collections.abc import Iterator

from rsaframe.chain import MAX_LENGTH, Chain, with_distinct_ids
from rsaframe.errors import InputError, OnFault, reported
from rsaframe.io.files import Source

SUFFIXES = (".fasta", ".fas", ".fa", ".faa")
_DECORATION = re.compile(r"[\s0-9\ufeff\u200b]+")
_BIOMART_PLACEHOLDER = "sequenceunavailable"  # every letter of which is also an amino acid


def clean_sequence(text: str, place: str) -> str:
    """Upper-case letters, without spaces, position numbers or a final stop. `place` starts any error message."""
    sequence = _DECORATION.sub("", text).rstrip("*").removesuffix(".")  # gffread writes a stop as a dot
    if not sequence or sequence.lower() == _BIOMART_PLACEHOLDER:
        raise InputError(f"{place} has no sequence. Add one, or remove the record.")
    if odd := re.search("[^A-Za-z]", sequence):
        remedy = {"-": "Remove the alignment gaps.", "*": "Cut the sequence at its stop codon."}
        raise InputError(
            f"{place} has {odd.group()!r} at position {odd.start() + 1}, which is not an amino acid. "
            + remedy.get(odd.group(), "Use one-letter codes, with X for unknown residues.")
        )
    sequence = sequence.upper()
    if len(sequence) > MAX_LENGTH:
        raise InputError(f"{place} has {len(sequence):,} residues, over the limit of {MAX_LENGTH:,}. Split it.")
    bases = [sequence.count(letter) for letter in "ACGTU"]
    # Silk and other repeats can be all G and A, but no protein has only these letters in even measure.
    mixed = sum(count > 0.05 * len(sequence) for count in bases) >= 3
    if len(sequence) >= 12 and mixed and sum(bases) + sequence.count("N") >= 0.98 * len(sequence):
        raise InputError(f"{place} looks like DNA or RNA. Translate it to protein first.")
    return sequence


def records(source: Source) -> Iterator[tuple[str, str, int]]:
    """Each record's header, the text under it, and its line number. Comments start with `;` or `#`."""
    header, parts, first = None, list[str](), 0
    for number, raw in enumerate(source.lines(), 1):
        line = raw.strip("\0\ufeff").strip()
        if line.startswith(">"):
            if header is not None:
                yield header, "".join(parts), first
            header, parts, first = line[1:].strip(), [], number
        elif line.strip("\0") and not line.startswith((";", "#")):
            if header is None:
                raise source.error("there is text before the first record. Start each record with '>name'.", number)
            parts.append(line)
    if header is None:
        raise source.error("the file is empty. Give a FASTA file with at least one record.")
    yield header, "".join(parts), first


def read_fasta(source: Source, on_fault: OnFault = None) -> Iterator[Chain]:
    """Stream the chains. The id is the header's first word."""

    def chains() -> Iterator[Chain]:
        for header, text, line in records(source):
            with reported(on_fault):
                if not header:
                    raise source.error("the record has no name. Put one after the '>'.", line)
                name, place = header.split()[0], f"{source.name}, line {line}"
                yield Chain(name, clean_sequence(text, f"{place}: {name}"), source=place)

    return with_distinct_ids(chains())


def as_record(header: str, sequence: str) -> str:
    return f">{header}\n{sequence}\n"
