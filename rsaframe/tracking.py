"""Runs in MLflow. Nothing else imports it, and it is imported only when a store is opened."""

import json
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from filelock import FileLock

from rsaframe.errors import InputError, require
from rsaframe.evaluation.comparison import Run
from rsaframe.evaluation.scores import Scores
from rsaframe.registry import origin_of
from rsaframe.study import Study

LIBRARIES = (
    "rsaframe",
    "numpy",
    "scipy",
    "scikit-learn",
    "libsvm-official",
    "hydra-core",
    "mlflow",
    "pluggy",
)
MODEL_FILE = "rsaframe.model"
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


class TrackingError(InputError):
    pass


@dataclass(frozen=True)
class Tracking:
    """The `tracking.*` options."""

    uri: str | None = None
    """By default `MLFLOW_TRACKING_URI`, or else a store under ./mlruns."""
    experiment: str = "rsaframe"
    sweep: str | None = None
    """The run that groups a sweep's jobs; a sweep sets it."""

    @property
    def address(self) -> str:
        """A folder, or a `file:` URI, stands for a SQLite store inside it, since MLflow has dropped its file store."""
        given = self.uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns"
        if ("://" in given and not given.startswith(("file:", "sqlite:///"))) or given == "databricks":
            return given
        place = Path(re.sub(r"^(sqlite:///|file:(//)?)", "", given)).expanduser().resolve()
        return f"sqlite:///{place if given.startswith('sqlite:') or place.suffix == '.db' else place / 'mlflow.db'}"

    @property
    def database(self) -> Path | None:
        return Path(self.address.removeprefix("sqlite:///")) if self.address.startswith("sqlite:") else None

    @property
    def shown(self) -> str:
        """Without any password."""
        return re.sub(r"://[^/]*@", "://", self.address)

    def ui_command(self, port: int) -> list[str]:
        require(self.database, f"The runs are on {self.shown}. Open that address in a browser.")
        Store(self, existing=True)
        return [
            sys.executable,
            "-m",
            "mlflow",
            "ui",
            "--backend-store-uri",
            _sqlite(self.database),
            "--port",
            str(port),
            "--workers",
            "1",
        ]


def _sqlite(database: Path | None) -> str:
    from sqlalchemy import make_url

    # SQLAlchemy decodes percent signs in a file name from version 2.1.
    decodes = make_url("sqlite:///%20").database == " "
    return f"sqlite:///{quote(str(database)) if decodes else database}"


class Store:
    def __init__(self, tracking: Tracking, *, existing: bool = False) -> None:
        database = tracking.database
        if existing and database:
            require(
                database.exists(),
                f"There are no runs in {database.parent}. Run rsaframe here first, or give tracking.uri.",
            )
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        logging.getLogger("alembic").setLevel(logging.ERROR)
        self._tracking = tracking
        with self._reporting():
            if database is None:
                self._open(tracking.address, None)
                return
            database.parent.mkdir(parents=True, exist_ok=True)
            # Processes that create a store together leave it broken, and so does a kill half way.
            with FileLock(f"{database}.lock"):
                if not database.exists():
                    with tempfile.TemporaryDirectory(dir=database.parent, prefix=".new") as folder:
                        self._open(_sqlite(Path(folder, "new.db")), database.parent)
                        Path(folder, "new.db").rename(database)
                self._open(_sqlite(database), database.parent)

    def _open(self, address: str, folder: Path | None) -> None:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        if folder:
            os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = folder.as_uri()
        client: Any = MlflowClient(address)
        self._client = client
        name = self._tracking.experiment
        if not self._client.get_experiment_by_name(name):
            with suppress(MlflowException):  # another machine may just have made it
                self._client.create_experiment(name, folder and (folder / "artifacts").as_uri())
        self._experiment = self._client.get_experiment_by_name(name).experiment_id

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # MLflow passes on the errors of SQLAlchemy, requests and the system
            cause = " ".join(re.sub(r"://[^/\s]*@", "://", str(error)).split())[:160]
            message = (
                f"Cannot use the MLflow store {self._tracking.shown} ({cause}). Check it, or give another tracking.uri."
            )
            raise TrackingError(message) from error

    @contextmanager
    def run(self, name: str, study: Study, tags: Mapping[str, str], parameters: Mapping[str, object]) -> Iterator[str]:
        """Start a run, and mark it as finished, failed or killed."""
        from mlflow.entities import Param

        plugins = {str(origin_of(stage).label): origin_of(stage) for _, stage in study.settings.stages}
        tags = {
            **tags,
            "dataset.fingerprint": study.fingerprint,
            **{f"version.{library}": version(library) for library in LIBRARIES},
            **{f"plugin.{label.replace('=', '.')}": f"{p.package} {p.version}" for label, p in plugins.items()},
            **({"mlflow.parentRunId": self._tracking.sweep} if self._tracking.sweep else {}),
        }
        with self._reporting():
            run = self._client.create_run(self._experiment, tags=tags, run_name=name[:250]).info.run_id
            self._client.log_batch(run, params=[Param(key, str(value)[:6000]) for key, value in parameters.items()])
        with self._marking(run):
            with self._reporting():
                self._client.log_dict(run, dict(parameters), "config.yaml")
            yield str(run)

    @contextmanager
    def sweep(self, name: str, key: str) -> Iterator[str]:
        """The run that groups a sweep; the same command continues the same group."""
        with self._reporting():
            earlier = self._search(f"tags.sweep = '{key}'")
            run = (
                earlier[0]
                if earlier
                else self._client.create_run(self._experiment, tags={"sweep": key}, run_name=name[:250])
            ).info.run_id
            self._client.update_run(run, "RUNNING")
        with self._marking(run):
            yield str(run)

    @contextmanager
    def _marking(self, run: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            with suppress(Exception):  # the first error is the one to report
                self._client.set_terminated(run, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
                self._client.set_tag(run, "error", f"{type(error).__name__}: {error}"[:1000])
            raise
        with self._reporting():
            self._client.set_terminated(run)

    def finished_job(self, key: str) -> tuple[str, dict[str, float]] | None:
        """The run and metrics of this sweep's job, if it has finished. Runs that a kill left open are closed."""
        with self._reporting():
            runs = self._search(
                f"tags.job = '{key}' and tags.`mlflow.parentRunId` = '{_hex(self._tracking.sweep or '')}'"
            )
            for run in runs:
                if run.info.status == "RUNNING":
                    self._client.set_terminated(run.info.run_id, "KILLED")
        return next(((run.info.run_id, run.data.metrics) for run in runs if run.info.status == "FINISHED"), None)

    def log_scores(
        self, run: str, scores: Scores, curves: Mapping[str, Sequence[float]], notes: Mapping[str, str]
    ) -> None:
        from mlflow.entities import Metric, RunTag

        now = int(time.time() * 1000)
        series = {name: [value] for name, value in scores.metrics.items()} | dict(curves)
        points = [
            Metric(name, value, now, step) for name, values in series.items() for step, value in enumerate(values)
        ]
        tags = [RunTag(name, text[:5000]) for name, text in {**notes, "pairing": scores.pairing}.items()]
        with self._reporting():
            self._client.log_batch(run, metrics=points, tags=tags)
            resamples = {name: values.round(6).tolist() for name, values in scores.resamples.items()}
            self._client.log_text(run, json.dumps(resamples), "resamples.json")

    def set_tags(self, run: str, tags: Mapping[str, object]) -> None:
        with self._reporting():
            for name, value in tags.items():
                self._client.set_tag(run, name, str(value))

    def tags(self, run: str) -> dict[str, str]:
        with self._reporting():
            return dict(self._client.get_run(run).data.tags)

    def log_files(self, run: str, folder: Path) -> None:
        with self._reporting():
            self._client.log_artifacts(run, str(folder))

    def download(self, run: str, name: str, folder: Path) -> Path:
        with self._reporting():
            full = self._find(run).info.run_id
            require(
                name in [file.path for file in self._client.list_artifacts(full)],
                f"Run {run} has no {name}. Choose another run.",
            )
            return Path(self._client.download_artifacts(full, name, str(folder)))

    def scored_runs(self, names: Sequence[str], limit: int) -> list[Run]:
        """The named runs and sweeps. With no names: the latest run's sweep, or the latest runs that pair with it."""
        with self._reporting():
            scored = "attributes.status = 'FINISHED' and tags.pairing != ''"
            chosen = [self._find(name) for name in names]
            if not names:
                latest = self._search(scored, 1)
                require(latest, f"There is no finished cross-validation in {self._tracking.shown}. Run one first.")
                if parent := latest[0].data.tags.get("mlflow.parentRunId"):
                    chosen = [self._client.get_run(parent)]
                else:
                    chosen = self._search(
                        f"{scored} and tags.pairing = '{_hex(latest[0].data.tags['pairing'])}'", limit
                    )[::-1]
            runs: list[Any] = []
            for run in chosen:
                jobs = f"{scored} and tags.`mlflow.parentRunId` = '{run.info.run_id}'"
                # A job that was run again, after its data or code changed, counts by its latest run.
                found = self._search(jobs)[::-1] if "sweep" in run.data.tags else [run]
                runs += {job.info.run_name: job for job in found}.values()
            require(runs, "That sweep has no finished run yet. Wait for one.")
            return [self._scored(run) for run in runs]

    def _scored(self, run: Any) -> Run:
        info, data = run.info, run.data
        require(
            "pairing" in data.tags,
            f"Run '{info.run_name}' has no scores. Choose a finished cross-validation.",
        )
        with tempfile.TemporaryDirectory() as folder:
            resamples = json.loads(
                Path(self._client.download_artifacts(info.run_id, "resamples.json", folder)).read_text()
            )
        arrays = {name: np.array(values) for name, values in resamples.items()}
        return Run(info.run_id, info.run_name, data.params, data.metrics, data.tags["pairing"], arrays)

    def _find(self, name: str) -> Any:
        """By the start of its id, or by name; the latest if there are several."""
        if re.fullmatch("[0-9a-f]{32}", name):
            return self._client.get_run(name)
        matching = (
            r
            for r in self._search("", 50_000)
            if r.info.run_name == name or (len(name) >= 6 and r.info.run_id.startswith(name))
        )
        found = next(matching, None)
        require(found, f"There is no run '{name}' in {self._tracking.shown}. Give a run's id or its name.")
        return found

    def _search(self, condition: str, limit: int = 10_000) -> list[Any]:
        """Newest first."""
        return list(self._client.search_runs([self._experiment], condition, max_results=limit))


def _hex(text: str) -> str:
    """Only hashes and ids go into a search condition."""
    require(re.fullmatch("[0-9a-f]+", text), f"'{text}' is not the id of a run.")
    return text
