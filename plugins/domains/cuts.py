"""How cleanly each cut divides a contact map, and the recursion that turns cuts into domains."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rsaframe.arrays import Bools, Floats, Ints
from rsaframe.chain import Domains

GRID = 250  # double cuts are tried at up to this many places each
SHORTEST_SEGMENT = 12


@dataclass(frozen=True)
class ContactMap:
    length: int
    pairs: Ints
    """(contacts, 2), with the first position before the second."""
    weights: Floats

    def among(self, members: Ints) -> "ContactMap":
        """The map of some residues, in order, as if they were a chain."""
        place = np.full(self.length, -1)
        place[members] = np.arange(len(members))
        kept = (place[self.pairs] >= 0).all(axis=1)
        return ContactMap(len(members), place[self.pairs[kept]], self.weights[kept])

    def single_cuts(self) -> Floats:
        """(3, length): for a cut after each residue, the contacts before it, after it and across it."""
        started, ended = (np.bincount(end, self.weights, self.length).cumsum() for end in self.pairs.T)
        return np.maximum([ended, self.weights.sum() - started, started - ended], 0)

    def double_cuts(self) -> tuple[Ints, Floats]:
        """Places (counts of residues before each); and (3, places, places) contacts inside, outside and across."""
        step = -(-self.length // GRID)
        size = -(-self.length // step) + 1
        cells = (self.pairs // step + 1) @ [size, 1]
        below = np.bincount(cells, self.weights, size * size).reshape(size, size).cumsum(axis=0).cumsum(axis=1)
        inside = below.diagonal() - below
        touching = below[:, -1] + below[-1]
        across = touching - touching[:, None] - 2 * inside
        places = np.minimum(np.arange(size) * step, self.length)
        return places, np.maximum([inside, self.weights.sum() - inside - across, across], 0)


def leak(contacts: Floats) -> Floats:
    """The contacts across a cut relative to those within each part: FUpred's score (Zheng et al. 2020), damped."""
    one, other, across = contacts
    return np.asarray((across + 0.5) * (1 / (one + 1) + 1 / (other + 1)))


@dataclass(frozen=True)
class Split:
    inside: Bools
    """For each member of the part being cut, which side it is on."""
    cuts: tuple[int, ...]
    """The last member before each cut."""
    contacts: Floats
    """Within one side, within the other, and across."""


def best_splits(contacts: ContactMap, bonus: Floats, smallest: int) -> list[Split]:
    """The best single cut, and the best pair that lifts out the middle. `bonus` favours cutting after a residue."""
    length, position = contacts.length, np.arange(contacts.length)
    if length < 2 * smallest:
        return []
    singles = contacts.single_cuts()
    merit = np.where(
        (position + 1 >= smallest) & (length - position > smallest), bonus - np.log(leak(singles)), -np.inf
    )
    cut = int(merit.argmax())
    splits = [Split(position <= cut, (cut,), singles[:, cut])]
    if len(contacts.pairs):
        places, doubles = contacts.double_cuts()
        first, second = places[:, None], places[None]
        allowed = (second - first >= smallest) & (length - second + first >= smallest)
        allowed &= (first >= SHORTEST_SEGMENT) & (length - second >= SHORTEST_SEGMENT)
        merit = np.where(allowed, (bonus[first - 1] + bonus[second - 1]) / 2 - np.log(leak(doubles)), -np.inf)
        if allowed.any():
            a, b = np.unravel_index(merit.argmax(), merit.shape)
            inside = (position >= places[a]) & (position < places[b])
            splits.append(Split(inside, (int(places[a]) - 1, int(places[b]) - 1), doubles[:, a, b]))
    return splits


def divide(
    length: int, choose: Callable[[Ints], tuple[Split, float] | None]
) -> tuple[Domains, tuple[tuple[int, float], ...]]:
    """Split each part until `choose` declines. Returns the domains, and each cut with the confidence in it."""
    pending, parts, cuts = [np.arange(length)], [], dict[int, float]()
    while pending:
        members = pending.pop()
        if chosen := choose(members):
            split, confidence = chosen
            pending += [members[split.inside], members[~split.inside]]
            cuts = {int(members[cut]) + 1: confidence for cut in split.cuts} | cuts
        else:
            parts.append(members)
    return tuple(sorted(map(_segments, parts))), tuple(sorted(cuts.items()))


def _segments(members: Ints) -> tuple[tuple[int, int], ...]:
    runs = np.split(members, np.flatnonzero(np.diff(members) > 1) + 1)
    return tuple((int(run[0]) + 1, int(run[-1]) + 1) for run in runs)
