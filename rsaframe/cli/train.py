"""`rsaframe train output=my.model name=value ...`: train on every chain, and save the model."""

import logging
import shutil
import tempfile
from pathlib import Path

from rsaframe.cli import LEFT_OUT
from rsaframe.cli.composing import Command, Job
from rsaframe.errors import InputError, require
from rsaframe.io.files import check_not_input, check_writable
from rsaframe.model import train_model
from rsaframe.options import options_of
from rsaframe.runs.recording import logged_run
from rsaframe.tracking import MODEL_FILE, TrackingError

log = logging.getLogger(__name__)


def run(arguments: list[str]) -> int:
    command = Command.of(arguments)
    require(not command.is_sweep, "train makes one model. Leave out -m, and give each setting one value.")
    return command.run_one(_train)


def _train(job: Job) -> int:
    if job.output is None:
        raise InputError("output is missing. Add output=my.model to the command.")
    check_writable(job.output)
    check_not_input(job.output, options_of(job.settings.dataset).values())
    store, study = job.opened()
    model = None
    try:
        with logged_run(store, f"train {job.name}", study, {}) as run_id:
            model = train_model(study)
            model.save(job.output)
            kernel, solver = model.pipeline.kernel, model.pipeline.solver
            log.info(
                f"Wrote {job.output}: {len(model.machines.vectors):,} vectors from {model.about['chains']:,} chains, "
                f"window={model.pipeline.window} svm.C={solver.C} kernel={kernel}."
            )
            tuned = {"svm.C": solver.C, "kernel.gamma": getattr(kernel, "gamma", ""), "window": model.pipeline.window}
            store.set_tags(run_id, {f"trained.{name}": value for name, value in tuned.items()})
            with tempfile.TemporaryDirectory() as folder:
                shutil.copy(job.output, Path(folder, MODEL_FILE))
                store.log_files(run_id, Path(folder))
    except TrackingError as error:
        if model is None:
            raise
        raise TrackingError(f"{error} The model is kept in {job.output}.") from error
    log.info(f"Logged as MLflow run {run_id}. Predict with model={job.output} or model=runs:/{run_id}")
    return LEFT_OUT if study.left_out else 0
