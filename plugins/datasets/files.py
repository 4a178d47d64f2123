from dataclasses import dataclass, replace
from pathlib import Path

from rsaframe import Loaded
from rsaframe.io.collection import read_collection
from rsaframe.io.cuff_barton import SUFFIXES as CUFF_BARTON
from rsaframe.io.structure import Labelling
from rsaframe.search import Search


@dataclass(frozen=True, kw_only=True)
class Files(Labelling):
    """Your own chain table, or folder of structures or DSSP files, with any profiles beside it."""

    path: Path
    profiles: Path | None = None
    """A folder or tar archive of profiles or alignments, if they are not under `path`."""
    database: Path | None = None
    """A FASTA file to search for the chains that lack a profile or an alignment."""
    search: str = Search.program
    iterations: int = Search.iterations

    def __post_init__(self) -> None:
        super().__post_init__()
        self._search()

    def load(self) -> Loaded:
        chains, left_out = read_collection(self.path, self, self.profiles)
        search = self._search()
        if not search:
            return Loaded(chains, left_out)
        # The shallow alignment inside one of Cuff & Barton's files gives way to the search.
        shallow = {chain for chain in chains if chain.source.endswith(CUFF_BARTON) and not self.profiles}
        return Loaded(search.attach([replace(c, profile=None) if c in shallow else c for c in chains]), left_out)

    def _search(self) -> Search | None:
        return Search(self.database, self.search, self.iterations) if self.database else None
