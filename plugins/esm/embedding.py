"""Embeddings and contacts for chains of any length, in batches, through the cache."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.cache import Cache, Entry, digest
from rsaframe.errors import require, unknown
from rsaframe.progress import progress

from .checkpoints import Checkpoint

if TYPE_CHECKING:
    from .network import Network

LONGEST = 1022  # the longest piece that ESM-2 was trained on
OVERLAP = 300
BATCH_RESIDUES = 1000
WEAKEST_CONTACT = 0.01
NEAREST_CONTACT = 4
PRECISIONS = ("auto", "float32", "bfloat16", "int8")

_CACHE = Cache("esm2")


@dataclass(frozen=True)
class LanguageModel:
    """The options of every plugin that runs ESM-2."""

    model: str = "35M"
    """8M, 35M, 150M, 650M, or a folder with a checkpoint."""
    precision: str = "auto"
    """float32, bfloat16 or int8; auto takes bfloat16 if the machine has it, or else int8 if it has that."""

    def __post_init__(self) -> None:
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        Checkpoint(self.model).check()

    def analyse(self, sequences: Sequence[str], *, contacts: bool = False) -> list[Entry]:
        """For each sequence its float16 `embedding`; with `contacts`, also `pairs` (i < j) and `probability`."""
        checkpoint, precision = Checkpoint(self.model), self._precision()
        keys = {sequence: digest(checkpoint.identity, precision, sequence) for sequence in sequences}
        found = {
            s: entry for s, key in keys.items() if (entry := _CACHE.get(key)) and (not contacts or "pairs" in entry)
        }
        missing = sorted(keys.keys() - found.keys(), key=lambda sequence: (len(sequence), sequence))
        if missing:
            found |= _computed(_network(checkpoint.folder, precision), {s: keys[s] for s in missing}, contacts)
        return [found[sequence] for sequence in sequences]

    def _precision(self) -> str:
        from .products import fastest_float, suits_int8

        wanted = (os.environ.get("RSAFRAME_PRECISION") or "auto") if self.precision == "auto" else self.precision
        if wanted not in PRECISIONS:
            raise unknown("RSAFRAME_PRECISION", wanted, PRECISIONS)
        if wanted == "auto":
            return "int8" if suits_int8() and fastest_float() == "float32" else fastest_float()
        require(wanted != "int8" or suits_int8(), "int8 needs an x86 processor with AVX2, and no GPU. Choose auto.")
        return wanted


def _computed(network: "Network", keys: dict[str, str], contacts: bool) -> dict[str, Entry]:
    """Of sequences in order of length. Each is cached as soon as it is made."""
    from .network import side_by_side

    found = {}

    def run(batch: list[str]) -> list[Entry]:
        return [_entry(*result) for result in network.run(batch, contacts=contacts)]

    def keep(sequence: str, entry: Entry) -> None:
        _CACHE.put(keys[sequence], entry)
        found[sequence] = entry
        bar.update(len(sequence))

    def run_and_keep(batch: list[str]) -> None:
        for sequence, entry in zip(batch, run(batch), strict=True):
            keep(sequence, entry)

    with progress("ESM-2", sum(map(len, keys)), " residues") as bar:
        side_by_side(run_and_keep, list(_batches([s for s in keys if len(s) <= LONGEST]))[::-1])
        for sequence in (s for s in keys if len(s) > LONGEST):
            spans = _spans(len(sequence))
            keep(sequence, _joined(spans, [one for (one,) in side_by_side(run, [[sequence[s]] for s in spans])]))
    return found


@lru_cache(maxsize=2)
def _network(folder: Path, precision: str) -> "Network":
    from .network import Network

    return Network(folder, precision)


def _batches(by_length: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    for sequence in by_length:
        if batch and sum(map(len, batch)) + len(sequence) > BATCH_RESIDUES:
            yield batch
            batch = []
        batch.append(sequence)
    if batch:
        yield batch


def _entry(embedding: Floats, contacts: Floats | None) -> Entry:
    entry = {"embedding": embedding.astype(np.float16)}
    if contacts is None:
        return entry
    kept = np.triu(contacts > WEAKEST_CONTACT, NEAREST_CONTACT)
    return {
        **entry,
        "pairs": np.argwhere(kept).astype(np.int32),
        "probability": contacts[kept].astype(np.float16),
    }


def _spans(length: int) -> list[slice]:
    """Overlapping pieces of equal size."""
    count = -(-(length - OVERLAP) // (LONGEST - OVERLAP))
    size = -(-(length + (count - 1) * OVERLAP) // count)
    return [slice(start, start + size) for start in map(round, np.linspace(0, length - size, count))]


def _joined(spans: list[slice], pieces: list[Entry]) -> Entry:
    """Each piece is trusted less towards its ends."""
    size, width = pieces[0]["embedding"].shape
    trust = np.minimum(np.arange(1, size + 1), np.arange(size, 0, -1)).astype(np.float32)[:, None]
    summed, total = np.zeros((spans[-1].stop, width), np.float32), np.zeros((spans[-1].stop, 1), np.float32)
    for span, piece in zip(spans, pieces, strict=True):
        summed[span] += trust * piece["embedding"]
        total[span] += trust
    entry = _entry(summed / total, None)
    if "pairs" in pieces[0]:
        pairs = np.concatenate([piece["pairs"] + np.int32(s.start) for s, piece in zip(spans, pieces, strict=True)])
        probability = np.concatenate([piece["probability"] for piece in pieces])
        strongest_first = np.argsort(-probability, kind="stable")
        entry["pairs"], first = np.unique(pairs[strongest_first], axis=0, return_index=True)
        entry["probability"] = probability[strongest_first][first]
    return entry
