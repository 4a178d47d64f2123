"""`rsaframe predict input=proteins.fasta ...`."""

import json
import logging
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from rsaframe.cache import digest
from rsaframe.cli.models import default_model, open_model
from rsaframe.cli.overrides import parse, split_off, values_of
from rsaframe.errors import require, unknown
from rsaframe.io.files import atomic, check_not_input, check_writable, file_name, is_stream
from rsaframe.io.resumable import Output, resumable
from rsaframe.options import build, options_of
from rsaframe.proteome import Proteome
from rsaframe.report.formats import ALIASES, FORMATS, Record, Result
from rsaframe.report.painting import write_painted
from rsaframe.report.tracks import plot
from rsaframe.search import Search
from rsaframe.tracking import Tracking

STRUCTURES, IMAGES = ("pdb", "cif"), ("png", "svg", "pdf")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    input: Path
    model: str | None = None
    task: str | None = None
    profiles: Path | None = None
    database: Path | None = None
    search: str = Search.program
    output: Path | None = None
    format: str | None = None
    plots: Path | None = None
    plugin: tuple[Path, ...] = ()

    @property
    def kind(self) -> str:
        """The output format: as given, or by the output's extension, or TSV."""
        valid = (*FORMATS, *STRUCTURES, *IMAGES)
        suffix = self.output.suffix.lower()[1:] if self.output else ""
        require(suffix != "gz", f"{self.output}: output is not compressed. Leave out .gz, or pipe it to gzip.")
        kind = ALIASES.get(self.format or suffix, self.format or suffix)
        if self.format and kind not in valid:
            raise unknown("format", self.format, valid)
        return kind if kind in valid else "tsv"


def run(arguments: list[str]) -> int:
    values = values_of(parse(arguments, ("input", "profiles", "database", "plots")))
    tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
    task_options = split_off(values, "task.")
    options = build(Options, "", values)
    kind = options.kind
    require(
        options.output or kind in FORMATS,
        f"format={kind} needs a file. Add output=NAME.{kind} to the command.",
    )
    for path in filter(None, (options.output, options.plots and options.plots / "plot.png")):
        check_writable(path)
        check_not_input(path, [options.input, options.model, options.database])

    name, advice = options.model, ""
    if not name:
        name, advice = default_model(options.task, bool(options.profiles or options.database))
    model, identity = open_model(name, tracking, options.task, task_options)
    # A picture of domains also shows accessibility.
    drawn = options.plots or kind in ("html", *IMAGES)
    companion = (
        open_model("sequence", tracking, None, {})[0] if drawn and "boundary" in model.pipeline.task.classes else None
    )
    search = Search(options.database, options.search) if options.database else None
    proteome = Proteome.of(options.input, model, options.profiles, search, companion)
    log.info(f"Predicting {proteome.count:,} proteins with model={name}. {advice}".strip())
    task = model.pipeline.task
    record = {
        "model": name,
        **options_of(task),
        **getattr(task, "reported", {}),
        "version": version("rsaframe"),
        "model_sha256": identity,
    }

    if kind in FORMATS:
        _write_text(proteome, options, record)
    elif options.output:
        _write_whole(proteome, options, options.output)
    if options.output and not is_stream(options.output):
        with atomic(f"{options.output}.json") as path:
            path.write_text(json.dumps(record, indent=1) + "\n")
    return 0


def _write_text(proteome: Proteome, options: Options, record: Record) -> None:
    form = FORMATS[options.kind]
    job = digest(proteome.fingerprint, record, options)
    with resumable(options.output, job) if options.output else nullcontext(Output(sys.stdout.buffer)) as output:
        if output.done:
            log.info(f"Resuming after {output.done:,} proteins.")
        for results in proteome.results(skip=output.done):
            start = form.between if output.done else form.head(results[0], record)
            _write_plots(options.plots, results)
            output.append(start + form.between.join(map(form.piece, results)), len(results))
        output.file.write(form.tail.encode())


def _write_whole(proteome: Proteome, options: Options, output: Path) -> None:
    if options.kind in STRUCTURES:
        require(
            proteome.is_structure,
            f"{output} would be a copy of a structure. Give a PDB or mmCIF file as input.",
        )
    else:
        require(proteome.count == 1, f"{output} can show one protein. For a plot of each, use plots=DIR.")
    results = [result for batch in proteome.results() for result in batch]
    _write_plots(options.plots, results)
    if options.kind in STRUCTURES:
        write_painted(output, options.kind, proteome.source, results)
    else:
        _write_plot(output, results[0], options.kind)


def _write_plots(folder: Path | None, results: list[Result]) -> None:
    if folder:
        for result in results:
            _write_plot(folder / f"{file_name(result.chain.id)}.png", result, "png")


def _write_plot(path: Path, result: Result, kind: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(plot(result.chain, result.tracks, result.prediction.domains, kind))
