"""Ask a record the four questions, and gather what its report says."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sklearn_stability._utils import Duration, check_delta, check_number, check_option
from sklearn_stability.certificate import FROM_DATA
from sklearn_stability.diagnostics import check_series
from sklearn_stability.losses import Loss, RootMeanSquaredError
from sklearn_stability.mixing import Mixing, check_mixing
from sklearn_stability.records import Scoring, TrackRecord, break_down, share_of, step_losses
from sklearn_stability.report._model import library_versions, read_title, time_now
from sklearn_stability.report._record_report import RecordReport
from sklearn_stability.report._report import ModelReport
from sklearn_stability.timeseries import Clock


def record_report(
    record: TrackRecord,
    forecast: str,
    over: str | Sequence[str] | None,
    window: int | Duration | None,
    *,
    limit: float | None,
    model: ModelReport | None,
    mixing: Mixing | None,
    delta: float,
    loss: str | Loss,
    y_range: tuple[float, float] | None,
    window_delta: float,
    memory: int | Duration | None,
    alpha: float,
    per: int | Duration | None,
    skip_missing: bool,
    title: str | None,
) -> RecordReport:
    """Do the work of `TrackRecord.report`, which explains the arguments."""
    check_option(forecast, "forecast", record.forecasts)
    baselines, delta = _read_baselines(record, forecast, over), check_delta(delta)
    window_delta = check_number(window_delta, "window_delta", above=0, below=1)
    limit = None if limit is None else check_number(limit, "limit", above=0)
    title = read_title(title, f"Report on {forecast}")
    _check_first_question(model, mixing)
    scoring, scored = Scoring.of(loss, y_range), dict[str, Any](loss=loss, y_range=y_range)
    data = break_down(record, [forecast, *baselines], scoring.loss)
    data["step"] = None

    certificate, checks, obstacles = None, None, {}
    if mixing is not None and scoring.loss.largest(scoring.ends) == math.inf:
        obstacles["expected_error"] = "no worst case"
    elif mixing is not None:
        certificate = record.certificate(
            forecast, delta, mixing, skip_missing=skip_missing, **scored
        )
        losses, times = step_losses(record, forecast, scoring.loss)
        checks = check_series(losses, mixing, times=times)
        data["step"] = Clock.read(len(times), times).step if data["has_dates"] else None

    gains = {}
    # A root has no gain for each step. The squared error ranks forecasts in the same way.
    rooted = isinstance(scoring.loss, RootMeanSquaredError)
    ranking = Scoring.of("squared_error", y_range) if rooted else scoring
    if baselines and ranking.loss.least_gain(np.zeros(1), np.zeros(1), ranking.ends) is None:
        obstacles["gain"] = "no worst case"
    elif baselines:
        share = share_of(delta, len(baselines))
        gains = {
            name: record.gain(forecast, name, share, loss=ranking.loss, y_range=y_range)
            for name in baselines
            if name in data["names"]
            or name in break_down(record, [forecast, name], scoring.loss)["names"]
        }
        if not gains:
            obstacles["gain"] = "no shared rows"

    error_limit, monitoring = None, None
    if window is not None:
        error_limit = record.error_limit(forecast, window, window_delta, memory=memory, **scored)
    if limit is not None:
        options = alpha, per, None, loss, y_range, None
        monitor, [(ticks, evidence)] = record._monitors(forecast, limit, *options)
        monitoring = {"state": monitor.to_dict(), "ticks": ticks, "evidence": evidence}
        monitoring["may_leak"] = bool(_caveats(record, [forecast]))
    return RecordReport(
        title=title,
        created=time_now(),
        forecast=forecast,
        baselines=baselines,
        loss_label=scoring.loss.label,
        delta=delta,
        limit=limit,
        model=model,
        certificate=certificate,
        checks=checks,
        gains=gains,
        error_limit=error_limit,
        monitoring=monitoring,
        obstacles=obstacles,
        caveats=_caveats(record, [forecast, *baselines]),
        data=data,
        versions=library_versions(),
    )


def _read_baselines(record: TrackRecord, forecast: str, over: Any) -> tuple[str, ...]:
    if over is None:
        return ()
    names = tuple(over) if isinstance(over, list | tuple) else (over,)
    others = [name for name in record.forecasts if name != forecast]
    for name in names:
        if not isinstance(name, str) or name not in others:
            raise ValueError(
                f"over must name one or more of the record's other forecasts, {others}, got "
                f"{name!r}. record.with_naive() adds one called 'naive'."
            )
    return tuple(dict.fromkeys(names))


def _check_first_question(model: object, mixing: object) -> None:
    if not isinstance(model, ModelReport | None):
        raise ValueError(
            f"model must be the result of model_report(estimator, X, y, delta, mixing), got a "
            f"{type(model).__name__}."
        )
    if mixing is not None:
        check_mixing(mixing)
    if model is not None and mixing is not None:
        raise ValueError(
            "model and mixing both answer the first question, so pass only one: model to bound a "
            "fitted model's error, or mixing to bound the long-run error of the record."
        )


def _caveats(record: TrackRecord, names: Sequence[str]) -> tuple[str, ...]:
    assumed = [item for name in names for item in record._assumptions.get(name, ())]
    texts = (f"{item.statement} {item.remedy}" for item in assumed if item.standing == FROM_DATA)
    return tuple(dict.fromkeys(texts))
