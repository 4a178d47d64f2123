"""MLflow's client, in plain types. Nothing else imports MLflow, and it is imported only when a store is opened."""

import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from filelock import FileLock

from rsaframe.errors import InputError, require
from rsaframe.runs.address import Tracking, without_passwords

MODEL_FILE = "rsaframe.model"
PARENT = "mlflow.parentRunId"  # the tag that puts a job under its sweep
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # nine more processes under `rsaframe ui`, none of use here
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


class TrackingError(InputError):
    pass


@dataclass(frozen=True)
class Record:
    """A run as the store holds it."""

    id: str
    name: str
    status: str
    parameters: Mapping[str, str]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]

    @classmethod
    def of(cls, run: Any) -> Self:
        return cls(
            run.info.run_id, run.info.run_name, run.info.status, run.data.params, run.data.metrics, run.data.tags
        )


class Store:
    """Whatever goes wrong in it is a `TrackingError`. With `existing`, opening it creates nothing."""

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
        self.tracking = tracking
        with self._reporting():
            if database is None:
                self._open(tracking.address, None, existing)
                return
            database.parent.mkdir(parents=True, exist_ok=True)
            # Processes that create a store together leave it broken, and so does a kill half way.
            with FileLock(f"{database}.lock"):
                if not database.exists():
                    with tempfile.TemporaryDirectory(dir=database.parent, prefix=".new") as folder:
                        self._open(_sqlite(Path(folder, "new.db")), database.parent, existing)
                        Path(folder, "new.db").rename(database)
                self._open(_sqlite(database), database.parent, existing)

    def _open(self, address: str, folder: Path | None, existing: bool) -> None:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        if folder:
            os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = folder.as_uri()
        client: Any = MlflowClient(address)
        name = self.tracking.experiment
        if not (experiment := client.get_experiment_by_name(name)) and not existing:
            try:
                client.create_experiment(name, folder and (folder / "artifacts").as_uri())
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another machine may just have made it
                    raise
            experiment = client.get_experiment_by_name(name)
        self._address, self._client, self._experiment = address, client, experiment and experiment.experiment_id

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow passes on the errors of SQLAlchemy, requests and the system
            cause = " ".join(without_passwords(str(_first_cause(error))).split())[:160]
            raise TrackingError(
                f"Cannot use the MLflow store {self.tracking.shown} ({cause}). Check it, or give another tracking.uri."
            ) from error

    def create(self, name: str, tags: Mapping[str, str]) -> str:
        with self._reporting():
            return str(self._client.create_run(self._experiment, tags=dict(tags), run_name=name[:250]).info.run_id)

    def set_status(self, run: str, status: str) -> None:
        """RUNNING, FINISHED, FAILED or KILLED."""
        with self._reporting():
            (self._client.update_run if status == "RUNNING" else self._client.set_terminated)(run, status)

    def set_tags(self, run: str, tags: Mapping[str, object]) -> None:
        from mlflow.entities import RunTag

        with self._reporting():
            self._client.log_batch(run, tags=[RunTag(name, str(value)[:5000]) for name, value in tags.items()])

    def log_parameters(self, run: str, parameters: Mapping[str, object]) -> None:
        from mlflow.entities import Param

        with self._reporting():
            self._client.log_batch(run, params=[Param(key, str(value)[:6000]) for key, value in parameters.items()])
            self._client.log_dict(run, dict(parameters), "config.yaml")

    def log_metrics(self, run: str, series: Mapping[str, Sequence[float]]) -> None:
        """Each metric has a value for each step."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        points = [Metric(name, value, now, step) for name, own in series.items() for step, value in enumerate(own)]
        with self._reporting():
            self._client.log_batch(run, metrics=points)

    def log_files(self, run: str, folder: Path) -> None:
        with self._reporting():
            self._client.log_artifacts(run, str(folder))

    def download(self, run: str, name: str, folder: Path) -> Path:
        full = self.find(run).id
        with self._reporting():
            if name in [file.path for file in self._client.list_artifacts(full)]:
                return Path(self._client.download_artifacts(full, name, str(folder)))
        raise InputError(f"Run {run} has no {name}. Choose another run.")

    def find(self, name: str) -> Record:
        """By its id or the start of it, or by name; the latest if there are several."""
        if re.fullmatch("[0-9a-f]{32}", name):
            from mlflow.exceptions import MlflowException

            with self._reporting():
                try:
                    return Record.of(self._client.get_run(name))
                except MlflowException as error:
                    if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                        raise
        for run in self.search({}, limit=50_000):
            if run.name == name or (len(name) >= 6 and run.id.startswith(name)):
                return run
        raise InputError(f"There is no run '{name}' in {self.tracking.shown}. Give a run's id or its name.")

    def search(self, tags: Mapping[str, str | None], *, finished: bool = False, limit: int = 10_000) -> list[Record]:
        """The experiment's runs with these tags, newest first. A value is a hash or an id, or None for any."""
        conditions = ["attributes.status = 'FINISHED'"] * finished
        for name, value in tags.items():
            require(value is None or re.fullmatch("[0-9a-f]+", value), f"'{value}' is not the id of a run.")
            conditions.append(f"tags.`{name}` != ''" if value is None else f"tags.`{name}` = '{value}'")
        if not self._experiment:
            return []
        with self._reporting():
            found = self._client.search_runs([self._experiment], " and ".join(conditions), max_results=limit)
        return [Record.of(run) for run in found]

    def ui(self, port: int) -> tuple[list[str], str]:
        """For a local store: the command that serves it, and the address of the experiment's runs."""
        options = ["--backend-store-uri", self._address, "--port", str(port), "--workers", "1"]
        page = f"/{self._experiment}/runs" if self._experiment else ""
        # Without workflowType, MLflow opens on its pages for language models, which are empty.
        link = f"http://127.0.0.1:{port}/#/experiments{page}?workflowType=machine_learning"
        return [sys.executable, "-m", "mlflow", "ui", *options], link


def _sqlite(database: Path) -> str:
    from sqlalchemy import make_url

    # SQLAlchemy decodes percent signs in a file name from version 2.1.
    decodes = make_url("sqlite:///%20").database == " "
    return f"sqlite:///{quote(str(database)) if decodes else database}"


def _first_cause(error: BaseException) -> BaseException:
    """Such as "Connection refused", which MLflow's own message has only after three lines of wrappers."""
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return _first_cause(earlier) if earlier else error
