"""`rsaframe score predictions=theirs.csv dataset.path=chains.tsv`, or `model=NAME` in place of the predictions."""

from dataclasses import dataclass, replace
from pathlib import Path

from rsaframe.chain import Chain
from rsaframe.cli import LEFT_OUT
from rsaframe.cli.models import open_model
from rsaframe.cli.overrides import parse, split_off, values_of
from rsaframe.errors import require
from rsaframe.evaluation.outside import score_outside
from rsaframe.io.files import check_writable
from rsaframe.io.predictions import as_labels, read_predictions
from rsaframe.model import Model, batches
from rsaframe.options import build, option_fields, options_of
from rsaframe.registry import origin_of
from rsaframe.report.run_files import write_metrics
from rsaframe.report.summary import score_table, size_of
from rsaframe.runs.address import Tracking
from rsaframe.settings import SEQUENCE_ONLY_ENCODER, resolve
from rsaframe.stages import Prediction
from rsaframe.study import Study
from rsaframe.surface import maximum_areas


@dataclass(frozen=True)
class Options:
    predictions: Path | None = None
    predictions_scale: str | None = None
    """The maximum areas behind their `rsa` column, if not those of `task.scale`."""
    model: str | None = None
    output: Path | None = None


def run(arguments: list[str]) -> int:
    values = values_of(parse(arguments, ("predictions",)))
    options = build(Options, "", {name: values.pop(name) for name in option_fields(Options) if name in values})
    tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
    require(bool(options.predictions) != bool(options.model), "Give either predictions=FILE or model=NAME.")
    if options.output:
        check_writable(options.output / "metrics.json")
    model = open_model(options.model, tracking, None, {})[0] if options.model else None
    theirs = read_predictions(options.predictions) if options.predictions else {}
    if model:
        kind = origin_of(model.pipeline.task).name
    else:
        kind = "domain" if next(iter(theirs.values())).kind == "domains" else "rsa"

    own = {f"task.{name}": value for name, value in options_of(model.pipeline.task).items()} if model else {}
    given = {"encoder": SEQUENCE_ONLY_ENCODER, "task": kind, **(own if kind != "rsa" else {}), **values}
    chains, left_out = resolve(given).dataset.load()
    two_states = any(chain.asa is None and "exposed" in chain.columns for chain in chains)
    if two_states and kind == "rsa" and "task" not in values:
        given["task"] = "rsa2"
    tested = [replace(chain, split=None) for chain in chains if chain.split != "train"]
    study = Study.of(resolve(given), tested, left_out)
    task = study.settings.pipeline.task
    if model:
        predictions = _from_model(model, study)
    else:
        scale = options.predictions_scale or getattr(task, "scale", "")
        predictions = _converted(study, as_labels(Path(options.predictions or ""), theirs, study.chains, scale))
    scores = score_outside(study, predictions)
    shown = " ".join(
        f"{name}={value}"
        for name, value in study.settings.parameters().items()
        if name.startswith("task") and value is not None
    )
    print(f"{shown}\n{size_of(study.chains)}\n\n{score_table(scores)}")
    if options.output:
        write_metrics(options.output, scores.metrics)
    return LEFT_OUT if left_out else 0


def _from_model(model: Model, study: Study) -> list[Prediction]:
    task, own = study.settings.pipeline.task, model.pipeline.task
    if type(task) is type(own):
        model = model.reporting(**options_of(task))
    predictions = [prediction for batch in batches(study.chains) for prediction in model.predict_chains(batch)]
    if type(task) is type(own):
        return predictions
    require(
        not own.classes and hasattr(own, "scale"),
        f"The model predicts {origin_of(own).label}. Leave out task=.",
    )
    areas = [p.values * maximum_areas(c.sequence, own.scale) for c, p in zip(study.chains, predictions, strict=True)]  # type: ignore[attr-defined]
    return _converted(study, [replace(c, asa=own, domains=None) for c, own in zip(study.chains, areas, strict=True)])


def _converted(study: Study, predicted: list[Chain]) -> list[Prediction]:
    task = study.settings.pipeline.task
    bare = replace(predicted[0], columns={})
    usable = hasattr(task, "as_prediction") and (task.labels(bare) == task.labels(bare)).all()
    require(
        usable,
        f"These predictions cannot be scored on {origin_of(task).label}. Choose the task that they are for.",
    )
    return [task.as_prediction(chain) for chain in predicted]  # type: ignore[attr-defined]
