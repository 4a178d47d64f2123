"""What is logged of a run and of a sweep. Later releases must still read it."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from rsaframe.evaluation.cross_validation import Evaluation
from rsaframe.registry import origin_of
from rsaframe.report.run_files import write_plots, write_results
from rsaframe.runs.reading import RESAMPLES_FILE
from rsaframe.study import Study
from rsaframe.tracking import PARENT, Record, Store, TrackingError

LIBRARIES = ("rsaframe", "numpy", "scipy", "scikit-learn", "libsvm-official", "hydra-core", "mlflow", "pluggy")


@contextmanager
def logged_run(store: Store, name: str, study: Study, tags: Mapping[str, str]) -> Iterator[str]:
    """Start a run with the study's settings and origins, and yield its id."""
    plugins = {origin_of(stage).label: origin_of(stage) for _, stage in study.settings.stages}
    tags = {
        **tags,
        "dataset.fingerprint": study.fingerprint,
        **{f"version.{library}": version(library) for library in LIBRARIES},
        **{f"plugin.{label.replace('=', '.')}": f"{p.package} {p.version}" for label, p in plugins.items()},
        **({PARENT: store.tracking.sweep} if store.tracking.sweep else {}),
    }
    with _marked(store, store.create(name, tags)) as run:
        store.log_parameters(run, study.settings.parameters())
        yield run


@contextmanager
def logged_sweep(store: Store, name: str, key: str) -> Iterator[str]:
    """The run that groups a sweep; the same key continues the same group."""
    earlier = store.search({"sweep": key}, limit=1)
    with _marked(store, earlier[0].id if earlier else store.create(name, {"sweep": key})) as run:
        store.set_status(run, "RUNNING")
        yield run


@contextmanager
def _marked(store: Store, run: str) -> Iterator[str]:
    """As finished, failed or killed."""
    try:
        yield run
    except BaseException as error:
        with suppress(TrackingError):  # the first error is the one to report
            store.set_status(run, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            store.set_tags(run, {"error": f"{type(error).__name__}: {error}"})
        raise
    store.set_status(run, "FINISHED")


def finished_job(store: Store, sweep: str, key: str) -> Record | None:
    """The sweep's job with this key, if it has finished. Runs of it that a kill left open are closed."""
    runs = store.search({"job": key, PARENT: sweep})
    for run in runs:
        if run.status == "RUNNING":
            store.set_status(run.id, "KILLED")
    return next((run for run in runs if run.status == "FINISHED"), None)


def log_evaluation(store: Store, run: str, evaluation: Evaluation) -> None:
    scores = evaluation.scores
    store.log_metrics(run, {name: [value] for name, value in scores.metrics.items()} | evaluation.curves)
    store.set_tags(run, {**evaluation.notes, "pairing": scores.pairing})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        resamples = {metric: values.round(6).tolist() for metric, values in scores.resamples.items()}
        (folder / RESAMPLES_FILE).write_text(json.dumps(resamples))
        write_results(folder, evaluation)
        write_plots(folder, evaluation)
        store.log_files(run, folder)
