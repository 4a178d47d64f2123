"""Settings together with their chains: everything that is checked before the work starts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rsaframe import contracts
from rsaframe.cache import digest
from rsaframe.chain import Chain, with_distinct_ids
from rsaframe.errors import require
from rsaframe.homology import with_clusters
from rsaframe.registry import origin_of
from rsaframe.settings import Settings
from rsaframe.stages import Loaded

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    settings: Settings
    chains: list[Chain]
    """Each has a cluster and at least one label."""
    left_out: Sequence[str]

    @classmethod
    def of(cls, settings: Settings, chains: Sequence[Chain] | None = None, left_out: Sequence[str] = ()) -> "Study":
        """On the given chains, or else on the settings' dataset."""
        with contracts.blaming(settings.dataset):
            loaded = settings.dataset.load() if chains is None else Loaded(chains, left_out)
        for message in loaded.left_out:
            log.warning(f"Left out {message}")
        require(loaded.chains, "The dataset has no chains. Give it some.")
        settings = settings.on(loaded.chains)
        task = settings.pipeline.task
        labels = contracts.labels(task, loaded.chains)
        kept = [chain for chain, own in zip(loaded.chains, labels, strict=True) if not np.isnan(own).all()]
        require(
            kept,
            f"No chain has labels for {origin_of(task).label}. Check the task and the dataset's columns.",
        )
        if len(kept) < len(labels):
            log.info(f"{len(labels) - len(kept)} of {len(labels)} chains have no labels and are not used.")
        # Sorted, so that the order of rows or files cannot change a result.
        ordered = sorted(with_distinct_ids(kept), key=lambda chain: chain.id)
        return cls(settings, with_clusters(ordered), loaded.left_out)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that the chains hold."""
        return digest(
            *(
                digest(
                    c.id,
                    c.sequence,
                    c.profile,
                    c.alignment,
                    c.asa,
                    c.domains,
                    c.cluster,
                    c.split,
                    dict(c.columns),
                    *c.features.values(),
                )
                for c in self.chains
            )
        )
