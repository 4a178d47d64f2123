"""From what the user chose to a complete run. Their choice wins, then the encoder's defaults, then the task's."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rsaframe import contracts
from rsaframe.chain import Chain
from rsaframe.errors import require, unknown
from rsaframe.options import build, checked, option_fields, options_of
from rsaframe.pipeline import Pipeline
from rsaframe.registry import GROUPS, origin_of, registry
from rsaframe.stages import Dataset
from rsaframe.svm.machine import Solver
from rsaframe.tuning import Tuning

DEFAULTS = {
    "task": "rsa3",
    "dataset": "promod126",
    "encoder": "pssm",
    "descriptor": "long-range",
    "kernel": "rbf",
    "balancer": "class-weight",
    "combiner": "dag2",
}
SEQUENCE_ONLY_ENCODER = "blosum"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plain:
    """The settings that belong to no group."""

    window: int = Pipeline.window
    feature_weights: bool = Pipeline.feature_weights
    seed: int = Pipeline.seed
    folds: int = 7
    plugin: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Settings:
    pipeline: Pipeline
    dataset: Dataset
    folds: int
    tuning: Tuning
    chosen: Mapping[str, object]
    """What the user set, by dotted name."""

    @property
    def stages(self) -> list[tuple[str, object]]:
        pipeline = self.pipeline
        features = [("encoder", pipeline.encoder), *(("descriptor", stage) for stage in pipeline.descriptors)]
        rest = [("kernel", pipeline.kernel), ("balancer", pipeline.balancer), ("combiner", pipeline.combiner)]
        return [("task", pipeline.task), ("dataset", self.dataset), *features, *rest]

    def parameters(self) -> dict[str, object]:
        """Every setting that is in force, by the name that sets it."""
        values: dict[str, object] = {}
        for group, stage in self.stages:
            name = origin_of(stage).name
            values[group] = f"{values[group]},{name}" if group in values else name
            shown = options_of(stage) | getattr(stage, "reported", {})
            values |= {f"{group}.{option}": value for option, value in shown.items()}
        values |= {name: getattr(self.pipeline, name) for name in ("window", "feature_weights", "seed")}
        values |= {f"svm.{name}": value for name, value in options_of(self.pipeline.solver).items()}
        values |= {f"tune.{name}": value for name, value in options_of(self.tuning).items()}
        return {**values, "folds": self.folds}

    def on(self, chains: Sequence[Chain]) -> "Settings":
        """Fit the settings to the dataset, or refuse it."""
        settings, encoder = self, self.pipeline.encoder
        if "encoder" not in self.chosen and len(lacking := contracts.lacking_for(encoder, chains)) == len(chains):
            log.info(
                f"The chains have no {lacking[0][1]}s, so encoder={SEQUENCE_ONLY_ENCODER} is used. For better accuracy "
                "add dataset.profiles=DIR, dataset.database=FASTA or encoder=esm2."
            )
            settings = resolve({**self.chosen, "encoder": SEQUENCE_ONLY_ENCODER})
        pipeline = settings.pipeline
        with contracts.blaming(pipeline.task):
            task = pipeline.task.on(chains)
        contracts.check_needs([pipeline.encoder, *pipeline.descriptors], chains)
        return replace(settings, pipeline=replace(pipeline, task=task))


def flattened(nested: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """`{"task": {"name": "rsa2", "scale": None}, "svm": {"C": 2}}` becomes `{"task": "rsa2", "svm.C": 2}`."""
    flat: dict[str, object] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            flat[f"{prefix}{key}".removesuffix(".name")] = value
    return flat


def resolve(choices: Mapping[str, object]) -> Settings:
    """`choices` holds names, or plugin objects, for the groups; and options under dotted names or nested."""
    chosen = flattened(choices)
    valid = [*GROUPS, *option_fields(Plain)]
    for key in chosen:
        if key not in valid and ("." not in key or key.split(".")[0] not in (*GROUPS, "svm", "tune")):
            raise unknown("option", key, [*valid, *_all_options(), "output", "experiment", "tracking.uri"])
    for path in checked(Plain, "", {key: chosen[key] for key in chosen.keys() & {"plugin"}}).get("plugin", ()):
        registry().add_file(path)

    suited: dict[str, object] = dict(DEFAULTS)
    (task,) = _stages("task", chosen, suited)
    suited |= getattr(task, "defaults", {}) | ({} if task.classes else {"balancer": "none"})
    (encoder,) = _stages("encoder", chosen, suited)
    suited |= getattr(encoder, "defaults", {}) | ({"dataset": "files"} if "dataset.path" in chosen else {})
    (task,) = _stages("task", chosen, suited)
    (dataset,), (kernel,), (balancer,), (combiner,) = (
        _stages(group, chosen, suited) for group in ("dataset", "kernel", "balancer", "combiner")
    )
    if not task.classes:
        for group, stage in (("balancer", balancer), ("combiner", combiner)):
            require(
                origin_of(stage).name == suited[group],
                f"{origin_of(task).label} has no classes, so {origin_of(stage).label} does not apply. Remove it.",
            )
    plain = build(Plain, "", {key: value for key, value in (suited | chosen).items() if key in option_fields(Plain)})
    require(plain.folds >= 2, f"folds must be 2 or more, not {plain.folds}.")
    pipeline = Pipeline(
        task,
        encoder,
        tuple(_stages("descriptor", chosen, suited)),
        kernel,
        balancer,
        combiner,
        build(Solver, "svm.", _under("svm", suited | chosen)),
        plain.window,
        plain.feature_weights,
        plain.seed,
    )
    tuning = build(Tuning, "tune.", _under("tune", chosen))
    tuning.candidates(pipeline)
    return Settings(pipeline, dataset, plain.folds, tuning, chosen)


def _stages(group: str, chosen: Mapping[str, object], suited: Mapping[str, object]) -> list[Any]:
    selected = chosen.get(group, suited[group])
    items: list[Any] = list(selected) if isinstance(selected, list | tuple) else [selected]
    require(len(items) == 1 or (group == "descriptor" and items), f"Choose one {group}, not {len(items)}.")
    named = (str, int, float)
    classes = [registry().find(group, str(item)).cls if isinstance(item, named) else type(item) for item in items]
    typed = _under(group, chosen)
    valid = {name for cls in classes for name in option_fields(cls)}
    for name in typed.keys() - valid:
        raise unknown(
            f"option for {group}={','.join(map(str, items))}:",
            f"{group}.{name}",
            [f"{group}.{v}" for v in valid],
        )

    stages: list[Any] = []
    for item, cls in zip(items, classes, strict=True):
        offered = _under(group, suited) | typed if isinstance(item, named) else typed
        values = {name: value for name, value in offered.items() if name in option_fields(cls)}
        with contracts.blaming(cls):
            if isinstance(item, named):
                stages.append(build(cls, f"{group}.", values))
            else:
                stages.append(replace(item, **checked(cls, f"{group}.", values)))
    return stages


def _under(group: str, values: Mapping[str, object]) -> dict[str, object]:
    return {key.removeprefix(f"{group}."): value for key, value in values.items() if key.startswith(f"{group}.")}


def _all_options() -> set[str]:
    owners = [
        ("svm", Solver),
        ("tune", Tuning),
        *((plugin.group, plugin.cls) for plugin in registry().plugins),
    ]
    return {f"{group}.{name}" for group, cls in owners for name in option_fields(cls)}
