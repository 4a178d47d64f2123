"""The text formats of `rsaframe predict`. Each is a head, one piece for each protein, and a tail, so all stream."""

import base64
import html
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from urllib.parse import quote

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.chain import Chain
from rsaframe.errors import require
from rsaframe.io.delimited import as_text, write_rows
from rsaframe.io.table import format_domains
from rsaframe.report.tracks import plot
from rsaframe.stages import Prediction, Table


@dataclass(frozen=True)
class Result:
    chain: Chain
    prediction: Prediction
    table: Table
    tracks: Mapping[str, Floats]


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
        f">{chain.id}_d{k} {format_domains((domain,))}\n{''.join(chain.sequence[a - 1 : b] for a, b in domain)}\n"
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


_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>rsaframe predictions</title>
<style>
body { font: 15px system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
h2 { border-top: 1px solid #ccc; padding-top: 1rem; overflow-wrap: anywhere }
img { width: 100% } pre { overflow-x: auto; line-height: 1.5 } th, td { padding: 0 1rem 0 0; text-align: left }
b { font-weight: normal } .s0 { background: #f0b35e } .s1 { background: #eee } .s2 { background: #9cc3e6 }
</style>
<h1>rsaframe predictions</h1>
"""


def _html_head(first: Result, record: Record) -> str:
    key = '<p>Residues: <b class="s0">buried</b> <b class="s1">intermediate</b> <b class="s2">exposed</b></p>\n'
    about = ", ".join(f"{name} {value}" for name, value in record.items())
    return f"{_PAGE}<p>{html.escape(about)}</p>\n{key if 'state3' in first.table else ''}"


def _html_section(result: Result) -> str:
    chain, table = result.chain, result.table
    image = base64.b64encode(plot(chain, result.tracks, result.prediction.domains, "png")).decode()
    letters: Sequence[str] = chain.sequence
    if "state3" in table:
        shades = {"buried": 0, "intermediate": 1, "exposed": 2}
        letters = [f"<b class=s{shades[str(s)]}>{a}</b>" for a, s in zip(letters, table["state3"], strict=True)]
    lines = [
        f"{start + 1:>6} " + " ".join("".join(letters[k : k + 10]) for k in range(start, start + 80, 10))
        for start in range(0, len(chain), 80)
    ]
    facts = {"length": len(chain), **{name: values[0] for name, values in table.items() if "position" not in table}}
    facts |= {"mean RSA": f"{np.mean(result.prediction.values):.2f}"} if "rsa" in table else {}
    rows = "".join(f"<tr><th>{html.escape(name)}<td>{html.escape(str(value))}" for name, value in facts.items())
    return (
        f"<h2>{html.escape(chain.id)}</h2>\n<table>{rows}</table>\n"
        f'<img alt="Predictions along the chain" src="data:image/png;base64,{image}">\n<pre>'
        + "\n".join(lines)
        + "</pre>\n"
    )


FORMATS = {
    "tsv": _delimited("\t", lambda result: result.table),
    "csv": _delimited(",", _netsurfp_columns),
    "json": Format(lambda _, record: json.dumps(record)[:-1] + ', "proteins": [\n', _json, ",\n", "\n]}\n"),
    "html": Format(_html_head, _html_section, tail="</html>\n"),
    "gff3": Format(_needs_domains("##gff-version 3\n"), _gff3),
    "fasta": Format(_needs_domains(""), _domain_sequences),
}
ALIASES = {"fa": "fasta", "faa": "fasta", "gff": "gff3", "htm": "html"}
