"""The loss that a certified model really has on some rows, to set beside its bound."""

from copy import deepcopy
from typing import Any

import numpy as np

from sklearn_stability._checks import check_finite_array
from sklearn_stability._typing import FloatArray, Matrix
from sklearn_stability.certification import certified_loss
from sklearn_stability.losses import Loss, ZeroOne, row_losses
from sklearn_stability.model_selection._certify import unwrap


def observed_losses(
    estimator: Any, X: Matrix, y: Any, *, loss: str | Loss | None = None
) -> FloatArray:
    """Return each row's loss, as `certify` would define it for this model.

    Parameters
    ----------
    estimator : fitted estimator
        Anything that `certify` accepts.
    X, y
        The rows. Targets outside the declared range count in full.
    loss : str or Loss, optional
        As in `certify`.

    Returns
    -------
    ndarray of shape (n_samples,)
        With several outputs, the mean over them.
    """
    evidence, deployment = unwrap(estimator, loss)
    cost = certified_loss(evidence, loss, deployment)
    predictions = np.asarray(estimator.predict(deepcopy(X)))
    actual = np.asarray(y)
    if actual.size != predictions.size:
        raise ValueError(
            f"y has shape {actual.shape}, but the predictions have {predictions.shape}."
        )
    actual = actual.reshape(len(predictions), -1)
    if not isinstance(cost, ZeroOne):
        actual = check_finite_array(actual, "y", ndim=2)
    return row_losses(cost, predictions, actual)
