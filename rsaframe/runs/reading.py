"""Chooses the runs to compare, and reads their scores."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rsaframe.errors import require
from rsaframe.evaluation.comparison import Run
from rsaframe.tracking import PARENT, Record, Store

RESAMPLES_FILE = "resamples.json"


def scored_runs(store: Store, names: Sequence[str], limit: int) -> list[Run]:
    """The named runs and sweeps. With no names: the latest run's sweep, or the latest runs that pair with it."""
    chosen = [store.find(name) for name in names] or _latest(store, limit)
    runs = [job for run in chosen for job in (_jobs(store, run) if "sweep" in run.tags else [run])]
    require(runs, "That sweep has no finished run yet. Wait for one.")
    return [_scored(store, run) for run in runs]


def _latest(store: Store, limit: int) -> list[Record]:
    latest = store.search({"pairing": None}, finished=True, limit=1)
    require(latest, f"There is no finished cross-validation in {store.tracking.shown}. Run one first.")
    if sweep := latest[0].tags.get(PARENT):
        return [store.find(sweep)]
    return store.search({"pairing": latest[0].tags["pairing"]}, finished=True, limit=limit)[::-1]


def _jobs(store: Store, sweep: Record) -> list[Record]:
    """In the order of the command, whichever started first, so that the reference is the same on every launcher."""
    # A job that was run again, after its data or code changed, counts by its latest run.
    latest = {job.name: job for job in store.search({"pairing": None, PARENT: sweep.id}, finished=True)[::-1]}
    return sorted(latest.values(), key=lambda job: int(job.tags.get("job.number", 0)))


def _scored(store: Store, run: Record) -> Run:
    require("pairing" in run.tags, f"Run '{run.name}' has no scores. Choose a finished cross-validation.")
    with tempfile.TemporaryDirectory() as folder:
        resamples = json.loads(store.download(run.id, RESAMPLES_FILE, Path(folder)).read_text())
    arrays = {name: np.array(values) for name, values in resamples.items()}
    return Run(run.id, run.name, run.parameters, run.metrics, run.tags["pairing"], arrays)
