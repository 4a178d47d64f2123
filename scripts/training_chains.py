"""Chooses the ProMod3 chains that the shipped models train on."""

import csv
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from computed_domains import domains_of
from promod3 import Entry, read_entries
from scipy.spatial.distance import cdist

from rsaframe.alphabet import codes
from rsaframe.chain import Chain


def unrelated_entries(database: Path, group: str) -> list[Entry]:
    """Entries with no relative in a group of benchmark sets (see find_relatives.py)."""
    with Path(__file__).with_name("relatives.tsv").open() as file:
        related = {row["id"] for row in csv.DictReader(file, delimiter="\t") if group in row["related_to"]}
    return [entry for entry in read_entries(database) if entry.id not in related and len(entry.sequence) >= 40]


def clusters_of(entries: list[Entry]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "in.fa").write_text("".join(f">{entry.id}\n{entry.sequence}\n" for entry in entries))
        options = [
            "--min-seq-id",
            "0.25",
            "-c",
            "0.5",
            "--cov-mode",
            "1",
            "--cluster-mode",
            "1",
            "-s",
            "6",
            "-v",
            "1",
        ]
        command = ["mmseqs", "easy-cluster", "in.fa", "out", "tmp", *options, "--single-step-clustering"]
        subprocess.run(command, cwd=name, check=True, stdout=subprocess.DEVNULL)
        pairs = [line.split() for line in Path(name, "out_cluster.tsv").read_text().splitlines()]
    return {member: representative for representative, member in pairs}


def interface_shares(entries: list[Entry]) -> np.ndarray:
    """For each entry, the share of residues far more buried in the assembly than its own backbone explains."""
    features = [_burial(entry) for entry in entries]
    x, y = np.concatenate(features[::4]), np.sqrt(np.concatenate([entry.asa for entry in entries[::4]]))
    fitted = np.ones(len(y), bool)
    for _ in range(2):  # the second fit leaves out the residues that look like interfaces
        weights = np.linalg.lstsq(x[fitted], y[fitted], rcond=None)[0]
        fitted = x @ weights - y < 2.5
    return np.array([np.mean(f @ weights - np.sqrt(e.asa) > 2.5) for f, e in zip(features, entries, strict=True)])


def _burial(entry: Entry) -> np.ndarray:
    """Soft counts of the neighbours of the side chain, at several reaches; and the amino acid."""
    alpha, beta = entry.backbone[:, 1], entry.beta_carbons
    tips = beta + (beta - alpha)
    distances = [cdist(tips, tips), cdist(tips, alpha), cdist(beta, beta)]
    counts = [np.clip((reach - d) / 3, 0, 1).sum(axis=1) for d in distances for reach in (6, 8.5, 11, 14)]
    return np.column_stack([*counts, *np.sqrt(counts), np.eye(21)[codes(entry.sequence)]])


def accessibility_entries(database: Path) -> list[tuple[Entry, str]]:
    """Entries with their clusters, the most useful first: few interface residues, and a cluster not yet seen."""
    entries = unrelated_entries(database, "rsa")
    clusters, seen, penalties = clusters_of(entries), {}, {}
    for share, entry in sorted(zip(interface_shares(entries), entries, strict=True), key=lambda pair: pair[0]):
        seen[clusters[entry.id]] = seen.get(clusters[entry.id], -1) + 1
        penalties[entry.id] = share + 0.03 * seen[clusters[entry.id]]
    kept = sorted((entry for entry in entries if penalties[entry.id] < 0.15), key=lambda e: penalties[e.id])
    return [(entry, clusters[entry.id]) for entry in kept]


def domain_chains(database: Path, count: int) -> list[Chain]:
    """One chain from each of `count` clusters, with computed domains: multi- and single-domain by turns, 2 to 3."""
    entries = [entry for entry in unrelated_entries(database, "domains") if 70 <= len(entry.sequence) <= 700]
    clusters = clusters_of(entries)
    longest = {clusters[entry.id]: entry for entry in sorted(entries, key=lambda entry: len(entry.sequence))}
    shuffled = [longest[name] for name in np.random.default_rng(0).permutation(sorted(longest))]
    chains = [Chain(e.id, e.sequence, domains=domains_of(e), cluster=clusters[e.id]) for e in shuffled]
    kinds = {many: iter([chain for chain in chains if (len(chain.domains) > 1) == many]) for many in (True, False)}
    return [next(kinds[k % 5 < 2]) for k in range(count)]
