"""Reads ProMod3's structure database, `structure_db.dat` in Debian's promod3-data.

Residue depth, DSSP state and the structure profile are not read: they come from the answer.
"""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rsaframe.alphabet import AMINO_ACIDS

ENTRY_COUNT_AT = 0x4D


@dataclass(frozen=True)
class Entry:
    id: str
    sequence: str
    backbone: np.ndarray
    """(L, 4, 3) N, CA, C and O, in Å."""
    asa: np.ndarray
    """Lee-Richards area in the biological assembly, in Å²."""
    frequencies: np.ndarray

    @property
    def beta_carbons(self):
        """Where an ideal CB would be."""
        n, ca, c = (self.backbone[:, k] for k in range(3))
        a, b = ca - n, c - ca
        return ca - 0.583 * np.cross(a, b) + 0.568 * a - 0.541 * b


def read_entries(path: Path) -> list[Entry]:
    data = memoryview(np.memmap(path, np.uint8, "r"))
    position = ENTRY_COUNT_AT

    def unpack(layout):
        nonlocal position
        values = struct.unpack_from(layout, data, position)
        position += struct.calcsize(layout)
        return values

    def text():
        return unpack(f"{unpack('<I')[0]}s")[0].decode()

    def array(*dtype):
        nonlocal position
        count = unpack("<Q")[0]
        values = np.frombuffer(data, np.dtype(dtype), count, position)
        position += values.nbytes
        return values

    index = [(text(), text(), *unpack("<IHH3f")[:3]) for _ in range(unpack("<Q")[0])]
    letters, backbone, _, asa = array("u1", ()), array("<u2", (4, 3)), array("<i2", 2), array("<u2", ())
    _, _, frequencies = array("<u2", ()), array("u1", ()), array("<i2", 20)
    order = [sorted(AMINO_ACIDS).index(letter) for letter in AMINO_ACIDS]
    return [
        Entry(
            f"{pdb}_{chain}_{first}",
            letters[start : start + size].tobytes().decode(),
            backbone[start : start + size] / np.float32(100),
            asa[start : start + size].astype(np.float32),
            frequencies[start : start + size][:, order] / np.float32(10_000),
        )
        for pdb, chain, start, size, first in index
    ]
