"""The losses that can be certified. Each owns its formula and its constants."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    Column,
    FloatArray,
    check_number,
    check_option,
    is_positive,
    larger,
    size,
    smaller,
)

Ends = tuple[float, float]


class Loss(ABC):
    """A function of the actual value and the forecast, which is 0 when they are equal.

    Each loss states its own properties, and each theorem asks for those that it needs.

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.
    Pinball : The loss of a quantile forecast.
    Capped : Another loss, cut off at a cap.
    """

    name: ClassVar[str]
    #: Multiplying the target by a multiplies the loss by a to this power.
    degree: ClassVar[int]
    is_convex: ClassVar[bool] = True
    #: Whether a forecast that is too high costs the same as one that is as much too low.
    is_even: ClassVar[bool] = True
    #: Whether it is a share of the actual, rather than a function of the error alone.
    is_relative: ClassVar[bool] = False
    #: Whether it compares class labels rather than numbers.
    on_labels: ClassVar[bool] = False

    @property
    def label(self) -> str:
        """The name of the mean loss in a sentence, such as "mean absolute error"."""
        return f"mean {self.name.replace('_', ' ')}"

    def __call__(
        self, actual: Any = None, forecast: Any = None, *, errors: Any = None
    ) -> FloatArray:
        """Return the loss of each forecast. A single argument is taken as forecast minus actual."""
        if forecast is None:
            return np.asarray(self._of_errors(np.asarray(actual if errors is None else errors)))
        if self.on_labels:
            return np.asarray(np.asarray(forecast) != np.asarray(actual), dtype=np.float64)
        values = np.asarray(actual, np.float64), np.asarray(forecast, np.float64)
        return np.asarray(self.formula(*values))

    def formula(self, actual: Column, forecast: Column) -> Column:
        """Return the loss of arrays, or of narwhals expressions. It is missing where either is.

        Parameters
        ----------
        actual : array-like
            The actual values.
        forecast : array-like
            The forecasts.
        """
        return self._of_errors(forecast - actual)

    def _of_errors(self, errors: Column) -> Column:
        raise ValueError(f"The {self.label} needs both values. Call it as loss(actual, forecast).")

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        """Return a lower limit, at most 0, on the baseline's loss minus the forecast's.

        It holds for every actual between `ends`. It is None if the loss needs a range and `ends` is
        None.

        Parameters
        ----------
        forecast : array-like
            The forecasts.
        baseline : array-like
            The baseline's forecasts of the same values.
        ends : (float, float) or None
            The lowest and highest possible actual, or None if the target has no range.
        """
        if ends is None:
            return None
        # For a convex loss of the error, the gain moves one way as the actual rises.
        low, high = (self.formula(end, baseline) - self.formula(end, forecast) for end in ends)
        return smaller(smaller(low, high), 0.0)

    def largest(self, ends: Ends | None) -> float:
        """Return the largest possible loss within the target's range, if there is one.

        Parameters
        ----------
        ends : (float, float) or None
            The lowest and highest possible actual, or None if the target has no range.
        """
        return math.inf if ends is None else self.cap(ends[1] - ends[0], ends)

    def summarise(self, mean: Any) -> Any:
        """Return the figure that is reported for a mean of the losses.

        Parameters
        ----------
        mean : float
            The mean of the individual losses.
        """
        return mean

    def to_dict(self) -> dict[str, Any]:
        """Return the name and the arguments, which `loss_from_dict` reads."""
        arguments = {k: v.to_dict() if isinstance(v, Loss) else v for k, v in vars(self).items()}
        return {"name": self.name} | arguments

    @abstractmethod
    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        """Return the Lipschitz constant in the forecast, over errors up to `largest_error`.

        Only a relative loss reads `ends`, between which the actual lies.

        Parameters
        ----------
        largest_error : float
            The largest possible distance between a forecast and its actual.
        ends : (float, float) or None
            The lowest and highest possible actual, or None if the target has no range.
        """

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return E c(e) and E c(e)² for normal errors e, before any cap. `sd` must be above 0.

        Parameters
        ----------
        mean : ndarray
            The mean of each error.
        sd : ndarray
            The standard deviation of each error.
        """
        raise NotImplementedError

    def rescaled(self, factor: float) -> "Loss":
        """Return the same loss for a target that was multiplied by `factor`, of either sign.

        Parameters
        ----------
        factor : float
            What the target was multiplied by.
        """
        return self

    def cap(self, largest_error: float, ends: Ends | None = None) -> float:
        """Return the largest loss over errors up to `largest_error`, of either sign.

        Parameters
        ----------
        largest_error : float
            The largest possible distance between a forecast and its actual.
        ends : (float, float) or None
            The lowest and highest possible actual, or None if the target has no range.
        """
        with np.errstate(over="ignore"):
            return float(self(np.array([-largest_error, largest_error])).max())


@stored
@dataclass(frozen=True)
class EpsilonInsensitive(Loss):
    """The absolute error beyond a tolerance, max(|e| − epsilon, 0), which SVR is trained on.

    Parameters
    ----------
    epsilon : float
        The tolerance, at least 0. Errors up to this size cost nothing.

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.
    Capped : Another loss, cut off at a cap.
    """

    epsilon: float = 0.0

    name = "epsilon_insensitive"
    degree = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", check_number(self.epsilon, "epsilon", at_least=0))

    @property
    def label(self) -> str:
        return f"mean absolute error beyond ε = {self.epsilon:.10g}"

    def rescaled(self, factor: float) -> Loss:
        return EpsilonInsensitive(self.epsilon * abs(factor))

    def _of_errors(self, errors: Column) -> Column:
        return larger(size(errors) - self.epsilon, 0.0)

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        return size(forecast - baseline) * -1.0

    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        return 1.0

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        above = _positive_part_moments(mean - self.epsilon, sd)
        below = _positive_part_moments(-mean - self.epsilon, sd)
        return above[0] + below[0], above[1] + below[1]


@stored
@dataclass(frozen=True)
class AbsoluteError(Loss):
    """The absolute error, |forecast − actual|.

    See Also
    --------
    SquaredError : The squared error, (forecast − actual)².
    RootMeanSquaredError : The square root of the mean squared error.
    """

    name = "absolute_error"
    degree = 1

    def _of_errors(self, errors: Column) -> Column:
        return size(errors)

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        return size(forecast - baseline) * -1.0

    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        return 1.0

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        crossing, _ = _positive_part_moments(-np.abs(mean), sd)
        return np.abs(mean) + 2 * crossing, mean**2 + sd**2


@stored
@dataclass(frozen=True)
class SquaredError(Loss):
    """The squared error, (forecast − actual)².

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.
    RootMeanSquaredError : The square root of the mean squared error.
    """

    name = "squared_error"
    degree = 2

    def _of_errors(self, errors: Column) -> Column:
        return errors * errors

    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        return 2 * largest_error

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        square, variance = mean**2, sd**2
        return square + variance, square**2 + 6 * square * variance + 3 * variance**2


@stored
@dataclass(frozen=True)
class ZeroOne(AbsoluteError):
    """The loss of a classifier, whose error is 1 for a wrong label and 0 for the right one.

    See Also
    --------
    CertifiedClassifier : Give any classifier, pipeline or search the sequential certificate for its
        error rate.
    """

    name = "zero_one"
    degree = 0
    on_labels = True

    @property
    def label(self) -> str:
        return "error rate"

    def formula(self, actual: Column, forecast: Column) -> Column:
        return is_positive(size(forecast - actual))

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        return self.formula(baseline, forecast) * -1.0

    def largest(self, ends: Ends | None) -> float:
        return 1.0


@stored
@dataclass(frozen=True)
class RootMeanSquaredError(SquaredError):
    """The square root of the mean squared error. Each forecast's own loss is its squared error.

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.
    SquaredError : The squared error, (forecast − actual)².
    """

    name = "root_mean_squared_error"

    @property
    def label(self) -> str:
        return "root mean squared error"

    def summarise(self, mean: Any) -> Any:
        return np.sqrt(mean)


@stored
@dataclass(frozen=True)
class AbsolutePercentageError(Loss):
    """|forecast − actual| / |actual|, as a fraction. It has no limit for an actual near 0.

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.
    Capped : Another loss, cut off at a cap.
    """

    name = "absolute_percentage_error"
    degree = 0
    is_even = False
    is_relative = True

    def formula(self, actual: Column, forecast: Column) -> Column:
        with np.errstate(over="ignore"):
            return size(forecast - actual) / larger(size(actual), 1e-300)

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        slope = self.slope(math.inf, ends)
        return None if slope == math.inf else size(forecast - baseline) * -slope

    def cap(self, largest_error: float, ends: Ends | None = None) -> float:
        nearest = _distance_from_zero(ends)
        return largest_error / nearest if nearest else math.inf

    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        return self.cap(1.0, ends)


@stored
@dataclass(frozen=True)
class Pinball(Loss):
    """The loss of a quantile forecast.

    Parameters
    ----------
    quantile : float
        The quantile that is forecast, between 0 and 1. A forecast that is too low costs this much
        for each unit, and one that is too high costs 1 minus this.

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.
    Capped : Another loss, cut off at a cap.

    Examples
    --------
    >>> Pinball(0.75)([10.0, 10.0], [6.0, 14.0])
    array([3., 1.])
    """

    quantile: float

    name = "pinball"
    degree = 1
    is_even = False

    def __post_init__(self) -> None:
        quantile = check_number(self.quantile, "quantile", above=0, below=1)
        object.__setattr__(self, "quantile", quantile)

    @property
    def label(self) -> str:
        return f"mean pinball loss at quantile = {self.quantile:.10g}"

    def _of_errors(self, errors: Column) -> Column:
        return larger(errors, 0.0) * (1 - self.quantile) - smaller(errors, 0.0) * self.quantile

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        return self._of_errors(forecast - baseline) * -1.0

    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        return max(self.quantile, 1 - self.quantile)

    def rescaled(self, factor: float) -> Loss:
        return self if factor > 0 else Pinball(1 - self.quantile)

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        above, below = _positive_part_moments(mean, sd), _positive_part_moments(-mean, sd)
        high, low = 1 - self.quantile, self.quantile
        return high * above[0] + low * below[0], high**2 * above[1] + low**2 * below[1]


@stored
@dataclass(frozen=True, repr=False, init=False)
class Capped(Loss):
    """Another loss, cut off at a cap. It gives a worst case to a target that has no range.

    Parameters
    ----------
    loss : str or Loss
        The loss of each forecast before the cut.
    cap : float
        The most that one forecast can cost, in that loss's units. Choose it in advance.

    See Also
    --------
    AbsoluteError : The absolute error, |forecast − actual|.

    Examples
    --------
    >>> Capped("absolute_error", 3)([0.0, 0.0], [1.0, 9.0])
    array([1., 3.])
    """

    loss: Loss
    ceiling: float

    name = "capped"
    is_convex = False

    def __init__(self, loss: str | Loss, cap: float) -> None:
        inner = make_loss(loss)
        if inner.on_labels or isinstance(inner, RootMeanSquaredError | Capped):
            raise ValueError(
                f"loss={inner.name!r} cannot be capped. Cap the loss of a single numeric forecast, "
                "such as 'absolute_error' or 'squared_error'."
            )
        object.__setattr__(self, "loss", inner)
        object.__setattr__(self, "ceiling", check_number(cap, "cap", above=0))

    @property
    def degree(self) -> int:  # type: ignore[override]
        """The same as for the uncapped loss."""
        return self.loss.degree

    @property
    def is_even(self) -> bool:  # type: ignore[override]
        """The same as for the uncapped loss."""
        return self.loss.is_even

    @property
    def is_relative(self) -> bool:  # type: ignore[override]
        """The same as for the uncapped loss."""
        return self.loss.is_relative

    @property
    def label(self) -> str:
        return f"{self.loss.label} (capped at {self.ceiling:.10g} for each forecast)"

    def formula(self, actual: Column, forecast: Column) -> Column:
        return smaller(self.loss.formula(actual, forecast), self.ceiling)

    def _of_errors(self, errors: Column) -> Column:
        return smaller(self.loss._of_errors(errors), self.ceiling)

    def least_gain(self, forecast: Column, baseline: Column, ends: Ends | None) -> Column:
        uncapped = self.loss.least_gain(forecast, baseline, ends)
        if uncapped is None:
            return is_positive(size(forecast - baseline)) * -self.ceiling
        return larger(uncapped, -self.ceiling)

    def largest(self, ends: Ends | None) -> float:
        return min(self.loss.largest(ends), self.ceiling)

    def slope(self, largest_error: float, ends: Ends | None = None) -> float:
        if self.degree == 2:  # the square is flat beyond the error that reaches the cap
            largest_error = min(largest_error, math.sqrt(self.ceiling))
        return self.loss.slope(largest_error, ends)

    def cap(self, largest_error: float, ends: Ends | None = None) -> float:
        return min(self.loss.cap(largest_error, ends), self.ceiling)

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.loss.gaussian_moments(mean, sd)

    def rescaled(self, factor: float) -> Loss:
        return Capped(self.loss.rescaled(factor), self.ceiling * abs(factor) ** self.degree)

    def __repr__(self) -> str:
        return f"Capped({self.loss!r}, {self.ceiling!r})"


_NAMED = (AbsoluteError, SquaredError, RootMeanSquaredError, AbsolutePercentageError, ZeroOne)


def _distance_from_zero(ends: Ends | None) -> float:
    return 0.0 if ends is None or ends[0] <= 0 <= ends[1] else min(map(abs, ends))


def _positive_part_moments(mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return E x₊ and E x₊² for normal x."""
    z = np.clip(mean / sd, -37.0, 37.0)  # beyond this the tails are subnormal, and slow
    mass, density = ndtr(z), np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)
    first = np.maximum(mean * mass + sd * density, 0.0)
    return first, np.maximum(mean * first + sd * sd * mass, 0.0)


def make_loss(loss: str | Loss, epsilon: float = 0.0) -> Loss:
    """Return `loss`, or the loss of that name. Only "epsilon_insensitive" uses `epsilon`.

    Parameters
    ----------
    loss : str or Loss
        A loss, or its name, such as "absolute_error".
    epsilon : float
        The tolerance, at least 0. Errors up to this size cost nothing.

    See Also
    --------
    Loss : A function of the actual value and the forecast, which is 0 when they are equal.
    """
    named = [kind() for kind in _NAMED] + [EpsilonInsensitive(epsilon)]
    # Exact types only: nothing could check that a subclass has the properties that it states.
    if isinstance(loss, Loss) and type(loss) in (*map(type, named), Pinball, Capped):
        return loss
    if isinstance(loss, str) and loss in (Pinball.name, Capped.name):
        raise ValueError("This loss takes arguments. Pass Pinball(quantile) or Capped(loss, cap).")
    by_name = {item.name: item for item in named}
    return by_name[check_option(loss, "loss", by_name)]


def loss_from_dict(data: Mapping[str, Any]) -> Loss:
    """Rebuild a loss from the output of `Loss.to_dict`.

    Parameters
    ----------
    data : dict
        The loss's name and arguments.

    See Also
    --------
    Loss : A function of the actual value and the forecast, which is 0 when they are equal.
    """
    if data["name"] == Capped.name:
        return Capped(loss_from_dict(data["loss"]), data["ceiling"])
    if data["name"] == Pinball.name:
        return Pinball(data["quantile"])
    return make_loss(data["name"], data.get("epsilon", 0.0))


def row_losses(loss: Loss, predictions: Any, targets: NDArray[Any]) -> FloatArray:
    """Return each row's loss, averaged over the outputs, which are the columns of `targets`.

    Parameters
    ----------
    loss : Loss
        The loss to compute.
    predictions : ndarray
        The predictions, with one entry for each entry of `targets`.
    targets : ndarray of shape (n_rows, n_outputs)
        The actual values.

    See Also
    --------
    Loss : A function of the actual value and the forecast, which is 0 when they are equal.
    """
    return np.asarray(loss(targets, np.asarray(predictions).reshape(targets.shape)).mean(axis=1))
