"""The declared mixing rate: against the data, and what the bound owes to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import (
    MOST_ROWS,
    FloatArray,
    IntArray,
    Matrix,
    check_count,
    check_finite_array,
)
from sklearn_stability.bounds import integer_grid
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification import SLOWDOWNS, slowed_certificates
from sklearn_stability.diagnostics import ESTIMATE_METHODS, AssumptionChecks, Cells, estimate_mixing
from sklearn_stability.mixing import Mixing
from sklearn_stability.plots._colours import BLUE, GREEN, ORANGE, PINK, RED
from sklearn_stability.plots._display import Display, bound_label, draw_level, scale_bounds
from sklearn_stability.timeseries import Clock, has_durations, phases_of, rate_in_steps


@dataclass(eq=False, repr=False)
class SensitivityDisplay(Display):
    """Plot how the bound changes if dependence lasts longer or shorter than declared.

    Parameters
    ----------
    slowdowns : sequence of float
        The factors given to `Mixing.slowed`. 1 is the declared rate.
    certificates : sequence of Certificate
        One for each factor.
    limit : float, optional
        The largest acceptable bound.

    See Also
    --------
    slowest_mixing : Find the slowest rate at which the bound meets a limit.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability import CertifiedKernelRidge
    >>> from sklearn_stability.mixing import MDependent
    >>> X = np.random.default_rng(0).uniform(size=(200, 1))
    >>> model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(X, X[:, 0])
    >>> display = SensitivityDisplay.from_estimator(model, 0.05, MDependent(3), slowdowns=[1, 2])
    >>> display.certificates[0].value < display.certificates[1].value
    True
    """

    slowdowns: Sequence[float]
    certificates: Sequence[Certificate]
    limit: float | None = field(default=None, kw_only=True)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        delta: float,
        mixing: Mixing,
        *,
        slowdowns: ArrayLike = SLOWDOWNS,
        limit: float | None = None,
        ax: Any = None,
        **options: Any,
    ) -> "SensitivityDisplay":
        """Certify a fitted model at each slowdown, and draw the bounds.

        Nothing is refitted, so "stability" stands in for ``method="leave_block_out"``.

        Parameters
        ----------
        estimator : fitted estimator
            A certified model, or a pipeline or search around one.
        delta : float
            The chance that a bound may be too low.
        mixing : Mixing
            How fast you declare that dependence between rows fades.
        slowdowns : array-like of float, optional
            How many times as long as declared dependence might last. The default runs from 0.25 to
            16.
        limit : float, optional
            The largest acceptable bound, drawn as a line.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `certify`, such as `loss`.

        Returns
        -------
        SensitivityDisplay
            The display, already drawn.
        """
        factors = np.unique(check_finite_array(slowdowns, "slowdowns", ndim=1)).tolist()
        certificates = slowed_certificates(estimator, delta, mixing, factors, options)
        return cls(factors, certificates, limit=limit).plot(ax)

    def _draw(self, ax: Any) -> None:
        first, values = self.certificates[0], [item.value for item in self.certificates]
        ax.plot(self.slowdowns, values, "o-", color=BLUE, label=bound_label(*self.certificates))
        measured = [item.empirical_risk for item in self.certificates]
        ax.plot(self.slowdowns, measured, "--", color=GREEN, label="measured loss")
        declared = values[int(np.argmin(np.abs(np.log(self.slowdowns))))]
        reference = max(min(declared, first.cap), *measured)
        scale_bounds(ax, self.slowdowns, values, reference, first.cap)
        if self.limit is not None:
            draw_level(ax, self.limit, reference, "limit", color=RED, linestyle="-.")
        ax.axvline(1, color="0.85", zorder=0)
        ax.set(xscale="log", ylabel=first.parameters["loss_label"])
        ax.set_xlabel("how long dependence lasts (1× is as declared)")
        ax.set_xticks(self.slowdowns, [f"{factor:g}×" for factor in self.slowdowns])
        ax.set_xticks([], minor=True)


@dataclass(eq=False, repr=False)
class MixingDisplay(Display):
    """The declared β at each lag, beside what the data show.

    Parameters
    ----------
    lags : array-like of shape (n_lags,)
        The distances between rows, in steps.
    declared : array-like of shape (n_lags,)
        The declared β at each lag.
    estimates : mapping of str to array-like of shape (n_lags,)
        Estimates of β, by their labels.
    at_least : array-like of shape (n_lags,), optional
        A lower confidence limit. Where it is above `declared`, the rate is refuted.

    See Also
    --------
    check_series : Test a declared rate against a series.
    estimate_mixing : Estimate a rate from a series.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability.mixing import MDependent
    >>> series = np.random.default_rng(0).normal(size=200).repeat(5)
    >>> sorted(MixingDisplay.from_series(series, MDependent(4)).estimates)
    ['gaussian_ar', 'histogram', 'markov']
    """

    lags: ArrayLike
    declared: ArrayLike
    estimates: Mapping[str, ArrayLike]
    at_least: ArrayLike | None = field(default=None, kw_only=True)

    @classmethod
    def from_series(
        cls,
        series: Matrix,
        mixing: Mixing,
        *,
        methods: Iterable[str] | None = None,
        max_lag: int | None = None,
        times: Matrix = None,
        ax: Any = None,
    ) -> "MixingDisplay":
        """Draw a series' declared rate beside estimates of it.

        Under a periodic rate, the mean of each phase is first taken out of a series of numbers.

        Parameters
        ----------
        series : array-like of shape (n,)
            Numbers or labels in time order.
        mixing : Mixing
            The declared rate of the series itself, before any `windowed`.
        methods : list of str, optional
            The methods of `estimate_mixing` to draw. The default is all that suit the series.
        max_lag : int, optional
            The longest lag to draw. The default is a tenth of the series, up to 1,000.
        times : array-like, optional
            The time of each value.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        MixingDisplay
            The display, already drawn.
        """
        if has_durations(mixing) or mixing.period > 1:
            clock = Clock.read(len(series), times, series)
            mixing = rate_in_steps(mixing, clock)
            if mixing.period > 1 and np.asarray(series).dtype.kind in "fiub":
                series = _less_cycle(series, phases_of(mixing.period, clock, len(series)))
                times = None if clock.times is None else clock.steps
        if methods is None:
            labels = isinstance(np.asarray(series).flat[0], str)
            methods = [name for name in ESTIMATE_METHODS if not (labels and name == "gaussian_ar")]
        names = [methods] if isinstance(methods, str) else methods
        rates = {name: estimate_mixing(series, name, times=times) for name in names}
        last = min(len(series) // 10, 1000)
        if max_lag is not None:
            last = check_count(max_lag, "max_lag", at_most=MOST_ROWS)
        lags = integer_grid(last, bits=7)
        estimates = {name: rate.beta(lags) for name, rate in rates.items()}
        return cls(lags, mixing.beta(lags), estimates).plot(ax)

    @classmethod
    def from_checks(cls, checks: AssumptionChecks, *, ax: Any = None) -> "MixingDisplay":
        """Draw the dependence that the tests of the assumptions measured.

        Parameters
        ----------
        checks : AssumptionChecks
            The result of `check_assumptions` or `check_series`.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        MixingDisplay
            The display, already drawn.
        """
        return cls._undrawn(checks).plot(ax)

    @classmethod
    def _undrawn(cls, checks: AssumptionChecks) -> "MixingDisplay":
        tested = [f for f in checks.findings if f.check == "dependence" and f.details]
        if not tested:
            raise ValueError("checks has no dependence test to draw: there were too few rows.")
        # The losses may cover fewer rows than the target, and so fewer lags.
        details = tested[0].details
        lags = np.array(details["lags"])

        def on_lags(curve: Mapping[str, Any], name: str, beyond: float) -> FloatArray:
            return np.asarray(np.interp(lags, curve["lags"], curve[name], right=beyond))

        seen = {f"seen in the {f.subject}": on_lags(f.details, "observed", np.nan) for f in tested}
        at_least = np.max([on_lags(f.details, "at_least", 0.0) for f in tested], axis=0)
        return cls(lags, details["declared"], seen, at_least=at_least)

    def _draw(self, ax: Any) -> None:
        ax.plot(self.lags, self.declared, color="black", drawstyle="steps-pre", label="declared")
        styles = cycle([(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PINK, ":")])
        for (name, values), (colour, line) in zip(self.estimates.items(), styles, strict=False):
            ax.plot(self.lags, values, color=colour, linestyle=line, label=name)
        if self.at_least is not None:
            excess = np.greater(self.at_least, self.declared)
            if excess.any():
                lags, lowest = np.asarray(self.lags)[excess], np.asarray(self.at_least)[excess]
                ax.plot(lags, lowest, "x", color=RED, ms=5, label="refuted: β is at least this")
        ax.set(xscale="log", xlabel="lag", ylabel="mixing coefficient β", ylim=(0, None))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.xaxis.set_minor_formatter("")


def _less_cycle(series: Matrix, phases: IntArray) -> FloatArray:
    values = np.array(series, dtype=np.float64)
    for column in values.reshape(len(values), -1).T:
        if np.any(known := np.isfinite(column)):
            cells = Cells.of(np.array([known.sum()]), phases[known])
            column[known] = cells.centre(column[known])
    return values
