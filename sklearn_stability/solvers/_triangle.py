"""One triangle of a weighted kernel matrix: its products and its Cholesky factor."""

from functools import partial
from threading import Event

import numpy as np
from scipy.linalg import blas, lapack

from sklearn_stability._utils import (
    FloatArray,
    map_threads,
    serial_blas,
    spans,
    use_compiled,
)
from sklearn_stability.kernels import EPS, TILE, Gram
from sklearn_stability.solvers._mirrored import add_mirrored

_WIDTH = 256
#: Rows of a panel that are handled at a time, so that they stay in cache.
_HEIGHT = 4 * TILE // _WIDTH


def triangle_floats(n_rows: int) -> int:
    """Return the size of a whole stored triangle."""
    return sum(span.stop * (span.stop - span.start) for span in spans(n_rows, _WIDTH))


def times(matrix: FloatArray, vectors: FloatArray) -> FloatArray:
    """Return matrix @ vectors. BLAS does a few vectors faster one by one."""
    if 1 < vectors.shape[1] <= 4:
        return (matrix @ np.ascontiguousarray(vectors.T)[:, :, None])[:, :, 0].T
    return matrix @ vectors


class Triangle:
    """S·K·S for a diagonal S, as panels of columns that end at the diagonal.

    Panels are stored while they fit in `floats` values. The others are recomputed when needed.
    If `rough`, they are stored in float32, which serves for products but not for `solve`.
    """

    def __init__(self, gram: Gram, scale: FloatArray, floats: float, rough: bool = False) -> None:
        self.gram = gram
        self.scale = scale
        self._rough = rough
        self.spans = spans(gram.n_rows, _WIDTH)
        sizes = [span.stop * (span.stop - span.start) for span in self.spans]
        ends = np.cumsum(sizes, dtype=np.int64)
        ends = ends[ends <= floats]
        # One allocation, so that the system can back it with huge pages.
        dtype = np.float32 if rough else np.float64
        parts = np.split(np.empty(ends[-1], dtype), ends[:-1]) if len(ends) else []
        self.panels = [p.reshape(s.stop, -1) for p, s in zip(parts, self.spans, strict=False)]
        self.is_whole = len(self.panels) == len(self.spans)
        self._is_filled = False

    def kernel_dot(self, coef: FloatArray) -> FloatArray:
        """Return K @ coef, without S, for `coef` of shape (m, k)."""
        self._fill()
        # Few tasks of nearly equal size. Their number is fixed, so sums do not depend on threads.
        last, count = len(self.spans) - 1, 2 * (len(self.spans) // 12 + 1)
        tasks = [range(last - start, -1, -count) for start in range(min(count, last + 1))]
        shares = partial(self._shares, coef, coef.shape[1] <= 2 and use_compiled())
        parts = map_threads(shares, tasks, threaded=self.gram.threaded or self.is_whole)
        return sum(parts, np.zeros(coef.shape))

    def dot(self, vectors: FloatArray) -> FloatArray:
        """Return S·K·S @ vectors."""
        return self.scale[:, None] * self.kernel_dot(self.scale[:, None] * vectors)

    def solve(self, alpha: float, targets: FloatArray) -> FloatArray | None:
        """Solve (S·K·S + alpha·I)·z = targets, or return None if that is not positive definite.

        The factor overwrites the panels. LAPACK sees only their small diagonal blocks, because
        OpenBLAS's threaded `dpotrf` crashes on large matrices.
        """
        self._fill()
        self._is_filled = False
        ready = [Event() for _ in self.spans]
        failed = Event()

        def factorise(index: int) -> None:
            succeeded = False
            try:
                succeeded = self._factorise_panel(index, alpha, ready, failed)
            finally:
                if not succeeded:
                    failed.set()
                ready[index].set()

        with serial_blas():
            list(map_threads(factorise, range(len(self.spans))))
            return None if failed.is_set() else self._substitute(targets)

    def _factorise_panel(self, index: int, alpha: float, ready: list[Event], failed: Event) -> bool:
        """Turn a panel into columns of the upper factor U, using earlier panels as they finish.

        A panel needs its predecessor only at the very end, so threads hardly wait. BLAS's own
        threads meet after every call, which is many times slower when a core is busy.
        """
        span, panel = self.spans[index], self.panels[index]
        if (self.scale != 1).any():
            panel *= self.scale[: span.stop, None]
            panel *= self.scale[span]
        corner = panel[span]
        diagonal = corner.diagonal() + alpha
        np.fill_diagonal(corner, diagonal)
        for done, factor, event in zip(self.spans[:index], self.panels, ready, strict=False):
            event.wait()
            if failed.is_set():
                return False
            if done.start:
                panel[done] -= factor[: done.start].T @ panel[: done.start]
            _divide(panel[done], factor[done], transposed=True)
        corner -= panel[: span.start].T @ panel[: span.start]
        _, info = lapack.dpotrf(corner.T, lower=1, overwrite_a=1)
        # A pivot within rounding of zero would give huge coefficients that mean nothing.
        return not info and bool((corner.diagonal() ** 2 > self.gram.n_rows * EPS * diagonal).all())

    def _substitute(self, targets: FloatArray) -> FloatArray:
        z = np.array(targets, order="C")
        for span, panel in zip(self.spans, self.panels, strict=True):
            z[span] -= panel[: span.start].T @ z[: span.start]
            _divide(z[span], panel[span], transposed=True)
        for span, panel in zip(self.spans[::-1], self.panels[::-1], strict=True):
            _divide(z[span], panel[span], transposed=False)
            z[: span.start] -= panel[: span.start] @ z[span]
        return z

    def _fill(self) -> None:
        if not self._is_filled:
            indices = range(len(self.panels))[::-1]
            list(map_threads(self._fill_panel, indices, threaded=self.gram.threaded))
            self._is_filled = True

    def _fill_panel(self, index: int) -> None:
        span = self.spans[index]
        self.gram.columns(span, rough=self._rough).block(slice(span.stop), out=self.panels[index])

    def _shares(self, coef: FloatArray, is_compiled: bool, indices: range) -> FloatArray:
        """Return what some panels and their mirror images add to the product."""
        m, n_vectors = coef.shape
        # A single vector is doubled, at no cost: memory sets the pace of the compiled loop.
        vectors = np.array([coef[:, 0], coef[:, -1]])
        sums = np.zeros((max(n_vectors, 2), m))
        for index in indices:
            span = self.spans[index]
            if is_compiled and index < len(self.panels):
                add_mirrored(self.panels[index], 0, span.start, vectors, sums)
            elif is_compiled and n_vectors == 2:
                columns = self.gram.columns(span)
                tile = np.empty((min(_HEIGHT, span.stop), span.stop - span.start))
                for rows in spans(span.stop, _HEIGHT):
                    block = columns.block(rows, out=tile[: rows.stop - rows.start])
                    add_mirrored(block, rows.start, span.start, vectors, sums)
            else:
                sums[:n_vectors, : span.stop] += self._share(coef, index).T
        return sums[:n_vectors].T

    def _share(self, coef: FloatArray, index: int) -> FloatArray:
        """Return what one panel and its mirror image add to the product."""
        span = self.spans[index]
        if index >= len(self.panels):
            columns, above = self.gram.columns(span), slice(span.start)
            product, mirrored = columns.dot_both_ways(above, coef[span], coef[above])
            return np.concatenate([product, columns.dot(span, coef[span]) + mirrored])
        panel = self.panels[index]
        part = np.empty((span.stop, coef.shape[1]))
        part[span] = times(panel[span], coef[span])
        # Piece by piece, so that the second product reads from cache.
        for rows in spans(span.start, _HEIGHT):
            part[rows] = times(panel[rows], coef[span])
            part[span] += times(panel[rows].T, coef[rows])
        return part


def _divide(block: FloatArray, upper: FloatArray, transposed: bool) -> None:
    """Overwrite a C-ordered block with U⁻¹ @ block, or with U⁻ᵀ @ block."""
    blas.dtrsm(1.0, upper.T, block.T, side=1, lower=1, trans_a=transposed, overwrite_b=1)
