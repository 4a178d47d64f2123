"""`rsaframe [-m] name=value ...`: cross-validate, and log the run."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig

from rsaframe.cache import Cache, digest
from rsaframe.cli import LEFT_OUT
from rsaframe.cli.composing import Command, Job
from rsaframe.cli.overrides import quoted, run_name
from rsaframe.errors import require
from rsaframe.evaluation.cross_validation import Evaluation, cross_validate, planned_folds
from rsaframe.io.files import check_writable, file_name
from rsaframe.registry import identity_of
from rsaframe.report.run_files import write_plots, write_results
from rsaframe.report.summary import summary
from rsaframe.study import Study
from rsaframe.tracking import Store, TrackingError

log = logging.getLogger(__name__)
_left_out: list[str] = []


def run(arguments: list[str]) -> int:
    command = Command.of(arguments)
    if command.only_shows or not command.is_sweep:
        command.launch(_job)
        return LEFT_OUT if _left_out else 0
    tracking = command.first_job.tracking
    name = run_name([(override.key, override.typed) for override in command.overrides])
    key = digest(sorted(name.split()))
    store = Store(tracking)
    with store.sweep(name, key) as group:
        store.set_tags(group, {"left_out": 0})
        # Workers may have another folder and environment, so they are told the store outright.
        passed = {"tracking.sweep": group, "tracking.uri": tracking.address}
        if not any(override.key == "hydra.sweep.dir" for override in command.overrides):
            passed["hydra.sweep.dir"] = str(Cache("sweeps").folder / group)
        kept = [override for override in command.overrides if override.key not in passed]
        replace(command, overrides=kept).launch(_job, [f"++{key}={quoted(value)}" for key, value in passed.items()])
    log.info(f"The sweep is MLflow run {group}. Compare its jobs with: rsaframe compare")
    return LEFT_OUT if int(store.tags(group)["left_out"]) else 0


def _job(config: DictConfig) -> float:
    """Returns the task's first metric, for a sweeper to maximise."""
    job = Job.from_hydra(config)
    in_sweep, output = job.tracking.sweep is not None, job.output
    if output:
        require(not output.is_file(), f"{output} is a file. output= takes a folder here.")
        output = output / file_name(job.name.replace(" ", ",")) if in_sweep else output
        check_writable(output / "metrics.json")
    study = Study.of(job.settings)
    _left_out.extend(study.left_out)
    planned_folds(study)
    parameters = study.settings.parameters()
    key = digest(
        study.fingerprint, parameters, [identity_of(s) for group, s in study.settings.stages if group != "dataset"]
    )
    store = Store(job.tracking)
    if job.tracking.sweep and study.left_out:  # this may be another process, or another machine
        store.set_tags(job.tracking.sweep, {"left_out": len(study.left_out)})
    if in_sweep and (finished := store.finished_job(key)) and (not output or (output / "metrics.json").exists()):
        log.info(f"Already finished: {job.name}")
        return finished[1].get("objective", float("nan"))

    with store.run(job.name, study, {"job": key}, parameters) as run_id:
        evaluation = cross_validate(study, share=in_sweep)
        objective = evaluation.metrics.get(next(iter(evaluation.scores.resamples)), float("nan"))
        if output:
            write_results(output, evaluation)
        print(summary(evaluation) + "\n" * in_sweep, flush=True)
        try:
            _log(store, run_id, evaluation, {"objective": [objective]} if in_sweep else {})
        except TrackingError as error:
            if not output:
                write_results(output := Path(f"rsaframe-results-{run_id[:8]}"), evaluation)
            raise TrackingError(f"{error} The results are kept in {output}.") from error
    log.info(f"Logged as MLflow run {run_id}. See it with: rsaframe ui")
    return objective


def _log(store: Store, run_id: str, evaluation: Evaluation, extra: dict[str, list[float]]) -> None:
    store.log_scores(run_id, evaluation.scores, evaluation.curves | extra, evaluation.notes)
    with tempfile.TemporaryDirectory() as name:
        write_results(Path(name), evaluation)
        write_plots(Path(name), evaluation)
        store.log_files(run_id, Path(name))
