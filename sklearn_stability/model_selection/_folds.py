"""A fold as ranges of rows, and the table that describes a list of folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import IntArray
from sklearn_stability.mixing import Mixing
from sklearn_stability.timeseries import Times, format_time


@dataclass(frozen=True)
class GappedFold:
    """A block of test rows, with the training rows before it and after it."""

    before: range
    test: range
    after: range = range(0)

    def positions(self) -> tuple[IntArray, IntArray]:
        """Return the training and the test positions."""
        before, test, after = (
            np.arange(rows.start, rows.stop, dtype=np.int64)
            for rows in (self.before, self.test, self.after)
        )
        return np.concatenate([before, after]), test

    def nearest_pairs(self) -> list[tuple[int, int]]:
        """Return the two rows that face each other across each gap, the earlier one first."""
        pairs = [(self.before[-1], self.test[0])] if self.before else []
        return pairs + ([(self.test[-1], self.after[0])] if self.after else [])

    @property
    def lag(self) -> int:
        """The smallest distance in rows from a training row to a test row."""
        return min(later - earlier for earlier, later in self.nearest_pairs())


@stored
class FoldTable(dict[str, NDArray[Any]]):
    """A dict of columns with one entry per fold, which prints as a table.

    Like ``cv_results_``, it can be passed to ``pandas.DataFrame`` or ``polars.DataFrame``.

    - ``fold``: the fold's number, from 0.
    - ``n_train``, ``n_test``: the numbers of rows.
    - ``test_first``, ``test_last``: the positions of the first and the last test row.
    - ``lag``: the smallest distance in rows from a training row to a test row.
    - ``beta``: the mixing coefficient at that lag, if there is a mixing rate.
    - ``test_first_time``, ``test_last_time``, ``time_lag``: the same by the clock, if there is
      one. Times with a zone are in UTC.

    See Also
    --------
    GapKFold : K-fold cross-validation on consecutive blocks, with a gap on both sides of the test
        block.
    GapTimeSeriesSplit : Forward cross-validation: train on the past, skip a gap, and test on what
        follows.
    FoldsDisplay : Each fold's training rows, test rows, and the gaps between them.

    Examples
    --------
    >>> from sklearn_stability.model_selection import GapKFold
    >>> GapKFold(3, gap=2).fold_table(range(12))["n_train"]
    array([6, 4, 6])
    """

    def __repr__(self) -> str:
        columns = [[name, *map(_format_cell, values)] for name, values in self.items()]
        aligned = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in columns]
        return "\n".join("  ".join(row) for row in zip(*aligned, strict=False))


def tabulate_folds(
    folds: list[GappedFold], times: Times | None, mixing: Mixing | None
) -> FoldTable:
    """Describe `folds`, with the columns that the clock and the mixing rate allow."""
    table = FoldTable(
        fold=np.arange(len(folds)),
        n_train=np.array([len(fold.before) + len(fold.after) for fold in folds]),
        n_test=np.array([len(fold.test) for fold in folds]),
        test_first=np.array([fold.test[0] for fold in folds]),
        test_last=np.array([fold.test[-1] for fold in folds]),
        lag=np.array([fold.lag for fold in folds]),
    )
    if mixing is not None:
        table["beta"] = mixing.beta(table["lag"])
    if times is not None:
        table["test_first_time"] = times[table["test_first"]]
        table["test_last_time"] = times[table["test_last"]]
        table["time_lag"] = np.array(
            [
                min(times[later] - times[earlier] for earlier, later in fold.nearest_pairs())
                for fold in folds
            ]
        )
    return table


def _format_cell(value: object) -> str:
    # Small coefficients need three digits; a numeric time needs all of its own.
    return f"{value:.3g}" if isinstance(value, float) and abs(value) <= 1 else format_time(value)
