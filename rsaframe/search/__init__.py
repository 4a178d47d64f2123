"""Profiles and alignments by searching the user's sequence database."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS, codes
from rsaframe.cache import Cache, Entry, digest, file_digest
from rsaframe.chain import Chain
from rsaframe.errors import require, unknown
from rsaframe.progress import bars_hidden, progress
from rsaframe.search import mmseqs, psiblast

_PROGRAMS = {"mmseqs": mmseqs.search, "psiblast": psiblast.search}
_CACHE = Cache("searches", always_on_disk=True)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    database: Path
    """A FASTA file."""
    program: str = "mmseqs"
    iterations: int = 3

    def __post_init__(self) -> None:
        if self.program not in _PROGRAMS:
            raise unknown("search", self.program, _PROGRAMS)
        require(self.database.is_file(), f"{self.database}: there is no such file. Give a FASTA database.")
        require(self.iterations >= 1, f"iterations must be 1 or more, not {self.iterations}.")

    @cached_property
    def identity(self) -> str:
        """A hash of the content, remembered while the file stays untouched: UniRef takes minutes to read."""
        status = self.database.stat()
        key = digest(self.database.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        if not (entry := _CACHE.get(key)):
            _CACHE.put(key, entry := {"digest": np.array(file_digest(self.database))})
        return str(entry["digest"])

    def attach(self, chains: Sequence[Chain], needs: Sequence[str] = ("profile", "alignment")) -> list[Chain]:
        """Search for the chains that lack any of `needs`. Each result is stored as soon as it is known."""
        lacking = {chain for chain in chains if any(getattr(chain, need) is None for need in needs)}
        queries = {chain.sequence: _plain(chain.sequence) for chain in chains if chain in lacking}
        keys = {query: digest(self.identity, self.program, self.iterations, query) for query in queries.values()}
        found: dict[str, Entry] = {query: entry for query, key in keys.items() if (entry := _CACHE.get(key))}

        def keep(query: str, entry: Entry) -> None:
            _CACHE.put(keys[query], entry, compress=True)
            found[query] = entry
            bar.update()

        if missing := [query for query in keys if query not in found]:
            with progress("Searching", len(missing), " chains") as bar:
                _PROGRAMS[self.program](missing, self.database, self.identity, self.iterations, keep)
        if alone := sum(len(entry["alignment"]) == 1 for entry in found.values()):
            with bars_hidden():
                log.info(f"{alone} of {len(found)} sequences had no hit, and get a profile from the sequence alone.")
        entries = [found[queries[chain.sequence]] if chain in lacking else None for chain in chains]
        return [
            replace(
                chain,
                profile=entry["profile"] if chain.profile is None else chain.profile,
                alignment=entry["alignment"],
            )
            if entry
            else chain
            for chain, entry in zip(chains, entries, strict=True)
        ]


def _plain(sequence: str) -> str:
    return "".join((AMINO_ACIDS + "X")[code] for code in codes(sequence))
