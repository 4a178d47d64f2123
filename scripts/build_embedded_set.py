"""Rebuild the embedded accessibility sets and the contact matrix.

apt-get source promod3
python scripts/build_embedded_set.py promod3-*/extras/fragger_weight_training/fragger_weight_training.tar.gz
"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from rsaframe.alphabet import AMINO_ACIDS, UNKNOWN, codes
from rsaframe.chain import Chain
from rsaframe.data import FOLDER
from rsaframe.errors import InputError
from rsaframe.homology import with_clusters
from rsaframe.io.coordinates import read_coordinates
from rsaframe.io.files import sources
from rsaframe.io.hhm import read_hhm
from rsaframe.io.packed import write_packed
from rsaframe.io.profile_files import locate
from rsaframe.io.structure import protein_chains, read_structure
from rsaframe_plugins.datasets.embedded import DEFAULT_SET_SIZE

RADII = {"C": 1.70, "N": 1.55, "O": 1.52}  # Bondi 1964; 1.8 for sulfur and selenium


def full_chain(structure, profile):
    """The profile's whole sequence, with areas where the structure has residues."""
    (shown,) = read_structure(structure)
    letters, scores = read_hhm(profile)
    positions = locate(shown, letters, profile)
    areas = np.full(len(letters), np.nan, np.float32)
    areas[positions[positions >= 0]] = shown.asa[positions >= 0]
    return Chain(structure.stem, letters, profile=scores, asa=areas)


def contact_counts(structure):
    """Pairs of residues 10 or more apart with two atoms within 1 Å of touching, by amino acid."""
    (shown,) = read_structure(structure, labelled=False)
    (residues,) = protein_chains(read_coordinates(structure).structure[0]).values()
    places = [k for k, number in enumerate(shown.numbers) if number]
    numbered = {number: k for k, number in zip(places, filter(None, shown.numbers), strict=True)}
    atoms = [(numbered[str(r.seqid)], atom) for r in residues for atom in r if not atom.is_hydrogen()]
    owners = np.array([owner for owner, _ in atoms])
    positions = np.array([atom.pos.tolist() for _, atom in atoms])
    radii = np.array([RADII.get(atom.element.name, 1.8) for _, atom in atoms])
    near = KDTree(positions).query_pairs(2 * radii.max() + 1, output_type="ndarray")
    touching = np.linalg.norm(np.subtract(*positions[near.T]), axis=1) < radii[near].sum(axis=1) + 1
    pairs = np.unique(np.sort(owners[near[touching]]), axis=0)
    counts = np.zeros((UNKNOWN + 1, UNKNOWN + 1))
    np.add.at(counts, tuple(codes(shown.sequence)[pairs[np.diff(pairs)[:, 0] >= 10]].T), 1)
    return (counts + counts.T)[:UNKNOWN, :UNKNOWN]


def preferences(counts):
    """Observed over expected from how many contacts each amino acid makes."""
    return counts * counts.sum() / np.outer(counts.sum(axis=0), counts.sum(axis=0))


files = {(source.stem, source.suffix): source for source in sources([Path(sys.argv[1])])}
chains = []
for name in sorted(stem for stem, suffix in files if suffix == ".pdb"):
    try:
        chains.append(full_chain(files[name, ".pdb"], files[name, ".hhm"]))
    except InputError as error:
        print("left out:", error)
chains = with_clusters(chains)

clusters = [chain.cluster for chain in chains]
eligible = [
    c for c in chains if clusters.count(c.cluster) == 1 and 50 <= len(c) <= 350 and np.isnan(c.asa).mean() < 0.25
]
default = [eligible[k] for k in sorted(np.random.default_rng(0).choice(len(eligible), DEFAULT_SET_SIZE, replace=False))]
others = [chain for chain in chains if chain not in default]
write_packed(FOLDER / "promod500.npz", default + others)

counts = [contact_counts(files[chain.id, ".pdb"]) for chain in others]
matrix = preferences(sum(counts))
rows = [f"{a}\t" + "\t".join(f"{value:.3f}" for value in row) for a, row in zip(AMINO_ACIDS, matrix, strict=True)]
(FOLDER / "contact_preferences.tsv").write_text("\n".join(["\t" + "\t".join(AMINO_ACIDS), *rows, ""]))
halves = [preferences(sum(counts[k::2])).ravel() for k in (0, 1)]
print(f"{len(chains)} chains, {len(set(clusters))} clusters, {sum(map(len, chains))} residues")
print(f"default set: {sum(map(len, default))} residues; contacts: r = {np.corrcoef(halves)[0, 1]:.2f} between halves")
