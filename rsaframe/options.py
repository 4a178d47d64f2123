"""A dataclass's fields as options: listed, checked against their annotations, and read back."""

import dataclasses
import os
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from rsaframe.errors import InputError, unknown
from rsaframe.io.files import as_path

T = TypeVar("T")
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Path: "a path"}


def option_fields(cls: Any) -> dict[str, dataclasses.Field[Any]]:
    return {item.name: item for item in dataclasses.fields(cls) if item.init and "state" not in item.metadata}


def options_of(instance: object) -> dict[str, object]:
    """As plain values."""
    values = {name: getattr(instance, name) for name in option_fields(instance)}
    return {name: _plain(value) for name, value in values.items()}


def state_of(instance: Any) -> dict[str, object]:
    return {
        item.name: getattr(instance, item.name) for item in dataclasses.fields(instance) if "state" in item.metadata
    }


def takes_path(cls: type, name: str) -> bool:
    hint = typing.get_type_hints(cls).get(name) if name in option_fields(cls) else None
    return hint is Path or Path in typing.get_args(hint)


def build(cls: type[T], prefix: str, values: Mapping[str, object], **state: object) -> T:
    """`cls(**values)`, with errors that name the option as it is typed: `prefix` + name."""
    return cls(**checked(cls, prefix, values, complete=True), **state)


def checked(cls: type, prefix: str, values: Mapping[str, object], *, complete: bool = False) -> dict[str, Any]:
    fields, hints = option_fields(cls), typing.get_type_hints(cls)
    for name in values.keys() - fields.keys():
        raise unknown("option", prefix + name, [prefix + valid for valid in fields])
    for name, item in fields.items():
        if complete and name not in values and item.default is item.default_factory is dataclasses.MISSING:
            raise InputError(f"{prefix}{name} is missing. Add {prefix}{name}=... to the command.")
    return {name: _converted(value, hints[name], prefix + name) for name, value in values.items()}


def _converted(value: object, hint: Any, name: str) -> object:
    value = _plain(value)
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        choices = [choice for choice in typing.get_args(hint) if choice is not type(None)]
        return _converted(value, choices[0], name) if len(choices) == 1 and value is not None else value
    if typing.get_origin(hint) is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(_converted(item, typing.get_args(hint)[0], name) for item in items)
    if hint not in _WORDS:
        return value
    if hint is Path and isinstance(value, str) and value:
        return as_path(value)
    number = isinstance(value, int | float) and not isinstance(value, bool)
    if type(value) is hint or (number and (hint in (float, str) or (hint is int and value % 1 == 0))):  # type: ignore[operator]
        return hint(value)
    raise InputError(f"{name} must be {_WORDS[hint]}, not {value!r}.")


def _plain(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value
