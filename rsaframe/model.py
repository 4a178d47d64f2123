"""A trained model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from rsaframe import contracts
from rsaframe.cache import digest, transient
from rsaframe.chain import Chain
from rsaframe.errors import require
from rsaframe.evaluation.splits import Fold, inner_fold
from rsaframe.fitting import fit_folds
from rsaframe.io.fasta import clean_sequence
from rsaframe.options import checked, options_of
from rsaframe.pipeline import Pipeline
from rsaframe.stages import Prediction, Table
from rsaframe.study import Study
from rsaframe.svm.machine import Machines, machines_of

BATCH_RESIDUES = 20_000


@dataclass(frozen=True, repr=False)
class Model:
    pipeline: Pipeline
    machines: Machines
    about: dict[str, object] = field(default_factory=dict)
    """What it was trained on, and with which settings."""

    def predict(self, proteins: str | Chain | Iterable[str | Chain]) -> list[Table]:
        """For each sequence or chain, the columns that `rsaframe predict` writes."""
        items = [proteins] if isinstance(proteins, str | Chain) else proteins
        chains = [
            item if isinstance(item, Chain) else Chain(str(k), clean_sequence(item, f"Sequence {k}"))
            for k, item in enumerate(items, 1)
        ]
        predictions = (prediction for batch in batches(chains) for prediction in self.predict_chains(batch))
        return [self.pipeline.task.table(*pair) for pair in zip(chains, predictions, strict=True)]

    def predict_chains(self, chains: Sequence[Chain]) -> list[Prediction]:
        """One batch; chains that are the same in all but name are computed once."""
        keys = [content_key(chain) for chain in chains]
        distinct = dict(zip(keys, chains, strict=True))
        unique, task = list(distinct.values()), self.pipeline.task
        with transient():
            margins = self.machines.margins(self.pipeline.windows(unique))
            combined = self.pipeline.combined(margins, [len(chain) for chain in unique])
            with contracts.blaming(task):
                decoded = dict(zip(distinct, task.decode(unique, combined), strict=True))
        return [decoded[key] for key in keys]

    def reporting(self, **options: object) -> "Model":
        """The model with other task options, where those change only how it reports: `reporting(scale="tien")`."""
        task = self.pipeline.task
        changes, trained = checked(type(task), "task.", options), options_of(task)
        for name, value in changes.items():
            require(
                value == trained[name] or name in getattr(task, "adjustable", ()),
                f"This model was trained with task.{name}={trained[name]}, and cannot give {value}. Train another.",
            )
        return replace(self, pipeline=replace(self.pipeline, task=replace(task, **changes)))  # type: ignore[type-var]

    def save(self, path: str | PathLike[str]) -> None:
        from rsaframe.io.model_file import write_model

        write_model(Path(path), self)


def content_key(chain: Chain) -> str:
    return digest(chain.sequence, chain.profile, chain.alignment, dict(chain.columns), *chain.features.values())


def batches(chains: Iterable[Chain]) -> Iterator[list[Chain]]:
    batch, size = [], 0
    for chain in chains:
        batch.append(chain)
        if (size := size + len(chain)) >= BATCH_RESIDUES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def train_model(study: Study) -> Model:
    """Train on every chain but those marked `test`; calibrate a twin of the model on a held-out fifth."""
    chains, settings = [chain for chain in study.chains if chain.split != "test"], study.settings
    require(chains, "Every chain has split=test, so there is nothing to train on. Mark some as train.")
    whole = Fold("the model", np.arange(len(chains)), np.arange(0))
    (choice,) = settings.tuning.choose(settings.pipeline, chains, [whole])
    pipeline = settings.tuning.candidates(settings.pipeline)[choice]
    inner = inner_fold(chains, whole, pipeline.seed)
    fitted, twin = fit_folds(pipeline, chains, [whole, inner])
    with contracts.blaming(pipeline.task):
        task = pipeline.task.calibrate([chains[k] for k in inner.test], twin.predictions)
    about = {
        "parameters": replace(settings, pipeline=pipeline).parameters(),
        "chains": len(chains),
        "residues": sum(map(len, chains)),
        "fingerprint": study.fingerprint,
    }
    machines = machines_of([classifier.ensemble for classifier in fitted.classifiers])
    return Model(replace(fitted.pipeline, task=task), machines, about)
