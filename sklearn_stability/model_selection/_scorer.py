"""A scorer that ranks candidates by their bound."""

import math
import warnings
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.metadata_routing import MetadataRequest

from sklearn_stability._compat import stored
from sklearn_stability._utils import Duration, Matrix
from sklearn_stability.certification import Request, unwrap
from sklearn_stability.exceptions import CertificateError, CertificateWarning, VacuousBoundWarning
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing

# Below the score of any bound that is worth ranking, and small enough for a search to square it.
_LAST_PLACE = 1e100


@stored
class BoundScorer:
    """Scores a fitted model by minus its bound. Make one with `make_bound_scorer`.

    Parameters
    ----------
    request : Request
        The checked arguments of `make_bound_scorer`.

    See Also
    --------
    make_bound_scorer : Return a scorer of minus the bound, for `GridSearchCV` with
        ``cv=InSampleSplit()``.
    InSampleSplit : One fold that trains on all the rows and scores on the same rows.
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self._may_warn_of_vacuity = True

    def __call__(
        self, estimator: Any, X: Matrix = None, y: Any = None, sample_weight: Any = None
    ) -> float:
        """Return minus the bound, which comes from the rows that `estimator` was fitted on.

        `X` and `y` only rank the candidates that have no bound. `sample_weight` is ignored.
        """
        try:
            certificate = unwrap(estimator, self.request.loss).certificate(self.request)
        except CertificateError as error:
            message = f"A candidate has no certificate, and ranks below all that have one. {error}"
            warnings.warn(message, CertificateWarning, stacklevel=2)
            return _score_without_bound(estimator, X, y)
        if certificate.vacuous and self._may_warn_of_vacuity:
            warnings.warn(
                "The first bound scored is vacuous: it is no lower than the worst possible loss, "
                f"{certificate.cap:g}. Candidates can still be ranked, but if best_score_ is at "
                "or below minus that loss, none is certified to be useful: try more rows, or "
                "CertifiedRegressor.",
                VacuousBoundWarning,
                stacklevel=2,
            )
        self._may_warn_of_vacuity = False
        if certificate.value >= _LAST_PLACE:
            return _score_without_bound(estimator, X, y)
        # Vacuous bounds can saturate at one value, and then the measured loss must decide.
        tie_break = 1e-9 * certificate.empirical_risk if certificate.vacuous else 0.0
        return -(certificate.value + tie_break)

    def get_metadata_routing(self) -> MetadataRequest:
        """Tell scikit-learn that no metadata is wanted."""
        return MetadataRequest(owner=type(self).__name__)

    def _accept_sample_weight(self) -> bool:
        # Searches ask this of every scorer in a dict when they are given sample weights.
        return True

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self.request).items())
        return f"make_bound_scorer({arguments})"


def make_bound_scorer(
    delta: float,
    mixing: Mixing,
    *,
    loss: str | Loss | None = None,
    method: str = "best",
    window: int | Duration | None = None,
    horizon: int | None = None,
    n_candidates: int = 1,
) -> BoundScorer:
    """Return a scorer of minus the bound, for `GridSearchCV` with ``cv=InSampleSplit()``.

    Scores are always finite, so that no candidate wins merely by being first. One that has no
    certificate draws a warning and ranks below all others, by its error. A scorer never learns the
    size of the grid, so ``best_score_`` is no guarantee: pass the fitted search to `certify`.

    Parameters
    ----------
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    loss : str or Loss, optional
        The loss to bound, such as "absolute_error" or ``Pinball(0.9)``. The default is each model's
        own, so name it if the grid mixes models whose defaults differ.
    method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
        The theorem to use. "best", the default, shares `delta` among those that apply, except the
        costly "leave_block_out", and takes the lowest bound.
    window : int or duration, optional
        Bound the expected mean loss over this many next rows. A duration such as "30D" needs a time
        index. By default the bound is on the long-run expected loss.
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many models you chose this one from yourself, on the same rows. Searches inside the
        estimator are counted automatically.

    See Also
    --------
    InSampleSplit : One fold that trains on all the rows and scores on the same rows.
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_stability import CertifiedKernelRidge, InSampleSplit
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(500, 1))
    >>> model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    >>> scorer = make_bound_scorer(0.05, IID())
    >>> search = GridSearchCV(model, {"lam": [10.0, 0.01]}, scoring=scorer, cv=InSampleSplit())
    >>> search.fit(X, X[:, 0]).best_params_
    {'lam': 0.01}
    """
    return BoundScorer(Request(delta, mixing, loss, method, horizon, n_candidates, window))


def _score_without_bound(estimator: Any, X: Matrix, y: Any) -> float:
    if X is None or y is None:
        return -_LAST_PLACE
    predictions = np.asarray(estimator.predict(deepcopy(X)))
    actual = np.asarray(y).reshape(predictions.shape)
    wrong = predictions != actual if is_classifier(estimator) else np.abs(predictions - actual)
    error = float(np.mean(wrong))
    # The logarithm keeps errors of any size apart, within a narrow band of scores.
    rank = math.log(min(max(error, 1e-300), 1e300)) if not math.isnan(error) else 700.0
    return -_LAST_PLACE * (1000 + rank)
