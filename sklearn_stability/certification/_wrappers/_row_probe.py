"""Try a user's function on made-up rows, to catch the likes of ``X.rolling(7).mean()``."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray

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


def _same_without_the_rest(
    step: Any, container: _Container, rows: FloatArray, kept: IntArray
) -> bool | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            whole, part = (
                _numbers(step.transform(container(rows[positions], positions)))
                for positions in (np.arange(len(rows)), kept)
            )
    except Exception:  # a user's function may fail in any way on rows that it did not expect
        return None
    if len(whole) != len(rows) or whole[kept].shape != part.shape:
        return False
    if np.isnan(whole).all():
        return None
    return bool(np.allclose(whole[kept], part, rtol=1e-9, atol=1e-12, equal_nan=True))


def _numbers(output: Any) -> FloatArray:
    return np.asarray(output.toarray() if sparse.issparse(output) else output, dtype=np.float64)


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
