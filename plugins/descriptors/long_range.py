"""Kim & Park's long-range interaction descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rsaframe import Chain, state
from rsaframe.alphabet import HYDROPATHY, UNKNOWN, codes, look_up
from rsaframe.arrays import Floats, Ints
from rsaframe.data import FOLDER
from rsaframe.errors import require, unknown
from rsaframe.io.files import Source
from rsaframe.io.pair_matrix import read_pair_matrix

# Rose et al. 1985: the mean fraction of its area that each amino acid buries. Order ARNDCQEGHILKMFPSTWYV.
ROSE = np.array([74, 64, 63, 62, 91, 62, 62, 72, 78, 88, 85, 52, 85, 88, 64, 66, 70, 85, 76, 86]) / 100
SCALES = {"rose": ROSE, "kyte-doolittle": HYDROPATHY}
UNITS = 1000  # sums are kept in thousandths, so that equal blocks tie exactly
TILE_ENTRIES = 2**21


@dataclass(frozen=True)
class LongRange:
    """The best contact score of the window with a remote block (Er), and the hydrophobicity of each (Hc, Hr)."""

    hydrophobicity: str = "rose"
    cutoff: float = 1.2
    """Er and Hr are 0 unless Er reaches this times the window."""
    matrix: Path | None = None
    """A 20 × 20 table of contact preferences, in place of the embedded one."""
    preferences: Floats | None = state()

    def __post_init__(self) -> None:
        if self.hydrophobicity not in SCALES:
            raise unknown("descriptor.hydrophobicity", self.hydrophobicity, SCALES)
        require(self.cutoff >= 0, f"descriptor.cutoff must be 0 or more, not {self.cutoff}.")
        if self.preferences is None:
            source = Source(str(self.matrix or FOLDER / "contact_preferences.tsv"))
            object.__setattr__(self, "preferences", read_pair_matrix(source))

    def describe(self, chains: Sequence[Chain], window: int) -> list[Floats]:
        """(L, 3): Er / 2w, and Hc and Hr as weighted means of a scale from 0 to 1; all then span about 0 to 1."""
        table = np.zeros((UNKNOWN + 2, UNKNOWN + 2), np.int32)  # unknown residues are neutral; past the end is 0
        table[:-1, :-1] = UNITS
        table[:UNKNOWN, :UNKNOWN] = np.round(np.asarray(self.preferences) * UNITS)
        half = window // 2
        weights = np.exp(-(np.arange(-half, half + 1) ** 2) / 100)
        scale = SCALES[self.hydrophobicity]
        described = []
        for chain in chains:
            own = np.pad(look_up((scale - scale.min()) / np.ptp(scale), chain.sequence), half)
            hydrophobicity = np.convolve(own, weights / weights.sum(), "valid")
            energy, centre = best_remote_blocks(codes(chain.sequence), table, window)
            strong = energy >= round(self.cutoff * window * UNITS)
            remote = np.column_stack([energy / (2 * window * UNITS), hydrophobicity[centre]]) * strong[:, None]
            described.append(np.column_stack([remote[:, 0], hydrophobicity, remote[:, 1]]))
        return described


def best_remote_blocks(residues: Ints, table: Ints, window: int) -> tuple[Ints, Ints]:
    """For each residue's window, the best score with a block that lies clear of it, and that block's centre.

    The score is negative if there is no such block. Among equal blocks the first wins.
    """
    length, half = len(residues), window // 2
    energy, centre = np.full(length, -1), np.zeros(length, int)
    if length < window:
        return energy, centre
    padded = np.pad(residues, half, constant_values=len(table) - 1)
    against_chain = table[:, residues]
    step = max(window, TILE_ENTRIES // length)
    for start in range(0, length, step):
        count = min(step, length - start)
        # In a table one wider, each diagonal is a column, so a cumulative sum gives every running sum.
        pairs = against_chain[padded[start : start + count + window - 1]].ravel()
        skewed = np.pad(pairs, (length + 1, 2 * length + 2 - len(pairs) % (length + 1))).reshape(-1, length + 1)
        sums = np.cumsum(skewed, axis=0, dtype=np.int32)
        scores = (sums[window:] - sums[:-window]).ravel()[: count * length].reshape(count, length)
        scores = scores[:, : length - window + 1]  # by the block's first residue
        near = np.arange(start, start + count)[:, None] - half + np.arange(1 - window, window)
        rows, _ = np.nonzero(inside := (near >= 0) & (near < scores.shape[1]))
        scores[rows, near[inside]] = -1
        best = scores.argmax(axis=1)
        energy[start : start + count], centre[start : start + count] = (
            scores[np.arange(count), best],
            best + half,
        )
    return energy, centre
