from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rsaframe import Chain
from rsaframe.alphabet import look_up
from rsaframe.arrays import Floats
from rsaframe.smoothing import running_mean

from ..domains.cuts import ContactMap, leak
from ..esm.embedding import LanguageModel
from .long_range import ROSE

REMOTE = 10  # residues apart, as in the paper's long-range contacts
NEIGHBOURHOOD = 60
MARGIN = 25


@dataclass(frozen=True)
class Contacts(LanguageModel):
    """From ESM-2's contact map: a residue's remote contacts, their hydrophobicity, and how cleanly it cuts the map."""

    shares_work: ClassVar[bool] = True

    def maps(self, chains: Sequence[Chain]) -> list[ContactMap]:
        entries = self.analyse([chain.sequence for chain in chains], contacts=True)
        return [ContactMap(len(e["embedding"]), e["pairs"], e["probability"].astype(float)) for e in entries]

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        """(L, 9), each from about 0 to 1."""
        maps = self.maps(chains)
        return [np.hstack([_partners(c, own), _cleanness(own)]) for c, own in zip(chains, maps, strict=True)]


def _partners(chain: Chain, contacts: ContactMap) -> Floats:
    """The expected number of all contacts and of remote ones; the same nearby; and the partners' hydrophobicity."""
    remote = contacts.weights * (np.diff(contacts.pairs)[:, 0] >= REMOTE)
    hydrophobicity = look_up((ROSE - ROSE.min()) / np.ptp(ROSE), chain.sequence)

    def per_residue(values: Floats) -> Floats:
        return np.bincount(contacts.pairs.ravel(), np.broadcast_to(values, contacts.pairs.shape).ravel(), len(chain))

    every, far = per_residue(contacts.weights[:, None]), per_residue(remote[:, None])
    oily = per_residue(remote[:, None] * hydrophobicity[contacts.pairs[:, ::-1]])
    return np.asarray(np.sqrt(np.column_stack([every, far, running_mean(far, 7), oily]) / 8))


def _cleanness(contacts: ContactMap) -> Floats:
    """How few contacts cross a cut here: alone, as one of the best pair, and among near residues only."""
    single = contacts.single_cuts()
    places, doubles = contacts.double_cuts()
    apart = np.triu(np.abs(places[:, None] - places) >= MARGIN)
    paired = np.where(apart, np.log(leak(doubles)), 2)
    best_pair = np.interp(np.arange(contacts.length) + 1, places, np.minimum(paired.min(axis=0), paired.min(axis=1)))
    near = np.diff(contacts.pairs)[:, 0] <= NEIGHBOURHOOD
    local = ContactMap(contacts.length, contacts.pairs[near], contacts.weights[near]).single_cuts()[2]
    columns = [
        np.log(leak(single)),
        best_pair,
        best_pair - best_pair.min(),
        np.log(single[2] + 1),
        np.log(local + 1),
    ]
    return np.asarray(np.column_stack(columns) / 4)
