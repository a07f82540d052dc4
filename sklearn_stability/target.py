"""The range of the target, which caps every loss."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, brief, check_finite_array
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Capped, Ends, EpsilonInsensitive, Loss


def _has_open_end(y_range: object) -> bool:
    try:
        ends = np.asarray(y_range, dtype=object)
        return ends.shape == (2,) and any(end is None or math.isinf(end) for end in ends)
    except (TypeError, ValueError, OverflowError):
        return False


@stored
@dataclass(frozen=True)
class TargetRange:
    """The declared range of the target, or else the one that was observed."""

    low: float
    high: float
    declared: bool
    #: The relative precision of the type that the targets came in, if it is coarser than float64.
    rounding: float = 0.0

    @classmethod
    def of(cls, y: FloatArray, y_range: object, given: object = None) -> "TargetRange":
        """Check `y` against `y_range`, or take the range of `y` if that is None.

        `given` is `y` as it was before it became float64.
        """
        dtype = np.asarray(given).dtype
        rounding = float(np.finfo(dtype).eps) if dtype in (np.float16, np.float32) else 0.0
        lowest, highest = float(y.min()), float(y.max())
        if y_range is None:
            return cls(lowest, highest, declared=False, rounding=rounding)
        target = cls.declare(y_range)
        low, high = target.low, target.high
        outside = np.count_nonzero((y < low) | (y > high))
        if outside:
            extreme = lowest if low - lowest > highest - high else highest
            raise ValueError(
                f"y has {outside} of {y.size} values outside y_range=({low!r}, {high!r}); the "
                f"most extreme is {extreme!r}. Widen y_range to what is really possible, or clip "
                "y to it if the clipped value is what you want to forecast. Rows of weight 0 "
                "are certified too, so drop any whose target is only a placeholder."
            )
        return replace(target, rounding=rounding)

    @classmethod
    def declare(cls, y_range: object) -> "TargetRange":
        """Check a declared range."""
        if _has_open_end(y_range):
            raise ValueError(
                f"y_range={brief(y_range)} has an open end, but a bound on the error needs a "
                "worst case. Declare a finite limit that the target cannot pass, or clip y to "
                "one. If there is no such limit, you have four choices. Leave y_range out, which "
                "fits the model and gives an indicative bound. Certify whether y passes a "
                "threshold with CertifiedClassifier, whose error rate needs no range. Certify "
                "Capped(loss, cap) with CertifiedRegressor(model, cv=1). Or use the gain, error "
                "limit and monitor of a TrackRecord."
            )
        ends = check_finite_array(y_range, "y_range", ndim=1).tolist()
        if len(ends) != 2 or not 0 < ends[1] - ends[0] < math.inf:
            raise ValueError(f"y_range must be (low, high) with low < high, got {brief(y_range)}.")
        return cls(ends[0], ends[1], declared=True)

    @property
    def width(self) -> float:
        """Width of the target range."""
        return self.high - self.low

    @property
    def ends(self) -> Ends:
        """The lowest and the highest target."""
        return self.low, self.high

    def gives_way_to(self, loss: Loss) -> bool:
        """Whether the loss's own cap takes the place of a range that was only observed."""
        return not self.declared and isinstance(loss, Capped)

    def largest(self, loss: Loss) -> float:
        """Return the worst possible loss, which may be 0 or infinite."""
        return loss.largest(None if self.gives_way_to(loss) else self.ends)

    def slope(self, loss: Loss) -> float:
        """Return the most that the loss changes for each unit of a prediction, or refuse."""
        slope = loss.slope(math.inf if self.gives_way_to(loss) else self.width, self.ends)
        if loss.is_relative and slope == math.inf:
            raise self._near_zero()
        return slope

    def _near_zero(self) -> CertificateError:
        return CertificateError(
            f"The target's range, [{self.low:.10g}, {self.high:.10g}], includes 0, near which a "
            "percentage error has no limit. Declare a y_range that excludes 0, or certify "
            "Capped('absolute_percentage_error', cap) with CertifiedRegressor(model, cv=1)."
        )

    @property
    def midpoint(self) -> float:
        """Middle of the target range."""
        return self.low / 2 + self.high / 2

    def reach(self, centre: float) -> float:
        """Return Y, the distance from `centre` to the farther end."""
        return max(self.high - centre, centre - self.low, self.width / 2)

    def clip(self, predictions: FloatArray) -> FloatArray:
        """Clip predictions to the range if it was declared, and otherwise leave them unchanged."""
        return np.clip(predictions, self.low, self.high) if self.declared else predictions

    def losses(self, loss: Loss, predictions: FloatArray, y: FloatArray) -> FloatArray:
        """Return the loss of each prediction, clipped first and never above the cap."""
        with np.errstate(over="ignore"):
            return np.minimum(loss(y, self.clip(predictions)), self.largest(loss))

    def cap(self, loss: Loss) -> float:
        """Return C, the worst possible loss, refusing a range that leaves nothing to bound."""
        cap = self.largest(loss)
        if self.gives_way_to(loss):
            return cap
        if self.width == 0:
            raise CertificateError(
                "The target is constant, so no range can be read from it. Declare y_range=(low, "
                "high)."
            )
        uncapped = loss.loss if isinstance(loss, Capped) else loss
        if isinstance(uncapped, EpsilonInsensitive) and uncapped.epsilon >= self.width:
            raise CertificateError(
                f"epsilon is at least the width of the range, {self.width:g}, so the loss is "
                "always 0. Lower epsilon, or certify loss='absolute_error'."
            )
        if loss.is_relative and cap == math.inf:
            raise self._near_zero()
        if not (1e-280 < cap < 1e280 and self.width > 1e-130):
            raise CertificateError(
                f"With a range {self.width:g} wide, the {loss.label} is too extreme for float64. "
                "Rescale the target and y_range."
            )
        return cap

    @property
    def assumption(self) -> Assumption:
        """What a certificate says about the range."""
        ends = f"[{self.low:.10g}, {self.high:.10g}]"
        if self.declared:
            return Assumption(
                "target_range",
                DECLARED,
                f"The model's target always lies in {ends}. The training rows were checked, and "
                "predictions are clipped to it.",
                proviso=f"the target always stays within its declared range, {ends}",
            )
        return Assumption(
            "target_range",
            FROM_DATA,
            f"The target's range, {ends}, was read from the training rows.",
            "Declare y_range=(low, high) from the values that the target can take, by its "
            "definition or by physical limits.",
        )
