"""Accessible surface area as DSSP defines it, and the scales that make it relative."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.arrays import Floats, Ints
from rsaframe.errors import unknown

PROBE, POINTS = 1.4, 512
_GRID, _WIDTHS = 36, 64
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


def atom_areas(positions: Floats, names: Sequence[str], wanted: int) -> Floats:
    """Shrake-Rupley areas, with DSSP's radii, of the first `wanted` of the heavy atoms.

    A neighbour hides a cap of an atom's points, which is looked up as a bit mask by its direction and width. That
    is several times faster than testing each point, as biotite does, and within a square ångström or so a residue.
    """
    from scipy.spatial import KDTree

    radii = np.array([_BACKBONE_RADII.get(name, _SIDE_CHAIN_RADIUS) for name in names], np.float32) + PROBE
    everything, hidden = KDTree(positions), np.zeros((wanted, POINTS // 64), np.uint64)
    for start in range(0, wanted, 4000):
        block = KDTree(positions[start : min(start + 4000, wanted)])
        pairs = block.sparse_distance_matrix(everything, 2 * radii.max(), output_type="ndarray")
        pairs = pairs[np.argsort(pairs["i"].astype(np.uint16), kind="stable")]
        own, other, distance = pairs["i"] + start, pairs["j"], np.maximum(pairs["v"].astype(np.float32), 1e-6)
        cosine = (radii[own] ** 2 + distance**2 - radii[other] ** 2) / (2 * radii[own] * distance)
        width = np.where(own == other, _WIDTHS, np.clip(np.rint(cosine * _WIDTHS), 0, _WIDTHS)).astype(int)
        caps = _caps().take(_direction_cells(positions[other] - positions[own]) * (_WIDTHS + 1) + width, axis=0)
        hidden[start : start + block.n] = np.bitwise_or.reduceat(caps, np.searchsorted(own, start + np.arange(block.n)))
    return np.asarray(4 * np.pi * radii[:wanted] ** 2 * (1 - np.bitwise_count(hidden).sum(axis=1) / POINTS))


def _direction_cells(vectors: Floats) -> Ints:
    """Directions are binned on an octahedron: by x and y over |x| + |y| + |z|, and the sign of z."""
    x, y, z = vectors.T
    scale = _GRID / np.maximum(np.abs(x) + np.abs(y) + np.abs(z), 1e-6)
    row, column = (np.rint(value * scale).astype(int) + _GRID for value in (x, y))
    return np.asarray((row * (2 * _GRID + 1) + column) * 2 + (z < 0))


@cache
def _caps() -> Ints:
    """For each direction cell and each cosine of a cap's half angle, the points inside, as bits."""
    height, turn = 1 - (2 * np.arange(POINTS) + 1) / POINTS, np.arange(POINTS) * np.pi * (3 - 5**0.5)
    points = np.array([np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height])
    steps = np.linspace(-1, 1, 2 * _GRID + 1)
    x, y, sign = (axis.ravel() for axis in np.meshgrid(steps, steps, [1, -1], indexing="ij"))
    directions = np.column_stack([x, y, sign * np.maximum(1 - np.abs(x) - np.abs(y), 0)])
    used = np.flatnonzero(np.abs(x) + np.abs(y) < 1 + 1.5 / _GRID)
    cosines = np.einsum("ij,jk->ik", directions[used] / np.linalg.norm(directions[used], axis=1, keepdims=True), points)
    levels = np.floor(cosines * _WIDTHS * (1 - 1e-9)).astype(np.int8)
    caps = np.zeros((len(x), _WIDTHS + 1, POINTS // 64), np.uint64)
    for width in range(_WIDTHS):
        caps[used, width] = np.packbits(levels >= width, axis=1).view(np.uint64)
    return caps.reshape(-1, POINTS // 64)
