"""One table of text cells, in the formats that terminals and papers take."""

import io
import re
from collections.abc import Sequence

from rsaframe.io.delimited import write_rows

Cells = Sequence[Sequence[str]]
"""The first row is the header."""

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
}


def plain(rows: Cells) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown(rows: Cells) -> str:
    lines = ["| " + " | ".join(re.sub(r"([\\|<>*`]|\](?=\())", r"\\\1", cell) for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def latex(rows: Cells) -> str:
    """For the booktabs package."""
    escaped = [
        [re.sub(r"[\\~^<>&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), cell) for cell in row] for row in rows
    ]
    head, *body = ("{}" + " & ".join(row) + r" \\" for row in escaped)
    columns = "l" * len(rows[0])
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def comma_separated(rows: Cells) -> str:
    text = io.StringIO()
    write_rows(text, rows, ",")
    return text.getvalue().rstrip("\n")
