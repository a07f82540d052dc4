"""Certify what is really deployed: the estimator together with all that wraps it."""

from typing import Any

from sklearn_stability._utils import Duration
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification._request import Request
from sklearn_stability.certification._rivals import warn_if_search_chose_badly
from sklearn_stability.certification._wrappers._unwrap import unwrap
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing


def certify(
    estimator: Any,
    delta: float,
    mixing: Mixing,
    *,
    loss: str | Loss | None = None,
    method: str = "best",
    window: int | Duration | None = None,
    horizon: int | None = None,
    n_candidates: int = 1,
) -> Certificate:
    """Certify a fitted model, looking through pipelines, target transforms and searches.

    A step that was fitted on the certified rows makes the certificate indicative, unless it is
    inside `EarlyFit`. An affine target transform is converted to the target's own units, and the
    bound allows for the choice among all of a search's candidates.

    Parameters
    ----------
    estimator : fitted estimator
        A certified estimator, inside any nesting of `Pipeline`, `TransformedTargetRegressor`,
        `FrozenEstimator` and scikit-learn's searches.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        How dependent the rows may be. There is no default: independence must be declared.
    loss : str or Loss, optional
        The loss to bound, in the target's units: "absolute_error", "squared_error",
        "root_mean_squared_error", "epsilon_insensitive", "absolute_percentage_error", "zero_one",
        ``Pinball(quantile)`` or ``Capped(loss, cap)``. The default is the squared error for ridge,
        the error rate for classifiers, and otherwise the absolute error. "epsilon_insensitive" uses
        the model's own ``epsilon``, or 0 if it has none; pass ``EpsilonInsensitive(epsilon)`` for
        another.
    method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
        The theorem to use. "best", the default, shares `delta` among the methods that apply, except
        the costly "leave_block_out". "transfer" fits five reference models when it is first used.
    window : int or duration, optional
        Bound the expected mean loss over this many next rows, given the training rows. A duration
        such as "30D" needs a time index. By default the bound is on the long-run expected loss,
        that of a new row which is independent of the training rows.
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many models you chose this one from yourself, on the same rows. It multiplies the number
        of candidates of any searches inside the estimator.

    Returns
    -------
    Certificate

    Raises
    ------
    CertificateError
        If no theorem covers the whole model.

    Warns
    -----
    CertificateWarning
        If a search by the bound chose a candidate that clearly forecasts worse than another.

    See Also
    --------
    CertifiedMixin.certificate : Bound this model's expected loss, with probability at least ``1 -
        delta``.
    check_assumptions : Test the target and the model's losses for excess dependence, drift and
        seasonality.
    model_report : Bound a fitted model's expected error, test the assumptions, and write both up.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn_stability import CertifiedKernelRidge
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(200, 1))
    >>> ridge = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    >>> certify(make_pipeline(StandardScaler(), ridge).fit(X, X[:, 0]), 0.05, IID()).status
    'indicative'
    """
    request = Request(delta, mixing, loss, method, horizon, n_candidates, window)
    model = unwrap(estimator, loss)
    certificate = model.certificate(request)
    if model is not estimator:  # the library's own repeated calls stay silent
        warn_if_search_chose_badly(model, loss)
    return certificate
