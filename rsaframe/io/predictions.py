"""Other tools' predictions: a table, or a folder with one table for each chain."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rsaframe.alphabet import UNKNOWN, codes
from rsaframe.arrays import Floats
from rsaframe.chain import Chain
from rsaframe.errors import InputError, require
from rsaframe.io.delimited import read_rows
from rsaframe.io.files import files_under, sources
from rsaframe.io.table import parse_domains
from rsaframe.surface import maximum_areas

_VALUES = ("asa", "rsa", "domains")
Rows = list[dict[str, str]]


def read_predictions(path: Path) -> dict[str, Rows]:
    """Rows by chain. Without an `id` column, the file's name is the id."""
    by_chain = defaultdict(list)
    for source in sources(files_under(path)):
        if path.is_dir() and source.suffix not in (".csv", ".tsv"):
            continue
        for _, cells in read_rows(
            source, lambda names: any(v in names for v in _VALUES), "a column rsa, asa or domains"
        ):
            by_chain[cells.get("id", "").lstrip(">") or source.stem].append(cells)
    require(by_chain, f"{path} holds no predictions. Check the path.")
    # Some tools keep the whole FASTA header.
    return {name.split()[0]: rows for name, rows in by_chain.items() if name.strip()} | dict(by_chain)


def as_labels(path: Path, predictions: dict[str, Rows], chains: Sequence[Chain], scale: str) -> list[Chain]:
    """The chains, with the predictions in place of their labels. `scale` is that of an `rsa` column."""
    missing = [chain.id for chain in chains if not predictions.keys() & {chain.id, *chain.aliases}]
    require(
        not missing,
        f"{path} has no prediction for {len(missing)} of the {len(chains)} chains, such as {', '.join(missing[:3])}. "
        "Scores compare only on the same chains: predict these, or take them out of the dataset.",
    )
    own = [next(predictions[name] for name in (chain.id, *chain.aliases) if name in predictions) for chain in chains]
    column = next(name for name in _VALUES if name in own[0][0])
    if column == "domains":
        found = [
            parse_domains(rows[0].get(column, ""), len(c), f"{path}: {c.id}")
            for c, rows in zip(chains, own, strict=True)
        ]
        return [replace(chain, asa=None, domains=domains) for chain, domains in zip(chains, found, strict=True)]
    values = [_values(f"{path}: {chain.id}", chain, rows, column) for chain, rows in zip(chains, own, strict=True)]
    if column == "rsa":
        unit = 100 if np.concatenate(values).mean() > 1.5 else 1  # percent
        values = [
            part / unit * maximum_areas(chain.sequence, scale) for chain, part in zip(chains, values, strict=True)
        ]
    return [replace(chain, asa=areas, domains=None) for chain, areas in zip(chains, values, strict=True)]


def _values(place: str, chain: Chain, rows: Rows, column: str) -> Floats:
    require(
        len(rows) == len(chain),
        f"{place} has {len(chain)} residues but {len(rows)} rows. Predict the same sequence.",
    )
    try:
        rows = sorted(rows, key=lambda row: float(row.get("position") or row.get("n") or 0))
        values = np.array([float(row[column]) for row in rows])
    except (ValueError, KeyError) as error:
        raise InputError(f"{place} has a position or {column} that is not a number ({error}). Fill it in.") from None
    require(np.isfinite(values).all(), f"{place} has no {column} for some residues. Give one for each.")
    letters = "".join((row.get("residue") or row.get("seq") or "X")[0] for row in rows).upper()
    ours, theirs = codes(chain.sequence), codes(letters.encode("ascii", "replace").decode())
    for k in np.flatnonzero((ours != theirs) & (ours < UNKNOWN) & (theirs < UNKNOWN))[:1]:
        raise InputError(
            f"{place} has {letters[k]} at position {k + 1}, not {chain.sequence[k]}. Predict the same sequence."
        )
    return values
