"""Forward folds: disjoint test blocks, each after its own training rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from sklearn_stability._utils import IntArray, Matrix, check_count, count_rows
from sklearn_stability.timeseries._times import Times

_WAY_OUT = "Use a forward splitter, such as GapTimeSeriesSplit or TimeSeriesSplit."


@dataclass(frozen=True, eq=False)
class Fold:
    """Training rows, and the later rows on which their model is tested."""

    train: IntArray
    test: IntArray

    @property
    def lags(self) -> IntArray:
        """How far each test row lies after the last training row."""
        return np.asarray(self.test - self.train.max())

    def __str__(self) -> str:
        return (
            f"the fold that trains on rows {self.train.min():,} to {self.train.max():,} and tests "
            f"on rows {self.test[0]:,} to {self.test[-1]:,}"
        )


def forward_folds(
    cv: Any, X: Matrix, times: Times | None, groups: Any, max_train_size: int | None
) -> list[Fold]:
    """Split by `cv`, refusing anything but disjoint test blocks that follow their training rows."""
    n_rows = count_rows(X)
    kept = n_rows if max_train_size is None else check_count(max_train_size, "max_train_size")
    if isinstance(cv, Integral):
        starts = _starts_after_first_quarter(n_rows, check_count(cv, "cv"), times)
        return [
            Fold(np.arange(max(start - kept, 0), start), np.arange(start, stop))
            for start, stop in pairwise([*starts.tolist(), n_rows])
        ]
    splitter = check_cv(cv)
    if groups is None and get_routing_for_object(splitter).consumes("split", ["groups"]):
        groups = times  # they may have come from y, which the splitter does not see
    # The target is withheld, so that the folds cannot depend on it.
    arguments = (X, np.zeros(n_rows)) if groups is None else (X, np.zeros(n_rows), groups)
    return _checked_folds(splitter.split(*arguments), n_rows, kept)


def _checked_folds(splits: Iterable[tuple[Any, Any]], n_rows: int, kept: int) -> list[Fold]:
    folds, positions = [], np.arange(n_rows)
    for number, split in enumerate(splits):
        train, test = (_select(positions, rows, number) for rows in split)
        test = np.sort(test)
        if train.max() >= test[0]:
            raise ValueError(
                f"cv is not forward: fold {number} trains on row {train.max()} and tests on row "
                f"{test[0]}, but every test row must follow every training row. {_WAY_OUT}"
            )
        if kept < n_rows:
            train = np.sort(train, kind="stable")[-kept:].copy()  # a view would keep them all
        folds.append(Fold(train, test))
    if not folds:
        raise ValueError(f"cv gave no folds; a generator can be used only once. {_WAY_OUT}")
    uses = np.bincount(np.concatenate([fold.test for fold in folds]))
    if uses.max() > 1:
        raise ValueError(f"cv tests on row {uses.argmax()} more than once. {_WAY_OUT}")
    return sorted(folds, key=lambda fold: int(fold.test[0]))


def _starts_after_first_quarter(n_rows: int, n_folds: int, times: Times | None) -> IntArray:
    first = min(-(-n_rows // 4), n_rows - n_folds)
    if first > 0:
        starts = first + np.arange(n_folds, dtype=np.int64) * (n_rows - first) // n_folds
        if times is not None:
            starts = np.searchsorted(times, times[starts])  # equal times stay on one side
        if np.all(np.diff(starts, prepend=0) > 0):
            return starts
    raise ValueError(
        f"n_samples={n_rows} has too few rows or distinct times for {n_folds} forward folds. "
        "Pass more rows, or a smaller cv."
    )


def _select(positions: IntArray, rows: Any, number: int) -> IntArray:
    try:
        # Indexing resolves masks and negative positions as the estimator's own indexing would.
        selected: IntArray = positions[np.asarray(rows)]
    except IndexError as error:
        raise ValueError(f"cv must give row positions, but fold {number} has: {error}") from error
    if selected.ndim != 1 or selected.size == 0:
        raise ValueError(f"cv gave fold {number} no training rows or no test rows. {_WAY_OUT}")
    return selected
