"""Hands the arguments to Hydra, which composes the config and, in a sweep, launches the jobs."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice, product
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rsaframe.cli import show_messages
from rsaframe.cli.overrides import Override, parse, run_name, split_off
from rsaframe.errors import InputError, require, unknown
from rsaframe.io.files import as_path
from rsaframe.options import build
from rsaframe.registry import GROUPS, registry
from rsaframe.settings import Settings, flattened, resolve
from rsaframe.tracking import Tracking

_FLAGS_WITH_A_VALUE = ("--cfg", "-c", "--package", "-p", "--config-dir", "-cd", "--info", "-i")
_FLAGS = ("-m", "--multirun", "--resolve", "--hydra-help", *_FLAGS_WITH_A_VALUE)
_CHECKED_JOBS = 2000


class _PastHydra(BaseException):
    """Carries an error out of a job without Hydra printing a line of its own about it."""


@dataclass(frozen=True)
class Job:
    """One run, as plain values."""

    settings: Settings
    tracking: Tracking
    output: Path | None
    name: str

    @classmethod
    def of(cls, values: dict[str, object], name: str = "") -> "Job":
        values = {key: value for key, value in values.items() if not key.startswith(("sweep.", "hydra"))}
        tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
        output = values.pop("output", None)
        return cls(resolve(values), tracking, None if output is None else as_path(str(output)), name)

    @classmethod
    def from_hydra(cls, config: DictConfig) -> "Job":
        show_messages()
        values = flattened(OmegaConf.to_container(config, resolve=True))  # type: ignore[arg-type]
        keys = [override.lstrip("+").partition("=") for override in HydraConfig.get().overrides.task]
        typed = [(key.removesuffix(".name"), value) for key, _, value in keys]
        return cls.of(values, run_name([(key, str(values[key]) if value[0] == "'" else value) for key, value in typed]))


@dataclass(frozen=True)
class Command:
    overrides: list[Override]
    flags: list[str]
    is_sweep: bool
    first_job: Job

    @classmethod
    def of(cls, arguments: Sequence[str]) -> "Command":
        """Checks every job of the command, so that a mistake is heard of before any work starts."""
        flags, settings, words = [], [], iter(arguments)
        for word in words:
            if not word.startswith("-"):
                settings.append(word)
            elif word.partition("=")[0] not in _FLAGS:
                raise InputError(f"Unknown flag {word}. Write settings as name=value; --help lists them.")
            else:
                flags += [word, *islice(words, word in _FLAGS_WITH_A_VALUE)]
        is_sweep = bool({"-m", "--multirun"} & set(flags))
        typed = {override.key: override for override in parse(settings, sweep=is_sweep)}
        for group in ("experiment", "launcher"):
            for name in typed[group].values if group in typed and not {"--config-dir", "-cd"} & set(flags) else ():
                if name not in (valid := config_names(group)):
                    raise unknown(group, str(name), valid)
        preset = _experiment(typed["experiment"], flags) if "experiment" in typed else {}
        # An experiment's options for a plugin go with it when the user picks another.
        replaced = [g for g in GROUPS if g in typed and g in preset and typed[g].values != [preset[g]]]
        dropped = [key for key in preset if "." in key and key.partition(".")[0] in replaced and key not in typed]
        preset = {key: value for key, value in preset.items() if key not in dropped}
        swept = [f"{key}={values}" for key, values in split_off(preset, "sweep.").items() if key not in typed]
        if _shows(flags):  # Hydra shows the config of one job
            swept = []
        overrides = [*typed.values(), *parse([*swept, *(f"{key}=null" for key in dropped)], sweep=True)]
        if swept and not is_sweep:
            flags.append("-m")

        own = [override for override in overrides if override.values and override.key not in ("experiment", "launcher")]
        combinations = islice(product(*(override.values for override in own)), _CHECKED_JOBS)
        jobs = [
            Job.of(preset | flattened(dict(zip([o.key for o in own], values, strict=True)))) for values in combinations
        ]
        return cls(overrides, flags, is_sweep or bool(swept), jobs[0])

    @property
    def only_shows(self) -> bool:
        """Whether Hydra will print something and run no job."""
        return _shows(self.flags)

    def launch(self, job: Callable[[DictConfig], object], extra: Sequence[str] = ()) -> None:
        store = ConfigStore.instance()
        for plugin in registry().plugins:
            store.store(plugin.name, {"name": plugin.name}, group=plugin.group, provider=plugin.package)
        sys.argv[1:] = [*self.flags, *map(_for_hydra, self.overrides), *extra]
        os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors come back here to be shortened

        def guarded(config: DictConfig) -> object:
            try:
                return job(config)
            except (InputError, OSError, MemoryError) as error:
                raise _PastHydra(error) from None

        try:
            hydra.main("pkg://rsaframe_conf", "config", version_base="1.3")(guarded)()
        except _PastHydra as carried:
            raise carried.args[0] from None
        except (HydraException, OmegaConfBaseException) as error:
            missing = "hydra/launcher" in str(error) or "hydra/sweeper" in str(error)
            hint = " Install its extra: joblib, ray, slurm or optuna, as in pip install '.[joblib]'." if missing else ""
            raise InputError(str(error).strip().splitlines()[0].rstrip(".") + "." + hint) from error


def _shows(flags: list[str]) -> bool:
    return bool({"--cfg", "-c", "--info", "-i", "--hydra-help"} & {flag.partition("=")[0] for flag in flags})


def config_names(group: str) -> list[str]:
    entries = files("rsaframe_conf").joinpath(group).iterdir()
    return sorted(entry.name.removesuffix(".yaml") for entry in entries if entry.name.endswith(".yaml"))


def _experiment(override: Override, flags: list[str]) -> dict[str, object]:
    """An experiment's settings; those under `sweep` are swept unless the user sets them."""
    require(len(override.values) == 1, "Run one experiment at a time.")
    folders: list[Any] = [Path(flags[k + 1]) for k, flag in enumerate(flags[:-1]) if flag in ("--config-dir", "-cd")]
    paths = [folder / "experiment" / f"{override.values[0]}.yaml" for folder in (files("rsaframe_conf"), *folders)]
    for path in paths:
        if path.is_file():
            return flattened(OmegaConf.to_container(OmegaConf.create(path.read_text())))  # type: ignore[arg-type]
    raise unknown("experiment", str(override.values[0]), config_names("experiment"))


def _for_hydra(override: Override) -> str:
    """Options belong to whichever plugin is in force, which Hydra cannot know; `resolve` checks them."""
    key = override.key
    if key == "descriptor" and "[" in override.text:
        key = "descriptor.name"
    is_group = key in (*GROUPS, "experiment", "launcher") or "/" in key
    return f"{'' if is_group else '++'}{key}={override.text}"
