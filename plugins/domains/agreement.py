"""How well two divisions of a chain into domains agree."""

from itertools import pairwise

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.chain import Domains


def owners(domains: Domains, length: int) -> Ints:
    """Each residue's domain, from 1; 0 if it has none."""
    owner = np.zeros(length, int)
    for number, domain in enumerate(domains, 1):
        for first, last in domain:
            owner[first - 1 : last] = number
    return owner


def junctions(domains: Domains) -> Floats:
    """Where one domain gives way to another, in positions from 1: half way along any linker."""
    segments = sorted((segment, number) for number, domain in enumerate(domains) for segment in domain)
    return np.array([(a[1] + b[0]) / 2 for (a, one), (b, other) in pairwise(segments) if one != other])


def ndo(true: Ints, predicted: Ints) -> float:
    """Normalised domain overlap (Tai et al. 2005), from each residue's owner in the two divisions.

    Every domain of either scores its best overlap with a domain of the other, less the rest of its residues.
    """
    overlap = np.zeros((true.max() + 2, predicted.max() + 2))
    np.add.at(overlap, (true, predicted), 1)
    net = sum(2 * table[1:, 1:].max(axis=1).sum() - table[1:].sum() for table in (overlap, overlap.T))
    return float(net / 2 / max(int(np.count_nonzero(true)), 1))


def matched(true: Floats, predicted: Floats, tolerance: float) -> int:
    """The most junctions that can be paired off within the tolerance."""
    count, remaining = 0, sorted(predicted)
    for junction in sorted(true):
        remaining = [other for other in remaining if other >= junction - tolerance]
        if remaining and remaining[0] <= junction + tolerance:
            count, remaining = count + 1, remaining[1:]
    return count
