"""Domains computed from backbone coordinates, by cutting the true contact map where little crosses."""

import numpy as np
from scipy.spatial import KDTree

from rsaframe_plugins.domains.cuts import ContactMap, best_splits, divide, leak

CONTACT = 8.0  # Å between beta carbons
SMALLEST = 40
MOST_LEAK = 0.45  # makes about a quarter of all chains multi-domain, as in CATH
LEAST_DENSITY = 1.2  # contacts for each residue; less is a tail or a lone helix, not a domain


def domains_of(entry):
    pairs = KDTree(entry.beta_carbons).query_pairs(CONTACT, output_type="ndarray")
    pairs = pairs[np.diff(pairs)[:, 0] >= 4]
    contacts = ContactMap(len(entry.sequence), pairs, np.ones(len(pairs)))

    def choose(members):
        def cost(split):  # a second cut has to earn its place
            return leak(split.contacts) * (1.25 if len(split.cuts) > 1 else 1)

        splits = best_splits(contacts.among(members), np.zeros(len(members)), SMALLEST)
        compact = [s for s in splits if (s.contacts[:2] / [s.inside.sum(), (~s.inside).sum()]).min() >= LEAST_DENSITY]
        best = min(compact, key=cost, default=None)
        return (best, 1.0) if best and cost(best) < MOST_LEAK else None

    return divide(contacts.length, choose)[0]
