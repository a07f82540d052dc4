"""A record of forecasts and actuals, and the questions that it answers."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    Duration,
    FloatArray,
    brief,
    check_delta,
    check_number,
    check_option,
    check_span,
    printable,
)
from sklearn_stability.certificate import DECLARED, Assumption, Certificate
from sklearn_stability.certification import Request
from sklearn_stability.losses import Loss, RootMeanSquaredError
from sklearn_stability.mixing import Mixing
from sklearn_stability.records._answer import share_of
from sklearn_stability.records._calendar import usual_distance
from sklearn_stability.records._gain import Gain, gain_formulas, measure_gain
from sklearn_stability.records._limit import ErrorLimit
from sklearn_stability.records._long_run import certify_steps, loss_formulas
from sklearn_stability.records._reading import read_layout, read_rows
from sklearn_stability.records._record_monitor import RecordMonitor, check_lag, count_span
from sklearn_stability.records._rows import Rows
from sklearn_stability.records._steps import Scoring, sums_by, target_calendar
from sklearn_stability.records._sums import Forecasts, Formulas, Sums
from sklearn_stability.records._table import ResultTable
from sklearn_stability.records._windows import measure_limit
from sklearn_stability.timeseries import find_clock, is_pandas, read_columns, zone_of

if TYPE_CHECKING:
    from sklearn_stability.report import ModelReport, RecordReport

_NOT_PICKED = Assumption(
    "choice",
    DECLARED,
    "The forecast was not picked from those in the record by looking at their errors.",
    proviso="the forecast was not picked from those in the record by looking at their errors",
)

_KNOWN_AT_ISSUE = Assumption(
    "known_at_issue",
    DECLARED,
    "Each forecast used only what was known when it was issued.",
    proviso="each forecast used only what was known when it was issued",
)


@stored
class TrackRecord:
    """Forecasts and their actuals, from any source.

    A *step* is all the forecasts that were issued at one time, for any series and horizons. The
    guarantees need each forecast to have been made from what was known at its issue, and the
    record's start to have been chosen without looking at the errors.

    Parameters
    ----------
    table : dataframe, lazy frame or dict of arrays
        One row for each forecast time, series and issue, in any order. pandas, polars and Arrow
        tables are copied. A lazy frame of polars, DuckDB or Dask stays where it is, and its own
        engine reduces it to steps for each question.
    actual : str, default="y"
        The column of actuals. An empty cell is an actual that is missing or still to come.
    forecasts : str or list of str, optional
        The columns of forecasts. The default is every other numeric column. An empty cell is a
        forecast that was not made.
    time : str, default="ds"
        The column of the times that are forecast: timestamps, dates as text, or numbers.
    issued : str, optional
        The column of the times of issue, up to which actuals were known. The default is "cutoff",
        if there is no `horizon`.
    series : str, optional
        The column of series ids. The default is "unique_id", if there is one.
    horizon : int or duration, optional
        In place of `issued`: every forecast was issued this long before its time. A number counts
        the distinct times of the table.
    delay : int or duration, default=0
        How long after its time an actual becomes known.
    lag : int, optional
        A minimum for the attribute `lag`. Set it if rows that you will append later look further
        ahead than these.

    Attributes
    ----------
    forecasts : tuple of str
        The names of the forecasts.
    lag : int
        How many further steps are issued before all the actuals of a step are known.
    n_rows, n_steps : int
        The numbers of rows and of steps.

    See Also
    --------
    walk_forward : Make a record by refitting scikit-learn estimators on a schedule.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).normal(size=2000)
    >>> record = TrackRecord.from_arrays(noise, {"zero": np.zeros(2000)}, horizon=1).with_naive()
    >>> record.gain("zero", over="naive").proved
    True
    """

    def __init__(
        self,
        table: Any,
        *,
        actual: str = "y",
        forecasts: str | Sequence[str] | None = None,
        time: str = "ds",
        issued: str | None = None,
        series: str | None = None,
        horizon: int | Duration | None = None,
        delay: int | Duration = 0,
        lag: int | None = None,
    ) -> None:
        layout = read_layout(table, actual, forecasts, time, issued, series, horizon, delay, lag)
        self._layout = layout
        #: The season of each naive forecast, and what is doubted or assumed of each forecast.
        self._seasons: dict[str, int | str | None] = {}
        self._assumptions: dict[str, tuple[Assumption, ...]] = {}
        self._hold(read_rows(table, layout))

    @classmethod
    def from_arrays(
        cls,
        actual: ArrayLike,
        forecasts: Mapping[str, ArrayLike],
        *,
        horizon: int | Duration,
        times: ArrayLike | None = None,
        delay: int | Duration = 0,
    ) -> "TrackRecord":
        """Make a record from arrays that have one entry for each time.

        Parameters
        ----------
        actual : array-like of shape (n_times,) or (n_times, n_series)
            The actuals, with NaN for those that are missing.
        forecasts : dict of array-like
            Each forecast under its name, in the shape of `actual`.
        horizon : int or duration
            How long before its time each forecast was issued: 1 for one step ahead.
        times : array-like of shape (n_times,), optional
            The default is a pandas time index, or else 0, 1, 2 and so on.
        delay : int or duration, default=0
            How long after its time an actual becomes known.

        Returns
        -------
        TrackRecord
            Its columns, for `append`, are "y", "ds", the forecasts, and "unique_id" if there are
            several series.
        """
        if not isinstance(forecasts, Mapping) or {"y", "ds", "unique_id"} & set(forecasts):
            raise ValueError(
                "forecasts must be a dict such as {'model': values}, whose names are not 'y', 'ds' "
                "or 'unique_id'."
            )
        target = read_columns(actual, "actual", "")
        n_times, n_series = target.values.shape
        source, clock = find_clock(n_times, times, "times", actual)
        table: dict[str, Any] = {"y": target.values.ravel()}
        table["ds"] = np.repeat(np.arange(n_times) if clock is None else clock, n_series)
        if not target.is_flat:
            table["unique_id"] = np.tile(np.array(target.names, dtype=object), n_times)
        for name, given in forecasts.items():
            values = read_columns(given, f"The forecast {name!r}", name).values
            if values.shape != target.values.shape:
                raise ValueError(
                    f"The forecast {name!r} has shape {values.shape}, but actual has "
                    f"{target.values.shape}. Use NaN for a forecast that was not made."
                )
            if is_pandas(given) and is_pandas(actual) and not given.index.equals(actual.index):  # type: ignore[union-attr]
                raise ValueError(
                    f"The forecast {name!r} has another index than actual. Align them."
                )
            table[name] = values.ravel()
        record = cls(table, forecasts=list(forecasts), horizon=horizon, delay=delay)
        return record._zoned_like(source)

    @property
    def forecasts(self) -> tuple[str, ...]:
        return (*self._layout.forecasts, *self._seasons)

    @property
    def n_rows(self) -> int:
        return int(self._schedule.n_rows.sum())

    @property
    def n_steps(self) -> int:
        return len(self._schedule.n_rows)

    @property
    def lag(self) -> int:
        return self._layout.read_lag(self._schedule.keys["step"], self._schedule.last_target)

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """Return the rows as a dict of arrays, sorted by issue, for a dataframe's constructor."""
        layout, rows = self._layout, self._rows.from_step(-np.inf)
        keys: dict[Any, Any] = {
            layout.series: rows.series_ids[rows.series],
            layout.time: layout.times(rows.time),
        }
        keys[layout.issued] = layout.times(rows.step)
        keys |= rows.values
        return {name: column for name, column in keys.items() if name is not None}

    def append(self, table: Any) -> "TrackRecord":
        """Return a record with more rows. This one stays as it is.

        Parameters
        ----------
        table : dataframe, lazy frame, dict of arrays or TrackRecord
            New rows, with the record's columns. A row may come again to fill in an actual that was
            pending.

        Returns
        -------
        TrackRecord
            The same as one built from all the rows, except that an actual which comes after its
            step was due stays missing, with a warning.

        Raises
        ------
        ValueError
            If the rows would lengthen the lag, or add forecasts to steps that are already counted.
        """
        steps, lag = self._schedule.keys["step"], self.lag
        rows, later = self._rows, read_rows(table, self._layout)
        record = self._with(rows.joined(later, steps[-lag] if len(steps) > lag else -np.inf), {})
        if len(steps) > lag:  # before that, the schedule cannot show its lag
            check_lag(record.lag, lag)
            self._refuse_backfill(record, steps[-lag])
        ours, unwalked = self._assumptions, (_KNOWN_AT_ISSUE,)
        theirs = table._assumptions if isinstance(table, TrackRecord) else {}
        record._assumptions = {
            name: tuple(dict.fromkeys(ours.get(name, unwalked) + theirs.get(name, unwalked)))
            for name in ours | theirs
        }
        for name, season in self._seasons.items():
            record = record.with_naive(season, name=name)
        return record

    def with_naive(
        self, season: int | Duration | None = None, *, name: str = "naive"
    ) -> "TrackRecord":
        """Return a record with a naive forecast, made from what was known at each issue.

        It uses the record's own actuals, so the first steps have none and are left out of a gain.

        Parameters
        ----------
        season : int or duration, optional
            Repeat the latest known actual that lies a whole number of seasons before the target,
            such as "7D" or 12. By default, repeat the latest known actual.
        name : str, default="naive"
            The name of the new forecast.

        Returns
        -------
        TrackRecord
        """
        if name in (*self.forecasts, self._layout.actual):
            raise ValueError(f"The record already has a column {name!r}. Pass another name.")
        span = None if season is None else check_span(season, "season")
        steps = self._schedule.keys["step"]
        rows = self._rows.with_earlier_actuals(
            name, steps, self._layout.known_at_issue(steps), span
        )
        return self._with(rows, self._seasons | {name: span})

    def gain(
        self,
        forecast: str,
        over: str,
        delta: float = 0.05,
        *,
        loss: str | Loss = "absolute_error",
        y_range: tuple[float, float] | None = None,
        by: str | None = None,
    ) -> Any:
        """Prove how much better one forecast was than another, over the period observed.

        Nothing is assumed about the series, and you may ask again after every new step.

        Parameters
        ----------
        forecast : str
            The forecast to be judged.
        over : str
            The baseline or the incumbent.
        delta : float, default=0.05
            The probability that the bound may ever fail. If you compare N forecasts with one
            baseline and keep the best, divide it by N.
        loss : str or Loss, default="absolute_error"
            The loss of each forecast, such as "squared_error", ``Pinball(0.9)`` or
            ``Capped("absolute_error", 600)``.
        y_range : (float, float), optional
            The lowest and highest possible actual. Squared and percentage errors need it, unless
            they are capped.
        by : {"series", "horizon"}, optional
            Give one result for each, in a table whose rows share the chance of failure.

        Returns
        -------
        Gain, or with `by` a ResultTable of them

        References
        ----------
        Choe and Ramdas, "Comparing Sequential Forecasters".
        """
        scoring, delta = Scoring.of(loss, y_range), check_delta(delta)
        labels = self._labels(scoring, forecast, over) | {"baseline": over}
        formulas = gain_formulas(self._layout.actual, forecast, over, scoring)

        def answer(sums: Sums, _: Any, n_rows: int) -> Gain:
            return measure_gain(sums, self._layout, delta=share_of(delta, n_rows), **labels)

        return self._answers("step", by, scoring, formulas, answer)

    def error_limit(
        self,
        forecast: str,
        window: int | Duration,
        delta: float = 0.1,
        *,
        loss: str | Loss = "absolute_error",
        y_range: tuple[float, float] | None = None,
        memory: int | Duration | None = None,
        by: str | None = None,
    ) -> Any:
        """Give a limit for the error that will be observed in the next window.

        Parameters
        ----------
        forecast : str
            The forecast whose error is limited.
        window : int or duration
            The length of each window, such as "7D", or a number of the target's steps. The windows
            follow each other from the record's first target on. On monthly data "90D" is 3 steps,
            and on weekdays a duration of less than a week counts weekdays.
        delta : float, default=0.1
            The share of windows that may breach their limit. About ``2 / delta`` past windows are
            needed before the first limit.
        loss : str or Loss, default="absolute_error"
            The loss of each forecast, such as "squared_error", ``Pinball(0.9)`` or
            ``Capped("absolute_error", 600)``.
        y_range : (float, float), optional
            The lowest and highest possible actual. It is optional for every loss. If it is given,
            the actuals are checked against it.
        memory : int or duration, optional
            Errors further apart than this are declared independent. The default is one window.
            A shorter memory is left as a gap between the windows, which halves the number of
            windows that are needed.
        by : {"series", "horizon"}, optional
            Give one result for each, in a table whose rows share the chance of failure.

        Returns
        -------
        ErrorLimit, or with `by` a ResultTable of them

        References
        ----------
        Barber and Pananjady, "Predictive inference for time series" (2025).
        """
        scoring, delta, layout = Scoring.of(loss, y_range), check_delta(delta), self._layout
        length = check_span(window, "window")
        span = None if memory is None else check_span(memory, "memory", at_least=0)
        labels = self._labels(Scoring(scoring.loss, None), forecast)
        settled = float(layout.known_at_issue(self._schedule.keys["step"])[-1])
        formulas = loss_formulas(layout.actual, forecast, scoring, layout.actual)

        overlap = (self.lag - 1) * usual_distance(self._schedule.keys["step"])

        def answer(sums: Sums, _: Any, n_rows: int) -> ErrorLimit:
            shared: dict[str, Any] = {"delta": share_of(delta, n_rows), "n_results": n_rows}
            return measure_limit(
                sums, layout, scoring.loss, length, span, settled, overlap, **shared, **labels
            )

        return self._answers("time", by, scoring, formulas, answer)

    def certificate(
        self,
        forecast: str,
        delta: float,
        mixing: Mixing,
        *,
        loss: str | Loss = "absolute_error",
        y_range: tuple[float, float] | None = None,
        skip_missing: bool = False,
        by: str | None = None,
    ) -> Any:
        """Bound the long-run error of the procedure that made a forecast.

        It assumes that the errors are stationary or periodic, which a refit on a rolling window
        allows and one on an expanding window does not. Unlike with `gain`, each time that you ask
        again adds `delta` to the chance of a wrong bound.

        Parameters
        ----------
        forecast : str
            The forecast whose error is bounded.
        delta : float
            The probability that the bound may fail.
        mixing : Mixing
            The declared rate of the steps' errors, including any memory that lags and refits add.
        loss : str or Loss, default="absolute_error"
            The loss of each forecast, such as "squared_error", ``Pinball(0.9)`` or
            ``Capped("absolute_error", 600)``.
        y_range : (float, float), optional
            The range of the actuals and the forecasts. It is needed unless the loss is capped.
        skip_missing : bool, default=False
            Leave out missing actuals. This declares that which actuals are missing does not depend
            on any of the errors. Otherwise each counts as the worst possible loss.
        by : {"series", "horizon"}, optional
            Give one result for each, in a table whose rows share the chance of failure.

        Returns
        -------
        Certificate, or with `by` a ResultTable of them
        """
        scoring, layout = Scoring.of(loss, y_range), self._layout
        request = Request(delta, mixing, scoring.loss)
        assumed = self._labels(scoring, forecast)["assumptions"]
        if scoring.loss.largest(scoring.ends) == math.inf:
            raise scoring.needs_range("A long-run bound")
        formulas = loss_formulas(layout.actual, forecast, scoring, layout.actual, forecast)

        def answer(sums: Sums, _: Any, n_rows: int) -> Certificate:
            shared = replace(request, n_candidates=n_rows)
            return certify_steps(sums, layout, scoring, shared, skip_missing, forecast, assumed)

        return self._answers("step", by, scoring, formulas, answer)

    def monitor(
        self,
        forecast: str,
        limit: float | Mapping[Any, float],
        *,
        alpha: float = 0.05,
        per: int | Duration | None = None,
        threshold: float | None = None,
        loss: str | Loss = "absolute_error",
        y_range: tuple[float, float] | None = None,
        by: str | None = None,
    ) -> Any:
        """Return a monitor that has seen this record, and takes further rows as tables.

        Parameters
        ----------
        forecast : str
            The forecast to watch.
        limit : float or dict
            The largest acceptable mean loss of a step or, with `threshold`, share of steps. It must
            not be read from the rows that are monitored. With `by`, a dict gives each its own.
        alpha : float, default=0.05
            The chance of a false alarm that is allowed in each span of `per`.
        per : int or duration, optional
            The span to which `alpha` applies, as a duration or in steps. The default is a year, or
            without dates 365 steps.
        threshold : float, optional
            Watch the share of steps whose mean loss is above this, in place of the mean loss.
        loss : str or Loss, default="absolute_error"
            The loss of each forecast, such as "squared_error", ``Pinball(0.9)`` or
            ``Capped("absolute_error", 600)``.
        y_range : (float, float), optional
            The lowest and highest possible actual. It is optional for every loss. If it is given,
            the record's actuals are checked against it.
        by : {"series", "horizon"}, optional
            Give one result for each, in a table whose rows share the chance of failure.

        Returns
        -------
        RecordMonitor, or with `by` a ResultTable of them
        """
        return self._monitors(forecast, limit, alpha, per, threshold, loss, y_range, by)[0]

    def report(
        self,
        forecast: str,
        over: str | Sequence[str] | None = None,
        window: int | Duration | None = None,
        *,
        limit: float | None = None,
        model: "ModelReport | None" = None,
        mixing: Mixing | None = None,
        delta: float = 0.05,
        loss: str | Loss = "absolute_error",
        y_range: tuple[float, float] | None = None,
        window_delta: float = 0.1,
        memory: int | Duration | None = None,
        alpha: float = 0.05,
        per: int | Duration | None = None,
        skip_missing: bool = False,
        title: str | None = None,
    ) -> "RecordReport":
        """Answer four questions about a forecast, in one report for a person to read and sign.

        How large is the expected error (`model` or `mixing`)? Is it better than the baseline
        (`over`)? What error can be promised for the next period (`window`)? Has it gone bad
        (`limit`)? For a question that you leave out, the report says how to get the answer.

        Parameters
        ----------
        forecast : str
            The name of the forecast to be judged.
        over : str or list of str, optional
            The names of one or more baselines in this record. They share `delta` equally.
        window : int or duration, optional
            The length of the period to promise an error for, such as "7D".
        limit : float, optional
            The largest acceptable expected error. The record is monitored against it, and a bound
            from `mixing` must meet it to pass. Set it without looking at this record's errors.
        model : ModelReport, optional
            The result of `model_report`, which then answers the first question. It keeps its own
            confidence, loss and limit.
        mixing : Mixing, optional
            In place of `model`: how fast you declare that dependence between errors fades. The
            first answer is then the record's long-run error. It needs `y_range` or a capped loss.
        delta : float, default=0.05
            The chance that any gain is overstated, and also that a bound from `mixing` is too low.
        loss : str or Loss, default="absolute_error"
            The measure of error, such as "squared_error", ``Pinball(0.9)`` or
            ``Capped("absolute_error", 600)``. With "root_mean_squared_error", gains are in squared
            error.
        y_range : (float, float), optional
            The lowest and highest possible actual. Gains in squared or percentage error need it.
        window_delta : float, default=0.1
            The share of windows that may breach their limit. A promise needs about
            ``2 / window_delta`` past windows.
        memory : int or duration, optional
            For the promise, errors further apart than this are declared independent. The default
            is one window.
        alpha : float, default=0.05
            The chance of a false alarm that the monitor is allowed in each span of `per`.
        per : int or duration, optional
            That span. The default is a year, or 365 steps if the record has no dates.
        skip_missing : bool, default=False
            For a bound from `mixing`, declare that actuals go missing whatever their value, and
            leave them out. Otherwise each counts as the worst possible error.
        title : str, optional
            The heading of the page.

        Returns
        -------
        RecordReport
            Print it for the four answers, or write it out with `to_html`, `to_markdown` or
            `to_json`.

        See Also
        --------
        model_report : The report on a fitted model.
        TrackRecord.gain, TrackRecord.error_limit, TrackRecord.monitor : Each answer alone.

        Examples
        --------
        >>> import numpy as np
        >>> noise = np.random.default_rng(0).normal(size=500)
        >>> record = TrackRecord.from_arrays(noise, {"zero": np.zeros(500)}, horizon=1).with_naive()
        >>> record.report("zero", over="naive", window=10).verdicts["gain"]
        'proved'
        """
        # The report is a layer above records and imports them, so it can only be imported here.
        from sklearn_stability.report import record_report

        return record_report(
            self,
            forecast,
            over,
            window,
            limit=limit,
            model=model,
            mixing=mixing,
            delta=delta,
            loss=loss,
            y_range=y_range,
            window_delta=window_delta,
            memory=memory,
            alpha=alpha,
            per=per,
            skip_missing=skip_missing,
            title=title,
        )

    def _monitors(
        self,
        forecast: str,
        limit: Any,
        alpha: float,
        per: Any,
        threshold: Any,
        loss: Any,
        y_range: Any,
        by: Any,
    ) -> tuple[Any, list[tuple[FloatArray, FloatArray]]]:
        """Also return the time of each counted step and the evidence after it, for plots."""
        scoring, layout = Scoring.of(loss, y_range), replace(self._layout, forecasts=(forecast,))
        self._labels(scoring, forecast)
        span = check_span(("365D" if layout.has_dates else 365) if per is None else per, "per")
        power = 2 if isinstance(scoring.loss, RootMeanSquaredError) else 1  # its losses are squares
        if threshold is not None:
            threshold, power = check_number(threshold, "threshold", at_least=0) ** power, 1
        formulas = loss_formulas(layout.actual, forecast, scoring, layout.actual)
        calendar = target_calendar(self._rows, layout) if by == "horizon" else None
        paths = []

        def answer(sums: Sums, label: Any, n_rows: int) -> RecordMonitor:
            steps, own = sums.keys["step"], limit
            if by is not None and isinstance(limit, Mapping):
                if label not in limit:
                    raise ValueError(f"limit has no entry for it, only for {brief(list(limit))}.")
                own = limit[label]
            monitor = RecordMonitor(
                layout,
                scoring.loss,
                None if by is None else (by, label, calendar),
                limit=check_number(own, "limit", above=0) ** power,
                lag=layout.read_lag(steps, sums.last_target),
                alpha=check_number(alpha, "alpha", above=0, below=1) / n_rows,
                per=count_span(span, steps, layout),
                threshold=threshold,
            )
            paths.append(monitor.take(sums, self._rows))
            return monitor

        return self._answers("step", by, scoring, formulas, answer), paths

    def __repr__(self) -> str:
        steps, label = self._schedule.keys["step"], self._layout.label
        return printable(
            f"<TrackRecord of {', '.join(map(repr, self.forecasts))}: {self.n_rows:,} rows in "
            f"{self.n_steps:,} steps from {label(steps[0])} to {label(steps[-1])}, lag {self.lag}>"
        )

    def _refuse_backfill(self, longer: "TrackRecord", first_open: float) -> None:
        """Refuse rows that would change steps which earlier results have already counted."""
        before, after = (
            item.n_rows[item.keys["step"] < first_open].sum()
            for item in (self._schedule, longer._schedule)
        )
        if after > before:
            raise ValueError(
                f"{after - before:,.0f} of the new rows were issued before "
                f"{self._layout.label(first_open)}, in steps that are already counted. Leave them "
                "out, or start a new TrackRecord from all the rows."
            )

    def _hold(self, rows: Forecasts) -> None:
        self._rows: Forecasts = rows
        self._schedule = rows.sums(["step"], lambda _: {})
        if not self.n_steps:
            raise ValueError("The table has no rows.")

    def _zoned_like(self, times: Any) -> "TrackRecord":
        """Note that the rows' times, which were given in UTC, come from `times` with a zone."""
        if times is not None and isinstance(self._rows, Rows) and zone_of(times) is not None:
            self._rows = replace(self._rows, is_zoned=True)
        return self

    def _with(self, rows: Forecasts, seasons: dict[str, int | str | None]) -> "TrackRecord":
        record = copy.copy(self)
        record._seasons = seasons
        record._hold(rows)
        return record

    def _labels(self, scoring: Scoring, *names: str) -> dict[str, Any]:
        """Check the names of some forecasts, and return what every answer says about them."""
        assumed = list(scoring.assumptions)
        for name in names:
            assumed += self._assumptions.get(check_option(name, "The forecast", self.forecasts), ())
        # A walk names its own, finer provisos, and the naive forecasts are made here.
        if any(name not in self._seasons and not self._assumptions.get(name) for name in names):
            assumed.append(_KNOWN_AT_ISSUE)
        has_rivals = set(self.forecasts) - {*names, *self._seasons}
        if has_rivals and not any(item.name == _NOT_PICKED.name for item in assumed):
            assumed.append(_NOT_PICKED)
        return {
            "forecast": names[0],
            "loss_label": scoring.loss.label,
            "assumptions": tuple(assumed),
        }

    def _answers(
        self,
        key: str,
        by: str | None,
        scoring: Scoring,
        formulas: Formulas,
        answer: Callable[[Sums, Any, int], Any],
    ) -> Any:
        groups, results = sums_by(self._rows, self._layout, key, by, formulas), []
        for label, sums in groups.items():
            try:
                scoring.check(sums)
                results.append(answer(sums, label, len(groups)))
            except ValueError as error:
                if by is not None:
                    error.args = (f"For the {by} {label!r}: {error}",)
                raise
        return results[0] if by is None else ResultTable(by, tuple(groups), tuple(results))
