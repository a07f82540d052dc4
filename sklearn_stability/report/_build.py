"""Gather everything that a report says."""

from typing import Any

from sklearn_stability._utils import Duration, Matrix, check_number, count_rows
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification import (
    SLOWDOWNS,
    Request,
    advise,
    certify,
    doubt_about_window,
    slowed_certificates,
    unwrap,
)
from sklearn_stability.diagnostics import (
    BacktestResult,
    FittedRows,
    check_assumptions,
    read_targets,
)
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing
from sklearn_stability.report._data import describe_data, measure_baselines
from sklearn_stability.report._model import (
    describe_selection,
    describe_steps,
    library_versions,
    read_title,
    time_now,
)
from sklearn_stability.report._report import ModelReport
from sklearn_stability.timeseries import Clock, counting_clock

_DELTAS = (0.2, 0.1, 0.05, 0.01, 0.001)


def model_report(
    estimator: Any,
    X: Matrix,
    y: Any,
    delta: float,
    mixing: Mixing,
    *,
    limit: float | None = None,
    title: str | None = None,
    backtest: BacktestResult | None = None,
    loss: str | Loss | None = None,
    method: str = "best",
    window: int | Duration | None = None,
    horizon: int | None = None,
    n_candidates: int = 1,
    level: float = 0.05,
    times: Matrix = None,
    last_value: Any = None,
) -> ModelReport:
    """Bound a fitted model's expected error, test the assumptions, and write both up.

    This answers the first of the report's four questions. For all four, pass the result to
    `TrackRecord.report` as `model`.

    Parameters
    ----------
    estimator : fitted estimator
        A certified model, or a pipeline, search or target transformer around one.
    X : array-like of shape (n_rows, n_features)
        The features that it was fitted on, in time order.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The targets that it was fitted on.
    delta : float
        The chance that the bound may be too low, such as 0.05 for 95% confidence.
    mixing : Mixing
        How fast you declare that dependence between rows fades.
    limit : float, optional
        The largest acceptable expected loss. It gives the report a `verdict`.
    title : str, optional
        The heading of the page.
    backtest : BacktestResult, optional
        The result of `backtest` for the same loss, to be included.
    loss : str or Loss, optional
        The measure of error, such as "absolute_error". The default is the model's own.
    method : str, default="best"
        The theorem to use. By default, those that apply share `delta` and the lowest bound wins.
    window : int or duration, optional
        Bound the expected loss over this many next rows, in place of the long run.
    horizon : int, optional
        An older name for `window`.
    n_candidates : int, default=1
        How many models you tried on these rows yourself. The bound allows for picking the best.
    level : float, default=0.05
        The chance that any test of the assumptions raises a false alarm.
    times : array-like of shape (n_rows,), optional
        The time of each row. The default is the time index of `X` or `y`, if there is one.
    last_value : array-like of the shape of y, optional
        For each row, the latest target known when it is forecast. By default it is looked for in
        X, and used only if its values are those of earlier targets.

    Returns
    -------
    ModelReport
        Write it out with `to_html`, `to_markdown` or `to_json`.

    Raises
    ------
    ValueError
        If `y` is not the target that the model was fitted on. A mismatch in `X` alone, which a
        random step can also cause, is stated in the report and keeps it from passing.

    See Also
    --------
    TrackRecord.report : Add the gain over a baseline, the next window's limit, and a monitor.
    certify : The bound alone.
    check_assumptions : The tests alone.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_stability import CertifiedRegressor
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(2000, 1))
    >>> model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, X[:, 0])
    >>> model_report(model, X, X[:, 0], 0.05, IID(), limit=0.05).verdict
    'pass'
    """
    limit = None if limit is None else check_number(limit, "limit", above=0)
    title = read_title(title, "Model report")
    request = Request(delta, mixing, loss, method, horizon, n_candidates, window)
    estimator = unwrap(estimator, loss)
    fitted = FittedRows(estimator, loss)
    targets = read_targets(y, count_rows(X), fitted.loss)
    if difference := fitted.targets_differ(targets):
        raise ValueError(
            f"X and y are not the rows that estimator was fitted on: {difference}. Pass those "
            "rows, in the same order. To examine later rows, use check_assumptions."
        )
    clock = Clock.read(len(targets), times, X, y)
    counter = counting_clock(estimator.clock, clock)
    counted = request.in_steps(counter)
    mixing = counted.mixing
    if counter is not estimator.clock and (doubt := doubt_about_window(counted, counter)):
        raise ValueError(f"{doubt.statement} {doubt.remedy}")
    options: dict[str, Any] = {
        "loss": loss,
        "method": method,
        # A duration stays one if the model can count it, since it includes the steps with no row.
        "window": (request if counter is estimator.clock else counted).horizon,
        "n_candidates": n_candidates,
    }
    certificate = certify(estimator, delta, mixing, **options)
    _check_backtest(backtest, certificate)
    # Leave-block-out's gap does not depend on δ, so these reuse its refits.
    deltas = sorted({*_DELTAS, certificate.delta}, reverse=True)
    return ModelReport(
        title=title,
        created=time_now(),
        limit=limit,
        certificate=certificate,
        checks=check_assumptions(
            estimator, X, y, delta, mixing, level=level, times=times, **options
        ),
        backtest=backtest,
        baselines=measure_baselines(fitted, X, y, targets, clock, last_value),
        advice=tuple(advise(estimator, certificate, mixing, limit, options)),
        by_delta=tuple(certify(estimator, other, mixing, **options) for other in deltas),
        slowdowns=SLOWDOWNS,
        by_slowdown=tuple(slowed_certificates(estimator, delta, mixing, SLOWDOWNS, options)),
        selection=tuple(describe_selection(estimator)),
        data=describe_data(X, y, targets, clock) | {"mismatch": fitted.features_differ(X) or None},
        steps=tuple(describe_steps(estimator)),
        versions=library_versions(),
    )


def _check_backtest(backtest: object, certificate: Certificate) -> None:
    if backtest is None:
        return
    if not isinstance(backtest, BacktestResult):
        raise ValueError(f"backtest must be the result of backtest(...), got {backtest!r}.")
    theirs, ours = (
        item.parameters["loss_label"] for item in (backtest.origins[0].certificate, certificate)
    )
    if theirs != ours:
        raise ValueError(
            f"backtest is about the {theirs}, and the report about the {ours}. Give both the same "
            "loss."
        )
