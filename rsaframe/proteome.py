"""Predicts any number of proteins in batches, holding only one batch of them in memory."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rsaframe import contracts
from rsaframe.cache import digest
from rsaframe.chain import Chain
from rsaframe.errors import reported
from rsaframe.io.profile_files import ProfileFiles
from rsaframe.io.queries import Queries
from rsaframe.model import Model, batches, content_key
from rsaframe.progress import progress
from rsaframe.report.tracks import Result, tracks_of
from rsaframe.search import Search, mmseqs
from rsaframe.stages import Prediction


@dataclass(frozen=True)
class Proteome:
    queries: Queries
    model: Model
    profiles: ProfileFiles
    search: Search | None
    keys: dict[str, str]
    """A hash of the content of each usable protein, by id."""
    residues: int
    numbered: bool
    """Whether any protein has author's numbers; then all get that column."""
    faults: list[str]
    """Why each of the others cannot be predicted."""

    @classmethod
    def of(cls, queries: Queries, model: Model, profiles: ProfileFiles, search: Search | None) -> "Proteome":
        """Reads the whole input once, so that a fault in its last record is heard of before any work."""
        stages = [] if search else [model.pipeline.encoder, *model.pipeline.descriptors]
        keys, residues, numbered, faults = {}, 0, False, list[str]()
        with progress("Checking", None, " proteins") as bar:
            for chain in queries.chains(faults.append):
                with reported(faults.append):
                    checked = profiles.attach(chain, scored=False)
                    contracts.check_needs(stages, [checked])
                    keys[chain.id], residues = content_key(checked), residues + len(chain)
                    numbered |= chain.numbers is not None
                bar.update()
        return cls(queries, model, profiles, search, keys, residues, numbered, faults)

    @property
    def fingerprint(self) -> str:
        total = hashlib.sha256()
        for item in self.keys.items():
            total.update(digest(*item).encode())
        return total.hexdigest() + (self.search.identity if self.search else "")

    def results(self, skip: int = 0, companion: Model | None = None) -> Iterator[list[Result]]:
        """Batch by batch, in the order of the input. A `companion`'s tracks are drawn under the model's.

        Rounding depends on what shares a batch. So that a resumed run gives the very same figures, batches fall in
        the same places whatever is skipped, and a repeated sequence, which is computed once, is computed alone.
        """
        uses, remaining = Counter(self.keys.values()), Counter(islice(self.keys.values(), skip, None))
        kept: dict[str, Prediction] = {}
        chains = (chain for chain in self.queries.chains(lambda _: None) if chain.id in self.keys)
        done = sum(map(len, islice(chains, skip)))
        with progress("Predicting", self.residues, " residues", done=done, delay=0) as bar:
            for batch in self._batches(map(self.profiles.attach, chains), skip):
                single = [chain for chain in batch if uses[self.keys[chain.id]] == 1]
                predictions = iter(self.model.predict_chains(single) if single else ())
                extras = companion.predict_chains(batch) if companion else [None] * len(batch)
                results = []
                for chain, extra in zip(batch, extras, strict=True):
                    if (key := self.keys[chain.id]) not in kept:
                        kept[key] = next(predictions) if uses[key] == 1 else self.model.predict_chains([chain])[0]
                    remaining[key] -= 1
                    results.append(self._result(chain, kept[key] if remaining[key] else kept.pop(key), extra))
                yield results
                bar.update(sum(map(len, batch)))

    def _batches(self, chains: Iterator[Chain], skipped: int) -> Iterator[list[Chain]]:
        if not self.search:
            yield from batches(chains)
            return
        size = mmseqs.BATCH - skipped % mmseqs.BATCH
        while group := list(islice(chains, size)):
            yield from batches(self.search.attach(group, self.model.pipeline.needs))
            size = mmseqs.BATCH

    def _result(self, chain: Chain, prediction: Prediction, extra: Prediction | None) -> Result:
        task = self.model.pipeline.task
        table = dict(task.table(chain, prediction))
        if self.numbered and "position" in table:
            table["number"] = chain.numbers or ("",) * len(chain)
        tracks = tracks_of(prediction, task.classes) | (tracks_of(extra, ()) if extra else {})
        return Result(chain, prediction, table, tracks, task.classes)
