"""What every mixing rate can do, and the rates derived from another one."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    Duration,
    FloatArray,
    IntArray,
    as_steps,
    brief,
    check_count,
    check_number,
    check_span,
)

_LONGEST_LAG = 2**53


class Mixing(ABC):
    """Upper bounds on the mixing coefficients of a stationary or periodic process.

    A new rate is a frozen dataclass that defines `_beta` and `is_phi_mixing`, and also `_phi`
    if its φ differs from its β. Coefficients must never increase with the lag.

    See Also
    --------
    IID : Independent rows: every coefficient is 0.
    MDependent : Rows more than `k` apart are independent, and closer ones may depend in any way.
    Mixing.windowed : Return the rate of the rows that `make_lagged` builds from a series with this
        rate.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """

    @property
    @abstractmethod
    def is_phi_mixing(self) -> bool:
        """Whether the rate bounds φ. If not, φ is 1 at every lag and only β is informative."""

    @property
    def estimated(self) -> bool:
        """Whether the rate was read from data, which makes every certificate indicative."""
        return False

    @property
    def period(self) -> int:
        """The number of steps after which the distribution repeats; 1 for a stationary process."""
        return 1

    @abstractmethod
    def _beta(self, lags: IntArray) -> FloatArray:
        """β at a flat array of lags, all at least 1. Values above 1 are cut by the caller."""

    def _phi(self, lags: IntArray) -> FloatArray:
        return self._beta(lags) if self.is_phi_mixing else np.ones(lags.shape)

    @overload
    def phi(self, k: int) -> float: ...
    @overload
    def phi(self, k: ArrayLike) -> FloatArray: ...
    def phi(self, k: ArrayLike) -> float | FloatArray:
        """Return φ at lag `k`, a whole number or an array of them. At lag 0 it is 1.

        Parameters
        ----------
        k : int or array-like of int
            The distance between two rows. Neighbouring rows are at lag 1.
        """
        return _evaluate(self._phi, k)

    @overload
    def beta(self, k: int) -> float: ...
    @overload
    def beta(self, k: ArrayLike) -> FloatArray: ...
    def beta(self, k: ArrayLike) -> float | FloatArray:
        """Return β at lag `k`, a whole number or an array of them. At lag 0 it is 1.

        Parameters
        ----------
        k : int or array-like of int
            The distance between two rows. Neighbouring rows are at lag 1.
        """
        return _evaluate(self._beta, k)

    def windowed(self, lags: int | Duration | Iterable[int], horizon: int | Duration = 1) -> Mixing:
        """Return the rate of the rows that `make_lagged` builds from a series with this rate.

        Parameters
        ----------
        lags : int, list of int or duration
            The number of lags, the lags themselves, or how far back they reach, such as "7D". Only
            the longest matters.
        horizon : int or duration, default=1
            How far ahead the target lies.

        Examples
        --------
        >>> from sklearn_stability.mixing import MDependent
        >>> MDependent(24).windowed(lags=4).beta([28, 29])
        array([1., 0.])
        """
        if isinstance(lags, range):
            lags = [*lags[:1], *lags[-1:]]  # its ends say everything, however long it is
        if isinstance(lags, str) or not isinstance(lags, Iterable):
            return WindowedMixing(self, lags, horizon)
        if not (listed := list(lags)):
            raise ValueError("lags is empty. Pass the number of lags, or a list of them.")
        longest = max(check_count(lag, "lags", at_least=0) for lag in listed)
        return WindowedMixing(self, longest, horizon)

    def periodic(self, period: int | Duration) -> Mixing:
        """Declare that the series has a cycle, and that this rate holds around it.

        The series then need not be stationary: its distribution need only repeat after `period`.
        That allows daily or weekly patterns, and calendar features that repeat as often. A
        certificate is then about the mean error over a whole period.

        Parameters
        ----------
        period : int or duration
            A number of steps, or a duration such as "1D" if the rows have a time index. For a
            daily and a weekly cycle together, give the week.

        Examples
        --------
        >>> from sklearn_stability.mixing import MDependent
        >>> MDependent(6).periodic(24).windowed(lags=4).period
        24
        """
        return PeriodicMixing(self, period)

    def slowed(self, factor: float) -> Mixing:
        """Return a rate whose dependence lasts `factor` times as long.

        Parameters
        ----------
        factor : float
            How many times as long the dependence lasts. A factor below 1 shortens it.
        """
        return SlowedMixing(self, factor)

    def gap(self, tolerance: float = 0.01) -> int:
        """Return the fewest rows ``b`` to drop so that ``beta(b + 1) <= tolerance``.

        Parameters
        ----------
        tolerance : float, default=0.01
            The largest β to leave across the gap, between 0 and 1.

        Examples
        --------
        >>> from sklearn_stability.mixing import MDependent
        >>> MDependent(24).gap(0.01)
        24
        """
        tolerance = check_number(tolerance, "tolerance", at_least=0, at_most=1)
        too_short, long_enough = 0, 1
        while self.beta(long_enough) > tolerance:
            if long_enough >= _LONGEST_LAG:
                raise ValueError(
                    f"No gap brings {brief(self)} down to tolerance={tolerance:g}: it stays at "
                    f"{self.beta(long_enough):.3g} for {_LONGEST_LAG:.0e} rows. Raise tolerance, "
                    "or give the gap yourself."
                )
            too_short, long_enough = long_enough, 2 * long_enough
        while long_enough - too_short > 1:
            middle = (too_short + long_enough) // 2
            if self.beta(middle) > tolerance:
                too_short = middle
            else:
                long_enough = middle
        return long_enough - 1

    def to_dict(self) -> dict[str, Any]:
        """Return the class name and every argument, as plain values for a certificate."""
        if not is_dataclass(self):
            return {"type": type(self).__name__, "repr": repr(self)}
        arguments = {item.name: getattr(self, item.name) for item in fields(self) if item.compare}
        return {"type": type(self).__name__} | {
            name: value.to_dict() if isinstance(value, Mixing) else value
            for name, value in arguments.items()
        }

    @property
    def _counts_holes(self) -> bool:
        """Whether the rate is known to count all steps of the clock, and not only the rows."""
        return False

    def _in_steps(self, count: Callable[[str, str], int]) -> Mixing:
        """Return this rate with each duration replaced by ``count(duration, name)``."""
        return self

    def _store(self, **checked: object) -> None:
        """Replace a frozen dataclass's arguments by their checked, hashable forms."""
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def check_mixing(mixing: object) -> Mixing:
    """Return `mixing` if it is a mixing rate, or raise a ValueError that shows how to give one.

    Parameters
    ----------
    mixing : object
        The argument to check.

    See Also
    --------
    Mixing : Upper bounds on the mixing coefficients of a stationary or periodic process.
    """
    if not isinstance(mixing, Mixing):
        raise ValueError(
            "mixing must be a rate from sklearn_stability.mixing, such as "
            "MDependent(24).windowed(lags=4), or IID() for independent rows; "
            f"got {brief(mixing)}."
        )
    return mixing


def _evaluate(coefficient: Callable[[IntArray], FloatArray], k: ArrayLike) -> float | FloatArray:
    lags = np.asarray(k)
    if lags.dtype == object and all(type(lag) is int for lag in lags.flat):  # too long for int64
        lags = np.reshape([float(min(max(lag, -1), _LONGEST_LAG)) for lag in lags.flat], lags.shape)
    if lags.dtype.kind not in "iuf" or not np.all((lags >= 0) & (lags == np.floor(lags))):
        raise ValueError(f"k must hold lags, which are whole numbers >= 0; got {brief(k)}.")
    flat = np.minimum(lags.astype(np.float64), _LONGEST_LAG).astype(np.int64).ravel()
    values = np.ones(flat.shape)
    values[flat > 0] = np.minimum(coefficient(flat[flat > 0]), 1.0)
    if not np.all(values >= 0):
        raise ValueError("mixing gave a negative or NaN coefficient. They must lie in [0, 1].")
    return values.reshape(lags.shape) if lags.ndim else float(values[0])


@dataclass(frozen=True)
class DerivedMixing(Mixing):
    """A rate whose coefficients are those of another rate, at the lags from `_base_lags`."""

    base: Mixing

    @property
    def is_phi_mixing(self) -> bool:
        return self.base.is_phi_mixing

    @property
    def estimated(self) -> bool:
        return self.base.estimated

    @property
    def period(self) -> int:
        return self.base.period

    @property
    def _counts_holes(self) -> bool:
        return self.base._counts_holes

    def _in_steps(self, count: Callable[[str, str], int]) -> Mixing:
        return replace(self, base=self.base._in_steps(count))

    def _base_lags(self, lags: IntArray) -> ArrayLike:
        return lags

    def _beta(self, lags: IntArray) -> FloatArray:
        return np.asarray(self.base.beta(self._base_lags(lags)))

    def _phi(self, lags: IntArray) -> FloatArray:
        return np.asarray(self.base.phi(self._base_lags(lags)))


@stored
@dataclass(frozen=True, repr=False)
class WindowedMixing(DerivedMixing):
    """The rate of lagged rows, as returned by `Mixing.windowed`.

    Parameters
    ----------
    base : Mixing
        The rate that this one is derived from.
    lags : int or duration
        The longest lag among the features.
    horizon : int or duration, default=1
        How far ahead the target lies.
    spacing : float, optional
        Set by `LaggedRows.rate`, so that a certificate can tell if the rows were thinned since.
    has_holes : bool, default=False
        Set by `LaggedRows.rate` if some steps have no row, so that positions do not give phases.
    on_clock : bool, default=False
        Set by `LaggedRows.rate` if the lags count the steps of the rows' clock, holes included.

    See Also
    --------
    Mixing.windowed : Return the rate of the rows that `make_lagged` builds from a series with this
        rate.
    """

    lags: int | Duration
    horizon: int | Duration = 1
    spacing: float | None = field(default=None, compare=False, kw_only=True)
    has_holes: bool = field(default=False, compare=False, kw_only=True)
    on_clock: bool = field(default=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        check_mixing(self.base)
        self._store(
            lags=check_span(self.lags, "lags", at_least=0),
            horizon=check_span(self.horizon, "horizon"),
        )

    @property
    def overlap(self) -> int:
        """How many steps apart two rows can be and still share a value."""
        return as_steps(self.lags, "lags") + as_steps(self.horizon, "horizon") - 1

    @property
    def _counts_holes(self) -> bool:
        spans = (
            self.lags == 0 or isinstance(self.lags, str),
            self.horizon == 1 or isinstance(self.horizon, str),
        )
        return self.on_clock or (all(spans) and self.base._counts_holes)

    def _in_steps(self, count: Callable[[str, str], int]) -> Mixing:
        lags, horizon = as_steps(self.lags, "lags", count), as_steps(self.horizon, "horizon", count)
        base = self.base._in_steps(count)
        return replace(self, base=base, lags=lags, horizon=horizon, on_clock=self._counts_holes)

    def _base_lags(self, lags: IntArray) -> ArrayLike:
        return np.maximum(lags - min(self.overlap, _LONGEST_LAG), 0)

    def slowed(self, factor: float) -> Mixing:
        """Slow the series' rate. The overlap of the windows stays as it is.

        Parameters
        ----------
        factor : float
            How many times as long the dependence lasts. A factor below 1 shortens it.
        """
        return replace(self, base=self.base.slowed(factor))

    def __repr__(self) -> str:
        horizon = "" if self.horizon == 1 else f", horizon={self.horizon!r}"
        return f"{self.base!r}.windowed(lags={self.lags!r}{horizon})"


@stored
@dataclass(frozen=True, repr=False)
class PeriodicMixing(DerivedMixing):
    """The rate of a series with a repeating cycle, as returned by `Mixing.periodic`.

    Parameters
    ----------
    base : Mixing
        The rate that this one is derived from.
    length : int or duration
        The length of the cycle.
    on_clock : bool, default=False
        Whether `length` was counted from a duration. The library sets it.

    See Also
    --------
    Mixing.periodic : Declare that the series has a cycle, and that this rate holds around it.
    """

    length: int | Duration
    on_clock: bool = field(default=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        check_mixing(self.base)
        self._store(length=check_span(self.length, "period"))

    @property
    def period(self) -> int:
        return math.lcm(self.base.period, as_steps(self.length, "period"))

    def _in_steps(self, count: Callable[[str, str], int]) -> Mixing:
        base, length = self.base._in_steps(count), as_steps(self.length, "period", count)
        return PeriodicMixing(base, length, on_clock=self.on_clock or isinstance(self.length, str))

    def slowed(self, factor: float) -> Mixing:
        """Slow the series' rate. The period stays as it is.

        Parameters
        ----------
        factor : float
            How many times as long the dependence lasts. A factor below 1 shortens it.
        """
        return replace(self, base=self.base.slowed(factor))

    def __repr__(self) -> str:
        return f"{self.base!r}.periodic({self.length!r})"


@stored
@dataclass(frozen=True, repr=False)
class SlowedMixing(DerivedMixing):
    """The base rate at lag ``k // factor``, as returned by `Mixing.slowed`.

    Parameters
    ----------
    base : Mixing
        The rate that this one is derived from.
    factor : float
        How many times as long the dependence lasts. A factor below 1 shortens it.

    See Also
    --------
    Mixing.slowed : Return a rate whose dependence lasts `factor` times as long.
    slowest_mixing : Find how slow the mixing may be before the bound exceeds `limit`.
    """

    factor: float

    def __post_init__(self) -> None:
        check_mixing(self.base)
        self._store(factor=check_number(self.factor, "factor", above=0))

    def _base_lags(self, lags: IntArray) -> ArrayLike:
        return np.floor(lags / self.factor)

    def __repr__(self) -> str:
        return f"{self.base!r}.slowed({self.factor:g})"


@stored
@dataclass(frozen=True)
class EstimatedMixing(DerivedMixing):
    """A rate that was read from data. Certificates that use it are indicative.

    Parameters
    ----------
    base : Mixing
        The coefficients.
    method : str
        How they were estimated.

    See Also
    --------
    estimate_mixing : Estimate a series' mixing rate, as a guide to the one that you declare.
    check_series : Run the tests of `check_assumptions` on a series alone, before any model is
        fitted.
    """

    method: str

    def __post_init__(self) -> None:
        check_mixing(self.base)

    @property
    def estimated(self) -> bool:
        return True


def split_windows(mixing: Mixing) -> tuple[Mixing, int]:
    """Return the rate that was declared of the series itself, and how far the windows overlap."""
    base = getattr(mixing, "base", None)
    if not isinstance(base, Mixing):
        return mixing, 0
    series_rate, overlap = split_windows(base)
    if isinstance(mixing, WindowedMixing):
        return series_rate, overlap + mixing.overlap
    return (replace(mixing, base=series_rate), overlap) if overlap else (mixing, 0)  # type: ignore[type-var]
