"""Ask whether the data contradict what a certificate assumes."""

from typing import Any

import numpy as np

from sklearn_stability._utils import Duration, Matrix, check_finite_array, check_number, count_rows
from sklearn_stability.certificate import before_root
from sklearn_stability.certification import Request, observed_losses, unwrap
from sklearn_stability.diagnostics._conflicts import (
    jump_conflict,
    jump_note,
    loss_conflict,
    overlap_conflict,
    range_conflict,
)
from sklearn_stability.diagnostics._examine import Examination
from sklearn_stability.diagnostics._findings import AssumptionChecks
from sklearn_stability.diagnostics._fitted import FittedRows, read_targets
from sklearn_stability.losses import Loss, RootMeanSquaredError
from sklearn_stability.mixing import Mixing, split_panel, split_windows
from sklearn_stability.timeseries import Clock, check_same_phases, counting_clock, rate_in_steps


def check_assumptions(
    estimator: Any,
    X: Matrix,
    y: Any,
    delta: float,
    mixing: Mixing,
    *,
    loss: str | Loss | None = None,
    method: str = "best",
    window: int | Duration | None = None,
    horizon: int | None = None,
    n_candidates: int = 1,
    level: float = 0.05,
    times: Matrix = None,
) -> AssumptionChecks:
    """Test the target and the model's losses for excess dependence, drift and seasonality.

    Every test allows for as much dependence as `mixing` declares. Data can refute the assumptions
    but never establish them, so the best possible verdict is "not refuted". If the rate is
    windowed, the target is also tested against the rate of the series itself, under the subject
    "series". If it is periodic, each row is compared only with those of its own phase.

    Parameters
    ----------
    estimator : fitted estimator
        Anything that `certify` accepts.
    X : array-like of shape (n_samples, n_features)
        Rows in time order: those of the fit, or later ones. On the rows of the fit,
        `CertifiedRegressor` and `CertifiedClassifier` are judged by their out-of-fold losses.
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
        The target of each row.
    delta : float
        The probability that the bound may fail. The model is certified so that the size of each
        refutation can be compared with the bound's margin.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    loss : str or Loss, optional
        The loss to bound, such as "absolute_error", "squared_error", ``Pinball(0.9)`` or
        ``Capped(loss, cap)``. The default is the squared error for ridge, the error rate for
        classifiers, and otherwise the absolute error.
    method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
        The theorem to use. "best", the default, shares `delta` among those that apply, except the
        costly "leave_block_out", and takes the lowest bound.
    window : int or duration, optional
        Bound the expected mean loss over this many next rows. A duration such as "30D" needs a time
        index. By default the bound is on the long-run expected loss.
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many models you chose this one from yourself, on the same rows. Searches inside the
        estimator are counted automatically.
    level : float, default=0.05
        The chance of at least one false alarm among all the tests together.
    times : array-like of shape (n_samples,), optional
        The time of each row. The default is a pandas time index. With times, cycles are found even
        where rows are missing. If the model was fitted without timestamps, these times are used to
        convert durations into steps.

    Returns
    -------
    AssumptionChecks

    See Also
    --------
    check_series : Run the tests of `check_assumptions` on a series alone, before any model is
        fitted.
    estimate_mixing : Estimate a series' mixing rate, as a guide to the one that you declare.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability import CertifiedKernelRidge, make_lagged
    >>> from sklearn_stability.mixing import IID
    >>> series = np.random.default_rng(0).uniform(size=100).repeat(8)
    >>> X, y = make_lagged(series, lags=1)
    >>> model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(X, y)
    >>> check_assumptions(model, X, y, 0.05, IID())["dependence", "target"].verdict
    'refuted'
    """
    level = check_number(level, "level", above=0, below=1)
    estimator = unwrap(estimator, loss)
    request = Request(delta, mixing, loss, method, horizon, n_candidates, window)
    fitted = FittedRows(estimator, loss)
    measured = fitted.measured
    targets = read_targets(y, count_rows(X), fitted.loss)
    clock = Clock.read(len(targets), times, X, y)
    request = request.in_steps(counting_clock(estimator.clock, clock))
    certificate, mixing = before_root(estimator.certificate(request)), request.mixing
    whole = np.array([len(targets)])
    if clock.times is None and estimator.clock and not fitted.targets_differ(targets):
        clock = estimator.clock if estimator.clock.ids is not None else clock
    mixing = rate_in_steps(mixing, clock)  # later rows may be from fewer series

    if difference := fitted.targets_differ(targets) or fitted.features_differ(X):
        losses, ends, loss_clock = observed_losses(estimator, X, y, loss=loss), whole, clock
        note = (
            "The losses are those of the deployed model, and the rows are treated as new because "
            f"{difference}."
        )
    else:
        check_same_phases(mixing.period, estimator.clock, clock)
        if mixing.period > 1 and clock.times is None:
            clock = estimator.clock or clock
        losses = fitted.losses_on(targets[measured.rows])
        ends, loss_clock = measured.fold_ends, clock.take(measured.rows)
        note = (
            "The losses are those on the training rows, where a flexible model looks better than "
            "it is."
        )
        if measured.out_of_fold:
            note = "The losses are out of fold, and each fold is compared only with itself."

    # A windowed rate allows anything within a window, so it hides what the series' own forbids.
    series_rate, overlap = split_windows(mixing)
    sharing, labels = (level, 3 if overlap else 2), fitted.loss.on_labels
    target = targets, labels, whole, clock
    findings = Examination("target", *target, mixing, *sharing, certificate).findings()
    notes = [note, *_rate_notes(mixing, clock)]
    if isinstance(fitted.loss, RootMeanSquaredError):
        notes.append("These checks give losses, the bound and its slack as squared errors.")
    if overlap:
        findings += Examination("series", *target, series_rate, *sharing).findings()
        notes.append(
            "The subject 'series' is the target, tested against the rate that was declared "
            "before windowing."
        )
    examined = losses[:, None], False, ends, loss_clock
    on_losses = Examination("losses", *examined, mixing, *sharing, certificate).findings()

    excess = loss_conflict(certificate, mixing, losses, None if difference else ends, loss_clock)
    if difference and not excess:
        excess = jump_conflict(certificate, losses, fitted.losses())
        if not excess:
            notes.insert(1, jump_note(certificate, losses, fitted.losses()))
    conflicts = range_conflict(certificate, targets), excess, overlap_conflict(X, targets, mixing)
    return AssumptionChecks(
        findings + on_losses,
        level,
        certificate.value - certificate.empirical_risk,
        tuple(filter(None, notes)),
        tuple(filter(None, conflicts)),
    )


def check_series(
    series: Matrix, mixing: Mixing, *, level: float = 0.05, times: Matrix = None
) -> AssumptionChecks:
    """Run the tests of `check_assumptions` on a series alone, before any model is fitted.

    Parameters
    ----------
    series : array-like of shape (n,) or (n, n_outputs)
        Numbers or labels in time order, none of them missing.
    mixing : Mixing
        The declared rate of the series itself, not windowed.
    level : float, default=0.05
        The chance of at least one false alarm among all the tests together.
    times : array-like of shape (n_samples,), optional
        The time of each row. The default is a pandas time index. With times, cycles are found even
        where rows are missing.

    Returns
    -------
    AssumptionChecks
        Three findings, whose subject is "series".

    See Also
    --------
    check_assumptions : Test the target and the model's losses for excess dependence, drift and
        seasonality.
    estimate_mixing : Estimate a series' mixing rate, as a guide to the one that you declare.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability.mixing import MDependent
    >>> flips = np.random.default_rng(0).integers(2, size=500).repeat(8)
    >>> check_series(flips, MDependent(2)).refuted, check_series(flips, MDependent(7)).refuted
    (True, False)
    """
    level = check_number(level, "level", above=0, below=1)
    values = np.asarray(series)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"series must have one or two dimensions, got shape {values.shape}.")
    values = values.reshape(len(values), -1)
    labels = all(isinstance(value, str) for value in values.flat)
    if not labels:
        values = check_finite_array(values, "series", ndim=2)
    clock, whole = Clock.read(len(values), times, series), np.array([len(values)])
    mixing = rate_in_steps(mixing, clock)
    examination = Examination("series", values, labels, whole, clock, mixing, level)
    return AssumptionChecks(examination.findings(), level, None, _rate_notes(mixing, clock))


def _rate_notes(mixing: Mixing, clock: Clock) -> tuple[str, ...]:
    notes = []
    in_time, n_series = split_panel(mixing)
    if n_series > 1:
        notes.append(f"Each of the {n_series:,} series is compared only with itself.")
    if in_time.period > 1:
        source = "position, as if none were missing" if clock.times is None else "time"
        notes.append(
            f"Rows are compared within the {in_time.period:,} phases of the period, each placed by "
            f"its {source}."
        )
    if mixing.estimated:
        notes.append("The rate was estimated from data, so the same data will seldom refute it.")
    return tuple(notes)
