"""The rate of the rows of several series, from a rate that counts time steps.

Proved in docs/proofs/panels.md.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._compat import stored
from sklearn_stability._utils import Duration, IntArray, check_count
from sklearn_stability.mixing._base import DerivedMixing, Mixing, WindowedMixing, check_mixing


@stored
@dataclass(frozen=True, repr=False)
class PanelMixing(DerivedMixing):
    """The rate of rows from several series in time order, as returned by `LaggedRows.rate`.

    `base` counts time steps, and is about all the series together. `beta`, `phi` and `gap` count
    rows, of which there are at most `n_series` for each step.

    Parameters
    ----------
    base : Mixing
        The rate that this one is derived from.
    n_series : int
        The number of series.
    ragged : bool, default=False
        Whether some series lack rows at some times.

    See Also
    --------
    Mixing.windowed : Return the rate of the rows that `make_lagged` builds from a series with this
        rate.
    """

    n_series: int
    #: Whether some series lack rows, so that a row's position does not say which series it is from.
    ragged: bool = False

    def __post_init__(self) -> None:
        check_mixing(self.base)
        self._store(n_series=check_count(self.n_series, "n_series"))

    @property
    def period(self) -> int:
        """The number of rows in one period, over all the series."""
        return self.base.period * self.n_series

    def _base_lags(self, lags: IntArray) -> ArrayLike:
        return np.floor_divide(lags, self.n_series)

    def windowed(self, lags: int | Duration | Iterable[int], horizon: int | Duration = 1) -> Mixing:
        """Allow for a further window, counted in time steps.

        Parameters
        ----------
        lags : int, list of int or duration
            The number of lags, the lags themselves, or how far back they reach, such as "7D". Only
            the longest matters.
        horizon : int or duration, default=1
            How far ahead the target lies.
        """
        return replace(self, base=self.base.windowed(lags, horizon))

    def periodic(self, period: int | Duration) -> Mixing:
        """Declare a cycle, counted in time steps.

        Parameters
        ----------
        period : int or duration
            The length of the cycle, in time steps or as a duration such as "1D".
        """
        return replace(self, base=self.base.periodic(period))

    def slowed(self, factor: float) -> Mixing:
        """Slow the series' rate. The number of series stays as it is.

        Parameters
        ----------
        factor : float
            How many times as long the dependence lasts. A factor below 1 shortens it.
        """
        return replace(self, base=self.base.slowed(factor))

    def __repr__(self) -> str:
        return f"{self.base!r} in time steps, for {self.n_series:,} series"


def split_panel(mixing: Mixing) -> tuple[Mixing, int]:
    """Return the rate in time steps, and the number of series that it was spread over."""
    if isinstance(mixing, PanelMixing):
        return mixing.base, mixing.n_series
    if isinstance(mixing, DerivedMixing):
        base, n_series = split_panel(mixing.base)
        if base is not mixing.base:
            return replace(mixing, base=base), n_series
    return mixing, 1


def is_windowed(mixing: Mixing) -> bool:
    """Whether the rate was carried over from a series to its lagged rows."""
    base = getattr(mixing, "base", None)
    return isinstance(mixing, WindowedMixing) or (isinstance(base, Mixing) and is_windowed(base))
