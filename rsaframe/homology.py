"""Homology clusters, from an all-against-all search with HMMER's filters and alignments."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rsaframe.arrays import Ints
from rsaframe.cache import Cache, digest
from rsaframe.chain import Chain
from rsaframe.parallel import thread_map
from rsaframe.progress import progress

P_VALUE = 1e-7  # for one pair, so that a link does not depend on the size of the set
MIN_IDENTITY = 0.25
MAX_PIECE = 2000  # longer chains are compared in overlapping pieces, which bounds the memory

# Expression tags and their protease sites, which unrelated constructs share.
_TAGS = re.compile(
    r"[A-Z]{0,8}H{5,}(?:[A-Z]{0,24}?(?:LVPRGS|ENLYFQ|LEVLFQGP|DDDDK|IEGR)[A-Z]{0,4})?|MASMTGGQQMG[RDGS]*"
)
_CACHE = Cache("clusters")


def with_clusters(chains: Sequence[Chain]) -> list[Chain]:
    """Give every chain a cluster, named after one of its members.

    Given clusters are kept, and only ever merged: through identical sequences, or through a chain without one.
    """
    sequences = sorted({chain.sequence for chain in chains}, key=lambda sequence: (len(sequence), sequence))
    index = {sequence: k for k, sequence in enumerate(sequences)}
    first_of: dict[str, int] = {}
    links = [
        (first_of.setdefault(chain.cluster, index[chain.sequence]), index[chain.sequence])
        for chain in chains
        if chain.cluster is not None
    ]
    if unplaced := {index[chain.sequence] for chain in chains if chain.cluster is None}:
        links += [(a, b) for a, b in related_pairs(sequences).tolist() if a in unplaced or b in unplaced]
    components = _components(len(sequences), links)
    names: dict[int, str] = {}
    taken: set[str] = set()
    for chain in sorted(chains, key=lambda chain: (chain.cluster is None, chain.cluster or chain.id)):
        if (component := components[index[chain.sequence]]) not in names:
            name = chain.cluster or chain.id
            names[component] = f"{name}#{component}" if name in taken else name
            taken.add(name)
    return [replace(chain, cluster=names[components[index[chain.sequence]]]) for chain in chains]


def related_pairs(sequences: Sequence[str]) -> Ints:
    """(pairs, 2) indices of the sequences that share a homologous stretch, however small a part of either."""
    key = digest(sequences, P_VALUE, MIN_IDENTITY, _TAGS.pattern)
    if entry := _CACHE.get(key):
        return entry["pairs"]
    pairs = np.array(sorted({*_aligned_pairs(sequences), *_contained_peptides(sequences)}), int).reshape(-1, 2)
    _CACHE.put(key, {"pairs": pairs})
    return pairs


def _aligned_pairs(sequences: Sequence[str]) -> list[tuple[int, int]]:
    from pyhmmer import easel, plan7

    alphabet: easel.Alphabet = easel.Alphabet.amino()
    pieces = [
        easel.TextSequence(
            name=str(k), sequence=_TAGS.sub(lambda tag: "X" * len(tag[0]), sequence[start : start + MAX_PIECE])
        ).digitize(alphabet)
        for k, sequence in enumerate(sequences)
        for start in range(0, max(1, len(sequence) - 200), MAX_PIECE - 200)
    ]
    block = easel.DigitalSequenceBlock(alphabet, pieces)

    def search(queries: range) -> list[tuple[int, int]]:
        # Calibrating each query costs more than searching with it, unless done on few random sequences.
        builder = plan7.Builder(alphabet, EmN=40, EmL=100, EvN=20, EvL=100, EfN=40, EfL=60, seed=1)
        pipeline = plan7.Pipeline(alphabet, Z=1, E=P_VALUE, F1=0.01, F2=3e-4, F3=1e-5, seed=1)
        pairs = []
        for k in queries:
            for hit in pipeline.search_seq(pieces[k], block[k + 1 :], builder):
                alignment = hit.best_domain.alignment
                same = sum(map(str.isalpha, alignment.identity_sequence))
                if same >= MIN_IDENTITY * len(alignment.identity_sequence):
                    pairs.append((int(pieces[k].name), int(hit.name)))
            pipeline.clear()
            bar.update(len(pieces) - k)
        return pairs

    with progress("Clustering", len(pieces) * (len(pieces) + 1) // 2, " pairs") as bar:
        batches = [range(start, min(start + 16, len(pieces) - 1)) for start in range(0, len(pieces) - 1, 16)]
        return [pair for pairs in thread_map(search, batches) for pair in pairs]


def _contained_peptides(sequences: Sequence[str]) -> list[tuple[int, int]]:
    """A fragment can be too short for a significant score and still be an exact copy."""
    peptides = [(k, sequence) for k, sequence in enumerate(sequences) if 8 <= len(sequence) <= 40]
    return [(k, j) for k, peptide in peptides for j, other in enumerate(sequences) if j != k and peptide in other]


def _components(count: int, links: Sequence[tuple[int, int]]) -> list[int]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array(links, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(count, count))
    return list(connected_components(graph, directed=False)[1].tolist())
