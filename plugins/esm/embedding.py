"""Embeddings and contacts for chains of any length, in batches, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rsaframe.arrays import Floats
from rsaframe.cache import Cache, Entry, digest
from rsaframe.errors import unknown
from rsaframe.progress import progress

from .checkpoints import Checkpoint

if TYPE_CHECKING:
    from .network import Network

LONGEST = 1022  # the longest piece that ESM-2 was trained on
OVERLAP = 300
BATCH_RESIDUES = 1000
WEAKEST_CONTACT = 0.01
NEAREST_CONTACT = 4

_CACHE = Cache("esm2")


@dataclass(frozen=True)
class LanguageModel:
    """The options of every plugin that runs ESM-2."""

    model: str = "35M"
    """8M, 35M, 150M, 650M, or a folder with a checkpoint."""
    precision: str = "auto"
    """float32, bfloat16, or auto for whichever is faster on this machine."""

    def __post_init__(self) -> None:
        if self.precision not in ("auto", "float32", "bfloat16"):
            raise unknown("precision", self.precision, ("auto", "float32", "bfloat16"))
        Checkpoint(self.model).check()

    def analyse(self, sequences: Sequence[str], *, contacts: bool = False) -> list[Entry]:
        """For each sequence its float16 `embedding`; with `contacts`, also `pairs` (i < j) and `probability`."""
        from .network import fastest_precision

        checkpoint = Checkpoint(self.model)
        precision = fastest_precision() if self.precision == "auto" else self.precision
        keys = {sequence: digest(checkpoint.identity, precision, sequence) for sequence in sequences}
        found = {
            s: entry for s, key in keys.items() if (entry := _CACHE.get(key)) and (not contacts or "pairs" in entry)
        }
        missing = sorted(keys.keys() - found.keys(), key=lambda sequence: (len(sequence), sequence))
        with progress("ESM-2", sum(map(len, missing)), " residues") as bar:
            for batch in _batches(missing):
                network = _network(checkpoint.folder, precision)
                if len(batch[0]) > LONGEST:
                    entries = [_in_pieces(network, batch[0], contacts, bar.update)]
                else:
                    entries = [_entry(*result) for result in network.run(batch, contacts=contacts)]
                    bar.update(sum(map(len, batch)))
                for sequence, entry in zip(batch, entries, strict=True):
                    _CACHE.put(keys[sequence], entry)
                    found[sequence] = entry
        return [found[sequence] for sequence in sequences]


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


def _in_pieces(network: "Network", sequence: str, contacts: bool, advance: Callable[[int], object]) -> Entry:
    """Overlapping pieces, each trusted less towards its ends."""
    count = -(-(len(sequence) - OVERLAP) // (LONGEST - OVERLAP))
    size = -(-(len(sequence) + (count - 1) * OVERLAP) // count)
    starts = np.linspace(0, len(sequence) - size, count).round().astype(int)
    trust = np.minimum(np.arange(1, size + 1), np.arange(size, 0, -1)).astype(np.float32)[:, None]
    pieces = []
    for start in starts:
        pieces.append(_entry(*network.run([sequence[start : start + size]], contacts=contacts)[0]))
        advance(len(sequence) // count)

    summed = np.zeros((len(sequence), pieces[0]["embedding"].shape[1]), np.float32)
    total = np.zeros((len(sequence), 1), np.float32)
    for start, piece in zip(starts, pieces, strict=True):
        summed[start : start + size] += trust * piece["embedding"]
        total[start : start + size] += trust
    entry = _entry(summed / total, None)
    if contacts:
        pairs = np.concatenate([piece["pairs"] + np.int32(s) for s, piece in zip(starts, pieces, strict=True)])
        probability = np.concatenate([piece["probability"] for piece in pieces])
        strongest_first = np.argsort(-probability, kind="stable")
        entry["pairs"], first = np.unique(pairs[strongest_first], axis=0, return_index=True)
        entry["probability"] = probability[strongest_first][first]
    return entry
