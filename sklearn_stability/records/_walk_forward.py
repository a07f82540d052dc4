"""Make a record of forecasts by refitting estimators on a schedule."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import clone

from sklearn_stability._utils import (
    Duration,
    FloatArray,
    IntArray,
    Matrix,
    check_span,
    run_parallel,
    take_rows,
)
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification import (
    KNOWN_FEATURES,
    clock_assumptions,
    list_contents,
    recheck,
    side_channels,
)
from sklearn_stability.estimators import features_for, fit_fold, with_clock
from sklearn_stability.records._layout import from_ticks
from sklearn_stability.records._long_run import EXPANDING_WINDOW, rolling_window
from sklearn_stability.records._record import TrackRecord
from sklearn_stability.records._walk_leaks import refuse_leaks
from sklearn_stability.records._walk_rows import WalkRows
from sklearn_stability.records._walk_times import Timing
from sklearn_stability.timeseries import Fold

_KEYS = ("y", "ds", "cutoff", "unique_id")
_KNOWN_TARGETS = Assumption(
    "known_targets",
    DECLARED,
    "Each target is fully known by its own time, plus any declared delay.",
    proviso="each target is fully known by its own time, plus any declared delay",
)
_NOT_TUNED = Assumption(
    "choice",
    DECLARED,
    "No model, setting or feature was chosen by looking at the rows that are forecast.",
    proviso="no model, setting or feature was chosen by looking at the rows that are forecast",
)


def walk_forward(
    estimators: Any,
    X: Matrix,
    y: Any,
    *,
    start: Any,
    refit: int | Duration,
    horizon: int | Duration | Sequence[int],
    max_train_size: int | Duration | None = None,
    delay: int | Duration = 0,
    times: Any = None,
    series: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> TrackRecord:
    """Forecast the past as it would have been forecast, refitting on a schedule.

    Each model is fitted only on rows whose targets were known when its first forecast was issued.
    Each row of `X` must hold only what was known at its own issue. Whole numbers count time steps:
    a missing time still counts, and a time that several series share counts once.

    Parameters
    ----------
    estimators : estimator or dict of estimators
        The models to fit, each under the name of its forecast. A single one is named "model". They
        are cloned.
    X : array, sparse matrix or dataframe of length n_rows
        The features. Each series must be in time order. Series may be stacked or interleaved.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The targets. A row with a missing one is forecast, but not trained on. Several outputs
        become series of the record, unless `horizon` is a list.
    start : time or number
        The first time to forecast. A time with no zone is read in the zone of the rows. If the
        rows have dates, a number counts steps from the first. Choose it before you see errors.
    refit : int or duration
        How long each model is used, such as 168 or "7D". With "1mo", "1q" or "1y", each calendar
        month, quarter or year has its own model.
    horizon : int, duration or list of int
        How long before its target each forecast is issued. A list gives the horizon of each column
        of `y`, whose rows are then labelled by the time of their first target.
    max_train_size : int or duration, optional
        Fit on a rolling window of this length. By default the window expands.
    delay : int or duration, default=0
        How long after its time a target becomes known. For a target such as the mean of the next
        28 days, labelled by the first of them, that is 27 days.
    times : array-like of shape (n_rows,) or str, optional
        The time of each row's target, or the name of a column of `X`, which is then not used as a
        feature. The default is a pandas time index, or else 0, 1, 2 and so on.
    series : array-like of shape (n_rows,) or str, optional
        The id of each row's series, given like `times`. The default is read from a pandas index of
        id and time. One model is fitted on all the series.
    params : dict, optional
        For the `fit` of every estimator. Those with one entry per row are cut to each window.
    n_jobs : int, optional
        joblib workers for the fits.
    verbose : bool, default=False
        Whether to show progress.

    Returns
    -------
    TrackRecord
        With the columns "y", "ds", "cutoff", one for each estimator, and "unique_id" if there are
        several series. The gains, limits and certificates of an estimator that may have seen
        later rows are indicative.

    See Also
    --------
    TrackRecord : Forecasts and their actuals, from any source.
    backtest : Refit and certify at rolling origins, and compare each bound with the error that
        followed.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_stability import make_lagged
    >>> X, y = make_lagged(np.random.default_rng(0).normal(size=2000), lags=3)
    >>> record = walk_forward(Ridge(), X, y, start=500, refit=250, horizon=1)
    >>> record.with_naive().gain("model", over="naive").proved
    True
    """
    templates = _read_estimators(estimators)
    if not isinstance(params, Mapping | None):
        raise ValueError("params must be a dict such as {'sample_weight': weights}.")
    rows = WalkRows.read(X, y, times, series)
    timing = Timing.read(rows.grid, horizon, delay)
    refuse_leaks(rows, timing)
    windows = _windows(rows, timing, start, refit, max_train_size)

    models, assumed = {}, {}
    for name, template in templates.items():
        contents = list_contents(template)
        own = with_clock(template, dict(params or {}), rows.times)
        models[name] = (name, template, own, bool(contents.custom_code))
        assumed[name] = list(side_channels(template, contents, 1, own, len(rows.targets)))
    # In time order, so that state which the estimators share holds nothing later.
    results = run_parallel(
        _forecast,
        [
            (*model, rows.X, rows.targets, *window)
            for window in windows
            for model in models.values()
        ],
        n_jobs=n_jobs,
        verbose=bool(verbose),
        description="Refits",
    )

    forecasts, unordered = {}, clock_assumptions(None) if rows.times is None else ()
    refits = _describe_refits(rows, windows)
    for number, name in enumerate(models):
        parts, checks = zip(*results[number :: len(models)], strict=True)
        forecasts[name] = np.concatenate(parts)
        worst = next((check for check in checks if check.standing == FROM_DATA), checks[0])
        assumed[name] += [worst, *unordered, KNOWN_FEATURES, _KNOWN_TARGETS, _NOT_TUNED]
        assumed[name] += refits
    tested = np.concatenate([np.sort(test) for _, test in windows])
    record = _record(rows, timing, tested, forecasts)
    record._assumptions = {name: tuple(found) for name, found in assumed.items()}
    return record


def _read_estimators(estimators: Any) -> dict[str, Any]:
    named = estimators if isinstance(estimators, Mapping) else {"model": estimators}
    if not named or any(not isinstance(name, str) or name in _KEYS for name in named):
        raise ValueError(
            "estimators needs at least one name, and each name must be a string other than "
            f"{_KEYS}."
        )
    for name, estimator in named.items():
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise ValueError(
                "estimators must be an estimator with fit and predict, or a dict of them, but "
                f"{name!r} is a {type(estimator).__name__}."
            )
    return {name: clone(estimator) for name, estimator in named.items()}


def _windows(
    rows: WalkRows, timing: Timing, start: Any, refit: Any, max_train_size: Any
) -> list[tuple[IntArray, IntArray]]:
    """Return each refit's training and test rows in time order, as views that take no memory."""
    grid, windows = rows.grid, []
    size = None if max_train_size is None else check_span(max_train_size, "max_train_size")
    order = np.argsort(rows.place, kind="stable")
    usable = order[~np.isnan(rows.targets[order]).any(axis=1)]
    places = np.arange(len(grid.ticks) + 1)
    in_order, in_usable = (np.searchsorted(rows.place[some], places) for some in (order, usable))
    for first, end in pairwise(grid.refit_edges(grid.first_place(start), refit)):
        n_usable = in_usable[timing.n_known(first)]
        if not n_usable:
            raise ValueError(
                f"No target is known when the forecast for {grid.label(first)} is issued, so there "
                "is nothing to fit on. Choose a later start."
            )
        oldest = grid.window_start(int(rows.place[usable[n_usable - 1]]) + 1, size)
        windows.append(
            (usable[in_usable[oldest] : n_usable], order[in_order[first] : in_order[end]])
        )
    return windows


def _describe_refits(rows: WalkRows, windows: list[tuple[IntArray, IntArray]]) -> list[Assumption]:
    """Return what a long-run bound must know of the training windows."""
    trains = [train for train, _ in windows]
    if any(old[0] == new[0] and len(old) < len(new) for old, new in pairwise(trains)):
        return [EXPANDING_WINDOW]
    reach = max(int(rows.place[test[-1]] - rows.place[train[0]]) for train, test in windows)
    return [rolling_window(reach)] if len(windows) > 1 else []


def _forecast(
    name: str,
    estimator: Any,
    params: dict[str, Any],
    has_custom_code: bool,
    X: Matrix,
    targets: FloatArray,
    train: IntArray,
    test: IntArray,
) -> tuple[FloatArray, Assumption]:
    """Fit, predict and check one model, which is then dropped."""
    fold, n_columns = Fold(train, np.sort(test)), targets.shape[1]
    model, raw = fit_fold(estimator, X, targets[:, 0] if n_columns == 1 else targets, fold, params)
    predictions = np.array(raw, dtype=np.float64).reshape(len(test), -1)
    # The record would take NaN for a forecast that was not made, and leave it out of every answer.
    if predictions.shape[1] != n_columns or not np.isfinite(predictions).all():
        raise ValueError(
            f"{name!r} must predict one finite number for each target, but did not in {fold}. "
            "Check its fit and X."
        )
    checked = recheck(
        lambda _, again: model.predict(features_for(model, take_rows(X, again), train)),
        X,
        [fold.test],
        [np.array(raw)],
        has_custom_code=has_custom_code,
    )
    return predictions, checked.assumption


def _record(
    rows: WalkRows, timing: Timing, tested: IntArray, forecasts: dict[str, FloatArray]
) -> TrackRecord:
    """Lay the forecasts out with one row for each column of each tested row."""
    place, has_dates = rows.place[tested], rows.grid.has_dates
    shape = len(tested), rows.targets.shape[1]
    ticks = {"ds": timing.forecast[place], "cutoff": timing.issued[place, None]}
    table: dict[str, Any] = {name: from_ticks(tick, has_dates) for name, tick in ticks.items()}
    ids = None if rows.series_ids is None else rows.series_ids[:, None]
    if shape[1] > len(timing.offsets):
        prefixes = [""] if ids is None else [f"{label}/" for label in ids[:, 0]]
        ids = np.array([[p + name for name in rows.target_names] for p in prefixes], dtype=object)
    if ids is not None:
        table["unique_id"] = ids[rows.series[tested]]
    table |= {"y": rows.targets[tested], **forecasts}
    return TrackRecord(
        {name: np.broadcast_to(column, shape).ravel() for name, column in table.items()},
        forecasts=list(forecasts),
        delay=np.timedelta64(timing.delay, "us") if has_dates and timing.delay else timing.delay,
    )._zoned_like(rows.given_times)
