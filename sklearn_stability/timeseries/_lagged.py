"""Turn a time series into rows of past values and a future target."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas

from sklearn_stability._utils import Duration, Matrix, check_count
from sklearn_stability.timeseries._clock import Clock
from sklearn_stability.timeseries._columns import is_pandas, read_columns
from sklearn_stability.timeseries._ids import check_spelling, number_ids
from sklearn_stability.timeseries._lagged_rows import LaggedRows, RowDetails
from sklearn_stability.timeseries._layout import Lags, Layout
from sklearn_stability.timeseries._long_table import check_alignment, split_table
from sklearn_stability.timeseries._panel import place_rows
from sklearn_stability.timeseries._problem import Problem
from sklearn_stability.timeseries._row_labels import RowLabels
from sklearn_stability.timeseries._times import as_times
from sklearn_stability.timeseries._typed_columns import typed_columns


def make_lagged(
    series: Matrix,
    lags: int | Iterable[int],
    *,
    target: Any = None,
    horizon: int | Iterable[int] = 1,
    covariates: Matrix = None,
    covariate_lags: int | Iterable[int] | None = None,
    known: Matrix = None,
    static: Matrix = None,
    times: Matrix = None,
    ids: Matrix = None,
    step: Duration | float | None = None,
    return_times: bool = False,
) -> LaggedRows:
    """Build the rows of a forecasting problem from one time series, or from a table of several.

    The row whose target is at step ``t`` is forecast from the origin ``t - horizon``. Its lag
    ``k`` is the value ``k - 1`` steps before the origin, so lag 1 is the latest value known. Lags
    stay within a series, and the rows come out in time order.

    If `series` is a table, then `covariates`, `known`, `static`, `times` and `ids` may be names of
    its columns. Otherwise they hold one entry for each row of `series`.

    Parameters
    ----------
    series : array, series or dataframe
        The values, with NaN or null for missing ones. Without `ids`, they must be in time order.
    lags : int or list of int
        A count ``d``, which means lags 1 to ``d``, or the lags themselves. It may be 0 if there are
        covariates and `covariate_lags`.
    target : column name or list of names, default=None
        The columns to forecast. The default is every column that no other argument names.
    horizon : int or list of int, default=1
        How many steps after the origin the target lies. With a list, `y` has a column for each,
        named like ``"load_h2"``, and each row has the time of its earliest target.
    covariates : column names or array-like, default=None
        Other measured series. They are lagged, and never read after the origin.
    covariate_lags : int or list of int, default=None
        The lags of the covariates. The default is `lags`.
    known : column names, series or dataframe, default=None
        Values that are known in advance, such as a holiday flag or a weather forecast. They are
        read at the target's own time, and keep their types.
    static : column names, series or dataframe, default=None
        Values that never change within a series, such as its id or region. They keep their types.
    times : column name or array-like, default=None
        Timestamps, dates as text, or numbers. The default is the pandas time index of `series`, if
        it has one. With no clock, one row is one step.
    ids : column name or array-like, default=None
        The series that each row belongs to. The rows may then come in any order. A pandas index
        of id and time is read without it.
    step : str, timedelta, pandas offset or number, default=None
        A duration such as ``"1h"``, a calendar step (``"1mo"``, ``"1q"``, ``"1y"``, or ``"B"`` for
        weekdays), a number if the times are numbers, or ``"rows"`` to ignore holes in the clock.
        The default is the index's ``freq``, or else the most common distance between rows.
    return_times : bool, default=False
        Whether the result unpacks as ``X, y, times`` instead of ``X, y``.

    Returns
    -------
    LaggedRows
        It unpacks as ``X, y``, both in the library of `series`. `X` holds each target and then each
        covariate at increasing lags, as float64 named like ``"load_lag1"``, and then the known and
        static columns. It also gives the rows' times, ids and mixing rate, and the next row.

    Warns
    -----
    IncompleteWindowWarning
        With the number of rows dropped because a value that they need is missing.

    See Also
    --------
    LaggedRows.rate : The mixing rate of the rows, from that of the series.
    walk_forward : Replays a model's forecasts on the rows.

    Examples
    --------
    >>> X, y = rows = make_lagged([10, 11, 12, 13, 14], lags=2, horizon=2)
    >>> X
    array([[11., 10.],
           [12., 11.]])
    >>> y
    array([13., 14.])
    >>> rows.next_X
    array([[14., 13.]])
    """
    parts = split_table(
        series, target, covariates=covariates, known=known, static=static, times=times, ids=ids
    )
    values = read_columns(parts.target, "series", "y")
    if not (n_values := len(values.values)):
        raise ValueError("series has no rows. Check the file or the filter that it came from.")
    by_horizon = isinstance(horizon, Iterable) and not isinstance(horizon, str)
    horizons = _read_horizons(
        horizon if by_horizon else [check_count(horizon, "horizon")], n_values
    )
    lagged = [(values, _read_lags(lags, "lags", n_values))]
    if parts.covariates is not None:
        other_lags = lagged[0][1]
        if covariate_lags is not None:
            other_lags = _read_lags(covariate_lags, "covariate_lags", n_values)
        lagged.append((read_columns(parts.covariates, "covariates", "x"), other_lags))
        check_alignment(parts.covariates, "covariates", parts.target)
    elif covariate_lags is not None:
        raise ValueError("covariate_lags was given without covariates.")
    if not lagged[-1][1]:
        empty = "lags" if covariate_lags is None else "covariate_lags"
        raise ValueError(f"{empty} must give at least one lag, such as 4 or [1, 24].")

    codes = labels = None
    if parts.ids is not None:
        codes, labels = number_ids(parts.ids, n_values)
        check_spelling(codes, labels)
        if is_pandas(series):
            check_alignment(parts.ids, "ids", series)
            labels = get_pandas().Index(labels, name=getattr(parts.ids, "name", None) or "id")
    layout = place_rows(parts.target, parts.covariates, parts.times, codes, step, n_values)
    _check_length(layout, n_values, [chosen for _, chosen in lagged], horizons[-1])
    relabel = labels is not None or (isinstance(times, str) and len(layout.firsts) == 1)
    problem = Problem(
        parts.target,
        lagged,
        typed_columns(parts.known, "known", parts.target),
        typed_columns(parts.static, "static", parts.target),
        horizons,
        by_horizon,
        layout,
        RowLabels(parts.target, layout, labels, relabel),
    )
    X, y, windows = problem.past_rows()
    rows = LaggedRows((X, y, windows.times) if return_times else (X, y))
    numbers = None if problem.labels.ids is None else windows.series
    longest_lag = problem.longest_lag(windows)
    unit = "rows" if layout.step is None else str(layout.step).strip("'")
    has_dropped = len(windows.times) <= n_values - longest_lag - horizons[-1]
    has_freq = getattr(layout.source, "freq", None) is not None
    if has_dropped and has_freq and step is None and layout.step is None:
        unit = _step_of_freq(layout.source) or unit
    rows._details = RowDetails(
        windows.times,
        longest_lag,
        horizons[-1],
        numbers,
        problem.labels.ids,
        *problem.next_rows(),
        step=None if layout.source is None else unit,
    )
    return rows


def _step_of_freq(index: Any) -> str | None:
    """Return the step of an index whose lags were counted by its freq, if it fills a grid."""
    if isinstance(index.freq, get_pandas().offsets.Tick):
        index = index[:100]  # all its steps are alike, and reading them all is slow
    clock = Clock.read(len(index), as_times(index, "times"))
    return None if clock.has_holes else clock.step and clock.step.removesuffix(" in opening hours")


def _read_horizons(horizons: Any, n_values: int) -> Lags:
    listed = [check_count(item, "Each horizon") for item in islice(horizons, n_values + 1)]
    if not listed or listed != sorted(set(listed)):
        raise ValueError("horizon must be a number of steps, or a rising list such as [1, 2, 3].")
    return listed


def _check_length(layout: Layout, n_values: int, lags: list[Lags], horizon: int) -> None:
    span = max(chosen[-1] for chosen in lags if chosen) + horizon
    n_steps = int(np.max(layout.lasts - layout.firsts)) // layout.stride + 1
    if span > n_steps:
        raise ValueError(
            f"One row spans {span} steps (the longest lag plus the horizon), but series spans only "
            f"{n_steps}. Shorten lags or horizon."
        )
    if any(chosen[n_values:] for chosen in lags):
        raise ValueError(f"There are more lags than the {n_values} rows of series. Shorten lags.")


def _read_lags(lags: int | Iterable[int], name: str, n_values: int) -> Lags:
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
