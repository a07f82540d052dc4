"""The centres of a Nyström model, and an orthonormal basis of their span."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from sklearn_stability._utils import FloatArray, IntArray, serial_blas, thread_count
from sklearn_stability.kernels import EPS, Gram

#: Rows in a block of K[:, centres].
BLOCK_ROWS = 2048


def working_floats(n_rows: int, n_centres: int) -> int:
    """Return the memory for the square matrices and for the blocks that threads work on."""
    threads = min(thread_count(), -(-n_rows // BLOCK_ROWS))
    return n_centres * ((5 + 2 * threads) * n_centres + 2 * threads * min(n_rows, BLOCK_ROWS))


@dataclass(frozen=True)
class Basis:
    """Features Φ = K[:, centres] @ whitener, in which the norm of h is Euclidean."""

    centres: IntArray
    whitener: FloatArray
    indefinite: bool

    @classmethod
    def of(cls, gram: Gram, candidates: IntArray) -> "Basis":
        """Keep the candidates that are not, within rounding, in the span of the others."""
        block = gram.block(candidates, candidates)
        diagonal = block.diagonal().copy()
        size = np.abs(diagonal).max() or np.abs(block).max()
        floor = 16 * len(candidates) * EPS * size
        with serial_blas():
            factor, pivots, rank, _ = lapack.dpstrf(block.T, tol=floor, lower=1, overwrite_a=1)
        left_over = diagonal[pivots[rank:] - 1] - np.square(factor[rank:, :rank]).sum(axis=1)
        indefinite = bool((left_over < -1e-8 * size).any() or (rank == 0 and size > 0))
        if rank == 0:
            return cls(candidates[:1], np.zeros((1, 1)), indefinite)
        inverse, _ = lapack.dtrtri(factor[:rank, :rank], lower=1, overwrite_c=1)
        return cls(candidates[pivots[:rank] - 1], np.triu(inverse.T), indefinite)

    def coefficients(self, weights: FloatArray, n_rows: int) -> FloatArray:
        """Return the coefficients on all rows of the function Φ @ weights."""
        coef = np.zeros((n_rows, *weights.shape[1:]))
        coef[self.centres] = self.whitener @ weights
        return coef
