"""Chooses the ProMod3 chains that the shipped models train on."""

import csv
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from computed_domains import domains_of
from promod3 import Entry, read_entries

from rsaframe.alphabet import codes
from rsaframe.chain import Chain
from rsaframe.io.fasta import as_record
from rsaframe.settings import resolve


def unrelated_entries(database: Path, group: str) -> list[Entry]:
    """Entries with no relative in a group of benchmark sets (see find_relatives.py)."""
    with Path(__file__).with_name("relatives.tsv").open() as file:
        related = {row["id"] for row in csv.DictReader(file, delimiter="\t") if group in row["related_to"]}
    return [entry for entry in read_entries(database) if entry.id not in related and len(entry.sequence) >= 40]


def clusters_of(entries: list[Entry]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "in.fa").write_text("".join(as_record(entry.id, entry.sequence) for entry in entries))
        options = "--min-seq-id 0.25 -c 0.5 --cov-mode 1 --cluster-mode 1 -s 6 -v 1 --single-step-clustering"
        command = ["mmseqs", "easy-cluster", "in.fa", "out", "tmp", *options.split()]
        subprocess.run(command, cwd=name, check=True, stdout=subprocess.DEVNULL)
        pairs = [line.split() for line in Path(name, "out_cluster.tsv").read_text().splitlines()]
    return {member: representative for representative, member in pairs}


def dssp_factors(database: Path) -> np.ndarray:
    """For each amino acid, its area with DSSP's radii over its area with ProMod3's: from 0.95 to 1.11.

    They come from the chains that are both in the database and in the embedded set, and that have no interface.
    """
    ours = {chain.sequence: chain.asa for chain in resolve({"dataset": "promod500"}).dataset.load().chains}
    both = [e for e in read_entries(database) if e.sequence in ours]
    alike = [e for e in both if np.corrcoef(e.asa, ours[e.sequence])[0, 1] > 0.985]
    above, below = (
        sum(np.bincount(codes(e.sequence), areas(e), 21) for e in alike)[:20]
        for areas in (lambda e: ours[e.sequence], lambda e: e.asa)
    )
    return np.append(above / below, 1).astype(np.float32)


def accessibility_entries(database: Path) -> list[tuple[Entry, str]]:
    """Entries with their clusters, in random order, but with one from every cluster before a second from any."""
    factors = dssp_factors(database)
    entries = [replace(e, asa=e.asa * factors[codes(e.sequence)]) for e in unrelated_entries(database, "rsa")]
    clusters, seen, turns = clusters_of(entries), Counter(), {}
    for k in np.random.default_rng(0).permutation(len(entries)):
        seen[clusters[entries[k].id]] += 1
        turns[k] = seen[clusters[entries[k].id]]
    return [(entries[k], clusters[entries[k].id]) for k in sorted(turns, key=turns.get)]


def domain_chains(database: Path, count: int) -> list[Chain]:
    """One chain from each of `count` clusters, with computed domains: multi- and single-domain by turns, 2 to 3."""
    entries = [entry for entry in unrelated_entries(database, "domains") if 70 <= len(entry.sequence) <= 700]
    clusters = clusters_of(entries)
    longest = {clusters[entry.id]: entry for entry in sorted(entries, key=lambda entry: len(entry.sequence))}
    shuffled = [longest[name] for name in np.random.default_rng(0).permutation(sorted(longest))]
    chains = [Chain(e.id, e.sequence, domains=domains_of(e), cluster=clusters[e.id]) for e in shuffled]
    kinds = {many: iter([chain for chain in chains if (len(chain.domains) > 1) == many]) for many in (True, False)}
    return [next(kinds[k % 5 < 2]) for k in range(count)]
