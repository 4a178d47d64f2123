"""Finds ESM-2's weights: a pinned download from the Hugging Face hub, or a local folder."""

import json
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from rsaframe.cache import file_digest
from rsaframe.errors import InputError, require, unknown
from rsaframe.io.files import as_path

_PINNED = {
    "8M": ("facebook/esm2_t6_8M_UR50D", "c731040fcd8d73dceaa04b0a8e6329b345b0f5df"),
    "35M": ("facebook/esm2_t12_35M_UR50D", "6fbf070e65b0b7291e7bbcd451118c216cff79d8"),
    "150M": ("facebook/esm2_t30_150M_UR50D", "a695f6045e2e32885fa60af20c13cb35398ce30c"),
    "650M": ("facebook/esm2_t33_650M_UR50D", "08e4846e537177426273712802403f7ba8261b6c"),
}
_FILES = ["config.json", "vocab.txt", "model.safetensors"]
log = logging.getLogger("rsaframe.esm")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A size such as `35M`, its name on the hub, or a folder."""

    def check(self) -> None:
        require(find_spec("torch"), "ESM-2 needs the esm extra. In the rsaframe folder run: pip install '.[esm]'")
        if not self._pinned:
            if not self.folder.is_dir():
                raise unknown("ESM-2 size or folder", self.name, _PINNED)
            for file in _FILES:
                require(
                    (self.folder / file).is_file(),
                    f"{self.folder} has no {file}. It needs {', '.join(_FILES)}.",
                )
            require(_is_whole(self.folder), f"{self.folder}: the checkpoint is damaged or cut short. Copy it again.")

    @cached_property
    def identity(self) -> str:
        return self._pinned[1] if self._pinned else file_digest(self.folder / "model.safetensors")

    @cached_property
    def folder(self) -> Path:
        if not self._pinned:
            return as_path(self.name)
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            return _downloaded(*self._pinned)
        except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise InputError(
                f"Cannot download {self._pinned[0]} ({cause}). Check the network and the free disk space, "
                "or copy the Hugging Face cache (HF_HOME) from a machine that has it. "
                "model=sequence and model=domain-sequence need no download."
            ) from error

    @property
    def _pinned(self) -> tuple[str, str] | None:
        known = (pin for size, pin in _PINNED.items() if self.name in (size, pin[0], pin[0].split("/")[1]))
        return next(known, None)


def _downloaded(repository: str, revision: str) -> Path:
    """From the hub's cache if it is whole there, without touching the network."""
    import huggingface_hub as hub
    from huggingface_hub.errors import LocalEntryNotFoundError

    def fetch(*, local: bool = False, again: bool = False) -> Path:
        paths = [
            hub.hf_hub_download(repository, file, revision=revision, local_files_only=local, force_download=again)
            for file in _FILES
        ]
        return Path(paths[0]).parent

    try:
        if _is_whole(folder := fetch(local=True)):
            return folder
        damaged = True
    except LocalEntryNotFoundError:
        damaged = False
    # With no network this fails at once, where a download would retry for half a minute.
    size = hub.get_hf_file_metadata(hub.hf_hub_url(repository, _FILES[-1], revision=revision)).size or 0
    why = "as the copy here is damaged" if damaged else "once"
    log.info(f"Downloading {repository} ({size / 1e6:,.0f} MB), {why}.")
    return fetch(again=damaged)


def _is_whole(folder: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        json.loads((folder / "config.json").read_bytes())
        with safe_open(folder / "model.safetensors", "numpy"):
            return "X" in (folder / "vocab.txt").read_text().split()
    except (SafetensorError, ValueError):
        return False
