"""Results kept on disk under a hash of what produced them. Safe under concurrent runs."""

import hashlib
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from rsaframe.errors import InputError
from rsaframe.io.files import atomic
from rsaframe.io.npz import DAMAGE, read_arrays

Entry = dict[str, NDArray[Any]]

_in_memory: ContextVar[dict[Path, Entry] | None] = ContextVar("in_memory", default=None)


@contextmanager
def transient() -> Iterator[None]:
    """Within this block new entries stay in memory, so that predicting a proteome does not fill the disk."""
    token = _in_memory.set({})
    try:
        yield
    finally:
        _in_memory.reset(token)


def digest(*parts: object) -> str:
    """A hash of arrays, and of anything else by its `repr`."""
    total = hashlib.sha256()
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        total.update(len(content).to_bytes(8) + content)
    return total.hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    name: str
    always_on_disk: bool = False
    """For entries so slow to make that even `transient` should keep them."""

    @property
    def folder(self) -> Path:
        return Path(os.environ.get("RSAFRAME_CACHE") or user_cache_path("rsaframe")) / self.name

    def get(self, key: str) -> Entry | None:
        """None if the entry is missing or damaged, so that it is computed again."""
        if (entries := _in_memory.get()) and self._path(key) in entries:
            return entries[self._path(key)]
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                return read_arrays(archive)
        except DAMAGE:
            return None

    def put(self, key: str, arrays: Mapping[str, Any], *, compress: bool = False) -> None:
        if (entries := _in_memory.get()) is not None and not self.always_on_disk:
            entries[self._path(key)] = dict(arrays)
            return
        # A cache that cannot be written costs time, and must not cost the result.
        with suppress(OSError, InputError), atomic(self._path(key)) as temporary:
            (np.savez_compressed if compress else np.savez)(temporary, **arrays)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"
