"""Replay history: certify at rolling origins, and see what error followed."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from sklearn_stability._compat import format_version, migrate, stored
from sklearn_stability._utils import (
    Duration,
    FloatArray,
    Matrix,
    count_rows,
    describe,
    run_parallel,
)
from sklearn_stability.certificate import Certificate, before_root
from sklearn_stability.certification import Request, layers, unwrap
from sklearn_stability.diagnostics._conflicts import range_conflict
from sklearn_stability.diagnostics._fitted import read_targets
from sklearn_stability.diagnostics._variance import standard_error
from sklearn_stability.estimators import fit_fold, with_clock
from sklearn_stability.losses import Loss, RootMeanSquaredError, row_losses
from sklearn_stability.mixing import Mixing
from sklearn_stability.timeseries import (
    Clock,
    Fold,
    check_same_phases,
    forward_folds,
    ordered_times,
    warn_if_shuffled,
)


@stored
@dataclass(frozen=True)
class BacktestOrigin:
    """One refit, and the window of rows that followed it.

    Attributes
    ----------
    start : str
        The time, or else the position, of the window's first row.
    n_train : int
        The number of rows that the model was fitted on.
    n_test : int
        The number of rows in the window.
    certificate : Certificate
        From the training rows alone.
    error : float
        The mean loss over the window, or its root if that is what was certified.
    standard_error : float
        The largest standard error of that mean that the declared rate allows, given the spread of
        the losses. Under a periodic rate, it also covers a window that counts the phases unequally.
        For a root, it is half the fall in `error` that two standard errors of the mean would cause.

    See Also
    --------
    backtest : Refit and certify at rolling origins, and compare each bound with the error that
        followed.
    """

    start: str
    n_train: int
    n_test: int
    certificate: Certificate
    error: float
    standard_error: float

    @property
    def breached(self) -> bool:
        """Whether the error exceeded the bound."""
        return self.error > self.certificate.value

    @property
    def clearly_breached(self) -> bool:
        """Whether the error exceeded the bound by more than two standard errors."""
        return self.error - 2 * self.standard_error > self.certificate.value


@stored
@dataclass(frozen=True)
class BacktestResult:
    """The result of `backtest`.

    Attributes
    ----------
    origins : tuple of BacktestOrigin
        In time order.
    estimator : str
        What was refitted.
    n_rows : int
        The length of the series.

    See Also
    --------
    backtest : Refit and certify at rolling origins, and compare each bound with the error that
        followed.
    """

    origins: tuple[BacktestOrigin, ...]
    estimator: str
    n_rows: int

    @property
    def bounds(self) -> FloatArray:
        """The bound at each origin."""
        return np.array([origin.certificate.value for origin in self.origins])

    @property
    def errors(self) -> FloatArray:
        """The mean loss that followed each origin."""
        return np.array([origin.error for origin in self.origins])

    @property
    def n_breaches(self) -> int:
        """How many errors exceeded their bound."""
        return sum(origin.breached for origin in self.origins)

    @property
    def n_clear_breaches(self) -> int:
        """How many errors exceeded their bound by more than two standard errors."""
        return sum(origin.clearly_breached for origin in self.origins)

    @property
    def n_vacuous(self) -> int:
        """How many bounds were vacuous, so that no error could have exceeded them."""
        return sum(origin.certificate.vacuous for origin in self.origins)

    def __str__(self) -> str:
        text = (
            f"The error exceeded the bound after {self.n_breaches} of {len(self.origins)} origins"
        )
        if self.n_breaches:
            text += f" ({self.n_clear_breaches} by more than two standard errors)"
        text += "."
        if self.n_vacuous:
            text += f" At {self.n_vacuous} of them the bound was vacuous, which tests nothing."
        if any(origin.certificate.status != "certified" for origin in self.origins):
            text += " The bounds were indicative."
        return text

    def to_dict(self) -> dict[str, Any]:
        """Return the origins as plain data."""
        origins = [asdict(o) | {"certificate": o.certificate.to_dict()} for o in self.origins]
        header = {"format_version": format_version("back-test"), "estimator": self.estimator}
        return header | {"n_rows": self.n_rows, "n_breaches": self.n_breaches, "origins": origins}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "BacktestResult":
        """Rebuild the result from the output of `to_dict`.

        Parameters
        ----------
        data : dict
            The unchanged output of `to_dict`.
        """
        data = migrate("back-test", data, data.get("format_version", 1))
        origins = tuple(
            BacktestOrigin(**{**item, "certificate": Certificate.from_dict(item["certificate"])})
            for item in data["origins"]
        )
        return cls(origins, data["estimator"], data["n_rows"])


def backtest(
    estimator: Any,
    X: Matrix,
    y: Any,
    delta: float,
    mixing: Mixing,
    *,
    cv: Any = 12,
    max_train_size: int | None = None,
    loss: str | Loss | None = None,
    method: str = "best",
    window: int | Duration | None = None,
    horizon: int | None = None,
    n_candidates: int = 1,
    times: Matrix = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> BacktestResult:
    """Refit and certify at rolling origins, and compare each bound with the error that followed.

    A bound is on the expected loss, so a short window can exceed it by chance. Repeated or clear
    breaches point to drift, or to more dependence than was declared.

    Parameters
    ----------
    estimator : estimator
        A certified estimator, alone or inside pipelines, target transforms and searches. It is
        cloned, and stays as it was.
    X, y
        The rows, in time order.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    cv : int, splitter or iterable of (train, test) positions, default=12
        A number gives that many equal windows after the first quarter of the rows, each starting
        right after its training rows. Use `GapTimeSeriesSplit` for gaps or windows of a duration.
    max_train_size : int, optional
        Fit on only this many of the latest rows.
    loss : str or Loss, optional
        The loss to bound, such as "absolute_error", "squared_error", ``Pinball(0.9)`` or
        ``Capped(loss, cap)``. The default is the squared error for ridge, the error rate for
        classifiers, and otherwise the absolute error.
    method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
        The theorem to use. "best", the default, shares `delta` among those that apply, except the
        costly "leave_block_out", and takes the lowest bound.
    window : int or duration, optional
        Certify the error over this many next rows, and cut each test window to them.
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many models you chose this one from yourself, on the same rows. Searches inside the
        estimator are counted automatically.
    times : array-like of shape (n_samples,), optional
        The time of each row, for `cv`, for any splitter inside the estimator, for durations, and
        for the labels. The default is a pandas time index.
    params : dict, optional
        For the estimator's `fit`. Those with one entry a row are cut to the training rows.
    n_jobs : int, optional
        joblib workers for the origins.
    verbose : bool, default=False
        Whether to show progress.

    Returns
    -------
    BacktestResult

    See Also
    --------
    walk_forward : Forecast the past as it would have been forecast, refitting on a schedule.
    BacktestDisplay : The bound at each origin, and the error that followed.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_stability import CertifiedRegressor
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(1000, 1))
    >>> model = CertifiedRegressor(Ridge(), y_range=(0, 1))
    >>> print(backtest(model, X, X[:, 0], 0.05, IID(), cv=4))
    The error exceeded the bound after 0 of 4 origins.
    """
    request = Request(delta, mixing, loss, method, horizon, n_candidates, window)
    targets, n_rows = np.asarray(y), count_rows(X)
    if targets.shape[:1] != (n_rows,):
        raise ValueError(f"y must have one entry for each of X's {n_rows} rows: {targets.shape}.")
    clock = Clock.read(n_rows, times, X, y)
    request = request.in_steps(clock)
    ordered = ordered_times(X, y, times)
    if ordered is None:
        warn_if_shuffled(X, y)
    params = with_clock(estimator, dict(params or {}), ordered if times is None else times)
    folds = [
        Fold(fold.train, fold.test[: request.horizon])
        for fold in forward_folds(cv, X, ordered, times, max_train_size)
    ]
    tasks = [(estimator, X, targets, fold, params, request, clock) for fold in folds]
    origins = run_parallel(_replay, tasks, n_jobs=n_jobs, verbose=verbose, description="Origins")
    return BacktestResult(tuple(origins), describe(estimator), n_rows)


def _replay(
    estimator: Any,
    X: Matrix,
    y: NDArray[Any],
    fold: Fold,
    params: dict[str, Any],
    request: Request,
    clock: Clock,
) -> BacktestOrigin:
    start = clock.label(int(fold.test[0]))
    if is_classifier(estimator) and len(np.unique(y[fold.train])) == 1:
        raise ValueError(
            f"The rows before {start} hold one class only. Pass a cv whose first window starts "
            "later."
        )
    model, predictions = fit_fold(estimator, X, y, fold, params)
    if any(layer.kind == "frozen" for layer in layers(model)):
        raise ValueError(
            "estimator is frozen, so it cannot be refitted and may have seen the test rows. Pass "
            "the estimator inside the FrozenEstimator."
        )
    model = unwrap(model, request.loss)
    check_same_phases(request.mixing.period, model.clock, clock.take(fold.train))
    certificate, loss = model.certificate(request), model.loss(request.loss)
    targets = read_targets(y[fold.test], len(fold.test), loss)
    if conflict := range_conflict(certificate, targets):
        raise ValueError(f"In the window from {start}, {conflict} Widen y_range, or clip y.")
    losses = row_losses(loss, predictions, targets)
    error, cap = float(losses.mean()), before_root(certificate).cap
    if clock.ids is not None and "n_series" in certificate.parameters:
        # The bound weighs the series alike, however many rows each has.
        series = np.unique(clock.ids[fold.test], return_inverse=True)[1]
        error = float(np.mean(np.bincount(series, losses) / np.bincount(series)))
    spread = standard_error(losses, request.mixing, cap, clock.take(fold.test))
    if isinstance(loss, RootMeanSquaredError):  # a clear breach stays that of the squared error
        error, lowest = math.sqrt(error), math.sqrt(max(error - 2 * spread, 0.0))
        spread = (error - lowest) / 2
    sizes = len(fold.train), len(fold.test)
    return BacktestOrigin(start, *sizes, certificate, error, spread)
