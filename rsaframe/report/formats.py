"""The text formats of `rsaframe predict`. Each is a head, one piece for each protein, and a tail, so all stream."""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import repeat
from urllib.parse import quote

from rsaframe.errors import require
from rsaframe.io.delimited import as_text, write_rows
from rsaframe.io.fasta import as_record
from rsaframe.io.table import format_domains
from rsaframe.report import page
from rsaframe.report.tracks import Result
from rsaframe.stages import Table

Record = Mapping[str, object]
"""The model, scale and version behind an output."""


@dataclass(frozen=True)
class Format:
    head: Callable[[Result, Record], str]
    """Given the first result."""
    piece: Callable[[Result], str]
    between: str = ""
    tail: str = ""


def _delimited(delimiter: str, columns: Callable[[Result], Table]) -> Format:
    def text(rows: object) -> str:
        written = io.StringIO()
        write_rows(written, rows, delimiter)  # type: ignore[arg-type]
        return written.getvalue()

    return Format(
        lambda first, _: text([["id", *columns(first)]]),
        lambda result: text(zip(repeat(as_text(result.chain.id)), *columns(result).values())),
    )


def _netsurfp_columns(result: Result) -> Table:
    """NetSurfP's CSV starts id, seq, n, rsa, asa."""
    rest = dict(result.table)
    return {"seq": rest.pop("residue"), "n": rest.pop("position"), **rest} if "rsa" in rest else rest


def _json(result: Result) -> str:
    per_residue = "position" in result.table
    columns = {name: list(values) if per_residue else values[0] for name, values in result.table.items()}
    return json.dumps({"id": result.chain.id, "sequence": result.chain.sequence, **columns})


def _needs_domains(head: str) -> Callable[[Result, Record], str]:
    def checked(first: Result, _: Record) -> str:
        require(first.prediction.domains, "FASTA and GFF3 output hold domains. Add task=domain, or write a .tsv.")
        return head

    return checked


def _domain_sequences(result: Result) -> str:
    chain = result.chain
    return "".join(
        as_record(f"{chain.id}_d{k} {format_domains((domain,))}", "".join(chain.sequence[a - 1 : b] for a, b in domain))
        for k, domain in enumerate(result.prediction.domains or (), 1)
    )


def _gff3(result: Result) -> str:
    """The segments of a discontinuous domain share an ID, as the format prescribes."""
    name = quote(result.chain.id, safe=":^*$!_?|")
    name = name if as_text(name) == name else f"%{ord(name[0]):02X}{name[1:]}"
    lines = [
        f"{name}\trsaframe\tpolypeptide_domain\t{first}\t{last}\t.\t.\t.\tID={name}_d{k}\n"
        for k, domain in enumerate(result.prediction.domains or (), 1)
        for first, last in domain
    ]
    return f"##sequence-region {name} 1 {len(result.chain)}\n" + "".join(lines)


FORMATS = {
    "tsv": _delimited("\t", lambda result: result.table),
    "csv": _delimited(",", _netsurfp_columns),
    "json": Format(lambda _, record: json.dumps(record)[:-1] + ', "proteins": [\n', _json, ",\n", "\n]}\n"),
    "html": Format(page.head, page.section, tail=page.TAIL),
    "gff3": Format(_needs_domains("##gff-version 3\n"), _gff3),
    "fasta": Format(_needs_domains(""), _domain_sequences),
}
ALIASES = {"fa": "fasta", "faa": "fasta", "gff": "gff3", "htm": "html"}
