"""What `make_lagged` returns: the rows, and all that belongs to the call that made them."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import Matrix
from sklearn_stability.mixing import Mixing, PanelMixing, WindowedMixing, check_mixing, is_windowed
from sklearn_stability.timeseries._clock import Clock
from sklearn_stability.timeseries._times import Times, usual_spacing


class IncompleteWindowWarning(UserWarning):
    """`make_lagged` dropped rows whose target or lags fell on a hole or a missing value.

    See Also
    --------
    make_lagged : Build the rows of a forecasting problem from one time series, or from a table of
        several.
    """


@stored
@dataclass(frozen=True, eq=False)
class RowDetails:
    """The labels and the window of some lagged rows, and the rows that come next."""

    times: Times
    longest_lag: int
    longest_horizon: int
    #: Each row's place in `labels`, or None for a single series.
    series: NDArray[Any] | None
    labels: NDArray[Any] | None
    #: None if no series has all that its next row needs.
    next_X: Matrix
    next_times: Times | None
    next_series: NDArray[Any]
    #: Why some series have no next row, or empty.
    next_problem: str
    #: What a lag counts: the step as text, "rows", or None if the series came with no times.
    step: str | None = None


class LaggedRows(tuple[Any, ...]):
    """The rows that `make_lagged` built. It unpacks as ``X, y``, like the tuple that it is.

    Attributes
    ----------
    X : array or dataframe of shape (n_rows, n_features)
        The features, in time order.
    y : array, series or dataframe of shape (n_rows,) or (n_rows, n_outputs)
        The targets.
    times : ndarray of shape (n_rows,)
        The time of each target (in UTC if it has a zone), or its position if there is no clock.
    ids : ndarray of shape (n_rows,) or None
        The series of each row, if there are several.
    groups : ndarray of shape (n_rows,)
        The times and ids together, to pass as ``groups`` to a splitter or a model, and as ``times``
        to a report. A pandas `X` does not need it, since its index holds both.
    next_X : array or dataframe of shape (n_series, n_features)
        The features of the forecast that is still to be made, from the last value of each series.
    next_times, next_ids : ndarray of shape (n_series,) or None
        The time and the series that each of those forecasts is for.

    See Also
    --------
    make_lagged : Builds the rows.
    """

    _details: RowDetails

    @property
    def X(self) -> Matrix:
        """The features."""
        return self[0]

    @property
    def y(self) -> Matrix:
        """The targets."""
        return self[1]

    @property
    def times(self) -> Times:
        """The time of each target."""
        return self._details.times

    @property
    def ids(self) -> NDArray[Any] | None:
        """The series of each row, or None if there is one series."""
        labels = self._details.labels
        return None if labels is None else labels[self._details.series]

    @property
    def groups(self) -> NDArray[Any]:
        """The times and, for several series, their numbers, in one array."""
        if self._details.series is None:
            return self.times
        groups = np.empty(len(self.times), dtype=[("time", self.times.dtype), ("id", np.int64)])
        groups["time"], groups["id"] = self.times, self._details.series
        return groups

    @property
    def next_X(self) -> Matrix:
        """The features of the next forecast of each series."""
        if self._details.next_X is None:
            raise ValueError(self._details.next_problem)
        if self._details.next_problem:
            warnings.warn(self._details.next_problem, IncompleteWindowWarning, stacklevel=2)
        return self._details.next_X

    @property
    def next_times(self) -> Times | None:
        """The time that each next forecast is for, or None if the clock has no regular step."""
        return self._details.next_times

    @property
    def next_ids(self) -> NDArray[Any] | None:
        """The series that each next forecast is for, or None if there is one series."""
        labels = self._details.labels
        return None if labels is None else labels[self._details.next_series]

    def rate(self, mixing: Mixing) -> Mixing:
        """Return the mixing rate of these rows, given that of the series.

        Parameters
        ----------
        mixing : Mixing
            The rate of all the series and covariates together, in time steps or durations.

        Returns
        -------
        Mixing
            It allows for the overlap of the rows' windows, and for the number of series.

        Examples
        --------
        >>> from sklearn_stability import make_lagged
        >>> from sklearn_stability.mixing import MDependent
        >>> make_lagged(range(100), lags=[1, 24], horizon=3).rate(MDependent(6))
        MDependent(k=6).windowed(lags=24, horizon=3)
        """
        if is_windowed(check_mixing(mixing)):
            raise ValueError(
                f"mixing is already the rate of lagged rows: {mixing!r}. Pass the rate of the "
                "series itself, without windowed."
            )
        details = self._details
        rate = mixing.windowed(details.longest_lag, details.longest_horizon)
        instants = self.times[np.append(True, self.times[1:] != self.times[:-1])]
        series = details.series
        n_series = 1 if series is None else int(np.count_nonzero(np.bincount(series)))
        ragged = n_series * len(instants) != len(self.times)
        if isinstance(rate, WindowedMixing):
            spacing = usual_spacing(instants) if instants.dtype.kind in "mM" else None
            clock = Clock.read(len(instants), instants)
            same_step = (clock.step or "").removesuffix(" in opening hours") == details.step
            # Uneven times show no holes, though a part of them may lie on a grid that has some.
            lacks_grid = details.step == "rows" and clock.step is None
            is_full = not (clock.has_holes or ragged or lacks_grid)
            on_clock = details.step is not None and (same_step or is_full)
            rate = replace(rate, spacing=spacing, has_holes=clock.has_holes, on_clock=on_clock)
        return PanelMixing(rate, n_series, ragged) if n_series > 1 else rate
