"""Chain tables: one chain per row."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TextIO

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.chain import Chain, Domains
from rsaframe.errors import InputError, OnFault, reported, require
from rsaframe.io.delimited import as_text, has_header, read_rows, write_rows
from rsaframe.io.fasta import clean_sequence
from rsaframe.io.files import Source

MAX_AREA = 1000.0  # Å²; a free tryptophan has under 400


def is_chain_table(source: Source) -> bool:
    """Folders also hold notes, reports and results."""
    return source.suffix in (".tsv", ".csv", ".tab", ".txt") and has_header(source, _is_header)


def _is_header(names: list[str]) -> bool:
    return "id" in names and "sequence" in names


def read_table(source: Source, on_fault: OnFault = None) -> list[Chain]:
    chains, line = [], None
    for line, cells in read_rows(source, _is_header, "the columns id and sequence"):
        with reported(on_fault):
            chains.append(_chain(cells, f"{source.name}, line {line}"))
    if line is None:
        raise source.error("the table has no rows. Add one row for each chain.")
    return chains


def _chain(cells: dict[str, str], source: str) -> Chain:
    name = cells.pop("id")
    require(name, f"{source}: the id is empty. Give every chain one.")
    place = f"{source}: {name}"
    sequence = clean_sequence(cells.pop("sequence"), place)
    asa, domains, numbers, cluster, split = (
        cells.pop(column, "") for column in ("asa", "domains", "numbers", "cluster", "split")
    )
    require(split.lower() in ("", "train", "test"), f"{place} has the split '{split}'. Use train or test.")
    if cells.get("exposed"):
        cells["exposed"] = parse_exposed(cells["exposed"], len(sequence), place)
    return Chain(
        name,
        sequence,
        asa=_areas(_per_residue(asa.split(","), "asa values", len(sequence), place), place) if asa else None,
        numbers=_per_residue(numbers.split(","), "numbers", len(sequence), place) if numbers else None,
        domains=parse_domains(domains, len(sequence), place) if domains else None,
        cluster=cluster or None,
        split=split.lower() or None,
        columns={column: text for column, text in cells.items() if column and text},
        source=source,
    )


def _per_residue(values: Sequence[str], what: str, length: int, place: str) -> tuple[str, ...]:
    if len(values) == length + 1 and not values[-1]:
        values = values[:-1]
    require(len(values) == length, f"{place} has {length} residues but {len(values)} {what}. Give one for each.")
    return tuple(value.strip() for value in values)


def _areas(values: Sequence[str], place: str) -> Floats:
    try:
        areas = np.array([float("nan" if v.upper() in ("", "NA") else v) for v in values])
    except ValueError as error:
        raise InputError(f"{place} has an asa value that is not a number ({error}). Use nan if unknown.") from None
    wrong = areas[(areas < 0) | (areas > MAX_AREA)]
    require(not len(wrong), f"{place} has the impossible area {wrong[:1].sum():g} Å². Use nan if it is unknown.")
    known = areas[~np.isnan(areas)]
    relative = len(known) >= 5 and 0 < known.max() <= 2 and (known % 1).any()
    require(not relative, f"{place} has asa values that look like fractions. Give absolute areas in Å².")
    return areas.astype(np.float32)


def parse_exposed(text: str, length: int, place: str) -> str:
    letters = "".join(_per_residue(re.sub(r"[\s,]", "", text).lower(), "exposed labels", length, place))
    if odd := re.search(r"[^eb?]", letters):
        raise InputError(f"{place} has the label {odd.group()!r}. Use e for exposed, b for buried, ? if unknown.")
    return letters


def parse_domains(text: str, length: int, place: str) -> Domains:
    """From `1-56,178-350;57-177`."""
    compact = re.sub(r"\s", "", text).replace("\N{EN DASH}", "-").strip(";")
    require(
        re.fullmatch(r"[0-9]{1,9}-[0-9]{1,9}([,;][0-9]{1,9}-[0-9]{1,9})*", compact),
        f"{place} has the domains '{text[:60]}'. Write them like 1-56,178-350;57-177.",
    )
    domains = tuple(
        tuple(sorted((int(first), int(last)) for first, last in re.findall(r"(\d+)-(\d+)", domain)))
        for domain in compact.split(";")
    )
    segments = sorted(segment for domain in domains for segment in domain)
    require(
        all(1 <= first <= last <= length for first, last in segments)
        and all(left[1] < right[0] for left, right in pairwise(segments)),
        f"{place} has the domains {compact[:60]}, which overlap or lie outside its {length} residues. "
        "Count positions from 1 along the sequence.",
    )
    return domains


def format_domains(domains: Domains) -> str:
    return ";".join(",".join(f"{first}-{last}" for first, last in domain) for domain in domains)


def write_table(file: TextIO, chains: Sequence[Chain], delimiter: str = "\t") -> None:
    rows = [
        {
            "id": chain.id,
            "sequence": chain.sequence,
            "asa": "" if chain.asa is None else ",".join(f"{round(a, 1):g}" for a in chain.asa.tolist()),
            "domains": format_domains(chain.domains or ()),
            "cluster": chain.cluster or "",
            "split": chain.split or "",
            **chain.columns,
            "numbers": ",".join(chain.numbers or ()),
        }
        for chain in chains
    ]
    names = list(dict.fromkeys(name for row in rows for name, text in row.items() if text))
    cells = [names, *([row.get(name, "") for name in names] for row in rows)]
    write_rows(file, ([as_text(cell) for cell in row] for row in cells), delimiter)
