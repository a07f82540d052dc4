"""X, y and groups are paired by position. Find labels which show that they should not be."""

import warnings
from typing import Any

import numpy as np

from sklearn_stability._utils import Matrix
from sklearn_stability.timeseries._ids import ids_of_rows
from sklearn_stability.timeseries._labels import index_levels, names_time
from sklearn_stability.timeseries._times import holds_times


def doubt_about_pairing(X: Matrix, y: Any, groups: Any = None) -> str:
    """Say how the labels of X, y and groups put the same rows in different orders, if they do."""
    ours, theirs = index_levels(X), index_levels(y)
    if ours and theirs and len(X) == len(y) and not X.index.equals(y.index):
        names = [level.name for level in theirs]
        for place, level in enumerate(ours):
            is_named = level.name is not None and level.name in names
            other = names.index(level.name) if is_named else place
            if (is_named or len(ours) == len(theirs)) and _is_reordered(level, theirs[other]):
                row = int(np.argmax(np.asarray(level, object) != np.asarray(theirs[other], object)))
                return (
                    f"X and y have the same labels in different orders: row {row} is "
                    f"{level[row]} in X, and {theirs[other][row]} in y."
                )
    if "id" in (getattr(getattr(groups, "dtype", None), "names", None) or ()):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its doubts are about building lags
            indexed = ids_of_rows(len(groups), groups["time"], X, y)
        given = ids_of_rows(len(groups), groups)
        if indexed is not None and given is not None and not _refines(given, indexed):
            return "The ids in groups and those in the index put the rows in different series."
    return ""


def _is_reordered(one: Any, other: Any) -> bool:
    # A fresh index says nothing, and a month or an hour comes round again if y is labelled later.
    if any(_is_fresh(at) or (names_time(at) and not holds_times(at)) for at in (one, other)):
        return False
    if one.dtype.kind != other.dtype.kind or one.astype(object).equals(other.astype(object)):
        return False
    return set(one.unique()) == set(other.unique())


def _is_fresh(level: Any) -> bool:
    return level.dtype.kind in "iu" and np.array_equal(level, np.arange(len(level)))


def _refines(ids: Any, others: Any) -> bool:
    """Whether the rows of each id share one of the others. The index may lack some of the ids."""
    chosen = np.zeros(ids.max() + 1, dtype=np.int64)
    chosen[ids] = others
    return bool(np.array_equal(chosen[ids], others))
