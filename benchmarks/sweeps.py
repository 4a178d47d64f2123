"""Checks that the sweep of four balancers and four combiners gives the same metrics however it is run.

    python benchmarks/sweeps.py [--dataset PATH] [--parts separate,reversed,joblib,submitit,ray] [name=value ...]

Each part is compared with the serial sweep, and each starts with an empty cache and an empty store. `separate` times
the sweep against its 16 runs as commands of their own. The launchers' parts need their extras and
examples/rsaframe-example, and also check that workers find plugins, use their share of the cores, and fail in one line.

Ray probes cloud metadata addresses at start, so its part runs only where loopback is the only network interface:

    unshare -rn sh -c 'ip link set lo up && python benchmarks/sweeps.py --parts ray'
"""

import argparse
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import joblib

from rsaframe.parallel import cores
from rsaframe.runs.address import Tracking
from rsaframe.tracking import Record, Store

BALANCERS, COMBINERS = ("class-weight", "duplicate", "undersample", "ga"), ("dag1", "dag2", "dag3", "jury")
PARTS = ("separate", "reversed", "joblib", "submitit", "ray")
TOLERANCE = 0.001
PROBE = """
import os
from dataclasses import dataclass
import numpy as np
from rsaframe import Sample, hookimpl
from rsaframe.parallel import cores

@dataclass
class Probe:
    fails: bool = False

    def balance(self, training, rng):
        if self.fails:
            raise RuntimeError("no good")
        training.notes.update(threads=str(cores()), started_by=str(os.getppid()))
        return [Sample(np.arange(len(training)))]

@hookimpl
def rsaframe_balancers():
    return {"probe": Probe}
"""


@dataclass
class Place:
    """A folder with its own cache and store, and the settings that every command in it gets."""

    folder: Path
    settings: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    server: str | None = None

    @property
    def environment(self) -> dict[str, str]:
        # The launchers are to set the number of threads themselves, and Ray is to find no cluster but ours.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_NUM", "RAY_"))}
        return inherited | {"RSAFRAME_CACHE": str(self.folder / "cache")} | self.variables

    @property
    def store(self) -> str:
        return self.server or str(self.folder / "mlruns")

    def rsaframe(self, *arguments: str, status: int = 0) -> str:
        command = [sys.executable, "-m", "rsaframe", *self.settings, f"tracking.uri={self.store}", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        check(done.returncode == status and "Traceback" not in done.stderr, f"{' '.join(command)}\n{done.stderr}")
        return done.stderr

    def sweep(self, order: int = 1) -> None:
        self.rsaframe("-m", f"balancer={','.join(BALANCERS[::order])}", f"combiner={','.join(COMBINERS[::order])}")

    def jobs(self, experiment: str = "rsaframe") -> list[Record]:
        return Store(Tracking(self.store, experiment), existing=True).search({"pairing": None}, finished=True)

    def metrics(self) -> dict[tuple[str, ...], float]:
        return {
            (job.parameters["balancer"], job.parameters["combiner"], name): value
            for job in self.jobs()
            for name, value in job.metrics.items()
            if name != "objective"
        }

    @contextmanager
    def serving(self, port: int, *arguments: str) -> Iterator[None]:
        """Runs a Python module, and whatever it starts, from when the port answers until the block ends."""
        log = self.folder / f"{port}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", *arguments],
                cwd=self.folder, env=self.environment, stdout=file, stderr=file, start_new_session=True,
            )  # fmt: skip
        try:
            deadline = time.monotonic() + 180
            while not answers(port):
                check(process.poll() is None and time.monotonic() < deadline, f"No start:\n{log.read_text()}")
                time.sleep(0.5)
            yield
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def check(condition: object, message: str) -> None:
    if not condition:
        sys.exit(f"Failed: {message}")


def answers(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def ray_cluster(place: Place) -> Iterator[None]:
    """Two nodes of one core each and an MLflow server. The network namespace is ours, so the ports are free."""
    (place.folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    place.variables |= {
        "HOME": str(place.folder),
        "RAY_ADDRESS": "127.0.0.1:6379",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    place.server = "http://127.0.0.1:5000"
    place.settings += ["launcher=ray", "hydra.launcher.ray.remote.num_cpus=1"]
    node = ["ray.scripts.scripts", "start", "--block", "--disable-usage-stats", "--node-ip-address=127.0.0.1"]
    node += ["--num-cpus=1", "--object-store-memory=100000000"]
    with (
        tempfile.TemporaryDirectory() as sockets,  # their paths must be short
        place.serving(5000, "mlflow", "server", "--backend-store-uri=sqlite:///server.db", "--workers=1"),
        place.serving(
            6380, *node, "--node-manager-port=6380", "--head", "--include-dashboard=false", f"--temp-dir={sockets}"
        ),
        place.serving(6381, *node, "--node-manager-port=6381", "--address=127.0.0.1:6379"),
    ):
        yield


def check_workers(place: Place, threads: int, nodes: int) -> None:
    (place.folder / "probe.py").write_text(PROBE)
    probing = ("-m", "plugin=probe.py", "balancer=probe", "descriptor=helix-face", "tracking.experiment=probe")
    place.rsaframe(*probing, "combiner=ladder,dag2", "seed=0,1")
    jobs = place.jobs("probe")
    used, parents = ({job.tags[name].split()[0] for job in jobs} for name in ("threads", "started_by"))
    check(len(jobs) == 4 and used == {str(threads)}, f"{len(jobs)} jobs used {used} threads, not {threads}.")
    check(len(parents) >= nodes, f"The jobs ran on {len(parents)} of {nodes} nodes.")
    last = place.rsaframe(*probing, "balancer.fails=true", status=1).splitlines()[-1]
    check(last.startswith("Error: balancer=probe (from probe.py") and "no good" in last, last)
    print(f"  workers find both kinds of plugin, use {threads} thread(s) each, and fail in one line", flush=True)


def run_part(part: str, place: Place, serial: Place, serial_seconds: float) -> None:
    share = max(1, joblib.cpu_count() // 2)
    with ExitStack() as stack:
        if part == "joblib":
            place.settings += ["launcher=joblib"]
        elif part == "submitit":
            place.settings += ["launcher=slurm", "hydra/launcher=submitit_local", "hydra.launcher.cpus_per_task=1"]
        elif part == "ray":
            stack.enter_context(ray_cluster(place))
        else:
            place.variables = serial.variables
        start = time.perf_counter()
        if part == "separate":
            for balancer, combiner in product(BALANCERS, COMBINERS):
                place.rsaframe(f"balancer={balancer}", f"combiner={combiner}")
        else:
            place.sweep(-1 if part == "reversed" else 1)
        seconds = time.perf_counter() - start

        expected, found = serial.metrics(), place.metrics()
        check(len(place.jobs()) == 16 and found.keys() == expected.keys(), f"{part} logged other jobs or metrics.")
        largest = max(abs(found[key] - expected[key]) for key in expected)
        print(f"{part}: {len(found):,} metrics of 16 jobs, within {largest:.1e} of the serial sweep's", flush=True)
        check(largest <= TOLERANCE, f"{part} differs by more than {TOLERANCE}.")
        if part == "separate":
            print(
                f"  {seconds:.0f} s, and the sweep {serial_seconds:.0f} s: {serial_seconds / seconds:.2f} of the time"
            )
        elif part != "reversed":
            check_workers(place, threads=share if part == "joblib" else 1, nodes=2 if part == "ray" else 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dataset", type=Path, help="by default the embedded chains")
    parser.add_argument("--parts", default=",".join(PARTS[:-1]), help="by default all but ray")
    parser.add_argument("settings", nargs="*", help="for every run, such as folds=2")
    options = parser.parse_intermixed_args()
    parts = dict.fromkeys(options.parts.split(","))
    if parts.keys() - PARTS:
        parser.error(f"the parts are {', '.join(PARTS)}")
    if "ray" in parts and [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("the ray part runs only where loopback is the only network interface; --help shows how")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    settings = options.settings + ([f"dataset.path={options.dataset.resolve()}"] if options.dataset else [])

    with tempfile.TemporaryDirectory() as work:
        places = {name: Place(Path(work, name), list(settings)) for name in ("serial", *parts)}
        for place in places.values():
            place.folder.mkdir()
        serial = places.pop("serial")
        serial.variables["OMP_NUM_THREADS"] = str(cores())
        start = time.perf_counter()
        serial.sweep()
        seconds = time.perf_counter() - start
        for part, place in places.items():
            run_part(part, place, serial, seconds)


if __name__ == "__main__":
    main()
