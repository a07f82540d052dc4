"""The answers of a record of forecasts, over time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import Duration, format_bound
from sklearn_stability.plots._colours import BLUE, GREEN, GREY, ORANGE, RED
from sklearn_stability.plots._display import FAR_OFF, Display, label_time, literal
from sklearn_stability.records import ErrorLimit, Gain, Monitor, TrackRecord


class GainDisplay(Display):
    """The observed gain over a baseline after each step, and how much of it was proved by then.

    Parameters
    ----------
    gain : Gain
        The result of `TrackRecord.gain`.

    See Also
    --------
    TrackRecord.gain : Compute the gain that is drawn.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).normal(size=500)
    >>> record = TrackRecord.from_arrays(noise, {"zero": np.zeros(500)}, horizon=1).with_naive()
    >>> GainDisplay.from_record(record, "zero", over="naive").gain.proved
    True
    """

    def __init__(self, gain: Gain) -> None:
        self.gain = _single(gain, Gain, "gain")

    @classmethod
    def from_record(
        cls, record: TrackRecord, forecast: str, over: str, *, ax: Any = None, **options: Any
    ) -> "GainDisplay":
        """Compute a forecast's gain over a baseline, and draw it.

        Parameters
        ----------
        record : TrackRecord
            The forecasts and their actuals.
        forecast : str
            The name of the forecast to be judged.
        over : str
            The name of the baseline.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `TrackRecord.gain`, such as `loss`.

        Returns
        -------
        GainDisplay
            The display, already drawn.
        """
        return cls(record.gain(forecast, over, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        gain, times, observed = self.gain, self.gain.times, self.gain.observed_path
        name = "proved gain" if gain.status == "certified" else "indicative bound"
        if gain.value <= 0:
            name = "lower bound"
        ax.plot(times, observed, color=GREEN, label="observed gain")
        ax.plot(times, gain.path, color=BLUE, label=name)
        ax.axhline(0, color=GREY, linestyle=":", label=literal(f"as good as {gain.baseline}"))
        # The first bounds lie far below, so the later steps set the scale.
        shown = np.concatenate([observed[gain.n_steps // 10 :], gain.path[gain.n_steps // 2 :]])
        low, high = min(shown.min(), 0), max(shown.max(), 0)
        margin = 0.2 * (high - low) or 1.0
        ax.set(ylim=(low - margin, high + margin), ylabel=f"gain in {gain.loss_label}")
        label_time(ax, times, "time" if gain.has_dates else "step")


class ErrorLimitDisplay(Display):
    """Each window's error beside the limit that was set for it, and the next limit.

    Parameters
    ----------
    limit : ErrorLimit
        The result of `TrackRecord.error_limit`.

    See Also
    --------
    TrackRecord.error_limit : Compute the limits that are drawn.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).normal(size=500)
    >>> record = TrackRecord.from_arrays(noise, {"zero": np.zeros(500)}, horizon=1)
    >>> ErrorLimitDisplay.from_record(record, "zero", window=10).limit.n_windows
    31
    """

    def __init__(self, limit: ErrorLimit) -> None:
        self.limit = _single(limit, ErrorLimit, "limit")

    @classmethod
    def from_record(
        cls,
        record: TrackRecord,
        forecast: str,
        window: int | Duration,
        *,
        ax: Any = None,
        **options: Any,
    ) -> "ErrorLimitDisplay":
        """Compute a forecast's error limits, and draw them.

        Parameters
        ----------
        record : TrackRecord
            The forecasts and their actuals.
        forecast : str
            The name of the forecast to be judged.
        window : int or duration
            The length of each window, such as "7D".
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `TrackRecord.error_limit`, such as `loss`.

        Returns
        -------
        ErrorLimitDisplay
            The display, already drawn.
        """
        return cls(record.error_limit(forecast, window, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        result, history = self.limit, self.limit.history
        starts, errors, limits, breach = (history[n] for n in ("start", "error", "limit", "breach"))
        name = "limit" if result.status == "certified" else "indicative limit"
        # Neither a far-off limit nor one wild window may set the scale.
        scored = errors[np.isfinite(errors)]
        usual = np.quantile(scored, 0.9, method="lower") if len(scored) else 0
        values = np.concatenate([errors, limits, [result.value]])
        values = values[np.isfinite(values)]
        top = 1.1 * min(values.max(initial=0), FAR_OFF * usual or np.inf) or 1.0
        finite = np.where(np.isinf(limits), np.nan, limits)
        if result.n_windows:
            ax.plot(starts, finite, drawstyle="steps-mid", color=BLUE, label=name)
        for chosen, heights, marker, colour, label in [
            (~breach & (errors <= top), errors, ".", GREEN, "error of the window"),
            (breach, errors, "X", RED, "breach"),
            (errors > top, errors, "^", GREY, "off the scale, or no actuals"),
            (np.isinf(limits), limits, "|", BLUE, "no finite limit"),
        ]:
            if chosen.any():
                points = starts[chosen], np.minimum(heights[chosen], top)
                ax.plot(*points, marker, color=colour, label=label, clip_on=False)
        if np.isfinite(result.value):
            label = f"next {name}" + f": {format_bound(result.value)}" * bool(result.value > top)
            point = [result.start], [min(result.value, top)]
            ax.plot(*point, "D", color=ORANGE, label=label, clip_on=False)
        ax.set(ylim=(0, top), ylabel=result.loss_label)
        label_time(ax, starts, "start of the window")


class MonitorDisplay(Display):
    """A monitor's evidence after each step, the level of its alarm, and the estimated onset.

    Parameters
    ----------
    monitor : Monitor
        The monitor, after its last step.
    evidence : array-like of shape (n_steps,)
        The evidence after each of the monitor's steps.
    times : array-like of shape (n_steps,), optional
        When each step was issued. The default is 1, 2, 3 and so on.

    See Also
    --------
    TrackRecord.monitor : Monitor a record of forecasts.
    Monitor : Monitor losses that you compute yourself.

    Examples
    --------
    >>> MonitorDisplay.from_values([0.5] * 100 + [2.0] * 30, limit=1, lag=1).monitor.alarm_step
    115
    """

    def __init__(
        self, monitor: Monitor, evidence: ArrayLike, times: ArrayLike | None = None
    ) -> None:
        self.monitor = _single(monitor, Monitor, "monitor")
        self.evidence = np.asarray(evidence, dtype=np.float64)
        self.times = np.arange(1, monitor.n_steps + 1) if times is None else np.asarray(times)
        if not self.evidence.shape == self.times.shape == (monitor.n_steps,):
            raise ValueError(
                f"evidence and times must have one entry for each of the {monitor.n_steps:,} steps."
            )

    @classmethod
    def from_record(
        cls,
        record: TrackRecord,
        forecast: str,
        limit: float,
        *,
        alpha: float = 0.05,
        per: int | Duration | None = None,
        threshold: float | None = None,
        loss: Any = "absolute_error",
        y_range: tuple[float, float] | None = None,
        ax: Any = None,
    ) -> "MonitorDisplay":
        """Monitor a forecast through a record, and draw the evidence.

        Parameters
        ----------
        record : TrackRecord
            The forecasts and their actuals.
        forecast : str
            The name of the forecast to be judged.
        limit : float
            The largest acceptable mean loss. Set it without looking at the losses that are
            monitored.
        alpha : float, default=0.05
            The chance of a false alarm that is allowed in each span of `per`.
        per : int or duration, optional
            That span. The default is a year, or 365 steps if the record has no dates.
        threshold : float, optional
            Watch the share of steps whose mean loss is above this, in place of the mean loss.
        loss : str or Loss, default="absolute_error"
            The measure of error.
        y_range : (float, float), optional
            If it is given, the actuals are checked against it.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        MonitorDisplay
            The display, already drawn.
        """
        options = alpha, per, threshold, loss, y_range, None
        monitor, [(ticks, evidence)] = record._monitors(forecast, limit, *options)
        return cls(monitor, evidence, record._layout.times(ticks)).plot(ax)

    @classmethod
    def from_values(
        cls,
        values: ArrayLike,
        limit: float,
        lag: int,
        *,
        times: ArrayLike | None = None,
        ax: Any = None,
        **options: Any,
    ) -> "MonitorDisplay":
        """Monitor losses that you computed yourself, and draw the evidence.

        Parameters
        ----------
        values : array-like of shape (n_steps,)
            The loss of each step, in time order.
        limit : float
            The largest acceptable mean loss. Set it without looking at the losses that are
            monitored.
        lag : int
            How many steps after a forecast is issued its loss is known.
        times : array-like, optional
            The time of each value.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `Monitor`, such as `alpha`.

        Returns
        -------
        MonitorDisplay
            The display, already drawn.
        """
        monitor = Monitor(limit, lag, **options)
        return cls(monitor, monitor._advance(values), times).plot(ax)

    def _draw(self, ax: Any) -> None:
        monitor, level = self.monitor, self.monitor.alarm_level
        ax.plot(self.times, self.evidence, color=BLUE, label="evidence")
        ax.axhline(level, color=GREY, linestyle=":", label="alarm level")
        if monitor.alarm_step and monitor.onset_step:
            onset, alarm = self.times[[monitor.onset_step - 1, monitor.alarm_step - 1]]
            ax.axvline(onset, color=ORANGE, linestyle="--", label="estimated onset")
            ax.plot([alarm], [level], "X", color=RED, ms=8, label="alarm")
        # After an alarm the evidence grows without end, and would flatten what led to it.
        lowest = max(self.evidence.min(initial=1.0), 0.01)
        ax.set(yscale="log", ylim=(lowest / 2, 30 * level), ylabel="evidence against the limit")
        label_time(ax, self.times, "time" if self.times.dtype.kind == "M" else "step")


def _single(result: Any, kind: type, name: str) -> Any:
    if not isinstance(result, kind):
        raise ValueError(
            f"{name} must be one {kind.__name__}, got {type(result).__name__}. From a table made "
            "with by=, pass one entry, as in table[label]."
        )
    return result
