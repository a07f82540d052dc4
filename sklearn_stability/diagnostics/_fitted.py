"""Look inside a fitted model for the rows that it was fitted on, and its losses there."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from sklearn_stability._checks import check_finite_array
from sklearn_stability._rows import take_rows
from sklearn_stability._typing import FloatArray, IntArray, Matrix
from sklearn_stability.certification import certified_loss
from sklearn_stability.estimators._folds import features_for
from sklearn_stability.losses import Loss, ZeroOne, row_losses
from sklearn_stability.model_selection._certify import unwrap
from sklearn_stability.model_selection._search_cost import is_search

_N_PROBES = 200
# Of the range's width. Loose enough for rows that have been through float32.
_TOLERANCE = 1e-4


def layers(estimator: Any) -> Iterator[Any]:
    """Yield a fitted estimator, then each one inside it, down to the one that predicts."""
    yield estimator
    if isinstance(estimator, FrozenEstimator):
        yield from layers(estimator.estimator)
    elif isinstance(estimator, Pipeline):
        yield from layers(estimator.steps[-1][1])
    elif isinstance(estimator, TransformedTargetRegressor):
        yield from layers(estimator.regressor_)
    elif is_search(estimator) and hasattr(estimator, "best_estimator_"):
        yield from layers(estimator.best_estimator_)


def read_targets(y: Any, n_rows: int, loss: Loss, name: str = "y") -> NDArray[Any]:
    """Return labels or finite numbers, with a column for each output."""
    values = np.asarray(y)
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise ValueError(
            f"{name} must have one entry for each of X's {n_rows} rows, got {values.shape}."
        )
    values = values.reshape(n_rows, -1)
    return values if isinstance(loss, ZeroOne) else check_finite_array(values, name, ndim=2)


@dataclass(frozen=True, eq=False)
class FittedRows:
    """What a certified model remembers of its own fit, in the user's units."""

    estimator: Any
    loss: Loss
    n_rows: int
    #: The rows that have a prediction: all of them, or those that were predicted out of fold.
    rows: IntArray
    fold_ends: IntArray
    out_of_fold: bool
    predictions: NDArray[Any]
    #: None for `CertifiedClassifier`, which keeps only its mistakes.
    targets: NDArray[Any] | None

    @classmethod
    def of(cls, estimator: Any, loss: str | Loss | None) -> "FittedRows":
        """Read the record of anything that `certify` accepts."""
        evidence, deployment = unwrap(estimator, loss)
        *_, core = layers(estimator)
        record, out_of_fold = core.evidence_, hasattr(core, "oof_indices_")
        rows = core.oof_indices_ if out_of_fold else np.arange(evidence.n_rows)
        sizes = [len(test) for _, test in core.folds_] if out_of_fold else [len(rows)]
        predictions, targets = _own_predictions(core), None
        if hasattr(record, "y"):
            scale, shift = np.array(deployment.target_scale), np.array(deployment.target_shift)
            predictions, targets = predictions * scale + shift, record.y * scale + shift
        elif not out_of_fold:
            targets = core.classes_[(record.signs > 0).astype(np.intp)].reshape(-1, 1)
        cost = certified_loss(evidence, loss, deployment)
        ends = np.cumsum(sizes)
        return cls(estimator, cost, evidence.n_rows, rows, ends, out_of_fold, predictions, targets)

    def losses(self) -> FloatArray:
        """Return the loss on each of `rows`, as the fit measured it."""
        if self.targets is None:
            *_, core = layers(self.estimator)
            return np.asarray(core.evidence_.mistakes, dtype=np.float64)
        return row_losses(self.loss, self.predictions, self.targets)

    def targets_differ(self, targets: NDArray[Any]) -> str:
        """Say how these targets differ from the fitted ones, or return an empty string."""
        if targets.shape != (self.n_rows, self.predictions.shape[1]):
            return (
                f"the model was fitted on {self.n_rows:,} rows of {self.predictions.shape[1]} "
                f"output(s), and these are {len(targets):,} rows of {targets.shape[1]}"
            )
        given = targets[self.rows]
        if self.targets is None:
            *_, core = layers(self.estimator)
            differ = row_losses(self.loss, self.predictions, given) != core.evidence_.mistakes
        else:
            differ = _differ(given, self.targets, exact=isinstance(self.loss, ZeroOne))
        if not differ.any():
            return ""
        return f"y differs from the fitted target, first at row {self.rows[differ.argmax()]:,}"

    def features_differ(self, X: Matrix) -> str:
        """Predict a sample of rows again, and say if the fit's own predictions do not come back."""
        *wrappers, core = layers(self.estimator)
        probes = np.unique(np.linspace(0, len(self.rows) - 1, _N_PROBES).astype(np.int64))
        sample = take_rows(X, self.rows[probes])
        for wrapper in wrappers:
            if isinstance(wrapper, Pipeline) and len(wrapper) > 1:
                sample = wrapper[:-1].transform(sample)
        own, is_label = _own_predictions(core)[probes], isinstance(self.loss, ZeroOne)
        if self.out_of_fold:
            folds = np.searchsorted(self.fold_ends, probes, side="right")
            again = np.concatenate(
                [
                    _fold_predictions(core, fold, take_rows(sample, np.flatnonzero(folds == fold)))
                    for fold in np.unique(folds).tolist()
                ]
            )
            again = again if is_label else core.evidence_.target.clip(again)
        else:
            again = core.predict(sample)
        width = 0.0 if is_label else core.evidence_.target.width
        differ = _differ(again.reshape(own.shape), own, exact=is_label, width=width)
        # A label at the very boundary may flip by rounding.
        if differ.mean() <= (0.01 if is_label else 0):
            return ""
        return (
            f"on {differ.sum()} of {len(probes)} rows tried, X does not give the predictions that "
            "the fit recorded"
        )


def _fold_predictions(core: Any, fold: int, X: Matrix) -> NDArray[Any]:
    model = core.estimators_[fold]
    predictions = np.asarray(model.predict(features_for(model, X, core.folds_[fold][0])))
    return predictions.reshape(len(predictions), -1)


def _own_predictions(core: Any) -> NDArray[Any]:
    record = core.evidence_
    if hasattr(core, "oof_indices_"):
        return np.asarray(core.oof_predictions_).reshape(len(core.oof_indices_), -1)
    if hasattr(record, "signs"):
        return np.asarray(core.classes_[(record.fit.outputs > 0).astype(np.intp)])
    return np.asarray(record.target.clip(record.fit.outputs + record.shift))


def _differ(
    found: NDArray[Any], expected: NDArray[Any], *, exact: bool, width: float = 0.0
) -> NDArray[np.bool_]:
    if exact:
        return np.asarray((found != expected).any(axis=1))
    allowed = _TOLERANCE * np.maximum(np.ptp(expected, axis=0), width) + 1e-12 * np.abs(expected)
    return np.asarray((np.abs(found - expected) > allowed).any(axis=1))
