"""`rsaframe predict input=proteins.fasta ...`."""

import json
import logging
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from rsaframe.api import load
from rsaframe.cache import digest
from rsaframe.cli import LEFT_OUT
from rsaframe.cli.models import default_model, open_model
from rsaframe.cli.overrides import parse, split_off, values_of
from rsaframe.errors import InputError, counted, first_of, require, unknown
from rsaframe.io.files import (
    atomic,
    check_not_input,
    check_plain_text,
    check_writable,
    file_name,
    files_under,
    is_stream,
    sources,
)
from rsaframe.io.profile_files import ProfileFiles
from rsaframe.io.queries import Queries
from rsaframe.io.resumable import Output, resumable
from rsaframe.model import Model
from rsaframe.options import build, options_of
from rsaframe.progress import bars_hidden
from rsaframe.proteome import Proteome
from rsaframe.report.formats import ALIASES, FORMATS, Record
from rsaframe.report.painting import write_painted
from rsaframe.report.tracks import Result, plot
from rsaframe.runs.address import Tracking
from rsaframe.search import Search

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
    skip_invalid: bool = False
    plugin: tuple[Path, ...] = ()

    @property
    def kind(self) -> str:
        """The output format: as given, or by the output's extension, or TSV."""
        valid = (*FORMATS, *STRUCTURES, *IMAGES)
        suffix = self.output.suffix.lower()[1:] if self.output else ""
        if not self.format or suffix == "gz":
            check_plain_text(self.output)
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
    queries = Queries.at(options.input)
    inputs = [options.input, *(source.name for source in queries.sources), options.model, options.database]
    for path in filter(None, (options.output, options.plots and options.plots / "plot.png")):
        check_writable(path)
        check_not_input(path, inputs)
    require(
        kind not in STRUCTURES or queries.is_one_structure,
        f"{options.output} would be a copy of a structure. Give one PDB or mmCIF file as input.",
    )
    name, advice = options.model, ""
    if not name:
        name, advice = default_model(options.task, bool(options.profiles or options.database or queries.are_alignments))
    model, identity = open_model(name, tracking, options.task, task_options)
    proteome = _checked(queries, model, options)
    require(
        kind not in IMAGES or len(proteome.keys) == 1,
        f"{options.output} can show one protein. For a plot of each, use plots=DIR.",
    )
    # A picture of domains also shows accessibility.
    drawn = options.plots or kind in ("html", *IMAGES)
    companion = load("sequence") if drawn and "boundary" in model.pipeline.task.classes else None
    log.info(f"Predicting {counted(len(proteome.keys), 'protein')} with model={name}. {advice}".strip())
    task = model.pipeline.task
    record = {
        "model": name,
        **options_of(task),
        **getattr(task, "reported", {}),
        "version": version("rsaframe"),
        "model_sha256": identity,
    }

    if kind in FORMATS:
        _write_text(proteome, companion, options, record)
    elif options.output:
        _write_whole(proteome, companion, options, options.output)
    if options.output and not is_stream(options.output):
        with atomic(f"{options.output}.json") as path:
            path.write_text(json.dumps(record, indent=1) + "\n")
    return LEFT_OUT if proteome.faults else 0


def _checked(queries: Queries, model: Model, options: Options) -> Proteome:
    files, search = [], None
    if model.pipeline.needs:
        files = list(sources(files_under(options.profiles))) if options.profiles else []
        files += queries.sources if queries.are_alignments else []
        search = Search(options.database, options.search) if options.database else None
    elif options.profiles or options.database:
        log.info("This model uses the sequence alone, so no profiles are read or searched for.")
    proteome = Proteome.of(queries, model, ProfileFiles(files), search)
    if (faults := proteome.faults) and not (options.skip_invalid and proteome.keys):
        way_on = f" To predict only the other {counted(len(proteome.keys), 'protein')}, add skip_invalid=true."
        raise InputError(first_of(faults) + way_on * bool(proteome.keys))
    for fault in faults:
        log.warning(f"Left out {fault}")
    return proteome


def _write_text(proteome: Proteome, companion: Model | None, options: Options, record: Record) -> None:
    form = FORMATS[options.kind]
    job = digest(proteome.fingerprint, record, options)
    with resumable(options.output, job) if options.output else nullcontext(Output(sys.stdout.buffer)) as output:
        if output.done:
            log.info(f"Resuming after {counted(output.done, 'protein')}.")
        for results in proteome.results(output.done, companion):
            start = form.between if output.done else form.head(results[0], record)
            _write_plots(options.plots, results)
            with bars_hidden() if output.file.isatty() else nullcontext():
                output.append(start + form.between.join(map(form.piece, results)), len(results))
        output.file.write(form.tail.encode())


def _write_whole(proteome: Proteome, companion: Model | None, options: Options, output: Path) -> None:
    results = [result for batch in proteome.results(companion=companion) for result in batch]
    _write_plots(options.plots, results)
    if options.kind in STRUCTURES:
        write_painted(output, options.kind, proteome.queries.sources[0], results)
    else:
        _write_plot(output, results[0], options.kind)


def _write_plots(folder: Path | None, results: list[Result]) -> None:
    if folder:
        for result in results:
            _write_plot(folder / f"{file_name(result.chain.id)}.png", result, "png")


def _write_plot(path: Path, result: Result, kind: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(plot(result, kind))
