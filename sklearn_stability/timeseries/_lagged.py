"""Turn a time series into rows of past values and a future target."""

import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Literal, overload

import numpy as np

from sklearn_stability._utils import Duration, FloatArray, IntArray, Matrix, check_count
from sklearn_stability.timeseries._columns import (
    Columns,
    features_like,
    is_pandas,
    read_columns,
    targets_like,
)
from sklearn_stability.timeseries._panel import place_rows
from sklearn_stability.timeseries._times import Times, format_time


class IncompleteWindowWarning(UserWarning):
    """`make_lagged` dropped rows whose target or lags fell on a hole or a missing value."""


@overload
def make_lagged(
    series: Matrix,
    lags: int | Iterable[int],
    *,
    horizon: int = ...,
    covariates: Matrix = ...,
    covariate_lags: int | Iterable[int] | None = ...,
    times: Matrix = ...,
    step: Duration | float | None = ...,
    return_times: Literal[False] = ...,
) -> tuple[Matrix, Matrix]: ...
@overload
def make_lagged(
    series: Matrix,
    lags: int | Iterable[int],
    *,
    horizon: int = ...,
    covariates: Matrix = ...,
    covariate_lags: int | Iterable[int] | None = ...,
    times: Matrix = ...,
    step: Duration | float | None = ...,
    return_times: Literal[True],
) -> tuple[Matrix, Matrix, Times]: ...
def make_lagged(
    series: Matrix,
    lags: int | Iterable[int],
    *,
    horizon: int = 1,
    covariates: Matrix = None,
    covariate_lags: int | Iterable[int] | None = None,
    times: Matrix = None,
    step: Duration | float | None = None,
    return_times: bool = False,
) -> tuple[Matrix, ...]:
    """Build the rows of a forecasting problem from a time series.

    The row whose target is ``series[t]`` is forecast from the origin ``t - horizon``. Its lag
    ``k`` is the value ``k - 1`` steps before the origin, so lag 1 is the latest value known. With
    lags up to ``d``, a row spans ``d + horizon`` steps, and the mixing rate of the rows is
    ``mixing.windowed(d, horizon)``. A rate counts rows, so with ``s`` series in the index, a
    dependence of ``k`` steps after windowing is ``MDependent(s * k + s - 1)``.

    Parameters
    ----------
    series : array-like of shape (n,) or (n, n_outputs)
        The values, in time order, with NaN or null for missing ones. A pandas index of id and
        time holds several series: lags stay within each, and the rows come out in time order.
    lags : int or list of int
        A count ``d``, which means lags 1 to ``d``, or the lags themselves. It may be 0 if there are
        covariates and `covariate_lags`.
    horizon : int, default=1
        How many steps after the origin the target lies.
    covariates : array-like of shape (n,) or (n, n_covariates), default=None
        Other series, observed at the same times. They are never read after the origin.
    covariate_lags : int or list of int, default=None
        The lags of the covariates. The default is `lags`.
    times : array-like of shape (n,), default=None
        Timestamps, dates as text, or numbers. The default is the pandas time index of `series`, if
        it has one. With no clock, one row is one step.
    step : str, timedelta, pandas offset or number, default=None
        A duration such as ``"1h"``, a calendar step (``"1mo"``, ``"1q"``, ``"1y"``, or ``"B"`` for
        weekdays), a number if the times are numbers, or ``"rows"`` to ignore holes in the clock.
        The default is the index's ``freq``, or else the most common distance between rows.
    return_times : bool, default=False
        Whether to return the time of each row too, to pass to a splitter as ``groups``.

    Returns
    -------
    X : array or dataframe of shape (n_rows, n_features)
        New float64 values in the library of `series`: each column of `series` and then each
        covariate, at increasing lags, named like ``"load_lag1"``. A pandas index is the target's.
    y : array, series or dataframe of shape (n_rows,) or (n_rows, n_outputs)
        The targets, in the same kind of container as `series`.
    times : ndarray of shape (n_rows,)
        Only with `return_times`: each target's time (in UTC if it has a zone), or its position in
        `series` if there is no clock.

    Warns
    -----
    IncompleteWindowWarning
        With the number of rows dropped because a value that they need is missing.

    Examples
    --------
    >>> X, y = make_lagged([10, 11, 12, 13, 14], lags=2, horizon=2)
    >>> X
    array([[11., 10.],
           [12., 11.]])
    >>> y
    array([13., 14.])
    """
    horizon = check_count(horizon, "horizon")
    target = read_columns(series, "series", "y")
    n_values = len(target.values)
    own_lags = _read_lags(lags, "lags", n_values)
    inputs = [(target, own_lags)]
    if covariates is not None:
        other_lags = (
            own_lags
            if covariate_lags is None
            else _read_lags(covariate_lags, "covariate_lags", n_values)
        )
        inputs.append((_read_covariates(covariates, series, n_values), other_lags))
    elif covariate_lags is not None:
        raise ValueError("covariate_lags was given without covariates.")
    if not inputs[-1][1]:
        empty = "lags" if covariate_lags is None else "covariate_lags"
        raise ValueError(f"{empty} must give at least one lag, such as 4 or [1, 24].")

    placed = place_rows(series, covariates, times, step, n_values)
    reach = max(chosen[-1] for _, chosen in inputs if chosen) + horizon - 1
    n_steps = int(placed.ages.max()) + 1 if n_values else 0
    if reach >= n_steps:
        raise ValueError(
            f"One row spans {reach + 1} steps (the longest lag plus the horizon), but series "
            f"spans only {n_steps}. Shorten lags or horizon."
        )
    if any(chosen[n_values:] for _, chosen in inputs):
        raise ValueError(f"There are more lags than the {n_values} rows of series. Shorten lags.")
    names = _feature_names(inputs)
    candidates = np.flatnonzero(placed.ages >= reach)
    candidates = candidates[np.argsort(placed.times[candidates], kind="stable")]
    origins = placed.steps[candidates] - horizon
    features = np.hstack(
        [
            _look_back(columns.values[placed.rows], placed.steps, origins, chosen)
            for columns, chosen in inputs
        ]
    )
    rows, clock = placed.rows[candidates], placed.times[candidates]
    complete = ~(np.isnan(features).any(axis=1) | np.isnan(target.values[rows]).any(axis=1))
    _report_incomplete(complete, clock, placed.step_text)

    X = features_like(series, features[complete], names, rows[complete])
    y = targets_like(series, target, rows[complete])
    return (X, y, clock[complete]) if return_times else (X, y)


def _read_lags(lags: int | Iterable[int], name: str, n_values: int) -> range | list[int]:
    if not isinstance(lags, Iterable):
        return range(1, check_count(lags, name, at_least=0) + 1)
    each = f"Each of {name} (1 is the latest value)"
    if isinstance(lags, range) and lags:
        check_count(min(lags[0], lags[-1]), each)
        return lags if lags.step > 0 else lags[::-1]
    # More lags than rows are refused later, so the rest need not be read.
    listed = sorted(check_count(lag, each) for lag in islice(lags, n_values + 1))
    if len(set(listed)) < len(listed):
        raise ValueError(f"{name} lists a lag twice: {Counter(listed).most_common(1)[0][0]}.")
    return listed


def _read_covariates(covariates: Matrix, series: Matrix, n_values: int) -> Columns:
    columns = read_columns(covariates, "covariates", "x")
    if len(columns.values) != n_values:
        raise ValueError(
            f"covariates has {len(columns.values)} rows and series has {n_values}. "
            "Join them on their times first."
        )
    if is_pandas(series) and is_pandas(covariates) and not _same_index(series, covariates):
        raise ValueError(
            "covariates and series have different indexes, so their rows may not be simultaneous. "
            "Use covariates.reindex(series.index)."
        )
    return columns


def _same_index(series: Matrix, covariates: Matrix) -> bool:
    # Unlike Index.equals, == sees through time zones; unlike ==, equals matches missing labels.
    first, second = series.index, covariates.index
    return bool(first.equals(second) or (first.nlevels == second.nlevels and all(first == second)))


def _feature_names(inputs: list[tuple[Columns, range | list[int]]]) -> list[str]:
    counts = Counter(name for columns, lags in inputs if lags for name in columns.names)
    name, count = counts.most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"{count} columns of series and covariates are named {name!r}. Rename one."
        )
    return [
        f"{name}_lag{lag}" for columns, lags in inputs for name in columns.names for lag in lags
    ]


def _look_back(
    values: FloatArray, steps: IntArray, origins: IntArray, lags: range | list[int]
) -> FloatArray:
    """Return each column at each lag from each origin, with NaN where there is no such row."""
    lagged = np.empty((len(lags), len(origins), values.shape[1]))
    for number, lag in enumerate(lags):
        wanted = origins - (lag - 1)
        found = np.searchsorted(steps, wanted)
        lagged[number] = values[found]
        lagged[number, steps[found] != wanted] = np.nan
    return lagged.transpose(1, 2, 0).reshape(len(origins), -1)


def _report_incomplete(complete: Matrix, clock: Times, step_text: str) -> None:
    if not complete.any():
        raise ValueError(
            f"No window is complete: with a step of {step_text}, each of the {len(complete)} needs "
            "a value that is missing. Check step, use fewer lags, or drop columns that are empty."
        )
    if not complete.all():
        warnings.warn(
            f"Dropped {np.count_nonzero(~complete)} of {len(complete)} rows because a value that "
            f"they need is missing (a hole in time, or NaN), with a step of {step_text}. The first "
            f"has its target at {format_time(clock[np.argmin(complete)])}.",
            IncompleteWindowWarning,
            stacklevel=3,
        )
