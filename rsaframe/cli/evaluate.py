"""`rsaframe [-m] name=value ...`: cross-validate, and log the run."""

import logging
from pathlib import Path

from rsaframe.cache import Cache, digest
from rsaframe.cli import LEFT_OUT
from rsaframe.cli.composing import Command, Job
from rsaframe.cli.overrides import run_name
from rsaframe.errors import require
from rsaframe.evaluation.cross_validation import Evaluation, cross_validate, planned_folds
from rsaframe.io.files import check_writable, file_name
from rsaframe.registry import identity_of
from rsaframe.report.run_files import write_results
from rsaframe.report.summary import summary
from rsaframe.runs.recording import finished_job, log_evaluation, logged_run, logged_sweep
from rsaframe.study import Study
from rsaframe.tracking import Store, TrackingError

log = logging.getLogger(__name__)


def run(arguments: list[str]) -> int:
    command = Command.of(arguments)
    if command.only_shows or not command.is_sweep:
        return command.run_one(_single)
    store = Store(command.first_job.tracking)
    name = run_name([(override.key, override.typed) for override in command.overrides])
    with logged_sweep(store, name, digest(sorted(name.split()))) as sweep:
        store.set_tags(sweep, {"left_out": 0})
        # Workers may have another folder and environment, so they are told the store outright.
        passed = {"tracking.sweep": sweep, "tracking.uri": store.tracking.address}
        if not any(override.key == "hydra.sweep.dir" for override in command.overrides):
            passed["hydra.sweep.dir"] = str(Cache("sweeps").folder / sweep)
        command.launch(_in_sweep, passed)
    log.info(f"The sweep is MLflow run {sweep}. Compare its jobs with: rsaframe compare")
    return LEFT_OUT if int(store.find(sweep).tags["left_out"]) else 0


def _single(job: Job) -> int:
    store, study = _prepared(job, job.output)
    _evaluate(job, store, study, job.output, {})
    return LEFT_OUT if study.left_out else 0


def _in_sweep(job: Job) -> float:
    """Returns the task's first metric, for a sweeper to maximise."""
    sweep, output = str(job.tracking.sweep), job.output and job.output / file_name(job.name.replace(" ", ","))
    store, study = _prepared(job, output)
    if study.left_out:  # Hydra does not pass on what jobs return, and this may be another machine
        store.set_tags(sweep, {"left_out": len(study.left_out)})
    stages = [identity_of(stage) for group, stage in study.settings.stages if group != "dataset"]
    key = digest(study.fingerprint, study.settings.parameters(), stages)
    if (finished := finished_job(store, sweep, key)) and (not output or (output / "metrics.json").exists()):
        log.info(f"Already finished: {job.name}")
        return finished.metrics.get("objective", float("nan"))
    return _objective(_evaluate(job, store, study, output, {"job": key, "job.number": str(job.number)}))


def _prepared(job: Job, output: Path | None) -> tuple[Store, Study]:
    if job.output and output:
        require(not job.output.is_file(), f"{job.output} is a file. output= takes a folder here.")
        check_writable(output / "metrics.json")
    store, study = job.opened()
    planned_folds(study)
    return store, study


def _evaluate(job: Job, store: Store, study: Study, output: Path | None, tags: dict[str, str]) -> Evaluation:
    in_sweep, evaluation = job.tracking.sweep is not None, None
    try:
        with logged_run(store, job.name, study, tags) as run_id:
            evaluation = cross_validate(study, share=in_sweep)
            print(summary(evaluation) + "\n" * in_sweep, flush=True)
            log_evaluation(store, run_id, evaluation)
            if in_sweep:
                store.log_metrics(run_id, {"objective": [_objective(evaluation)]})
            if output:  # last, so that a full disk there does not cost the scores
                write_results(output, evaluation)
    except TrackingError as error:
        if evaluation is None:
            raise
        write_results(output := output or Path(f"rsaframe-results-{run_id[:8]}"), evaluation)
        raise TrackingError(f"{error} The results are kept in {output.absolute()}.") from error
    log.info(f"Logged as MLflow run {run_id}." + " See it with: rsaframe ui" * bool(store.tracking.database))
    return evaluation


def _objective(evaluation: Evaluation) -> float:
    return evaluation.metrics.get(next(iter(evaluation.scores.resamples)), float("nan"))
