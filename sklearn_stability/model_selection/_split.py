"""Cross-validation that leaves a gap between the training rows and the test rows."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    Duration,
    IntArray,
    Matrix,
    check_count,
    check_number,
    count_rows,
    format_duration,
)
from sklearn_stability.mixing import Mixing, check_mixing
from sklearn_stability.model_selection._folds import FoldTable, GappedFold, tabulate_folds
from sklearn_stability.timeseries import Extent, Timeline, has_durations, read_extent


class _GapSplitter(BaseCrossValidator):
    """Drops the gap around the test blocks that a subclass chooses."""

    # Timestamps arrive as groups, also when metadata routing is on.
    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}
    _fewest_splits: ClassVar[int]
    _trains_on_later_rows: ClassVar[bool]

    def __init__(
        self,
        n_splits: int = 5,
        *,
        gap: int | Duration = 0,
        mixing: Mixing | None = None,
        tolerance: float = 0.01,
    ) -> None:
        self.n_splits = check_count(n_splits, "n_splits", at_least=self._fewest_splits)
        self.gap = gap
        self.mixing = mixing
        self.tolerance = tolerance
        # A search would otherwise report bad arguments much later.
        self._required_gap(None if mixing is None or has_durations(mixing) else mixing)

    def split(
        self, X: Matrix, y: object = None, groups: object = None
    ) -> Iterator[tuple[IntArray, IntArray]]:
        """Return an iterator over the training and test positions of each fold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in time order. A pandas time index is used as their clock.
        y : object
            The targets. They are used only to check the order of their pandas index.
        groups : array-like of shape (n_samples,), default=None
            The time of each row, as timestamps, dates or numbers. It replaces a time index, and
            must agree with it on the order.

        Returns
        -------
        iterator of (ndarray, ndarray)
            Positions from 0, never index labels.
        """
        return (fold.positions() for fold in self._folds(Timeline(X, groups, y)))

    def get_n_splits(self, X: Matrix = None, y: object = None, groups: object = None) -> int:
        """Return the number of folds. The arguments are ignored.

        Parameters
        ----------
        X : object
            Ignored. It is accepted for compatibility with scikit-learn.
        y : object
            Ignored. It is accepted for compatibility with scikit-learn.
        groups : object
            Ignored. It is accepted for compatibility with scikit-learn.
        """
        return self.n_splits

    def fold_table(self, X: Matrix, y: object = None, groups: object = None) -> FoldTable:
        """Describe the folds that `split` gives for the same arguments.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in time order. A pandas time index is used as their clock.
        y : object
            The targets. They are used only to check the order of their pandas index.
        groups : array-like of shape (n_samples,), default=None
            The time of each row, as timestamps, dates or numbers. It replaces a time index, and
            must agree with it on the order.

        Returns
        -------
        FoldTable
            A dict of columns, each of shape (n_splits,), which prints as a table.
        """
        timeline = Timeline(X, groups, y)
        return tabulate_folds(self._folds(timeline), timeline.times, self._rate(timeline))

    def residual_dependence(
        self, X: Matrix, y: object = None, groups: object = None, *, mixing: Mixing | None = None
    ) -> float:
        """Return β at the smallest lag, in rows, between a training row and a test row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in time order. A pandas time index is used as their clock.
        y : object
            The targets. They are used only to check the order of their pandas index.
        groups : array-like of shape (n_samples,), default=None
            The time of each row, as timestamps, dates or numbers. It replaces a time index, and
            must agree with it on the order.
        mixing : Mixing, default=None
            The rate to judge the gap by. The default is the splitter's own.

        Returns
        -------
        float
            The dependence left across one gap, from 0 (none) to 1. A fold that trains on both
            sides of its test rows has two gaps.
        """
        rate = check_mixing(self.mixing if mixing is None else mixing)
        timeline = Timeline(X, groups, y)
        return timeline.rate_in_rows(rate).beta(min(fold.lag for fold in self._folds(timeline)))

    @abstractmethod
    def _test_blocks(self, timeline: Timeline) -> list[range]:
        """Return the test rows of each fold."""

    def _rate(self, timeline: Timeline) -> Mixing | None:
        return None if self.mixing is None else timeline.rate_in_rows(self.mixing)

    def _required_gap(self, rate: Mixing | None) -> Extent:
        gap = read_extent(self.gap, "gap", allow_empty=True)
        tolerance = check_number(self.tolerance, "tolerance", at_least=0, at_most=1)
        return gap if rate is None else replace(gap, rows=max(gap.rows, rate.gap(tolerance)))

    def _folds(self, timeline: Timeline) -> list[GappedFold]:
        rate = self._rate(timeline)
        gap = self._required_gap(rate)
        timeline.require_clock(gap, "gap")
        tests = self._test_blocks(timeline)
        folds = [GappedFold(range(timeline.stop_before(test.start, gap)), test) for test in tests]
        if self._trains_on_later_rows:
            folds = [
                replace(fold, after=range(timeline.start_after(test.stop, gap), timeline.n_rows))
                for fold, test in zip(folds, tests, strict=True)
            ]
        for number, fold in enumerate(folds):
            if not fold.before and not fold.after:
                raise ValueError(
                    f"{self._describe_gap(rate)} leaves fold {number} with no training rows. The "
                    f"largest gap that would work is {self._largest_gap(timeline, tests, gap)}. "
                    "Shorten the gap, change n_splits, or use more rows."
                )
        if gap.nanoseconds and all(fold.lag == 1 for fold in folds):
            nearest = min(
                timeline.nanoseconds_between(*pair)
                for fold in folds
                for pair in fold.nearest_pairs()
            )
            warnings.warn(
                f"gap={self.gap!r} drops no row, since the nearest training row is already "
                f"'{format_duration(nearest)}' from a test row. Check its unit, or use gap=0.",
                UserWarning,
                stacklevel=4,
            )
        return folds

    def _describe_gap(self, rate: Mixing | None) -> str:
        if rate is None:
            return f"gap={self.gap!r}"
        return (
            f"gap={self.gap!r}, with the {rate.gap(self.tolerance)} rows that mixing "
            f"needs at tolerance={self.tolerance:g},"
        )

    def _largest_gap(self, timeline: Timeline, tests: list[range], gap: Extent) -> str:
        """Describe the largest gap that leaves every fold some rows to train on."""
        first_instant_end, last_instant_start = int(timeline.cuts[1]) - 1, int(timeline.cuts[-2])
        reaches = [
            [(first_instant_end, test[0])]
            + ([(test[-1], last_instant_start)] if self._trains_on_later_rows else [])
            for test in tests
        ]
        rows = min(max(last - first - 1 for first, last in pairs) for pairs in reaches)
        if gap.nanoseconds is None:
            return f"{rows} rows"
        time = min(max(timeline.nanoseconds_between(*pair) for pair in pairs) for pairs in reaches)
        return f"{rows} rows, or any duration shorter than '{format_duration(time)}'"

    def _require_instants(self, timeline: Timeline, needed: int) -> None:
        if timeline.n_instants < needed:
            what = "rows" if timeline.n_instants == timeline.n_rows else "distinct times"
            raise ValueError(
                f"n_splits={self.n_splits} needs at least {needed} {what}, "
                f"got {timeline.n_instants} (n_samples={timeline.n_rows})."
            )


@stored
class GapTimeSeriesSplit(_GapSplitter):
    """Forward cross-validation: train on the past, skip a gap, and test on what follows.

    On plain arrays the folds are those of scikit-learn's ``TimeSeriesSplit``. If the rows have a
    clock (a pandas time index, or times passed as ``groups``), their order is checked, sizes may
    be durations, and rows with equal times are never separated.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds. One fold is a single hold-out.
    gap : int, str or timedelta, default=0
        The number of rows to drop before each test block, or a duration such as ``"24h"``, which
        drops every row that is at most so long before it.
    mixing : Mixing, default=None
        The mixing rate of the rows. At least ``mixing.gap(tolerance)`` rows are dropped; if `gap`
        is given too, the larger of the two holds. Durations in it need timestamps.
    tolerance : float, default=0.01
        The largest β to leave across the gap. It is used only with `mixing`.
    max_train_size : int, str or timedelta, default=None
        Train on at most this many of the latest rows before the gap, or on this much time.
    test_size : int, str or timedelta, default=None
        The rows, or the time, in each test block. By default a block holds
        ``n // (n_splits + 1)`` of the ``n`` distinct times.

    See Also
    --------
    GapKFold : K-fold cross-validation on consecutive blocks, with a gap on both sides of the test
        block.
    FoldsDisplay : Each fold's training rows, test rows, and the gaps between them.

    Examples
    --------
    >>> from sklearn_stability.mixing import MDependent
    >>> cv = GapTimeSeriesSplit(2, mixing=MDependent(2))
    >>> for train, test in cv.split(range(12)):
    ...     print(train, test)
    [0 1] [4 5 6 7]
    [0 1 2 3 4 5] [ 8  9 10 11]
    >>> cv.fold_table(range(12))
    fold  n_train  n_test  test_first  test_last  lag  beta
       0        2       4           4          7    3     0
       1        6       4           8         11    3     0
    """

    _fewest_splits = 1
    _trains_on_later_rows = False

    def __init__(
        self,
        n_splits: int = 5,
        *,
        gap: int | Duration = 0,
        mixing: Mixing | None = None,
        tolerance: float = 0.01,
        max_train_size: int | Duration | None = None,
        test_size: int | Duration | None = None,
    ) -> None:
        super().__init__(n_splits, gap=gap, mixing=mixing, tolerance=tolerance)
        self.max_train_size = max_train_size
        self.test_size = test_size
        for name, size in (("max_train_size", max_train_size), ("test_size", test_size)):
            if size is not None:
                read_extent(size, name)

    def _test_blocks(self, timeline: Timeline) -> list[range]:
        self._require_instants(timeline, self.n_splits + 1)
        if self.test_size is None:
            instants = timeline.n_instants // (self.n_splits + 1)
            cuts = timeline.cuts[::-instants][: self.n_splits + 1].tolist()
        else:
            size = read_extent(self.test_size, "test_size")
            timeline.require_clock(size, "test_size")
            cuts = [timeline.n_rows]
            for _ in range(self.n_splits):
                cuts.append(timeline.cut_at_or_before(timeline.start_of_last(size, cuts[-1])))
            if cuts[-1] == 0:
                raise ValueError(
                    f"n_splits={self.n_splits} blocks of test_size={self.test_size!r} leave none "
                    f"of the {timeline.n_rows} rows to train on. Lower one of them."
                )
        return [range(start, stop) for start, stop in pairwise(reversed(cuts))]

    def _folds(self, timeline: Timeline) -> list[GappedFold]:
        folds = super()._folds(timeline)
        if self.max_train_size is None:
            return folds
        size = read_extent(self.max_train_size, "max_train_size")
        timeline.require_clock(size, "max_train_size")
        for number, fold in enumerate(folds):
            stop = fold.before.stop
            start = timeline.cut_at_or_after(timeline.start_of_last(size, stop))
            if start == stop:
                raise ValueError(
                    f"max_train_size={self.max_train_size!r} leaves fold {number} with no training "
                    f"rows, since its last {stop - timeline.cut_at_or_before(stop - 1)} rows share "
                    "one time and stay together. Raise max_train_size."
                )
            folds[number] = replace(fold, before=range(start, stop))
        return folds


@stored
class GapKFold(_GapSplitter):
    """K-fold cross-validation on consecutive blocks, with a gap on both sides of the test block.

    Every row is tested once. On plain arrays the test blocks are those of scikit-learn's
    ``KFold``. If the rows have a clock (a pandas time index, or times passed as ``groups``), their
    order is checked, the gap may be a duration, and rows with equal times are never separated.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    gap : int, str or timedelta, default=0
        The number of rows to drop on each side of the test block, or a duration such as
        ``"24h"``, which drops every row that is at most so far from it.
    mixing : Mixing, default=None
        The mixing rate of the rows. At least ``mixing.gap(tolerance)`` rows are dropped on each
        side; if `gap` is given too, the larger of the two holds. Durations in it need timestamps.
    tolerance : float, default=0.01
        The largest β to leave across a gap. It is used only with `mixing`.

    See Also
    --------
    GapTimeSeriesSplit : Forward cross-validation: train on the past, skip a gap, and test on what
        follows.
    FoldsDisplay : Each fold's training rows, test rows, and the gaps between them.

    Examples
    --------
    >>> for train, test in GapKFold(3, gap=1).split(range(9)):
    ...     print(train, test)
    [4 5 6 7 8] [0 1 2]
    [0 1 7 8] [3 4 5]
    [0 1 2 3 4] [6 7 8]
    """

    _fewest_splits = 2
    _trains_on_later_rows = True

    def _test_blocks(self, timeline: Timeline) -> list[range]:
        self._require_instants(timeline, self.n_splits)
        size, n_larger = divmod(timeline.n_instants, self.n_splits)
        cuts = [timeline.cuts[k * size + min(k, n_larger)] for k in range(self.n_splits + 1)]
        return [range(start, stop) for start, stop in pairwise(cuts)]


@stored
class InSampleSplit(BaseCrossValidator):
    """One fold that trains on all the rows and scores on the same rows.

    Use it to search by a bound, which needs no held-out rows. With an ordinary scorer it gives the
    training score, which favours the candidate that overfits most.

    See Also
    --------
    make_bound_scorer : Return a scorer of minus the bound, for `GridSearchCV` with
        ``cv=InSampleSplit()``.
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.

    Examples
    --------
    >>> list(InSampleSplit().split(range(3)))
    [(array([0, 1, 2]), array([0, 1, 2]))]
    """

    # Accepting groups lets it stand in for a gapped splitter when metadata routing is on.
    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def split(
        self, X: Matrix, y: object = None, groups: object = None
    ) -> Iterator[tuple[IntArray, IntArray]]:
        """Yield all positions as both training and test rows. `y` and `groups` are ignored.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows. Only their number is used.
        y : object
            Ignored. It is accepted for compatibility with scikit-learn.
        groups : object
            Ignored. It is accepted for compatibility with scikit-learn.
        """
        rows = np.arange(count_rows(X), dtype=np.int64)
        yield rows, rows.copy()

    def get_n_splits(self, X: Matrix = None, y: object = None, groups: object = None) -> int:
        """Return 1. The arguments are ignored.

        Parameters
        ----------
        X : object
            Ignored. It is accepted for compatibility with scikit-learn.
        y : object
            Ignored. It is accepted for compatibility with scikit-learn.
        groups : object
            Ignored. It is accepted for compatibility with scikit-learn.
        """
        return 1
