"""Low-rank features Φ with ΦΦᵀ ≈ K, from the kernel values against a few landmarks."""

from dataclasses import dataclass, replace

import numpy as np

from rsaframe.arrays import Floats, Ints
from rsaframe.parallel import single_threaded_blas, thread_map
from rsaframe.svm.gram import TILE_ROWS, Gram
from rsaframe.svm.rows import Dense, blocks

ROWS_PER_LANDMARK = 8


@dataclass(frozen=True)
class Nystrom:
    gram: Gram
    landmarks: Floats
    whitening: Floats
    """Φ = K(rows, landmarks) @ whitening."""

    @classmethod
    def of(cls, gram: Gram, candidates: Ints, rank: int, rng: np.random.Generator) -> "Nystrom":
        """Place up to `rank` landmarks among the candidate rows, dropping any that the others explain."""
        from scipy.linalg import lapack

        drawn = rng.choice(candidates, min(rank * ROWS_PER_LANDMARK, len(candidates)), replace=False)
        with single_threaded_blas():
            centres = _cluster_means(gram, drawn, rank)
            precise, everything = (
                replace(gram, rows=Dense(centres), dtype=np.float64),
                np.arange(len(centres)),
            )
            kernel = precise.tile(precise.factor(everything, left=True), precise.factor(everything, left=False))
            factor, pivots, kept, _ = lapack.dpstrf(kernel, tol=1e-6 * kernel.diagonal().max())
            whitening = np.triu(lapack.dtrtri(factor[:kept, :kept])[0]) if kept else np.zeros((1, 1))
        return cls(gram, centres[pivots[: len(whitening)] - 1], whitening)

    def features(self, rows: Ints) -> tuple[Floats, Floats]:
        """Φ[rows] in float32, and the part of each row's self-kernel that it leaves out."""
        extended, landmarks = self.gram.with_vectors(self.landmarks)
        right = extended.factor(landmarks, left=False)
        whitening = self.whitening.astype(self.gram.dtype)
        features = np.empty((len(rows), len(whitening)), np.float32)
        residual = np.empty(len(rows))

        def fill(block: slice) -> None:
            part = self.gram.tile(self.gram.factor(rows[block], left=True), right) @ whitening
            features[block] = part
            residual[block] = self.gram.diagonal(rows[block]) - np.einsum("ij,ij->i", part, part)

        thread_map(fill, blocks(len(rows), TILE_ROWS))
        return features, np.maximum(residual, 0)


def _cluster_means(gram: Gram, drawn: Ints, count: int) -> Floats:
    """One step of k-means. Means span the kernel's leading directions far better than single rows do."""
    from scipy import sparse

    x = gram.rows.take(drawn)
    centred = (x - x.mean(axis=0)).astype(np.float32)
    seeds = centred[:count]
    if x.shape[1] > 32:  # in many dimensions every row is nearest to the same few short seeds, so use angles
        seeds = seeds / np.maximum(np.linalg.norm(seeds, axis=1, keepdims=True), 1e-30)
    offsets = np.einsum("ij,ij->i", seeds, seeds) / 2
    nearest = np.concatenate(
        thread_map(lambda block: (centred[block] @ seeds.T - offsets).argmax(axis=1), blocks(len(x), TILE_ROWS))
    )
    _, nearest, sizes = np.unique(nearest, return_inverse=True, return_counts=True)
    means: Floats = sparse.csr_array(((1 / sizes[nearest]).astype(x.dtype), (nearest, np.arange(len(x))))) @ x
    return means
