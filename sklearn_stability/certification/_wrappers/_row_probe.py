"""Try a user's function on a few rows, to catch the likes of ``X.rolling(7).mean()``."""

import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray, count_rows, take_rows
from sklearn_stability.certification._wrappers._calendar_use import MOST_ROWS, find_cycle

_CELLS, _MOST_ROWS, _FEWEST_ROWS = 2**20, 4096, 64
_Container = Callable[[FloatArray, IntArray], Any]


def acts_on_each_row(step: Any) -> bool | None:
    """Whether a fitted transformer gives a row the same output when other rows are taken away.

    None means that it could not be run on made-up rows. True is evidence, and no proof.
    """
    n_features = getattr(step, "n_features_in_", None)
    if n_features is None:
        return None
    random = np.random.default_rng(0)
    n_rows = min(max(_CELLS // n_features, _FEWEST_ROWS), _MOST_ROWS)
    clean = random.uniform(0.1, 0.9, size=(n_rows, n_features))
    # Imputation mixes rows only where values are missing.
    holed = np.where(random.random(clean.shape) < 0.1, np.nan, clean)
    # Grouping mixes rows only where values repeat.
    repeated = random.integers(1, 6, size=clean.shape).astype(np.float64)
    # Half of the rows often keep a column's extreme, and a few rows seldom do.
    subsets = [np.flatnonzero(random.random(n_rows) < 0.5), np.array([7, 23, 55])]
    verdicts = [
        _same_without_the_rest(step, container, rows, kept)
        for container in _containers(step)
        for rows in (clean, holed, repeated)
        for kept in subsets
    ]
    reached = [verdict for verdict in verdicts if verdict is not None]
    return all(reached) if reached else None


def cycle_read_by_step(step: Any) -> str:
    """Give a fitted transformer made-up rows at later dates, and return what `find_cycle` finds."""
    n_features, pandas = getattr(step, "n_features_in_", None), sys.modules.get("pandas")
    if n_features is None or pandas is None:
        return ""
    rows = np.random.default_rng(0).uniform(0.1, 0.9, size=(MOST_ROWS, n_features))
    days = pandas.date_range("1995-01-01", periods=MOST_ROWS, freq="173D")
    # Code that takes dates may fail on row numbers, and the reverse.
    for index in days, None:
        frame = pandas.DataFrame(rows, index, getattr(step, "feature_names_in_", None))
        if (before := _output(step, frame.copy())) is not None:
            return find_cycle(frame, partial(_gives, step, before))
    return ""


def drops_index(step: Any) -> bool:
    """Whether a fitted transformer is seen to return a pandas table with another index."""
    if (frame := _labelled_rows(step, shift=3)) is None:
        return False
    with suppress(Exception), warnings.catch_warnings():  # as in `_output`
        warnings.simplefilter("ignore")
        output = step.transform(frame.copy())
        return hasattr(output, "iloc") and not output.index.equals(frame.index)
    return False


def depends_on_index(step: Any) -> bool:
    """Whether a fitted transformer's output is seen to change when the row labels are shuffled."""
    plain = _labelled_rows(step, shift=0)
    return plain is not None and changes_output(step, plain, _labelled_rows(step, shift=3))


def _labelled_rows(step: Any, shift: int) -> Any:
    n_features, pandas = getattr(step, "n_features_in_", None), sys.modules.get("pandas")
    if n_features is None or pandas is None:
        return None
    rows = np.random.default_rng(0).uniform(0.1, 0.9, size=(8, n_features))
    names = getattr(step, "feature_names_in_", None)
    return pandas.DataFrame(rows, np.roll(np.arange(8), shift), names)


def changes_output(step: Any, X: Any, other: Any) -> bool:
    """Whether a fitted transformer is seen to give two tables different outputs."""
    before = _output(step, X)
    return before is not None and not _gives(step, before, other)


def changes_alone(step: Any, X: Any) -> bool:
    """Whether a fitted transformer is seen to give some row of X another output on its own."""
    rows = np.arange(count_rows(X))
    together = _output(step, take_rows(X, rows))
    if together is None or len(together) != len(rows):
        return False
    finite = np.where(np.isfinite(together), together, 0.0)
    # Wide enough for float32, while a column of rounding errors changes by its whole spread.
    allowed = 1e-2 * np.ptp(finite, axis=0) + 1e-5 * np.abs(finite).max(axis=0)
    for row in rows:
        alone = _output(step, take_rows(X, rows[[row]]))
        if alone is not None and alone.shape == together[[row]].shape:
            with np.errstate(invalid="ignore"):
                if np.any(np.abs(alone - together[[row]]) > allowed):
                    return True
    return False


def _gives(step: Any, expected: FloatArray, X: Any) -> bool:
    output = _output(step, X)
    return output is not None and _agree(output, expected)


def _same_without_the_rest(
    step: Any, container: _Container, rows: FloatArray, kept: IntArray
) -> bool | None:
    whole, part = (
        _output(step, container(rows[positions], positions))
        for positions in (np.arange(len(rows)), kept)
    )
    if whole is None or part is None:
        return None
    if len(whole) != len(rows) or whole[kept].shape != part.shape:
        return False
    return None if np.isnan(whole).all() else _agree(whole[kept], part)


def _output(step: Any, X: Any) -> FloatArray | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            output = step.transform(X)
            return np.asarray(output.toarray() if sparse.issparse(output) else output, np.float64)
    except Exception:  # a user's function may fail in any way on rows that it did not expect
        return None


def _agree(one: FloatArray, other: FloatArray) -> bool:
    return one.shape == other.shape and np.allclose(one, other, 1e-9, 1e-12, equal_nan=True)


def _containers(step: Any) -> list[_Container]:
    """Return each way in which the step may have been given its training rows."""
    names = getattr(step, "feature_names_in_", None)
    containers: list[_Container] = [] if names is not None else [lambda rows, positions: rows]
    if "pandas" in sys.modules:
        containers.append(partial(_pandas_frame, names))
    if "polars" in sys.modules and names is not None:
        containers.append(lambda rows, _: sys.modules["polars"].DataFrame(rows, list(names)))
    return containers


def _pandas_frame(names: Any, rows: FloatArray, positions: IntArray) -> Any:
    hours = positions.astype("datetime64[h]").astype("datetime64[s]")
    return sys.modules["pandas"].DataFrame(rows, hours, names)
