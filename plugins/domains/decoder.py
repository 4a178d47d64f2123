"""From boundary scores and a contact map to domains: logistic models decide which proposed cuts to make."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.chain import Domains
from rsaframe.smoothing import running_mean
from rsaframe.tasks import fit_logistic, probabilities

from .agreement import ndo
from .cuts import ContactMap, Split, best_splits, divide, leak

SMOOTHING = 4
LONGEST_DOMAIN = 1500  # longer parts are always cut; they are too rare to learn from
FEATURES = 10


@dataclass(frozen=True)
class Evidence:
    """What is known about one chain. Without a language model the map is empty."""

    scores: Floats
    contacts: ContactMap
    smallest: int

    def proposals(self, members: Ints) -> tuple[list[Split], Floats]:
        """Ways to cut a part, and a row of features for each."""
        smooth = running_mean(self.scores, SMOOTHING)[members]
        splits = best_splits(self.contacts.among(members), smooth, self.smallest)
        rows = []
        for split in splits:
            sizes = np.array([split.inside.sum(), (~split.inside).sum()])
            at_cuts = smooth[list(split.cuts)]
            densities = np.log((split.contacts[:2] + 1) / sizes) if len(self.contacts.pairs) else np.zeros(2)
            rows.append([
                np.log(leak(split.contacts)), np.log(split.contacts[2] + 1), densities.min(), densities.max(),
                np.log(len(members)), np.log(sizes.min()), at_cuts.mean(), at_cuts.min(),
                len(split.cuts) - 1, len(members) < len(self.scores),
            ])  # fmt: skip
        return splits, np.array(rows, float).reshape(-1, FEATURES)

    def domains(self, weights: Floats | None) -> tuple[Domains, tuple[tuple[int, float], ...]]:
        """Before calibration, a cut is made wherever the boundary score is positive."""

        def choose(members: Ints) -> tuple[Split, float] | None:
            splits, rows = self.proposals(members)
            if not splits:
                return None
            right = several = 1 / (1 + np.exp(-rows[:, 7]))
            if weights is not None:
                right, several = (probabilities(rows, own)[:, 1] for own in (weights[:, :2], weights[:, -2:]))
            best = int(right.argmax())
            # A chain can surely have several domains while no one place for the cut is likely.
            wanted = (several if len(members) == len(self.scores) else right)[best] > 0.5
            return (splits[best], float(right[best])) if wanted or len(members) > LONGEST_DOMAIN else None

        return divide(len(self.scores), choose)


def learn(evidence: Sequence[Evidence], truths: Sequence[Ints]) -> Floats:
    """Weights for `Evidence.domains`, of two logistic models side by side.

    The first says whether a cut brings its part closer to the true owners; the second, whether the chain has
    several domains at all.
    """
    cuts: list[tuple[Floats, bool]] = []
    chains: list[tuple[Floats, bool]] = []
    for chain, truth in zip(evidence, truths, strict=True):

        def choose(members: Ints, chain: Evidence = chain, truth: Ints = truth) -> tuple[Split, float] | None:
            splits, rows = chain.proposals(members)
            gains = np.array([ndo(truth[members], split.inside + 1) for split in splits])
            gains -= ndo(truth[members], np.ones(len(members), int))
            cuts.extend(zip(rows, gains > 0, strict=True))
            chains.extend((row, truth.max() > 1) for row in rows if len(members) == len(truth))
            return (splits[gains.argmax()], 1.0) if (gains > 0).any() else None

        divide(len(truth), choose)
    return np.hstack([_fitted(cuts), _fitted(chains)])


def _fitted(examples: list[tuple[Floats, bool]]) -> Floats:
    rows, answers = zip(*examples or [(np.zeros(FEATURES), False)], strict=True)  # if all are too short to cut
    return fit_logistic(np.array(rows), np.array(answers, int), 2)
