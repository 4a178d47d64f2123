"""Hydra's override grammar, with paths taken exactly as they were typed."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from rsaframe.errors import InputError, require
from rsaframe.io.files import as_path
from rsaframe.options import option_fields, takes_path
from rsaframe.registry import registry

_VERBATIM = {
    "output",
    "plugin",
    "model",
    "encoder.model",
    "descriptor.model",
    "task.contacts",
    "task.column",
    "task.masked",
    "runs",
    "tracking.uri",
    "tracking.experiment",
}


@dataclass(frozen=True)
class Override:
    key: str
    text: str
    """The value in Hydra's grammar."""
    values: list[object]
    """More than one in a sweep; none if it is a range for a sweeper to search."""
    typed: str


def parse(arguments: Sequence[str], paths: Collection[str] = (), *, sweep: bool = False) -> list[Override]:
    """Also loads the plugin files that the arguments name."""
    pairs = []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        require(key and equals, f"'{argument}' is not a setting. Write settings as name=value; --help lists them.")
        require(value, f"{key} has no value. Write {key}=VALUE, with no space.")
        pairs.append((key.lstrip("+"), value))
    for file in (file for key, value in pairs if key == "plugin" for file in _items(value)):
        registry().add_file(as_path(file))
    verbatim = {*_VERBATIM, *paths}
    verbatim |= {
        f"{p.group}.{name}" for p in registry().plugins for name in option_fields(p.cls) if takes_path(p.cls, name)
    }
    latest = dict(pairs)
    return [
        _verbatim(key, value, sweep) if key in verbatim and value != "null" else _parsed(key, value, sweep)
        for key, value in latest.items()
    ]


def values_of(overrides: Sequence[Override]) -> dict[str, object]:
    return {override.key: override.values[0] for override in overrides if override.values[0] is not None}


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _items(value: str) -> list[str]:
    return [value] if os.path.exists(value) else value.removeprefix("[").removesuffix("]").split(",")


def _verbatim(key: str, value: str, sweep: bool) -> Override:
    typed = value
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" and not os.path.exists(value):
        value = value[1:-1]  # already quoted for Hydra
    if key in ("plugin", "runs"):
        items = [str(as_path(item).resolve()) if key == "plugin" else item for item in _items(value)]
        return Override(key, f"[{','.join(map(quoted, items))}]", [items], typed)
    items = _items(value) if sweep and key != "output" else [value]
    return Override(key, ",".join(map(quoted, items)), list(items), typed)


def _parsed(key: str, value: str, sweep: bool) -> Override:
    try:
        override = OverridesParser.create().parse_override(f"{key}={value}")
    except HydraException:
        raise InputError(f"Cannot read {key}={value}. Check its brackets, or quote the value.") from None
    if not override.is_sweep_override():
        values: list[Any] = [override.value()]
    else:
        require(sweep, f"{key}={value} gives several values. Add -m to sweep over them, or write a list as [a,b].")
        discrete = override.is_choice_sweep() or override.is_range_sweep()
        values = [override._convert_value(item) for item in override.sweep_iterator()] if discrete else []
    return Override(key, value, values, value)


def run_name(overrides: Sequence[tuple[str, str]]) -> str:
    """What was overridden, apart from where the results go."""
    kept = [
        f"{key}={value}"
        for key, value in overrides
        if value != "null" and not key.startswith(("tracking.", "hydra", "output", "launcher", "plugin"))
    ]
    return " ".join(kept) or "defaults"


def split_off(values: dict[str, object], prefix: str) -> dict[str, object]:
    """Remove the values whose names have the prefix, and return them without it."""
    return {key.removeprefix(prefix): values.pop(key) for key in list(values) if key.startswith(prefix)}
