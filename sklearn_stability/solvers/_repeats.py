"""Rows with equal features, which an exact ridge fit can treat as one row of their total weight."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray, spans
from sklearn_stability.kernels import TILE, Gram

#: Merging costs a pass over the distinct rows, so it needs enough rows and enough repeats.
_FEWEST_ROWS = 1000
_MOST_DISTINCT = 0.85


@dataclass(frozen=True)
class Repeats:
    """Groups of equal rows."""

    #: The kernel on one row of each group, in the order in which the groups first appear.
    distinct: Gram
    #: The group of each row.
    groups: IntArray

    @classmethod
    def of(cls, gram: Gram) -> "Repeats | None":
        """Return the groups, or None if merging them would not pay."""
        X, m = gram.X, gram.n_rows
        if m < _FEWEST_ROWS or sparse.issparse(X) or not gram.built_in:
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            keys = np.einsum("ij,j->i", X, np.random.default_rng(0).uniform(1, 2, X.shape[1]))
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) > _MOST_DISTINCT * m:
            return None
        # Equal keys only suggest equal rows. A row that differs from its leader stands alone.
        leaders = first[places]
        for rows in spans(m, TILE // X.shape[1]):
            differs = rows.start + np.flatnonzero((X[rows] != X[leaders[rows]]).any(axis=1))
            leaders[differs] = differs
        kept, groups = np.unique(leaders, return_inverse=True)
        return cls(gram.subset(kept), groups) if len(kept) <= _MOST_DISTINCT * m else None

    def sums(self, values: FloatArray) -> FloatArray:
        """Add up the rows of `values`, of shape (m, k), within each group."""
        return np.column_stack([np.bincount(self.groups, column) for column in values.T])

    def dot(self, coef: FloatArray) -> FloatArray:
        """Return K @ coef on all rows. It is the same sum in another order, so no less accurate."""
        return self.distinct.dot(self.sums(coef))[self.groups]


def kernel_dot(gram: Gram, coef: FloatArray) -> FloatArray:
    """Return K @ coef for `coef` of shape (m, k), evaluating repeated rows once."""
    return (Repeats.of(gram) or gram).dot(coef)
