"""Cross-validation, MLflow, sweeps and comparisons, through the real command."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from importlib.metadata import version
from importlib.util import find_spec

import pytest
from mlflow import MlflowClient

from rsaframe.runs.address import Tracking
from rsaframe.runs.reading import scored_runs
from rsaframe.tracking import PARENT, Store

SMALL = ("folds=3", "window=3")
NO_RETRIES = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
STALLING = """
import os, sys, time
from dataclasses import dataclass
import numpy as np
from rsaframe import Sample, hookimpl
from rsaframe.parallel import cores

@dataclass
class Stalls:
    def balance(self, training, rng):
        if os.environ.get("FAIL"):
            raise RuntimeError(f"no good on {cores()} threads")
        if os.environ.get("STALL"):
            os.write(2, b"stalled\\n")
            for _ in range(1000):
                time.sleep(0 if os.path.exists("go") else 0.1)
        return [Sample(np.arange(len(training)))]

@hookimpl
def rsaframe_balancers():
    return {"stalls": Stalls}
"""
PARTIAL = """
from dataclasses import dataclass
from rsaframe import Loaded, hookimpl
from rsaframe.testing import toy_chains

@dataclass
class Partial:
    def load(self):
        return Loaded(toy_chains(), ["broken.pdb"])

@hookimpl
def rsaframe_datasets():
    return {"partial": Partial}
"""


def runs(folder):
    client = MlflowClient(f"sqlite:///{folder}/mlruns/mlflow.db")
    found = client.search_runs([client.get_experiment_by_name("rsaframe").experiment_id])
    return client, found[::-1]


def stalled(folder, *arguments):
    (folder / "stalls.py").write_text(STALLING)
    command = [sys.executable, "-m", "rsaframe", *arguments, "plugin=stalls.py", *SMALL]
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"STALL": "1"} | NO_RETRIES,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
    )
    assert any("stalled" in line for line in process.stderr)
    return process


def test_a_run_is_logged_whole_and_leaves_no_litter(cli, toy_table, tmp_path):
    done = cli(toy_table, *SMALL, "balancer=ga", "balancer.generations=3", "combiner=dag2", "output=my results,1")
    assert "window=3 svm.C=1.5 kernel.gamma=0.01" in done.stdout and "majority baseline" in done.stdout
    assert "encoder=blosum is used" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mlruns", "my results,1", "toy.tsv"]
    client, (run,) = runs(tmp_path)
    assert run.info.status == "FINISHED"
    assert run.info.run_name == "dataset.path=toy.tsv folds=3 window=3 balancer=ga balancer.generations=3 combiner=dag2"
    assert run.data.metrics.items() >= json.loads((tmp_path / "my results,1/metrics.json").read_text()).items()
    assert {"auc", "accuracy.low", "fold3.mcc", "classifier.exposed-vs-buried", "baseline.majority.auc"} <= set(
        run.data.metrics
    )
    assert {"balancer.population": "40", "task.scale": "rost-sander", "svm.C": "1.5"}.items() <= run.data.params.items()
    assert {"dataset.fingerprint", "version.libsvm-official", "plugin.balancer.ga", "fitness"} <= set(run.data.tags)
    assert len(client.get_metric_history(run.info.run_id, "fitness.best")) == 3
    files = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert {"config.yaml", "predictions.tsv", "roc.png", "confusion.png"} <= files


def test_failed_and_interrupted_runs_are_marked(cli, toy_table, tmp_path):
    with stalled(tmp_path, toy_table, "balancer=stalls") as process:
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read().split()[-1]) == (130, "Interrupted.")
    done = cli(toy_table, *SMALL, "plugin=stalls.py", "balancer=stalls", status=1, env={"FAIL": "1"})
    assert "balancer=stalls (from stalls.py" in done.stderr
    assert [run.info.status for run in runs(tmp_path)[1]] == ["KILLED", "FAILED"]


def test_a_killed_sweep_resumes_and_compares(cli, toy_table, tmp_path):
    sweep = ("-m", toy_table, "balancer=undersample,stalls", "combiner=dag1,jury")
    with stalled(tmp_path, *sweep) as process:
        process.kill()
    assert cli("plugin=stalls.py", *SMALL, *sweep).stderr.count("Already finished: balancer=undersample combiner=") == 2
    parent, *jobs = runs(tmp_path)[1]
    assert [job.info.status for job in jobs] == ["FINISHED", "FINISHED", "KILLED", "FINISHED", "FINISHED"]
    assert {job.data.tags["mlflow.parentRunId"] for job in jobs} == {parent.info.run_id}

    header, *rows = cli("compare", "output=c.csv").stdout.splitlines()
    assert header.split()[:4] == ["run", "balancer", "combiner", "accuracy"] and len(rows) == 4
    last = (tmp_path / "c.csv").read_text().splitlines()[-1].split(",")
    difference, low, high = map(float, last[-3:])
    assert difference == pytest.approx(jobs[-1].data.metrics["mcc"] - jobs[0].data.metrics["mcc"], abs=1e-5)
    assert low < difference < high
    for kind, start in (("md", b"| run"), ("tex", b"\\begin{tabular}"), ("png", b"\x89PNG")):
        cli("compare", f"output=c.{kind}")
        assert (tmp_path / f"c.{kind}").read_bytes().startswith(start)
    cli(toy_table, *SMALL, "seed=1")
    other = runs(tmp_path)[1][-1].info.run_id
    assert "cannot be paired" in cli("compare", f"runs={jobs[0].info.run_id[:8]},{other}", status=1).stderr


@pytest.mark.skipif(
    not find_spec("hydra_plugins.hydra_joblib_launcher") or not find_spec("rsaframe_example"),
    reason="needs the joblib extra and the example package",
)
def test_an_installed_plugin_package_works_in_help_parallel_sweeps_and_mlflow(cli, tmp_path):
    from rsaframe.io.table import write_table
    from rsaframe.testing import toy_chains

    (tmp_path / "set").mkdir()
    with (tmp_path / "set/chains.tsv").open("w") as file:
        write_table(file, toy_chains())
    for chain in toy_chains():
        (tmp_path / f"set/{chain.id}.a3m").write_text(f">q\n{chain.sequence}\n")
    assert "zscore" in cli("--help").stdout
    chosen = ("dataset.path=set", *SMALL, "encoder=zscore", "descriptor=helix-face", "balancer=per-chain")
    cli("-m", "launcher=joblib", *chosen, "combiner=ladder,dag2")
    cli(*chosen, "combiner=ladder")
    _, *jobs, alone = runs(tmp_path)[1]
    (job,) = (job for job in jobs if job.data.params["combiner"] == "ladder")
    assert job.data.metrics["auc"] == pytest.approx(alone.data.metrics["auc"], abs=1e-3)
    assert job.data.tags["plugin.encoder.zscore"] == f"rsaframe-example {version('rsaframe-example')}"


def test_runs_started_together_on_an_empty_store_all_succeed(toy_table, tmp_path):
    command = [sys.executable, "-m", "rsaframe", toy_table, *SMALL]
    processes = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert [run.info.status for run in runs(tmp_path)[1]] == ["FINISHED"] * 4


def test_a_server_that_is_down_is_reported_before_the_work(cli):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"http://me:secret@127.0.0.1:{reserved.getsockname()[1]}"
        done = cli("dataset.path=never-read.tsv", status=1, env={"MLFLOW_TRACKING_URI": address, **NO_RETRIES})
    assert "Cannot use the MLflow store" in done.stderr and "Connection refused" in done.stderr
    assert "secret" not in done.stderr and not done.stdout


def test_results_are_kept_when_the_store_fails_after_the_work(cli, toy_table, tmp_path):
    breaks = STALLING.replace('os.write(2, b"stalled\\n")', 'open("mlruns/mlflow.db", "w").write("x" * 9999)')
    (tmp_path / "go").touch()
    (tmp_path / "stalls.py").write_text(breaks)
    done = cli(toy_table, *SMALL, "plugin=stalls.py", "balancer=stalls", status=1, env={"STALL": "1"})
    (kept,) = tmp_path.glob("rsaframe-results-*/metrics.json")
    assert kept.parent.name in done.stderr


def test_a_trained_model_is_logged_and_can_be_named_by_its_run(cli, toy_table, tmp_path):
    cli("train", toy_table, "task=rsa", "output=m.model", "tracking.uri=st ore/é%20")
    assert "overwritten" in cli("train", toy_table, "output=toy.tsv", status=1).stderr
    (artifact,) = (tmp_path / "st ore/é%20").rglob("rsaframe.model")
    by_run = cli("predict", "input=toy.tsv", f"model=runs:/{artifact.parents[1].name}", "tracking.uri=st ore/é%20")
    assert by_run.stdout == cli("predict", "input=toy.tsv", "model=m.model").stdout


@pytest.fixture
def server(tmp_path):
    """A real MLflow server on loopback: its address, and a function that kills it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri=sqlite:///server.db", "--workers=1"]
    process = subprocess.Popen(
        [*command, f"--port={port}"],
        cwd=tmp_path,
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def stop():
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    try:
        for _ in range(1000):
            with socket.socket() as client:
                if process.poll() is not None or client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"tracking.uri=http://127.0.0.1:{port}", stop
    finally:
        stop()


def test_a_server_gives_runs_back_and_its_loss_costs_no_results(cli, toy_table, tmp_path, server):
    uri, stop = server
    trained = cli("train", toy_table, "window=3", "output=first.model", uri).stderr.split()[-1]
    assert cli("predict", "input=toy.tsv", trained, uri).stdout.count("toy00") == 70
    cli("-m", toy_table, *SMALL, "combiner=dag2,jury", uri)
    assert [row.split()[1] for row in cli("compare", uri).stdout.splitlines()] == ["combiner", "dag2", "jury"]

    stalling = (toy_table, "balancer=stalls", uri)
    with stalled(tmp_path, *stalling) as run, stalled(tmp_path, "train", *stalling, "output=m") as training:
        stop()
        (tmp_path / "go").touch()
        said = [process.stderr.read().splitlines()[-1] for process in (run, training)]
    assert (run.returncode, training.returncode) == (1, 1)
    (kept,) = tmp_path.glob("rsaframe-results-*/metrics.json")
    assert said[0].endswith(f"{kept.parent.name}.") and json.loads(kept.read_text())["auc"] > 0.5
    assert said[1].endswith("The model is kept in m.")
    assert cli("predict", "input=toy.tsv", "model=m").stdout.count("toy00") == 70
    assert not (tmp_path / "mlruns").exists()


@pytest.mark.parametrize(
    ("package", "launcher"),
    [
        ("joblib", "launcher=joblib"),
        ("submitit", "launcher=slurm hydra/launcher=submitit_local hydra.launcher.cpus_per_task=1"),
    ],
)
def test_a_worker_keeps_to_its_cores_and_its_error_is_one_line(
    cli, toy_table, tmp_path, monkeypatch, package, launcher
):
    pytest.importorskip(f"hydra_plugins.hydra_{package}_launcher")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    (tmp_path / "stalls.py").write_text(STALLING)
    sweep = ("-m", toy_table, "encoder=blosum", "plugin=stalls.py", "balancer=stalls", *launcher.split())
    (said,) = cli(*sweep, status=1, env={"FAIL": "1", "LOKY_MAX_CPU_COUNT": "2"}).stderr.splitlines()
    assert said.endswith("no good on 1 threads (Job: dataset.path=toy.tsv encoder=blosum balancer=stalls)")


def test_optuna_searches_a_range_and_a_sweep_tells_of_files_left_out(cli, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    (tmp_path / "partial.py").write_text(PARTIAL)
    search = ("launcher=optuna", "svm.C=interval(0.1,10)", "hydra.sweeper.n_trials=2")
    done = cli("-m", "plugin=partial.py", "dataset=partial", *SMALL, *search, "tracking.uri=~draft", status=3)
    jobs = Store(Tracking(str(tmp_path / "~draft"))).search({"pairing": None})
    assert len({job.parameters["svm.C"] for job in jobs}) == 2
    assert f"Best value: {max(job.metrics['auc'] for job in jobs)}" in done.stderr


def test_a_sweep_is_compared_in_the_order_of_its_command(tmp_path):
    store = Store(Tracking(str(tmp_path / "mlruns")))
    (tmp_path / "files").mkdir()
    (tmp_path / "files/resamples.json").write_text("{}")
    sweep = store.create("sweep", {"sweep": "a"})
    for number in ("10", "0", "2"):
        job = store.create(number, {PARENT: sweep, "job.number": number, "pairing": "b"})
        store.log_files(job, tmp_path / "files")
        store.set_status(job, "FINISHED")
    assert [run.name for run in scored_runs(store, [], 20)] == ["0", "2", "10"]
