"""The two methods that every certified estimator has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._utils import Duration, IntArray, Matrix
from sklearn_stability.certificate import DECLARED, Assumption, Certificate
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._issue import issue, warn_if_unreliable
from sklearn_stability.certification._request import Deployment, Request
from sklearn_stability.certification._wrappers._layers import Search
from sklearn_stability.certification._wrappers._subclass import subclass_assumptions
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing

FITTED_AS_ONE = Assumption(
    "wrappers",
    DECLARED,
    "The model was fitted as one whole, and no part has been changed, replaced or refitted since, "
    "for instance by a new setting or through another pipeline that shares it.",
    proviso="the model was fitted as one whole, and no part of it was changed, replaced or "
    "refitted since",
)


class CertifiedMixin:
    """Gives `certificate` and `generalization_bound` to an estimator that sets ``evidence_``.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    Certificate : A bound on a model's expected loss that holds with probability at least 1 − δ.
    Assumption : One condition of the theorem behind a certificate.
    """

    evidence_: Evidence

    def certificate(
        self,
        delta: float,
        mixing: Mixing,
        *,
        loss: str | Loss | None = None,
        method: str = "best",
        window: int | Duration | None = None,
        horizon: int | None = None,
        n_candidates: int = 1,
    ) -> Certificate:
        """Bound this model's expected loss, with probability at least ``1 - delta``.

        An estimator cannot see the pipeline or search around it. For those, use `certify`.

        Parameters
        ----------
        delta : float
            The probability that the bound may fail, between 0 and 1.
        mixing : Mixing
            How dependent the rows may be. There is no default: independence must be declared.
        loss : str or Loss, optional
            The loss to bound, in the target's units: "absolute_error", "squared_error",
            "root_mean_squared_error", "epsilon_insensitive", "absolute_percentage_error",
            "zero_one", ``Pinball(quantile)`` or ``Capped(loss, cap)``. The default is the squared
            error for ridge, the error rate for classifiers, and otherwise the absolute error.
            "epsilon_insensitive" uses the model's own ``epsilon``, or 0 if it has none; pass
            ``EpsilonInsensitive(epsilon)`` for another.
        method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
            The theorem to use. "best", the default, shares `delta` among the methods that apply,
            except the costly "leave_block_out". "transfer" fits five reference models when it is
            first used.
        window : int or duration, optional
            Bound the expected mean loss over this many next rows, given the training rows. A
            duration such as "30D" needs a time index. By default the bound is on the long-run
            expected loss, that of a new row which is independent of the training rows.
        horizon : int, optional
            The earlier name of `window`.
        n_candidates : int, default=1
            The size of the whole grid that this model was picked from on the same rows.

        Returns
        -------
        Certificate
            With several outputs, it bounds the mean loss over them.

        Raises
        ------
        CertificateError
            If no theorem applies.
        """
        check_is_fitted(self)
        request = Request(delta, mixing, loss, method, horizon, n_candidates, window)
        return issue(self.evidence_, request, Deployment(assumptions=self._own_assumptions()))

    def generalization_bound(
        self,
        delta: float,
        mixing: Mixing,
        *,
        loss: str | Loss | None = None,
        method: str = "best",
        window: int | Duration | None = None,
        horizon: int | None = None,
        n_candidates: int = 1,
    ) -> float:
        """Return the value of `certificate`, with a warning if it is indicative or vacuous.

        Parameters
        ----------
        delta : float
            The probability that the bound may fail, between 0 and 1.
        mixing : Mixing
            How dependent the rows may be. There is no default: independence must be declared.
        loss : str or Loss, optional
            The loss to bound, in the target's units: "absolute_error", "squared_error",
            "root_mean_squared_error", "epsilon_insensitive", "absolute_percentage_error",
            "zero_one", ``Pinball(quantile)`` or ``Capped(loss, cap)``. The default is the squared
            error for ridge, the error rate for classifiers, and otherwise the absolute error.
            "epsilon_insensitive" uses the model's own ``epsilon``, or 0 if it has none; pass
            ``EpsilonInsensitive(epsilon)`` for another.
        method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
            The theorem to use. "best", the default, shares `delta` among the methods that apply,
            except the costly "leave_block_out". "transfer" fits five reference models when it is
            first used.
        window : int or duration, optional
            Bound the expected mean loss over this many next rows, given the training rows. A
            duration such as "30D" needs a time index. By default the bound is on the long-run
            expected loss, that of a new row which is independent of the training rows.
        horizon : int, optional
            The earlier name of `window`.
        n_candidates : int, default=1
            The size of the whole grid that this model was picked from on the same rows.
        """
        certificate = self.certificate(
            delta,
            mixing,
            loss=loss,
            method=method,
            window=window,
            horizon=horizon,
            n_candidates=n_candidates,
        )
        warn_if_unreliable(certificate)
        return certificate.value

    def _predict_as_measured(self, X: Matrix, places: IntArray) -> NDArray[Any]:
        """Predict X, which holds the measured rows at `places`, as the fit predicted them."""
        return np.asarray(self.predict(X))  # type: ignore[attr-defined]

    def _own_assumptions(self) -> tuple[Assumption, ...]:
        """Return what must hold for `predict` still to be the model that the evidence is about."""
        has_parts = self._fold_models() or self._own_search()
        return (*subclass_assumptions(self), *([FITTED_AS_ONE] if has_parts else []))

    def _fold_models(self) -> list[Any]:
        """Return the fitted clones of the wrapped estimator, if there is one."""
        return []

    def _own_search(self) -> Search | None:
        """Return the candidates that the estimator itself chose among, if it did."""
        return None
