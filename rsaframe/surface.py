"""Accessible surface area as DSSP defines it, and the scales that make it relative."""

from collections.abc import Sequence

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.arrays import Bools, Floats
from rsaframe.errors import unknown

PROBE, POINTS = 1.4, 400
_BACKBONE_RADII, _SIDE_CHAIN_RADIUS = {"N": 1.65, "CA": 1.87, "C": 1.76, "O": 1.4}, 1.8

# Å², in the order of AMINO_ACIDS and then B, Z and X.
_MAXIMA = {
    # Rost & Sander 1994.
    "rost-sander": "106 248 157 163 135 198 194 84 184 169 164 205 188 197 136 130 142 227 222 142 160 196 180",
    # Tien et al. 2013, theoretical. B and Z are the means of their two residues, and X the mean of all.
    "tien": "129 274 195 193 167 225 223 104 224 197 201 236 224 240 159 155 172 285 263 174 194 224 202",
}


def maximum_areas(sequence: str, scale: str) -> Floats:
    """The area that counts as 100% for each residue."""
    if scale not in _MAXIMA:
        raise unknown("task.scale", scale, _MAXIMA)
    values = [float(value) for value in _MAXIMA[scale].split()]
    table = np.full(256, values[-1])
    table[list(f"{AMINO_ACIDS}BZX".encode())] = values
    table[list(b"UOJ")] = table[list(b"CKL")]
    return table[np.frombuffer(sequence.encode(), np.uint8)]


def atom_areas(positions: Floats, names: Sequence[str], wanted: Bools) -> Floats:
    """Shrake-Rupley areas, with DSSP's radii, of the wanted heavy atoms among all that are given."""
    from biotite.structure import AtomArray, sasa

    atoms = AtomArray(len(positions))
    atoms.coord = positions
    radii = np.array([_BACKBONE_RADII.get(name, _SIDE_CHAIN_RADIUS) for name in names])
    areas: Floats = sasa(atoms, PROBE, wanted, ignore_ions=False, point_number=POINTS, vdw_radii=radii)
    return areas[wanted]
