"""The loss that a certified model really has on some rows, to set beside its bound."""

from copy import deepcopy
from typing import Any

import numpy as np

from sklearn_stability._utils import FloatArray, Matrix, check_finite_array
from sklearn_stability.certification._wrappers._unwrap import unwrap
from sklearn_stability.losses import Loss, row_losses


def observed_losses(
    estimator: Any, X: Matrix, y: Any, *, loss: str | Loss | None = None
) -> FloatArray:
    """Return each row's loss, as `certify` would define it for this model.

    Parameters
    ----------
    estimator : fitted estimator
        Anything that `certify` accepts.
    X : array-like of shape (n_samples, n_features)
        The features of the rows to predict.
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
        Their targets. Those outside the declared range count in full.
    loss : str or Loss, optional
        The loss to compute, such as "absolute_error" or ``Pinball(0.9)``. The default is the
        squared error for ridge, the error rate for classifiers, and otherwise the absolute error.

    Returns
    -------
    ndarray of shape (n_samples,)
        With several outputs, the mean over them. For "root_mean_squared_error" they are squared
        errors, so take the root of their mean before you compare it with the bound.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    backtest : Refit and certify at rolling origins, and compare each bound with the error that
        followed.
    """
    model = unwrap(estimator, loss)
    cost = model.loss(loss)
    predictions = np.asarray(model.whole.predict(deepcopy(X)))
    actual = np.asarray(y)
    if actual.size != predictions.size:
        raise ValueError(
            f"y has shape {actual.shape}, but the predictions have {predictions.shape}."
        )
    actual = actual.reshape(len(predictions), -1)
    if not cost.on_labels:
        actual = check_finite_array(actual, "y", ndim=2)
    return row_losses(cost, predictions, actual)
