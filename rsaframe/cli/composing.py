"""Hands the arguments to Hydra, which composes the config and, in a sweep, launches the jobs."""

import logging
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice, product
from pathlib import Path
from typing import Any, TextIO

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rsaframe.cli import show_messages
from rsaframe.cli.overrides import Override, parse, quoted, run_name, split_off
from rsaframe.errors import InputError, require, unknown
from rsaframe.io.files import as_path
from rsaframe.options import build
from rsaframe.registry import GROUPS, registry
from rsaframe.runs.address import Tracking
from rsaframe.settings import Settings, flattened, resolve
from rsaframe.study import Study
from rsaframe.tracking import Store

_FLAGS_WITH_A_VALUE = ("--cfg", "-c", "--package", "-p", "--config-dir", "-cd", "--info", "-i")
_FLAGS = ("-m", "--multirun", "--resolve", "--hydra-help", *_FLAGS_WITH_A_VALUE)
_CHECKED_JOBS = 2000
_HINTS = {
    "Could not find 'hydra/": " Install its extra: joblib, ray, slurm or optuna, as in pip install '.[joblib]'.",
    "INTERVAL_SWEEP": " Add launcher=optuna to search a range.",
}


class _JobFailed(Exception):
    """Carries a job's error back through any launcher, and tells it from the launcher's own."""


@dataclass(frozen=True)
class _Unechoed:
    """A stream without the line that Hydra writes about a failed job, which would show the store's password."""

    stream: TextIO

    def write(self, text: str) -> int:
        return 0 if text.startswith("Error executing job with overrides") else self.stream.write(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self.stream, name)


@dataclass(frozen=True)
class Job:
    """One run, as plain values."""

    settings: Settings
    tracking: Tracking
    output: Path | None
    name: str
    number: int
    """Its place in a sweep."""

    @classmethod
    def of(cls, values: dict[str, object], name: str = "", number: int = 0) -> "Job":
        values = {key: value for key, value in values.items() if not key.startswith(("sweep.", "hydra"))}
        tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
        output = values.pop("output", None)
        return cls(resolve(values), tracking, None if output is None else as_path(str(output)), name, number)

    @classmethod
    def from_hydra(cls, config: DictConfig) -> "Job":
        show_messages()
        return cls.of(_values(config), _job_name(config), HydraConfig.get().job.num if _sweeping() else 0)

    def opened(self) -> tuple[Store, Study]:
        """A server is tried first, as loading may mean hours of searches. A local store is made only for good data."""
        server = None if self.tracking.database else Store(self.tracking)
        study = Study.of(self.settings)
        return server or Store(self.tracking), study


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
        overrides.sort(key=lambda override: len(override.values) == 1)  # what varies leads the jobs' names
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

    def run_one(self, work: Callable[[Job], int]) -> int:
        """The exit status of the only job, which runs in this process."""
        statuses = [0]
        self.launch(lambda job: statuses.append(work(job)), {})
        return statuses[-1]

    def launch(self, work: Callable[[Job], object], fixed: Mapping[str, str]) -> None:
        """`fixed` holds settings that replace the user's. Raises the error of the first job that failed."""
        store = ConfigStore.instance()
        for plugin in registry().plugins:
            store.store(plugin.name, {"name": plugin.name}, group=plugin.group, provider=plugin.package)
        typed = [_for_hydra(override) for override in self.overrides if override.key not in fixed]
        sys.argv[1:] = [*self.flags, *typed, *(f"++{key}={quoted(value)}" for key, value in fixed.items())]
        os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors come back here to be shortened
        _show_only_optunas_best()
        try:
            with redirect_stderr(_Unechoed(sys.stderr)):  # type: ignore[type-var]
                hydra.main("pkg://rsaframe_conf", "config", version_base="1.3")(_guarded(work))()
        except _JobFailed as carried:
            error = carried.args[0]
            raise error from error.__cause__
        except (HydraException, OmegaConfBaseException) as error:
            hint = "".join(hint for sign, hint in _HINTS.items() if sign in str(error))
            raise InputError(f"{_first_line(error)}.{hint}") from error
        except Exception as error:  # each engine has its own, for a cluster that is absent or a worker that died
            if not self.is_sweep:
                raise
            raise InputError(
                f"The launcher failed ({_first_line(error)}). Fix that, and the same command resumes the sweep."
            ) from error


def _guarded(work: Callable[[Job], object]) -> Callable[[DictConfig], object]:
    # Jobs in this process share the list, so they stop at the first failure. Workers each get an empty copy.
    failures: list[_JobFailed] = []

    def task(config: DictConfig) -> object:
        if not failures:
            try:
                return work(Job.from_hydra(config))
            except Exception as error:
                if _sweeping():
                    error.add_note(f"(Job: {_job_name(config)})")
                failures.append(_JobFailed(error))
        raise failures[0]

    return task


def _show_only_optunas_best() -> None:
    sweeper = logging.getLogger("hydra_plugins.hydra_optuna_sweeper._impl")
    sweeper.parent = logging.getLogger("rsaframe")
    sweeper.addFilter(lambda record: record.getMessage().startswith("Best"))
    logging.getLogger("optuna.storages").setLevel(logging.WARNING)


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".:")


def _sweeping() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


def _values(config: DictConfig) -> dict[str, object]:
    return flattened(OmegaConf.to_container(config, resolve=True))  # type: ignore[arg-type]


def _job_name(config: DictConfig) -> str:
    values = _values(config)
    keys = [override.lstrip("+").partition("=") for override in HydraConfig.get().overrides.task]
    typed = [(key.removesuffix(".name"), value) for key, _, value in keys]
    return run_name([(key, str(values[key]) if value[0] == "'" else value) for key, value in typed])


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
