"""Plugins by name, from the `rsaframe` entry-point group and from local files."""

import dataclasses
import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from rsaframe.cache import digest, file_digest
from rsaframe.errors import InputError, PluginError, require, unknown
from rsaframe.hookspecs import Hooks

GROUPS = ("task", "dataset", "encoder", "descriptor", "kernel", "balancer", "combiner")


@dataclass(frozen=True)
class Plugin:
    group: str
    name: str
    cls: type
    package: str
    version: str

    @property
    def label(self) -> str:
        return f"{self.group}={self.name}" if self.group else self.name

    def __str__(self) -> str:
        return f"{self.label} (from {f'{self.package} {self.version}'.strip()})"


@dataclass
class Registry:
    plugins: list[Plugin] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Plugins that could not be loaded, or whose names clash."""

    def names(self, group: str) -> list[str]:
        return list(dict.fromkeys(plugin.name for plugin in self.plugins if plugin.group == group))

    def find(self, group: str, name: str) -> Plugin:
        found = [plugin for plugin in self.plugins if (plugin.group, plugin.name) == (group, name)]
        if not found:
            raise unknown(group, name, self.names(group))
        if len(found) > 1 and found[0].package != "rsaframe":
            raise PluginError(f"{found[0]} clashes with {found[1]}. Uninstall one, or rename it.")
        return found[0]

    def add_file(self, path: Path) -> None:
        """Run a Python file that the user has named, and register its hooks."""
        require(path.is_file(), f"{path}: there is no such plugin file. Check the path.")
        version = file_digest(path)[:8]
        if not any((plugin.package, plugin.version) == (path.name, version) for plugin in self.plugins):
            kept = [plugin for plugin in self.plugins if plugin.package != path.name]  # it may have been edited
            self.plugins[:] = kept
            known = len(self.problems)
            if problem := self._add(partial(_run_file, path, version), path.name, version):
                raise PluginError(problem)
            if clashes := self.problems[known:]:
                self.plugins[:], self.problems[known:] = kept, []
                raise PluginError(f"{clashes[0]} Rename it.")

    def _add(self, load: Callable[[], object], package: str, version: str) -> str | None:
        """Each package gets a manager of its own, so that its failure leaves the others whole."""
        manager = pluggy.PluginManager("rsaframe")
        manager.add_hookspecs(Hooks)
        try:
            manager.register(load())
            manager.check_pending()
            added = [
                Plugin(group, name, cls, package, version)
                for group in GROUPS
                for classes in getattr(manager.hook, f"rsaframe_{group}s")()
                for name, cls in classes.items()
            ]
            require(added, "it registers nothing; mark its hooks with @rsaframe.hookimpl")
            for plugin in added:
                require(dataclasses.is_dataclass(plugin.cls), f"{plugin.label} is not a dataclass")
                require(re.fullmatch(r"[A-Za-z][\w\-]*", plugin.name), f"'{plugin.name}' is not a usable name")
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            return f"The plugin package {package} could not be loaded ({cause}). Fix or uninstall it."
        for plugin in added:
            if rival := next((other for other in self.plugins if other.label == plugin.label), None):
                self.problems.append(f"{plugin} has the same name as {rival}, and cannot be used.")
            self.plugins.append(plugin)
        return None


@cache
def registry() -> Registry:
    found = Registry()
    points = [(point, point.dist.name, point.dist.version) for point in entry_points(group="rsaframe") if point.dist]
    for point, package, version in sorted(points, key=lambda item: (item[1] != "rsaframe", item[1])):
        if problem := found._add(point.load, package, version):
            found.problems.append(problem)
    return found


def origin_of(instance: object) -> Plugin:
    """Where a plugin came from. A class that was never registered is named after its module."""
    cls = instance if isinstance(instance, type) else type(instance)
    return next((p for p in registry().plugins if p.cls is cls), Plugin("", cls.__name__, cls, cls.__module__, ""))


def identity_of(instance: Any) -> str:
    """Changes when a plugin's options, state or files do, or the source of its package or of the core."""
    values = [getattr(instance, item.name) for item in dataclasses.fields(instance)]
    files = [file_digest(value) for value in values if isinstance(value, Path) and value.is_file()]
    sources = [_source_digest(module.partition(".")[0]) for module in (type(instance).__module__, __name__)]
    return digest(str(origin_of(instance)), sources, files, *values)


@cache
def _source_digest(package: str) -> str:
    path = Path(inspect.getfile(sys.modules[package]))
    return digest(
        [file_digest(file) for file in (sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path])]
    )


def _run_file(path: Path, version: str) -> object:
    spec = importlib.util.spec_from_file_location(f"rsaframe_local_{version}", path)
    if not spec or not spec.loader:
        raise InputError("its name must end in .py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
