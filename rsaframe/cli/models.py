"""Finds the model that the user names, or the best one for the job."""

import logging
import tempfile
from importlib.util import find_spec
from pathlib import Path

from rsaframe.api import model_path
from rsaframe.cache import file_digest
from rsaframe.errors import require, unknown
from rsaframe.io.model_file import read_model
from rsaframe.model import Model
from rsaframe.registry import origin_of
from rsaframe.runs.address import Tracking
from rsaframe.tracking import MODEL_FILE, Store

log = logging.getLogger(__name__)


def default_model(task: str | None, has_profiles: bool) -> tuple[str, str]:
    """The best shipped model at a laptop's pace, and how to do better."""
    esm, install = find_spec("torch") is not None, "install the esm extra: pip install '.[esm]'"
    if task == "domain":
        if esm:
            return "domain-esm", ""
        return "domain-alignment" if has_profiles else "domain-sequence", f"For far better domains, {install}"
    if task not in (None, "rsa", "rsa2", "rsa3"):
        raise unknown("task for the shipped models:", str(task), ("rsa", "domain"))
    if has_profiles:
        return "profile", "model=esm-best is more accurate." if esm else f"For better accuracy, {install}"
    if esm:
        return "esm-fast", "model=esm-best is more accurate, and slower."
    return "sequence", f"For better accuracy, add profiles=DIR or database=FASTA, or {install}"


def open_model(name: str, tracking: Tracking, task: str | None, task_options: dict[str, object]) -> tuple[Model, str]:
    """The model, set to report as asked, and a hash of its file."""
    with tempfile.TemporaryDirectory() as folder:
        is_run = name.startswith("runs:/") or (len(name) == 32 and name.isalnum() and not Path(name).exists())
        if is_run:
            path = Store(tracking, existing=True).download(name.removeprefix("runs:/"), MODEL_FILE, Path(folder))
        else:
            path = model_path(name)
        model, identity = read_model(path), file_digest(path)
    own = origin_of(model.pipeline.task).name
    # Real-valued RSA comes with two- and three-state calls.
    require(
        task in (None, own) or (own == "rsa" and task in ("rsa2", "rsa3")),
        f"model={name} predicts task={own}, not {task}. Choose another model.",
    )
    return model.reporting(**task_options), identity
