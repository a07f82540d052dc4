"""Errors and levels over time."""

from typing import Any

import numpy as np

from sklearn_stability._utils import Matrix
from sklearn_stability.diagnostics import AssumptionChecks, BacktestResult, Finding, backtest
from sklearn_stability.mixing import Mixing
from sklearn_stability.plots._colours import BLUE, GREEN, GREY, RED
from sklearn_stability.plots._display import (
    Display,
    bound_label,
    draw_level,
    label_positions,
    scale_bounds,
)


class BacktestDisplay(Display):
    """The bound at each origin, and the error that followed.

    Parameters
    ----------
    result : BacktestResult
        The result of `backtest`.

    See Also
    --------
    backtest : Compute the result that is drawn.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_stability import CertifiedRegressor
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(400, 1))
    >>> model = CertifiedRegressor(Ridge(), y_range=(0, 1))
    >>> BacktestDisplay.from_estimator(model, X, X[:, 0], 0.05, IID(), cv=3).result.n_breaches
    0
    """

    def __init__(self, result: BacktestResult) -> None:
        self.result = result

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Matrix,
        y: Any,
        delta: float,
        mixing: Mixing,
        *,
        ax: Any = None,
        **options: Any,
    ) -> "BacktestDisplay":
        """Back-test a model, and draw each bound beside the error that followed.

        Parameters
        ----------
        estimator : estimator
            A certified model, or a pipeline around one. Copies of it are fitted.
        X : array-like of shape (n_rows, n_features)
            The features, in time order.
        y : array-like of shape (n_rows,)
            The targets.
        delta : float
            The chance that a bound may be too low.
        mixing : Mixing
            How fast you declare that dependence between rows fades.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `backtest`, such as `loss`.

        Returns
        -------
        BacktestDisplay
            The display, already drawn.
        """
        return cls(backtest(estimator, X, y, delta, mixing, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        origins, bounds, errors = self.result.origins, self.result.bounds, self.result.errors
        certificates = [origin.certificate for origin in origins]
        places = np.arange(len(origins))
        ax.plot(places, bounds, "s-", color=BLUE, ms=4, label=bound_label(*certificates))
        breached = np.array([origin.breached for origin in origins])
        spread = 2 * np.array([origin.standard_error for origin in origins])
        for chosen, marker, colour, label in [
            (~breached, "o", GREEN, "later error, ±2 std. errors"),
            (breached, "X", RED, "breach"),
        ]:
            if chosen.any():
                points = places[chosen], errors[chosen], spread[chosen]
                ax.errorbar(*points, fmt=marker, color=colour, elinewidth=1, label=label)
        scale_bounds(
            ax,
            places,
            bounds,
            float((errors + np.nan_to_num(spread, posinf=0)).max()),
            certificates[-1].cap,
        )
        label_positions(ax, [origin.start for origin in origins])
        ax.set(xlabel="origin", ylabel=certificates[0].parameters["loss_label"])


class DriftDisplay(Display):
    """The mean of the target or of the losses, in 40 consecutive blocks of rows.

    Parameters
    ----------
    finding : Finding
        A drift finding on one column of numbers.
    bound : float, optional
        A level to draw across the losses. Square a bound on the root mean squared error first.

    See Also
    --------
    check_assumptions : Run the test for drift.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability.diagnostics import check_series
    >>> from sklearn_stability.mixing import IID
    >>> DriftDisplay.from_checks(check_series(np.arange(400), IID())).finding.verdict
    'refuted'
    """

    def __init__(self, finding: Finding, *, bound: float | None = None) -> None:
        if "block_means" not in finding.details:
            raise ValueError(
                "finding must be a drift finding on one column of numbers. For labels or several "
                "outputs, draw the losses."
            )
        self.finding = finding
        self.bound = bound

    @classmethod
    def from_checks(
        cls,
        checks: AssumptionChecks,
        subject: str | None = None,
        *,
        bound: float | None = None,
        ax: Any = None,
    ) -> "DriftDisplay":
        """Draw the means over time that the test for drift compared.

        Parameters
        ----------
        checks : AssumptionChecks
            The result of `check_assumptions` or `check_series`.
        subject : {"target", "losses", "series"}, optional
            What to draw. The default is the losses, or the series of `check_series`.
        bound : float, optional
            A level to draw across the losses. Square a bound on the root mean squared error first.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        DriftDisplay
            The display, already drawn.
        """
        return cls(checks["drift", subject or checks.findings[-1].subject], bound=bound).plot(ax)

    def _draw(self, ax: Any) -> None:
        details, subject = self.finding.details, self.finding.subject
        means = details["block_means"]
        ax.plot(means, ".-", color=GREEN, label="mean of each block")
        ax.axhline(np.mean(means), color=GREY, linestyle="--", label="mean of all blocks")
        if self.bound is not None:
            draw_level(ax, self.bound, max(means), "bound", color=BLUE)
        if "change_after" in details:
            place = details["change_after"] * len(means) - 0.5
            ax.axvline(place, color=RED, linestyle="-.", label="largest shift")
        label_positions(ax, details["block_starts"])
        ax.set(xlabel="start of the block", ylabel="loss" if subject == "losses" else subject)
        if subject == "losses":
            ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
