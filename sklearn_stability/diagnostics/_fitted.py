"""Compare the rows that a user passes with those that a model was fitted on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, Matrix, check_finite_array, take_rows
from sklearn_stability.certification import Unwrapped
from sklearn_stability.losses import Loss, row_losses

_N_PROBES = 200
# Of the range's width. Loose enough for rows that have been through float32.
_TOLERANCE = 1e-4


def read_targets(y: Any, n_rows: int, loss: Loss, name: str = "y") -> NDArray[Any]:
    """Return labels or finite numbers, with a column for each output."""
    values = np.asarray(y)
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise ValueError(
            f"{name} must have one entry for each of X's {n_rows} rows, got {values.shape}."
        )
    values = values.reshape(n_rows, -1)
    return values if loss.on_labels else check_finite_array(values, name, ndim=2)


class FittedRows:
    """What a certified model remembers of its own fit."""

    def __init__(self, model: Unwrapped, loss: str | Loss | None) -> None:
        self.model, self.loss, self.measured = model, model.loss(loss), model.evidence.measured()

    def losses(self) -> FloatArray:
        """Return the loss on each measured row, in the user's units."""
        measured = self.measured
        if measured.targets is None:
            return self.model.evidence.losses(self.loss, 0)
        return self.losses_on(self._in_user_units(measured.targets))

    def losses_on(self, targets: NDArray[Any]) -> FloatArray:
        """Return the loss of the measured predictions on these targets of the same rows."""
        return row_losses(self.loss, self._in_user_units(self.measured.predictions), targets)

    def targets_differ(self, targets: NDArray[Any]) -> str:
        """Say how these targets differ from the fitted ones, or return an empty string."""
        evidence, rows, own = self.model.evidence, self.measured.rows, self.measured.targets
        if targets.shape != (evidence.n_rows, evidence.n_outputs):
            return (
                f"the model was fitted on {evidence.n_rows:,} rows of {evidence.n_outputs} "
                f"output(s), and these are {len(targets):,} rows of {targets.shape[1]}"
            )
        if own is None:
            differ = self.losses_on(targets[rows]) != self.losses()
        else:
            differ = _differ(targets[rows], self._in_user_units(own), exact=False)
        if not differ.any():
            return ""
        return f"y differs from the fitted target, first at row {rows[differ.argmax()]:,}"

    def features_differ(self, X: Matrix) -> str:
        """Predict a sample of rows again, and say if the fit's own predictions do not come back."""
        measured, is_label = self.measured, self.loss.on_labels
        probes = np.unique(np.linspace(0, len(measured.rows) - 1, _N_PROBES).astype(np.int64))
        again = self.model.predict_as_measured(take_rows(X, measured.rows[probes]), probes)
        own = measured.predictions[probes]
        differ = _differ(again.reshape(own.shape), own, exact=is_label, width=measured.range_width)
        # A label at the very boundary may flip by rounding.
        if differ.mean() <= (0.01 if is_label else 0):
            return ""
        return (
            f"on {differ.sum()} of {len(probes)} rows tried, X does not give the predictions that "
            "the fit recorded"
        )

    def _in_user_units(self, values: NDArray[Any]) -> NDArray[Any]:
        scale, shift = self.model.deployment.target_scale, self.model.deployment.target_shift
        return values if self.loss.on_labels else values * np.array(scale) + np.array(shift)


def _differ(
    found: NDArray[Any], expected: NDArray[Any], *, exact: bool, width: float = 0.0
) -> NDArray[np.bool_]:
    if exact:
        return np.asarray((found != expected).any(axis=1))
    allowed = _TOLERANCE * np.maximum(np.ptp(expected, axis=0), width) + 1e-12 * np.abs(expected)
    return np.asarray((np.abs(found - expected) > allowed).any(axis=1))
