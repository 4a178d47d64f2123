"""`rsaframe plugins`: every plugin with its options."""

import dataclasses
import inspect
import json
import textwrap

from rsaframe.cli.overrides import parse
from rsaframe.errors import unknown
from rsaframe.options import option_fields
from rsaframe.registry import GROUPS, registry
from rsaframe.settings import DEFAULTS, Plain
from rsaframe.svm.machine import Solver


def run(arguments: list[str]) -> int:
    for override in parse(arguments):
        if override.key != "plugin":
            raise unknown("option", override.key, ["plugin"])
    for group in GROUPS:
        print(group)
        for plugin in (plugin for plugin in registry().plugins if plugin.group == group):
            marks = ["default"] * (plugin.name == DEFAULTS[group])
            marks += [f"{plugin.package} {plugin.version}"] * (plugin.package != "rsaframe")
            purpose = inspect.cleandoc(plugin.cls.__doc__ or "").partition("\n")[0]
            print(f"  {plugin.name:<15} {purpose}{''.join(f' [{mark}]' for mark in marks)}")
            _indented(_options(plugin.cls, f"{group}."))
            if isinstance(suited := getattr(plugin.cls, "defaults", None), dict):
                _indented("brings " + " ".join(f"{name}={_typed(value)}" for name, value in suited.items()))
    print("other settings")
    _indented(f"{_options(Plain, '')} {_options(Solver, 'svm.')}")
    return 0


def _options(cls: type, prefix: str) -> str:
    return " ".join(f"{prefix}{name}={_typed(item.default)}" for name, item in option_fields(cls).items())


def _typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(str, value))}]"
    if value is dataclasses.MISSING:
        return "..."
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def _indented(text: str) -> None:
    for line in textwrap.wrap(text, 100, break_on_hyphens=False):
        print(" " * 18 + line)
