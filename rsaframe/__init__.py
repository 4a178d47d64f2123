"""Per-residue protein prediction with swappable stages and a fast exact SVM."""

from rsaframe.api import evaluate, load, train
from rsaframe.balancing import Sample, TrainingSet
from rsaframe.chain import Chain
from rsaframe.errors import InputError
from rsaframe.hookspecs import hookimpl
from rsaframe.stages import Contest, Loaded, Prediction, state

__all__ = [
    "Chain",
    "Contest",
    "InputError",
    "Loaded",
    "Prediction",
    "Sample",
    "TrainingSet",
    "evaluate",
    "hookimpl",
    "load",
    "state",
    "train",
]
