"""The proteins to predict: FASTA, structures, a chain table or A3M alignments, in a file or a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rsaframe.chain import Chain, with_distinct_ids
from rsaframe.errors import OnFault, reported, require
from rsaframe.io import alignment, coordinates, fasta
from rsaframe.io.files import Source, files_under, is_collection, sources
from rsaframe.io.structure import read_structure
from rsaframe.io.table import is_chain_table, read_table

_IN_A_FOLDER = (*fasta.SUFFIXES, *coordinates.SUFFIXES)


@dataclass(frozen=True)
class Queries:
    sources: list[Source]

    @classmethod
    def at(cls, path: Path) -> "Queries":
        source = Source(str(path))
        if is_collection(path):
            found = list(sources(files_under(path)))
            # Beside sequences, alignments are their profiles and not more proteins.
            chosen = [s for s in found if s.suffix in _IN_A_FOLDER] or [s for s in found if s.suffix in alignment.A3M]
            require(chosen, f"{path} holds no FASTA, structure or A3M file. Check the path.")
            return cls(chosen)
        if not path.is_file():  # stdin or a pipe, which can be read only once
            source = Source("stdin" if source.name == "-" else source.name, source.read_bytes())
        return cls([source])

    @property
    def are_alignments(self) -> bool:
        return self.sources[0].suffix in alignment.A3M

    @property
    def is_one_structure(self) -> bool:
        return len(self.sources) == 1 and self.sources[0].suffix in coordinates.SUFFIXES

    def chains(self, on_fault: OnFault) -> Iterator[Chain]:
        """Streamed, and the same each time. `on_fault` hears of a bad record, or of one bad file among several."""

        def of_every_file() -> Iterator[Chain]:
            for source in self.sources:
                with reported(on_fault if len(self.sources) > 1 else None):
                    yield from _read(source, on_fault)

        return with_distinct_ids(of_every_file())


def _read(source: Source, on_fault: OnFault) -> Iterator[Chain]:
    if source.suffix in coordinates.SUFFIXES:
        yield from read_structure(source, labelled=False)
    elif source.suffix in alignment.A3M:
        yield Chain(source.stem, alignment.query_of(source), source=source.name)
    elif source.suffix in (".tsv", ".csv") or is_chain_table(source):
        yield from read_table(source, on_fault)
    else:
        yield from fasta.read_fasta(source, on_fault)
