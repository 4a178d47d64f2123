"""The model file: a zip of NumPy arrays and one JSON manifest. Loading it runs no code from the file."""

import json
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from rsaframe.errors import InputError, require
from rsaframe.io.files import atomic
from rsaframe.io.npz import DAMAGE, read_arrays
from rsaframe.model import Model
from rsaframe.options import build, options_of, state_of
from rsaframe.pipeline import Pipeline
from rsaframe.registry import origin_of, registry
from rsaframe.svm.machine import Machines, Solver

FORMAT = 1
MAX_UNPACKED = 16_000_000_000


def write_model(path: Path, model: Model) -> None:
    pipeline, machines = model.pipeline, model.machines
    arrays: dict[str, Any] = {
        name: getattr(machines, name) for name in ("vectors", "coefficients", "biases", "weights")
    }

    def entry(key: str, stage: object) -> dict[str, object]:
        plugin, learnt = origin_of(stage), state_of(stage)
        require(
            plugin.group,
            f"{plugin} is not registered, so a saved model could not find it. Register it as a plugin.",
        )
        arrays.update({f"{key}.{name}": value for name, value in learnt.items() if isinstance(value, np.ndarray)})
        plain = {name: value for name, value in learnt.items() if not isinstance(value, np.ndarray)}
        return {
            "name": plugin.name,
            "package": plugin.package,
            "version": plugin.version,
            "options": options_of(stage),
            "state": plain,
        }

    manifest = {
        "format": FORMAT,
        "rsaframe": version("rsaframe"),
        **{group: entry(group, getattr(pipeline, group)) for group in ("task", "encoder", "kernel", "combiner")},
        "descriptors": [entry(f"descriptor{k}", stage) for k, stage in enumerate(pipeline.descriptors)],
        "window": pipeline.window,
        "about": model.about,
    }
    arrays["manifest"] = np.frombuffer(json.dumps(manifest, indent=1, default=lambda x: x.item()).encode(), np.uint8)
    with (
        atomic(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.lib.format.write_array(file, array, allow_pickle=False)


def read_model(path: Path) -> Model:
    require(path.is_file(), f"{path}: there is no such model file. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            require(
                sum(member.file_size for member in archive.infolist()) <= MAX_UNPACKED,
                f"{path} unpacks to over the limit of {MAX_UNPACKED // 10**9} GB. Train a smaller model.",
            )
            arrays = read_arrays(archive)
        manifest = json.loads(arrays["manifest"].tobytes())
        require(
            manifest["format"] <= FORMAT,
            f"{path} is in model format {manifest['format']}, "
            f"and this rsaframe reads up to {FORMAT}. Upgrade rsaframe.",
        )
        return _model(path, manifest, arrays)
    except InputError:
        raise
    except (*DAMAGE, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not an rsaframe model, or is damaged or cut short. Copy or train it again."
        ) from None


def _model(path: Path, manifest: Mapping[str, Any], arrays: Mapping[str, Any]) -> Model:
    def stage(group: str, key: str, entry: Mapping[str, Any]) -> Any:
        name, package = entry["name"], entry["package"]
        remedy = f"Add plugin={package} to the command." if package.endswith(".py") else "Install that package."
        require(
            name in registry().names(group),
            f"{path} needs {group}={name} from {package} {entry['version']}, which is not here. {remedy}",
        )
        learnt = {full.removeprefix(f"{key}."): array for full, array in arrays.items() if full.startswith(f"{key}.")}
        return build(registry().find(group, name).cls, f"{group}.", entry["options"], **entry["state"], **learnt)

    task, encoder, kernel, combiner = (stage(g, g, manifest[g]) for g in ("task", "encoder", "kernel", "combiner"))
    descriptors = tuple(stage("descriptor", f"descriptor{k}", entry) for k, entry in enumerate(manifest["descriptors"]))
    # Prediction does not balance, so a model opens without the package that balanced it.
    balancer = registry().find("balancer", "none").cls()
    pipeline = Pipeline(
        task,
        encoder,
        descriptors,
        kernel,
        balancer,
        combiner,
        Solver(),
        manifest["window"],
        "weights" in arrays,
    )
    machines = Machines(kernel, arrays.get("weights"), arrays["vectors"], arrays["coefficients"], arrays["biases"])
    if machines.coefficients.shape != (len(machines.vectors), len(pipeline.contests)):
        raise ValueError
    return Model(pipeline, machines, manifest["about"])
