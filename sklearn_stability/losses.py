"""The losses that can be certified. Each owns its formula and its constants."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, check_number, check_option


class Loss(ABC):
    """A function of the actual value and the forecast, which is 0 when they are equal.

    Each loss states its own properties, and each theorem asks for those that it needs.
    """

    name: ClassVar[str]
    #: Multiplying the target by a multiplies the loss by a to this power.
    degree: ClassVar[int]
    is_convex: ClassVar[bool] = True
    #: Whether a forecast that is too high costs the same as one that is as much too low.
    is_even: ClassVar[bool] = True
    #: Whether it compares class labels rather than numbers.
    on_labels: ClassVar[bool] = False

    @property
    def label(self) -> str:
        """The words for its mean, for use in a sentence."""
        return f"mean {self.name.replace('_', ' ')}"

    def __call__(
        self, actual: Any = None, forecast: Any = None, *, errors: Any = None
    ) -> FloatArray:
        """Return the loss of each forecast. A single argument is taken as forecast minus actual."""
        if forecast is None:
            return self._of_errors(actual if errors is None else errors)
        if self.on_labels:
            return np.asarray(np.asarray(forecast) != np.asarray(actual), dtype=np.float64)
        return self._of_errors(np.asarray(forecast, np.float64) - np.asarray(actual, np.float64))

    def _of_errors(self, errors: FloatArray) -> FloatArray:
        raise NotImplementedError

    @abstractmethod
    def slope(self, largest_error: float) -> float:
        """Return the Lipschitz constant of the cost over errors up to `largest_error`."""

    @abstractmethod
    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return E c(e) and E c(e)² for normal errors e. `sd` must be positive."""

    def rescaled(self, factor: float) -> "Loss":
        """Return the same loss for a target that was multiplied by `factor`."""
        return self

    def cap(self, largest_error: float) -> float:
        """Return the largest loss over errors up to `largest_error`, of either sign."""
        with np.errstate(over="ignore"):
            return float(self(np.array([-largest_error, largest_error])).max())


@stored
@dataclass(frozen=True)
class EpsilonInsensitive(Loss):
    """c(e) = max(|e| − epsilon, 0), the cost that support vector regression trains on."""

    epsilon: float = 0.0

    name = "epsilon_insensitive"
    degree = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", check_number(self.epsilon, "epsilon", at_least=0))

    @property
    def label(self) -> str:
        return f"mean absolute error beyond ε = {self.epsilon:.10g}"

    def rescaled(self, factor: float) -> Loss:
        return EpsilonInsensitive(self.epsilon * factor)

    def _of_errors(self, errors: FloatArray) -> FloatArray:
        return np.maximum(np.abs(errors) - self.epsilon, 0.0)

    def slope(self, largest_error: float) -> float:
        return 1.0

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        above = _positive_part_moments(mean - self.epsilon, sd)
        below = _positive_part_moments(-mean - self.epsilon, sd)
        return above[0] + below[0], above[1] + below[1]


@stored
@dataclass(frozen=True)
class AbsoluteError(Loss):
    """c(e) = |e|."""

    name = "absolute_error"
    degree = 1

    def _of_errors(self, errors: FloatArray) -> FloatArray:
        return np.abs(errors)

    def slope(self, largest_error: float) -> float:
        return 1.0

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        crossing, _ = _positive_part_moments(-np.abs(mean), sd)
        return np.abs(mean) + 2 * crossing, mean**2 + sd**2


@stored
@dataclass(frozen=True)
class SquaredError(Loss):
    """c(e) = e²."""

    name = "squared_error"
    degree = 2

    def _of_errors(self, errors: FloatArray) -> FloatArray:
        return np.square(errors)

    def slope(self, largest_error: float) -> float:
        return 2 * largest_error

    def gaussian_moments(self, mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        square, variance = mean**2, sd**2
        return square + variance, square**2 + 6 * square * variance + 3 * variance**2


@stored
@dataclass(frozen=True)
class ZeroOne(AbsoluteError):
    """The loss of a classifier, whose error is 1 for a wrong label and 0 for the right one."""

    name = "zero_one"
    degree = 0
    on_labels = True

    @property
    def label(self) -> str:
        return "error rate"


def _positive_part_moments(mean: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return E x₊ and E x₊² for normal x."""
    z = np.clip(mean / sd, -37.0, 37.0)  # beyond this the tails are subnormal, and slow
    mass, density = ndtr(z), np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)
    first = np.maximum(mean * mass + sd * density, 0.0)
    return first, np.maximum(mean * first + sd * sd * mass, 0.0)


def make_loss(loss: str | Loss, epsilon: float = 0.0) -> Loss:
    """Return `loss`, or the loss of that name. Only "epsilon_insensitive" uses `epsilon`."""
    losses = (AbsoluteError(), SquaredError(), EpsilonInsensitive(epsilon), ZeroOne())
    # Exact types only: nothing could check that a subclass is convex and even, as the proofs need.
    if isinstance(loss, Loss) and type(loss) in map(type, losses):
        return loss
    by_name = {item.name: item for item in losses}
    return by_name[check_option(loss, "loss", by_name)]


def row_losses(loss: Loss, predictions: Any, targets: NDArray[Any]) -> FloatArray:
    """Return each row's loss, averaged over the outputs, which are the columns of `targets`."""
    return np.asarray(loss(targets, np.asarray(predictions).reshape(targets.shape)).mean(axis=1))
