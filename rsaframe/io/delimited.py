"""Tables with a header line, as programs write them and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

from rsaframe.io.files import MAX_BYTES, Source

TITLE_LINES = 20
_FORMULA = re.compile(r"'*[=+\-@]")


IsHeader = Callable[[list[str]], bool]
"""Is asked about a line's cells, in lower case."""


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]


def has_header(source: Source, is_header: IsHeader) -> bool:
    return _find_header(source.lines(), is_header) is not None


def _find_header(lines: Iterator[str], is_header: IsHeader) -> _Header | None:
    """The first line that `is_header` accepts when split at tabs, commas or semicolons."""
    csv.field_size_limit(MAX_BYTES)
    for number, line in enumerate(islice(lines, TITLE_LINES), 1):
        for delimiter in "\t,;":
            if is_header(names := _names(next(csv.reader([line], delimiter=delimiter), []))):
                return _Header(number, delimiter, names)
    return None


def read_rows(source: Source, is_header: IsHeader, expected: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells by lower-case column name."""
    lines = source.lines()
    if not (header := _find_header(lines, is_header)):
        raise source.error(f"no header line was found. It needs {expected}.")
    above, delimiter, names = header.line, header.delimiter, header.names
    try:
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise source.error(f"two columns are called '{repeated[0]}'. Remove one.", above)
        reader = csv.reader(lines, delimiter=delimiter, strict=True)
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells) or (_names(cells[:1]) == names[:1] and _names(cells) == names):
                continue
            if any(cells[len(names) :]):
                cause = f"{len(cells)} cells are under {len(names)} column names. Quote cells that hold {delimiter!r}."
                raise source.error(cause, above + reader.line_num)
            cells = [cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell for cell in cells]
            yield above + reader.line_num, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error as error:
        raise source.error(f"the table is malformed ({error}). Check its quotation marks.") from None


def _names(cells: list[str]) -> list[str]:
    return [cell.strip("\ufeff#").strip().lower() for cell in cells]


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `read_rows` takes it off."""
    return "'" + text if _FORMULA.match(text) else text


def write_rows(file: TextIO, rows: Iterable[Sequence[object]], delimiter: str = "\t") -> None:
    """Pass users' text through `as_text` first."""
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
