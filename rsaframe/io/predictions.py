"""Other tools' predictions: a table, or a folder with one table for each chain."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rsaframe.alphabet import UNKNOWN, codes
from rsaframe.arrays import Floats
from rsaframe.chain import Chain
from rsaframe.errors import InputError, require
from rsaframe.io.delimited import read_rows
from rsaframe.io.files import Source, files_under, is_collection, sources
from rsaframe.io.table import MAX_AREA, parse_domains
from rsaframe.surface import maximum_areas

SUFFIXES = (".csv", ".tsv", ".reprof")

# Each under our name, NetSurfP's and reprof's, in order of preference.
_KINDS = {"asa": "asa", "pacc": "asa", "rsa": "rsa", "domains": "domains"}
_POSITIONS = ("position", "n", "no")
_RESIDUES = ("residue", "seq", "aa")


@dataclass
class Predicted:
    """One chain's rows."""

    place: str
    kind: str
    """asa, rsa or domains."""
    rows: list[tuple[float, str, str]] = field(default_factory=list)
    """The position, the residue and the value."""

    @property
    def letters(self) -> str:
        return "".join(residue for _, residue, _ in self.rows)


def read_predictions(path: Path) -> dict[str, Predicted]:
    """By id. Without an `id` column, the file's name is the id."""
    several = is_collection(path)
    found = from_tables(source for source in sources(files_under(path)) if source.suffix in SUFFIXES or not several)
    require(found, f"{path} holds no predictions. Give a table, or a folder of {', '.join(SUFFIXES)} files.")
    return found


def from_tables(tables: Iterable[Source]) -> dict[str, Predicted]:
    found: dict[str, Predicted] = {}
    for source in tables:
        for line, cells in read_rows(source, _is_header, "a column rsa, asa or domains"):
            value, position, residue = (_column(cells, names) for names in (_KINDS, _POSITIONS, _RESIDUES))
            if (name := cells.get("id", "").lstrip(">").strip() or source.stem) not in found:
                found[name] = Predicted(f"{source.name}: {name}", _KINDS[value])
            try:
                order = float(cells.get(position) or 0)
            except ValueError:
                raise source.error(f"the position '{cells[position]}' is not a number. Correct it.", line) from None
            found[name].rows.append((order, (cells.get(residue) or "X").upper()[0], cells[value]))
    for predicted in found.values():
        predicted.rows.sort(key=lambda row: row[0])
    return found


def _is_header(names: list[str]) -> bool:
    # reprof explains each column on a line of its own, above the header.
    return any(name in names for name in _KINDS) and ("pacc" not in names or "aa" in names)


def _column(cells: Mapping[str, str], names: Iterable[str]) -> str:
    for name in names:
        if name in cells:
            return name
    return "absent"


def as_labels(path: Path, predictions: Mapping[str, Predicted], chains: Sequence[Chain], scale: str) -> list[Chain]:
    """The chains, with the predictions in place of their labels. `scale` is that of an `rsa` column."""
    own = _matched(path, predictions, chains)
    for other in own:
        require(other.kind == own[0].kind, f"{other.place} has {other.kind}, but others have {own[0].kind}. Give one.")
    pairs = list(zip(chains, own, strict=True))
    if own[0].kind == "domains":
        return [replace(c, asa=None, domains=parse_domains(p.rows[0][2], len(c), p.place)) for c, p in pairs]
    values = [_values(*pair) for pair in pairs]
    if own[0].kind == "rsa":
        unit = 100 if np.concatenate(values).mean() > 1.5 else 1  # percent
        values = [part / unit * maximum_areas(c.sequence, scale) for c, part in zip(chains, values, strict=True)]
    return [replace(chain, asa=areas, domains=None) for chain, areas in zip(chains, values, strict=True)]


def _matched(path: Path, predictions: Mapping[str, Predicted], chains: Sequence[Chain]) -> list[Predicted]:
    """By id, or else by sequence: some tools keep the whole FASTA header, and servers rewrite it."""
    by_id = {name.partition(" ")[0]: predicted for name, predicted in predictions.items()} | dict(predictions)
    by_sequence = {predicted.letters: predicted for predicted in predictions.values()}
    found = [
        by_id.get(chain.id)
        or by_sequence.get(chain.sequence)
        or next((by_id[name] for name in chain.aliases if name in by_id), None)
        for chain in chains
    ]
    missing = [chain.id for chain, predicted in zip(chains, found, strict=True) if not predicted]
    require(
        not missing,
        f"{path} has no prediction for {len(missing)} of the {len(chains)} chains, such as {', '.join(missing[:3])}. "
        "Scores compare only on the same chains: predict these, or take them out of the dataset.",
    )
    return [predicted for predicted in found if predicted]


def _values(chain: Chain, predicted: Predicted) -> Floats:
    place, kind, letters = predicted.place, predicted.kind, predicted.letters
    require(
        len(letters) == len(chain),
        f"{place} has {len(chain)} residues but {len(letters)} rows. Predict the same sequence.",
    )
    ours, theirs = codes(chain.sequence), codes(letters.encode("ascii", "replace").decode())
    for k in np.flatnonzero((ours != theirs) & (ours < UNKNOWN) & (theirs < UNKNOWN))[:1]:
        raise InputError(
            f"{place} has {letters[k]} at position {k + 1}, not {chain.sequence[k]}. Predict the same sequence."
        )
    values = np.array([_number(value) for _, _, value in predicted.rows])
    for k in np.flatnonzero(~(np.abs(values) <= MAX_AREA))[:1]:
        raise InputError(f"{place} has the {kind} {predicted.rows[k][2][:20]!r} at position {k + 1}. Give a number.")
    return values


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))  # no area reaches a thousand, so a comma is a decimal one
    except ValueError:
        return np.nan
