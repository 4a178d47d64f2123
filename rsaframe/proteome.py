"""Predicts a file of any number of proteins in batches, with memory that does not grow with it."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rsaframe import contracts
from rsaframe.cache import digest
from rsaframe.chain import Chain, with_distinct_ids
from rsaframe.errors import require
from rsaframe.io import coordinates
from rsaframe.io.fasta import read_fasta
from rsaframe.io.files import Source, files_under, sources
from rsaframe.io.profile_files import ProfileFiles
from rsaframe.io.structure import read_structure
from rsaframe.io.table import is_chain_table, read_table
from rsaframe.model import Model, batches, content_key
from rsaframe.progress import progress
from rsaframe.report.formats import Result
from rsaframe.report.tracks import tracks_of
from rsaframe.search import Search, mmseqs
from rsaframe.stages import Prediction

log = logging.getLogger(__name__)


@dataclass
class Proteome:
    source: Source
    model: Model
    profiles: ProfileFiles
    search: Search | None
    companion: Model | None
    """A second model, whose tracks are drawn under the first's."""
    count: int = 0
    residues: int = 0
    fingerprint: str = ""

    @classmethod
    def of(
        cls, path: Path, model: Model, profiles: Path | None, search: Search | None, companion: Model | None
    ) -> "Proteome":
        """Reads the whole input once, so that a fault in its last record is heard of before any work."""
        require(not path.is_dir(), f"{path} is a folder. Give one FASTA, structure or table file.")
        source = Source(str(path))
        if not path.is_file():  # stdin or a pipe, which can be read only once
            source = Source("stdin" if source.name == "-" else source.name, source.read_bytes())
        stages = [model.pipeline.encoder, *model.pipeline.descriptors]
        if (profiles or search) and not model.pipeline.needs:
            log.info("This model uses the sequence alone, so no profiles are read or searched for.")
            profiles = search = None
        proteome = cls(
            source, model, ProfileFiles(sources(files_under(profiles)) if profiles else ()), search, companion
        )
        total = hashlib.sha256()
        for chain in proteome._chains():
            contracts.check_needs([] if search else stages, [chain])
            key = content_key(chain)
            total.update(digest(chain.id, key).encode())
            proteome._uses[key] += 1
            proteome.count, proteome.residues = proteome.count + 1, proteome.residues + len(chain)
        proteome.fingerprint = total.hexdigest() + (search.identity if search else "")
        return proteome

    def __post_init__(self) -> None:
        self._uses: Counter[str] = Counter()

    @property
    def is_structure(self) -> bool:
        return self.source.suffix in coordinates.SUFFIXES

    def results(self, skip: int = 0) -> Iterator[list[Result]]:
        """Batch by batch, in the order of the file. A repeated sequence is computed once."""
        kept: dict[str, Prediction] = {}
        task = self.model.pipeline.task
        with progress("Predicting", self.residues, " residues") as bar:
            chains = self._chains()
            bar.update(sum(map(len, islice(chains, skip))))
            while group := list(islice(chains, mmseqs.BATCH if self.search else 200)):
                keys = {chain.id: content_key(chain) for chain in group}
                for batch in batches(self.search.attach(group, self.model.pipeline.needs) if self.search else group):
                    if new := [chain for chain in batch if keys[chain.id] not in kept]:
                        kept |= {keys[c.id]: p for c, p in zip(new, self.model.predict_chains(new), strict=True)}
                    extras = self.companion.predict_chains(batch) if self.companion else [None] * len(batch)
                    results = []
                    for chain, extra in zip(batch, extras, strict=True):
                        self._uses[keys[chain.id]] -= 1
                        prediction = kept[keys[chain.id]] if self._uses[keys[chain.id]] else kept.pop(keys[chain.id])
                        table = dict(task.table(chain, prediction))
                        table |= {"number": chain.numbers} if chain.numbers and "position" in table else {}
                        tracks = tracks_of(prediction, task.classes) | (tracks_of(extra, ()) if extra else {})
                        results.append(Result(chain, prediction, table, tracks))
                    yield results
                    bar.update(sum(map(len, batch)))

    def _chains(self) -> Iterator[Chain]:
        if self.is_structure:
            return map(self.profiles.attach, read_structure(self.source, labelled=False))
        is_table = self.source.suffix in (".tsv", ".csv") or is_chain_table(self.source)
        return map(
            self.profiles.attach,
            with_distinct_ids(read_table(self.source)) if is_table else read_fasta(self.source),
        )
