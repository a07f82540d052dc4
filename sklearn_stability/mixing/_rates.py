"""Rates declared by a formula or a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    Duration,
    FloatArray,
    IntArray,
    as_steps,
    check_finite_array,
    check_number,
    check_option,
    check_span,
)
from sklearn_stability.mixing._base import Mixing

_TINY = 1e-300


class _RateOfEitherKind(Mixing):
    kind: str

    @property
    def is_phi_mixing(self) -> bool:
        return self.kind == "phi"

    def __post_init__(self) -> None:
        check_option(self.kind, "kind", ("beta", "phi"))


def _decayed(scale: float, decay: FloatArray) -> FloatArray:
    # The floor stops underflow from passing for exact independence.
    return np.maximum(scale * np.maximum(decay, _TINY), _TINY if scale else 0.0)


@stored
@dataclass(frozen=True)
class IID(Mixing):
    """Independent rows: every coefficient is 0.

    See Also
    --------
    MDependent : Rows more than `k` apart are independent, and closer ones may depend in any way.
    Mixing.windowed : Return the rate of the rows that `make_lagged` builds from a series with this
        rate.
    """

    is_phi_mixing = True
    _counts_holes = True

    def _beta(self, lags: IntArray) -> FloatArray:
        return np.zeros(lags.shape)


@stored
@dataclass(frozen=True)
class MDependent(Mixing):
    """Rows more than `k` apart are independent, and closer ones may depend in any way.

    Parameters
    ----------
    k : int or duration
        The longest lag with any dependence. 0 means independent rows. If the rows have a time
        index, it may be a duration such as "1D".
    on_clock : bool, default=False
        Set when a duration is counted in steps, since `k` then counts those with no row too.

    See Also
    --------
    IID : Independent rows: every coefficient is 0.
    Mixing.windowed : Return the rate of the rows that `make_lagged` builds from a series with this
        rate.

    Examples
    --------
    >>> MDependent(2).phi([1, 2, 3])
    array([1., 1., 0.])
    """

    k: int | Duration
    on_clock: bool = field(default=False, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        self._store(k=check_span(self.k, "k", at_least=0))

    is_phi_mixing = True

    def _beta(self, lags: IntArray) -> FloatArray:
        return (lags <= as_steps(self.k, "k")).astype(np.float64)

    @property
    def _counts_holes(self) -> bool:
        return self.on_clock or self.k == 0 or isinstance(self.k, str)

    def _in_steps(self, count: Callable[[str, str], int]) -> Mixing:
        if not isinstance(self.k, str):
            return self
        return replace(self, k=count(self.k, "k"), on_clock=True)


@stored
@dataclass(frozen=True)
class ExponentialMixing(_RateOfEitherKind):
    """The coefficient at lag k is ``min(1, scale * exp(-rate * k**power))``.

    Parameters
    ----------
    scale : float
        The factor in front of the decay. It must be at least 0.
    rate : float
        How fast the coefficient decays with the lag. It must be above 0.
    power : float, default=1
        The exponent of the lag. It must be above 0.
    kind : {"beta", "phi"}, default="beta"
        Which coefficient is bounded. "phi" is the stronger claim and bounds β too.

    See Also
    --------
    AlgebraicMixing : The coefficient at lag k is ``min(1, scale * k**-power)``.
    TabulatedMixing : Coefficients listed from lag 1 on.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".

    Examples
    --------
    >>> ExponentialMixing(1, 0.5).gap(0.01)
    9
    """

    scale: float
    rate: float
    power: float = 1
    kind: str = "beta"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(
            scale=check_number(self.scale, "scale", at_least=0),
            rate=check_number(self.rate, "rate", above=0),
            power=check_number(self.power, "power", above=0),
        )

    def _beta(self, lags: IntArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return _decayed(self.scale, np.exp(-self.rate * lags.astype(np.float64) ** self.power))


@stored
@dataclass(frozen=True)
class AlgebraicMixing(_RateOfEitherKind):
    """The coefficient at lag k is ``min(1, scale * k**-power)``.

    Parameters
    ----------
    scale : float
        The factor in front of the decay. It must be at least 0.
    power : float
        The exponent of the decay. It must be above 0.
    kind : {"beta", "phi"}, default="beta"
        Which coefficient is bounded. "phi" is the stronger claim and bounds β too.

    See Also
    --------
    ExponentialMixing : The coefficient at lag k is ``min(1, scale * exp(-rate * k**power))``.
    TabulatedMixing : Coefficients listed from lag 1 on.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".

    Examples
    --------
    >>> AlgebraicMixing(1, 2).beta([1, 2])
    array([1.  , 0.25])
    """

    scale: float
    power: float
    kind: str = "beta"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(
            scale=check_number(self.scale, "scale", at_least=0),
            power=check_number(self.power, "power", above=0),
        )

    def _beta(self, lags: IntArray) -> FloatArray:
        return _decayed(self.scale, lags.astype(np.float64) ** -self.power)


@stored
@dataclass(frozen=True)
class TabulatedMixing(_RateOfEitherKind):
    """Coefficients listed from lag 1 on. The last one holds for all longer lags.

    Parameters
    ----------
    values : array-like of shape (n_lags,)
        The coefficient at lags 1, 2, 3 and so on. They must lie in [0, 1] and never rise. End with
        0 to declare independence from there on.
    kind : {"beta", "phi"}, default="beta"
        Which coefficient is bounded. "phi" is the stronger claim and bounds β too.

    See Also
    --------
    AlgebraicMixing : The coefficient at lag k is ``min(1, scale * k**-power)``.
    ExponentialMixing : The coefficient at lag k is ``min(1, scale * exp(-rate * k**power))``.

    Examples
    --------
    >>> TabulatedMixing([0.5, 0.1]).beta([1, 2, 100])
    array([0.5, 0.1, 0.1])
    """

    values: Sequence[float]
    kind: str = "beta"

    def __post_init__(self) -> None:
        super().__post_init__()
        values = check_finite_array(self.values, "values", ndim=1)
        if values.min() < 0 or values.max() > 1:
            raise ValueError(
                f"values must lie in [0, 1], but they span [{values.min():g}, {values.max():g}]."
            )
        rises = np.flatnonzero(np.diff(values) > 0)
        if rises.size:
            lag = rises[0] + 1
            raise ValueError(
                f"values must never rise, but they go from {values[lag - 1]:g} at lag {lag} to "
                f"{values[lag]:g} at lag {lag + 1}. Raise the earlier entries to the later ones."
            )
        self._store(values=tuple(values.tolist()))

    def _beta(self, lags: IntArray) -> FloatArray:
        return np.array(self.values, dtype=np.float64).take(lags - 1, mode="clip")
