"""Errors and levels over time."""

from typing import Any

import numpy as np

from sklearn_stability._utils import Matrix
from sklearn_stability.diagnostics import AssumptionChecks, BacktestResult, Finding, backtest
from sklearn_stability.mixing import Mixing
from sklearn_stability.plots._colours import BLUE, GREEN, GREY, RED
from sklearn_stability.plots._display import Display, bound_label, label_positions, scale_losses


class BacktestDisplay(Display):
    """The bound at each origin, and the error that followed.

    Parameters
    ----------
    result : BacktestResult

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
        """Call `backtest` with these arguments, and draw the result on `ax`."""
        return cls(backtest(estimator, X, y, delta, mixing, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        origins, bounds, errors = self.result.origins, self.result.bounds, self.result.errors
        certificates = [origin.certificate for origin in origins]
        places = np.arange(len(origins))
        ax.plot(places, bounds, "s-", color=BLUE, ms=4, label=bound_label(*certificates))
        breached = np.array([origin.breached for origin in origins])
        spread = 2 * np.array([origin.standard_error for origin in origins])
        for chosen, marker, colour, label in [
            (~breached, "o", GREEN, "error that followed, ±2 s.e."),
            (breached, "X", RED, "breach, ±2 s.e."),
        ]:
            if chosen.any():
                points = places[chosen], errors[chosen], spread[chosen]
                ax.errorbar(*points, fmt=marker, color=colour, elinewidth=1, label=label)
        scale_losses(ax, certificates[-1].cap, float(bounds.max()))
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
        """Draw the "target", the "losses" (the default), or the series of `check_series`."""
        return cls(checks["drift", subject or checks.findings[-1].subject], bound=bound).plot(ax)

    def _draw(self, ax: Any) -> None:
        details, subject = self.finding.details, self.finding.subject
        means = details["block_means"]
        ax.plot(means, ".-", color=GREEN, label="mean of each block")
        ax.axhline(np.mean(means), color=GREY, linestyle="--", label="mean of all blocks")
        if self.bound is not None:
            ax.axhline(self.bound, color=BLUE, label="bound on the expected loss")
        if "change_after" in details:
            place = details["change_after"] * len(means) - 0.5
            ax.axvline(place, color=RED, linestyle="-.", label="largest shift")
        label_positions(ax, details["block_starts"])
        ax.set(xlabel="start of the block", ylabel="loss" if subject == "losses" else subject)
        if subject == "losses":
            ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
