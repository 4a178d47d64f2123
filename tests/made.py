"""Small inputs that the tests generate, and the real ones that they use when present."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rsaframe.alphabet import AMINO_ACIDS, BACKGROUND
from rsaframe.io.files import Source

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the benchmark data is not beside the checkout")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def source(name, content):
    return Source(name, content.encode() if isinstance(content, str) else content)


def random_protein(rng, length):
    return "".join(rng.choice(list(AMINO_ACIDS), length, p=BACKGROUND / BACKGROUND.sum()))


def mutated(rng, sequence, share):
    others = random_protein(rng, len(sequence))
    return "".join(new if rng.random() < share else old for old, new in zip(sequence, others, strict=True))


def helix(names, chain="A", first=1, shift=(0, 0, 0), b_factors=None):
    """ATOM records of an ideal helix, with side chains from the chemical component dictionary."""
    from biotite.structure import info, superimpose

    backbone = [np.array(point) for point in ([0.0, 0, 0], [1.458, 0, 0], [2.009, 1.422, 0])]
    for _ in names:
        for length, angle, torsion in ((1.329, 116.2, -47), (1.458, 121.7, 180), (1.525, 111.2, -57)):
            backbone.append(_placed(*backbone[-3:], length, angle, torsion))
    lines = []
    for k, name in enumerate(names):
        atoms = info.residue(name)
        atoms = atoms[(atoms.element != "H") & (atoms.atom_name != "OXT")]
        frame = np.array(backbone[3 * k : 3 * k + 3], np.float32)
        atoms = superimpose(frame, atoms.coord[:3])[1].apply(atoms)
        atoms.coord[:4] = [*frame, _placed(*frame, 1.231, 120.5, 133)]
        for atom in atoms:
            x, y, z = atom.coord + shift
            b = 20.0 if b_factors is None else b_factors[k]
            lines.append(
                f"{'HETATM' if name == 'MSE' else 'ATOM  '}{len(lines) + 1:>5}  {atom.atom_name:<3} {name} {chain}"
                f"{first + k:>4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}          {atom.element:>2}\n"
            )
    return lines


def _placed(a, b, c, length, angle, torsion):
    angle, torsion = np.radians([angle, torsion])
    along = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal)
    sideways = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * sideways - np.cos(angle) * along)


PEPTIDE = ["MET", "ALA", "LEU", "LYS", "GLU", "ALA", "GLY", "LEU", "SER", "ALA", "ARG", "CYS", "ALA", "ASP"]
PEPTIDE_LETTERS = "MALKEAGLSARCAD"
