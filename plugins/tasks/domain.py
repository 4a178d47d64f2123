"""Domain boundaries (Zou et al.), and the domains that they imply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rsaframe import Chain, Prediction, state
from rsaframe.arrays import Floats, Ints
from rsaframe.chain import Domains
from rsaframe.errors import require
from rsaframe.evaluation import metrics
from rsaframe.io.table import format_domains
from rsaframe.stages import Table
from rsaframe.tasks import Classification, labelled

from ..descriptors.contacts import Contacts
from ..domains import agreement, decoder
from ..domains.cuts import ContactMap

TOLERANCE = 20  # residues between a predicted junction and a true one
_DISTANCES = [20, 35, 50, 70, 100, 140, 200, 300]


@dataclass(frozen=True, kw_only=True)
class DomainBoundaries(Classification):
    """Residues near a junction between two domains; decoded into the domains themselves."""

    reach: int = 10
    """How many residues on each side of a junction count as boundary."""
    smallest: int = 30
    """The fewest residues in a predicted domain."""
    contacts: str = "none"
    """The ESM-2 model whose contact map guides the cuts. encoder=esm2 sets it to its own."""
    precision: str = Contacts.precision
    cutting: Floats | None = state()

    classes: ClassVar[tuple[str, ...]] = ("interior", "boundary")
    calibrated_in_folds: ClassVar[bool] = True
    defaults: ClassVar[dict[str, object]] = {
        "dataset": "promod-domains",
        "encoder": "alignment",
        "descriptor": ["entropy", "position"],
        "balancer": "undersample",
    }

    def __post_init__(self) -> None:
        require(self.reach >= 1, f"task.reach must be 1 or more, not {self.reach}.")
        require(self.smallest >= 10, f"task.smallest must be 10 or more, not {self.smallest}.")
        self._contact_source()

    def _contact_source(self) -> Contacts | None:
        return None if self.contacts == "none" else Contacts(self.contacts, self.precision)

    def labels(self, chain: Chain) -> Floats:
        if chain.domains is None:
            return np.full(len(chain), np.nan)
        return (_distance_to_junction(chain.domains, len(chain)) <= self.reach) * 1.0

    def calibrate(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> Self:
        truths = [agreement.owners(chain.domains or (), len(chain)) for chain in chains]
        cutting = decoder.learn(self._evidence(chains, predictions), truths)
        return replace(super().calibrate(chains, predictions), cutting=cutting)

    def decode(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> list[Prediction]:
        divisions = [evidence.domains(self.cutting) for evidence in self._evidence(chains, predictions)]
        decoded = super().decode(chains, predictions)
        return [replace(p, domains=domains, cuts=cuts) for p, (domains, cuts) in zip(decoded, divisions, strict=True)]

    def _evidence(self, chains: Sequence[Chain], predictions: Sequence[Prediction]) -> list[decoder.Evidence]:
        if source := self._contact_source():
            maps = source.maps(chains)
        else:
            maps = [ContactMap(len(chain), np.zeros((0, 2), int), np.zeros(0)) for chain in chains]
        return [decoder.Evidence(p.scores[:, 1], own, self.smallest) for p, own in zip(predictions, maps, strict=True)]

    def table(self, chain: Chain, prediction: Prediction) -> Table:
        return {
            "length": [len(chain)],
            "n_domains": [len(prediction.domains or ())],
            "domains": [format_domains(prediction.domains or ())],
            "cuts": [";".join(str(position) for position, _ in prediction.cuts)],
            "confidences": [";".join(f"{confidence:.2f}" for _, confidence in prediction.cuts)],
        }

    def metrics(self, chains: Sequence[Chain], predictions: Sequence[Prediction], weights: Floats) -> dict[str, Floats]:
        rows = []
        for chain, prediction in zip(chains, predictions, strict=True):
            true, found = chain.domains or (), prediction.domains or ()
            ours, theirs = agreement.junctions(found), agreement.junctions(true)
            overlap = agreement.ndo(agreement.owners(true, len(chain)), agreement.owners(found, len(chain)))
            hits = agreement.matched(theirs, ours, TOLERANCE)
            rows.append([len(true) > 1, len(found) > 1, overlap, hits, len(ours), len(theirs)])
        multi, called, overlap, hits, proposed, present = np.array(rows, float).T
        calls = metrics.confusion(multi.astype(int), called.astype(int), 2, np.arange(len(chains)), weights)
        return super().metrics(chains, predictions, weights) | {
            "ndo": metrics.ratio(weights @ (overlap * multi), weights @ multi),
            "chain_mcc": metrics.mcc(calls),
            "boundary_precision": metrics.ratio(weights @ hits, weights @ proposed),
            "boundary_recall": metrics.ratio(weights @ hits, weights @ present),
        }

    def baselines(self, train: Sequence[Chain], test: Sequence[Chain]) -> dict[str, list[Prediction]]:
        """Always cut at the midpoint; cut there if the chain is long; or then cut at the likeliest position."""
        lengths = np.array([len(chain) for chain in train])
        multi = np.array([len(chain.domains or ()) > 1 for chain in train])
        long = min(np.unique(lengths), key=lambda limit: np.count_nonzero((lengths >= limit) != multi))
        found = {"midpoint": [self._cut_at(c, _centrality(c), _centrality(c), True) for c in test]}
        for name, cells in (("length", _length_cells), ("position", _position_cells)):
            labels, _, seen = labelled(self, train, [cells(chain) for chain in train])
            counts = [np.bincount(seen, weight, (len(_DISTANCES) + 1) ** 2) for weight in (labels, None)]
            shares = (counts[0] + labels.mean()) / (counts[1] + 1)
            found[name] = [
                self._cut_at(c, shares[cells(c)], shares[cells(c)] + 1e-9 * _centrality(c), len(c) >= long)
                for c in test
            ]
        return found

    def _cut_at(self, chain: Chain, scores: Floats, merit: Floats, cut: bool) -> Prediction:
        last = int(merit.argmax()) + 1
        domains = (((1, last),), ((last + 1, len(chain)),)) if cut and last < len(chain) else (((1, len(chain)),),)
        return replace(self.as_prediction(replace(chain, domains=domains)), scores=np.column_stack([-scores, scores]))

    def as_prediction(self, predicted: Chain) -> Prediction:
        nearness = -_distance_to_junction(predicted.domains or (), len(predicted))
        return Prediction(self.labels(predicted), np.column_stack([-nearness, nearness]), domains=predicted.domains)


def _distance_to_junction(domains: Domains, length: int) -> Floats:
    distances = np.abs(np.arange(1, length + 1)[:, None] - agreement.junctions(domains))
    return np.asarray(distances.min(axis=1, initial=1e6))


def _centrality(chain: Chain) -> Floats:
    return -np.abs(np.linspace(-1, 1, len(chain)))


def _length_cells(chain: Chain) -> Ints:
    return np.full(len(chain), np.searchsorted(_DISTANCES, len(chain) / 2))


def _position_cells(chain: Chain) -> Ints:
    """By the distance to each end."""
    from_start = np.searchsorted(_DISTANCES, np.arange(len(chain)))
    return from_start * (len(_DISTANCES) + 1) + from_start[::-1]
