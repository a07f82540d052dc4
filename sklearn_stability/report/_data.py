"""Describe the rows, and what simple forecasts achieve on them."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize_scalar

from sklearn_stability._utils import FloatArray, IntArray, Matrix
from sklearn_stability.diagnostics import FittedRows, read_targets
from sklearn_stability.losses import Loss, row_losses
from sklearn_stability.timeseries import Clock

# Holes in the clock break the match on some rows.
_SHARE_OF_MATCHES = 0.9
_N_PROBES = 500
_LONGEST_HORIZON = 2000
_N_LEVELS = 513


def describe_data(X: Matrix, y: Any, targets: NDArray[Any], clock: Clock) -> dict[str, Any]:
    """Return the rows' size, span, holes and hashes."""
    n_rows = len(targets)
    missing = np.diff(clock.instants().steps) - 1
    timed, regular = clock.times is not None, clock.step is not None
    return {
        "n_rows": n_rows,
        "n_features": _count_features(X),
        "feature_names": _names(X),
        "target_names": _names(y),
        "first": clock.label(0) if timed else None,
        "last": clock.label(n_rows - 1) if timed else None,
        "step": clock.step,
        "n_holes": int(np.count_nonzero(missing)) if regular else None,
        "n_missing_steps": int(missing.sum()) if regular else None,
        "longest_hole": int(missing.max(initial=0)) if regular else None,
        "n_repeated_times": None if clock.times is None else n_rows - len(np.unique(clock.times)),
        "n_series": clock.n_series,
        "x_sha256": _hash(X),
        "y_sha256": _hash(targets),
    }


def measure_baselines(
    fitted: FittedRows, X: Matrix, y: Any, targets: NDArray[Any], clock: Clock, last_value: Any
) -> dict[str, float | None]:
    """Return the mean loss of two naive forecasts, on the rows where the model's was measured."""
    loss, rows = fitted.loss, fitted.measured.rows
    constants = [_best_constant(loss, column) for column in targets[rows].T]
    forecasts = np.broadcast_to(np.array(constants, dtype=targets.dtype), targets[rows].shape)
    latest, persistence = _latest_values(X, y, targets, clock), None
    if last_value is not None:
        if np.shape(last_value) not in (np.shape(y), targets.shape):
            raise ValueError(
                f"last_value must have the shape of y, {np.shape(y)}, got {np.shape(last_value)}."
            )
        latest = read_targets(last_value, len(targets), loss, "last_value")
    if latest is not None:
        persistence = float(loss.summarise(row_losses(loss, latest[rows], targets[rows]).mean()))
    constant = float(loss.summarise(row_losses(loss, forecasts, targets[rows]).mean()))
    return {"constant": constant, "last_value": persistence}


def _best_constant(loss: Loss, column: NDArray[Any]) -> Any:
    if loss.on_labels:
        classes, counts = np.unique(column, return_counts=True)
        return classes[counts.argmax()]
    median, width = np.median(column), np.ptp(column)

    def cost(offset: float) -> float:
        return float(loss(column, median + offset * width).mean())

    # The median is exact where the minimum of an even loss has a corner.
    start, bounds = 0.0, (-1.0, 1.0)
    if not loss.is_convex and width:  # there may be several dips, so find the deepest first
        levels = np.quantile(column, np.linspace(0, 1, _N_LEVELS), method="nearest")
        offsets = np.unique((levels - median) / width)
        best = int(np.argmin([cost(offset) for offset in offsets]))
        start = offsets[best]
        bounds = offsets[max(best - 1, 0)], offsets[min(best + 1, len(offsets) - 1)]
    found = minimize_scalar(cost, bounds=bounds, method="bounded", options={"xatol": 1e-9})
    return median + min(start, found.x, key=cost) * width


def _latest_values(X: Matrix, y: Any, targets: NDArray[Any], clock: Clock) -> FloatArray | None:
    """Find lag 1 of each output: by `make_lagged`'s names, or as the previous row's target."""
    if sparse.issparse(X) or targets.dtype.kind not in "fiub":
        return None
    try:
        features = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        features = None
    names, wanted = _names(X) or [], [f"{name}_lag1" for name in _names(y) or ["y"]]
    if len(wanted) == targets.shape[1] and set(wanted) <= set(names):
        named = np.column_stack([np.asarray(X[name], dtype=np.float64) for name in wanted])
        horizons = range(1, min(int(clock.steps[-1]) // 2 // clock.n_series, _LONGEST_HORIZON) + 1)
        return named if _are_earlier_targets(named, targets, clock, horizons) else None
    if features is None or features.ndim != 2 or len(features) < 2:
        return None
    probes = np.unique(np.linspace(1, len(features) - 1, _N_PROBES).astype(np.int64))
    columns = []
    for column in targets.T:
        # Rows where the target stood still would match any slow feature.
        moved = probes[column[probes - 1] != column[probes]]
        matches = (features[moved] == column[moved - 1, None]).sum(axis=0)
        if len(np.unique(column[moved - 1])) < 2 or matches.max() < _SHARE_OF_MATCHES * len(moved):
            return None
        columns.append(int(matches.argmax()))
    found = features[:, columns]
    return found if _are_earlier_targets(found, targets, clock, range(1, 2)) else None


def _are_earlier_targets(
    values: FloatArray, targets: NDArray[Any], clock: Clock, horizons: range
) -> bool:
    """Whether `values` repeat the targets at one of the horizons. A name alone proves nothing."""
    if not np.isfinite(values).all():
        return False
    expected = targets.astype(np.float64)
    with np.errstate(over="ignore"):
        rounded = expected.astype(np.float32)  # X may have been through float32
    # A value that fills most rows, such as a count of 0, survives many transforms.
    common = np.array([_commonest(column) for column in expected.T])

    order = np.argsort(clock.steps, kind="stable")

    def repeats(rows: IntArray, horizon: int) -> bool:
        wanted = clock.steps[rows] - horizon * clock.n_series
        earlier = order[np.searchsorted(clock.steps, wanted, sorter=order)]
        present = clock.steps[earlier] == wanted
        found, earlier = values[rows[present]], earlier[present]
        same = (found == expected[earlier]) | (found == rounded[earlier])
        telling = (expected[earlier] != common) | ~same
        if clock.step is not None:
            return bool(same.all() and telling.any(axis=0).all())
        # Without a clock, holes break some matches. A clipped target breaks them at its ends.
        outside = (found < expected.min(axis=0)) | (found > expected.max(axis=0))
        matches = (same & telling).sum(axis=0)
        enough = (matches > 0) & (matches >= _SHARE_OF_MATCHES * telling.sum(axis=0))
        return bool(enough.all() and not (outside & ~same).any())

    every = np.arange(len(values))
    unusual = np.flatnonzero((values != common).any(axis=1))
    probes = unusual[:: len(unusual) // _N_PROBES + 1]
    return any(repeats(probes, horizon) and repeats(every, horizon) for horizon in horizons)


def _commonest(column: FloatArray) -> float:
    values, counts = np.unique(column, return_counts=True)
    return float(values[counts.argmax()])


def _count_features(X: Matrix) -> int | None:
    shape = list(getattr(X, "shape", ()))
    return int(shape[1]) if len(shape) > 1 else None


def _names(table: Any) -> list[str] | None:
    columns = getattr(table, "column_names", getattr(table, "columns", None))
    name = getattr(table, "name", None)
    if columns is None or len(getattr(table, "shape", ())) == 1:
        return None if name in (None, "") else [str(name)]
    return [str(column) for column in columns]


def _hash(values: Any) -> str:
    """Hash the values alone, so that the same numbers agree in any container."""
    digest = hashlib.sha256()
    if sparse.issparse(values):
        matrix = sparse.csr_matrix(values, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        parts = matrix.indptr.astype("<i8"), matrix.indices.astype("<i8"), matrix.data.astype("<f8")
        digest.update(b"".join(part.tobytes() for part in parts))
        return digest.hexdigest()
    try:
        digest.update(np.ascontiguousarray(values, dtype="<f8").tobytes())
    except (TypeError, ValueError):
        digest.update(repr(np.asarray(values, dtype=object).tolist()).encode())
    return digest.hexdigest()
