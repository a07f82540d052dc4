"""Say before any fit whether these rows and this rate can give a useful bound."""

import math
from numbers import Integral
from typing import Any

from sklearn_stability._utils import check_count, check_delta, count_rows
from sklearn_stability.bounds import perfect_share
from sklearn_stability.certification._wrappers._row_order import RowOrder
from sklearn_stability.losses import Loss, make_loss
from sklearn_stability.mixing import Mixing
from sklearn_stability.target import TargetRange
from sklearn_stability.timeseries import rate_in_steps


def bound_floor(
    rows: Any,
    delta: float,
    mixing: Mixing,
    *,
    y_range: tuple[float, float] | None = None,
    loss: str | Loss = "absolute_error",
) -> float:
    """Return the bound that a forecaster who is never wrong would get.

    It is the sequential bound with the default folds, for losses that are all zero. No real model
    does better on those folds, and the transfer bound starts from the same figure. If it is already
    above the error of a simple forecast, no certificate will be of use: shorten the lags, or judge
    the model by a `TrackRecord` of its forecasts.

    Parameters
    ----------
    rows : int, array or dataframe
        The number of rows, or X or y itself. A time index lets `mixing` hold durations.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared rate of the rows, with their windows included.
    y_range : (float, float), optional
        The lowest and highest possible target. It is needed unless the loss is capped.
    loss : str or Loss, default="absolute_error"
        The loss to be certified.

    Returns
    -------
    float
        In the loss's units. At the worst possible loss or above, nothing can be certified.

    See Also
    --------
    rows_needed : Project how many rows a fitted model would need.

    Examples
    --------
    A year of half-hourly rows, with a lag of a week and a day of memory:

    >>> from sklearn_stability.mixing import MDependent
    >>> mixing = MDependent(48).windowed(lags=336, horizon=48)
    >>> round(bound_floor(17_520, 0.05, mixing, y_range=(0, 100)))
    15
    """
    clock = None if isinstance(rows, Integral) else RowOrder.read(rows, None).clock
    n_rows = check_count(rows if isinstance(rows, Integral) else count_rows(rows), "rows")
    loss = make_loss(loss)
    cap = loss.largest(None) if y_range is None else TargetRange.declare(y_range).cap(loss)
    if cap == math.inf:
        raise ValueError("y_range must be (low, high): the bound grows with the range's width.")
    share = perfect_share(n_rows, check_delta(delta), rate_in_steps(mixing, clock))
    return float(loss.summarise(cap * share))
