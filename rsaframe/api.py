"""The Python entry points. They take the command line's settings, and need neither Hydra nor MLflow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from rsaframe.chain import Chain
from rsaframe.data import FOLDER
from rsaframe.errors import unknown
from rsaframe.evaluation.cross_validation import Evaluation, cross_validate
from rsaframe.io.files import as_path
from rsaframe.io.model_file import read_model
from rsaframe.model import Model, train_model
from rsaframe.settings import resolve
from rsaframe.stages import Loaded
from rsaframe.study import Study

Data = str | PathLike[str] | Sequence[Chain] | None


@dataclass(frozen=True)
class GivenChains:
    """The dataset of chains that are already in memory."""

    chains: Sequence[Chain] = field(metadata={"state": True})

    def load(self) -> Loaded:
        return Loaded(self.chains)


def evaluate(data: Data = None, /, **settings: object) -> Evaluation:
    """Cross-validate on a path, on chains, or on the embedded set.

    `evaluate("chains.tsv", task={"name": "rsa2", "threshold": 16}, balancer="ga", svm={"C": 2})`. A stage may
    also be an object of your own.
    """
    return cross_validate(_study(data, settings))


def train(data: Data = None, /, **settings: object) -> Model:
    """Train one model. The arguments are those of `evaluate`."""
    return train_model(_study(data, settings))


def load(model: str | PathLike[str]) -> Model:
    """Open a model file, or a shipped model by name."""
    return read_model(model_path(model))


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.model"))}


def model_path(model: str | PathLike[str]) -> Path:
    if model in (shipped := shipped_models()):
        return shipped[str(model)]
    path = as_path(model)
    if not path.exists() and path.name == model and not path.suffix:
        raise unknown("model", path.name, shipped)
    return path


def _study(data: Data, settings: dict[str, object]) -> Study:
    if isinstance(data, str | PathLike):
        return Study.of(resolve({"dataset.path": data, **settings}))
    return Study.of(resolve(settings if data is None else {**settings, "dataset": GivenChains(list(data))}))
