"""`rsaframe compare [runs=a,b] [output=table.md]`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rsaframe.cli.overrides import parse, split_off, values_of
from rsaframe.errors import unknown
from rsaframe.evaluation.comparison import Comparison
from rsaframe.io.files import atomic, check_writable
from rsaframe.options import build
from rsaframe.report import tables
from rsaframe.report.comparison import numeric, readable, write_plot
from rsaframe.runs.address import Tracking
from rsaframe.runs.reading import scored_runs
from rsaframe.tracking import Store

_TEXT = {"txt": tables.plain, "md": tables.markdown, "tex": tables.latex}
_IMAGES = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Options:
    runs: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    last: int = 20
    format: str | None = None
    output: Path | None = None


def run(arguments: list[str]) -> int:
    values = values_of(parse(arguments))
    tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
    options = build(Options, "", values)
    kind = options.format or (options.output.suffix[1:].lower() if options.output else "txt")
    kind = {"markdown": "md", "latex": "tex"}.get(kind, kind)
    if kind not in (valid := (*_TEXT, "csv", *(_IMAGES if options.output else ()))):
        raise unknown("format", kind, valid)
    if options.output:
        check_writable(options.output)
    runs = scored_runs(Store(tracking, existing=True), options.runs, options.last)
    # Runs that were named must pair. A sweep may hold several tasks or datasets, and gets a table for each.
    groups = defaultdict(list)
    for found in runs:
        groups["" if len(options.runs) > 1 else found.pairing].append(found)
    comparisons = [Comparison.of(group, options.metrics) for group in groups.values()]
    between = Comparison([comparison.runs[0] for comparison in comparisons], ()).differing

    def text(form: str) -> str:
        if form == "csv":
            return tables.comma_separated(numeric(comparisons))
        return "\n\n".join(_TEXT[form](readable(comparison, between)) for comparison in comparisons)

    print(text("txt" if options.output else kind))
    if options.output:
        with atomic(options.output) as path:
            if kind in _IMAGES:
                write_plot(path, kind, comparisons, between)
            else:
                path.write_text(text(kind) + "\n", encoding="utf-8")
    return 0
