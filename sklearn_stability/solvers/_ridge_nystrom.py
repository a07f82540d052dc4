"""Ridge regression on the span of a few centres, streaming over the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
    Matrix,
    iterate_parallel,
    map_threads,
    progress_bar,
    serial_blas,
    spans,
    spread_rows,
)
from sklearn_stability.kernels import EPS, Gram
from sklearn_stability.solvers._nystrom import BLOCK_ROWS, Basis, working_floats
from sklearn_stability.solvers._resources import Resources
from sklearn_stability.solvers._solution import Solution

#: Rows in one joblib task. It is fixed, so that sums do not depend on the number of workers.
_CHUNK_ROWS = 16 * BLOCK_ROWS
_MAX_PASSES = 4
_TOLERANCE = 1e-10


def nystrom_ridge(
    gram: Gram,
    y: FloatArray,
    penalties: FloatArray,
    weights: FloatArray,
    n_components: int,
    resources: Resources,
) -> list[Solution]:
    """Return a solution for each row of `penalties`, which has a column for each output."""
    m, alphas = gram.n_rows, penalties.ravel()
    count = min(n_components, m)
    needed = 3 * m * len(alphas) + working_floats(m, count)
    resources.require(needed, f"A fit of {m:,} rows on {count:,} centres")
    with serial_blas():
        basis = Basis.of(gram, spread_rows(m, count))
    centres = gram.subset(basis.centres)
    X = gram.X[:, basis.centres] if gram.kernel.name == "precomputed" else gram.X
    chunks = [_Chunk(centres, X[rows], y[rows], weights[rows]) for rows in spans(m, _CHUNK_ROWS)]
    values, axes, moment = _normal_equations(chunks, basis, alphas.min(), resources)
    curvature = values[:, None] + alphas
    is_resolved = curvature > len(values) * EPS * values[-1]
    inverse = np.divide(1, curvature, out=np.zeros_like(curvature), where=is_resolved)

    solved = np.zeros((len(values), len(alphas)))
    downhill = np.tile(moment, len(penalties))
    fitted = np.empty((m, len(alphas)))
    for n_passes in range(1, _MAX_PASSES + 1):  # noqa: B007
        # After the first pass this is iterative refinement, on the residuals themselves.
        with serial_blas():
            solved += axes @ (inverse * (axes.T @ downhill))
            centre_coef = basis.whitener @ solved
        pull, objective = np.zeros_like(solved), alphas * np.square(solved).sum(axis=0)
        parts = _stream(_residuals, chunks, centre_coef, resources, "Residuals")
        for rows, (outputs, part, cost) in zip(spans(m, _CHUNK_ROWS), parts, strict=True):
            fitted[rows] = outputs
            pull += part
            objective += cost
        with serial_blas():
            downhill = basis.whitener.T @ pull - alphas * solved
            excess = (inverse * np.square(axes.T @ downhill)).sum(axis=0)
        converged = excess <= _TOLERANCE * objective + EPS * np.tile(weights @ y**2, len(penalties))
        if converged.all():
            break
    # The dual point is the scaled residual. Zero is a dual point too, and the only one at alpha 0.
    slope = np.square(downhill).sum(axis=0)
    gaps = np.divide(slope, alphas, out=objective, where=slope < alphas * objective) / weights.sum()
    solutions = []
    for span in spans(len(alphas), y.shape[1]):
        coef = np.zeros(y.shape)
        coef[basis.centres] = centre_coef[:, span]
        singular = basis.indefinite or not is_resolved[:, span].all()
        done = bool(converged[span].all())
        solutions.append(
            Solution(coef, fitted[:, span].copy(), gaps[span], n_passes, done, "nystrom", singular)
        )
    return solutions


@dataclass(frozen=True)
class _Chunk:
    """All that a worker needs to handle some rows."""

    centres: Gram
    X: Matrix
    y: FloatArray
    weights: FloatArray


def _stream(
    function: Callable[..., Any], chunks: list[_Chunk], shared: Any, resources: Resources, name: str
) -> Iterator[Any]:
    tasks = [(chunk, shared) for chunk in chunks]
    n_jobs = resources.n_jobs if len(tasks) > 1 else 1
    with progress_bar(name, total=len(tasks), verbose=resources.verbose) as bar:
        for result in iterate_parallel(function, tasks, n_jobs):
            bar.update()
            yield result


def _normal_equations(
    chunks: list[_Chunk], basis: Basis, alpha: float, resources: Resources
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the eigenvalues and eigenvectors of ΦᵀWΦ, and ΦᵀWy."""
    whitener = basis.whitener
    # Whitening the sums is three times cheaper than whitening every row, but magnifies their
    # rounding error. It is done only where the penalty dwarfs that error.
    largest_sum = sum(c.weights.sum() for c in chunks) * chunks[0].centres.diagonal().max() ** 2
    whiten_rows = EPS * largest_sum * np.square(whitener).sum() > 1e-2 * alpha
    normal, moment = np.zeros(whitener.shape), np.zeros((len(whitener), chunks[0].y.shape[1]))
    for parts in _stream(_sums, chunks, whitener if whiten_rows else None, resources, "Sums"):
        normal += parts[0]
        moment += parts[1]
    with serial_blas():
        if not whiten_rows:
            normal, moment = whitener.T @ normal @ whitener, whitener.T @ moment
        values, axes = np.linalg.eigh(normal)
    return np.maximum(values, 0), axes, moment


def _sums(chunk: _Chunk, whitener: FloatArray | None) -> tuple[FloatArray, FloatArray]:
    """Return BᵀWB and BᵀWy, where B is the chunk's kernel block, whitened or not."""
    columns = chunk.centres.columns(slice(None), chunk.X)

    def block_sums(rows: slice) -> tuple[FloatArray, FloatArray]:
        block = columns.block(rows) if whitener is None else columns.block(rows) @ whitener
        scale = np.sqrt(chunk.weights[rows, None])
        if (scale != 1).any():
            block *= scale
        return block.T @ block, block.T @ (scale * chunk.y[rows])

    size = chunk.centres.n_rows
    normal, moment = np.zeros((size, size)), np.zeros((size, chunk.y.shape[1]))
    blocks = spans(len(chunk.y), BLOCK_ROWS)
    with serial_blas():
        for parts in map_threads(block_sums, blocks, threaded=chunk.centres.threaded):
            normal += parts[0]
            moment += parts[1]
    return normal, moment


def _residuals(chunk: _Chunk, coef: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the chunk's fitted values, BᵀW·residuals, and the weighted squared residuals' sum."""
    columns = chunk.centres.columns(slice(None), chunk.X)
    fitted = np.empty((len(chunk.y), coef.shape[1]))

    def block_sums(rows: slice) -> tuple[FloatArray, FloatArray]:
        block = columns.block(rows)
        fitted[rows] = block @ coef
        residual = np.tile(chunk.y[rows], coef.shape[1] // chunk.y.shape[1]) - fitted[rows]
        weighted = chunk.weights[rows, None] * residual
        return block.T @ weighted, (weighted * residual).sum(axis=0)

    blocks = spans(len(chunk.y), BLOCK_ROWS // 2)
    with serial_blas():
        parts = list(map_threads(block_sums, blocks, threaded=chunk.centres.threaded))
    return fitted, np.sum([p[0] for p in parts], axis=0), np.sum([p[1] for p in parts], axis=0)
