"""Certify what is really deployed: the estimator together with all that wraps it."""

from dataclasses import replace
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sklearn_stability.certificate import DECLARED, Assumption, Certificate
from sklearn_stability.certification import (
    Deployment,
    Evidence,
    Request,
    issue,
    subclass_assumptions,
)
from sklearn_stability.estimators import CertifiedMixin
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing
from sklearn_stability.model_selection._search_cost import count_candidates, is_search
from sklearn_stability.model_selection._target_transform import target_scale
from sklearn_stability.model_selection._upstream import step_assumptions

_FITTED_AS_ONE = Assumption(
    "wrappers",
    DECLARED,
    "The model was fitted as one whole, and no part has been replaced or refitted since, for "
    "instance through another pipeline that shares it.",
    proviso="no part of the model was replaced or refitted after its fit",
)


def certify(
    estimator: Any,
    delta: float,
    mixing: Mixing,
    *,
    loss: str | Loss | None = None,
    method: str = "best",
    horizon: int | None = None,
    n_candidates: int = 1,
) -> Certificate:
    """Certify a fitted model, looking through pipelines, target transforms and searches.

    A step that was fitted on the certified rows makes the certificate indicative. An affine target
    transform is converted to the target's own units, and a search is charged for its whole grid.

    Parameters
    ----------
    estimator : fitted estimator
        A certified estimator, inside any nesting of `Pipeline`, `TransformedTargetRegressor`,
        `FrozenEstimator` and scikit-learn's searches.
    delta, mixing, loss, method, horizon
        As in `CertifiedMixin.certificate`.
    n_candidates : int, default=1
        The size of any selection that you made yourself. It multiplies that of the searches.

    Returns
    -------
    Certificate

    Raises
    ------
    CertificateError
        If no theorem covers the whole model.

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
    request = Request(delta, mixing, loss, method, horizon, n_candidates)
    evidence, deployment = unwrap(estimator, loss)
    return issue(evidence, request, deployment)


def unwrap(estimator: Any, loss: str | Loss | None = None) -> tuple[Evidence, Deployment]:
    """Return the evidence of the certified estimator inside, and an account of its wrappers."""
    evidence, deployment, _ = _unwrap(estimator, loss)
    if isinstance(estimator, CertifiedMixin):
        return evidence, deployment
    return evidence, replace(deployment, assumptions=(*deployment.assumptions, _FITTED_AS_ONE))


def _unwrap(
    estimator: Any, loss: str | Loss | None = None
) -> tuple[Evidence, Deployment, str | None]:
    """Also return the prefix of the certified estimator's parameters, or None if it is frozen."""
    if isinstance(estimator, FrozenEstimator):
        evidence, deployment, _ = _unwrap(estimator.estimator, loss)
        return evidence, deployment, None

    if isinstance(estimator, CertifiedMixin):
        check_is_fitted(estimator)
        return estimator.evidence_, Deployment(assumptions=subclass_assumptions(estimator)), ""

    if isinstance(estimator, Pipeline):
        *upstream, (name, last) = estimator.steps
        evidence, deployment, prefix = _unwrap(last, loss)
        steps = step_assumptions(upstream)
        if steps:
            _check_fitted_through(prefix)
        assumptions = (*subclass_assumptions(estimator), *steps, *deployment.assumptions)
        return evidence, replace(deployment, assumptions=assumptions), _nest(name, prefix)

    if isinstance(estimator, TransformedTargetRegressor):
        check_is_fitted(estimator)
        evidence, deployment, prefix = _unwrap(estimator.regressor_, loss)
        _check_fitted_through(prefix)
        deployment = target_scale(estimator.transformer_, evidence, deployment)
        assumptions = (*subclass_assumptions(estimator), *deployment.assumptions)
        return evidence, replace(deployment, assumptions=assumptions), _nest("regressor", prefix)

    if is_search(estimator):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise CertificateError(
                "The search was not refitted, so it holds no model to certify. Set refit=True, or "
                "with several metrics, set refit to the name of one."
            )
        evidence, deployment, prefix = _unwrap(estimator.best_estimator_, loss)
        n_candidates, n_kernels = count_candidates(estimator, prefix, loss)
        return evidence, deployment.searched(n_candidates, n_kernels), _nest("estimator", prefix)

    raise CertificateError(
        f"{type(estimator).__name__} is not a certified estimator, nor a wrapper that certify can "
        "look through. Wrap it in CertifiedRegressor or CertifiedClassifier, or use "
        "CertifiedKernelRidge, CertifiedSVR or CertifiedSVC."
    )


def _check_fitted_through(prefix: str | None) -> None:
    if prefix is None:
        raise CertificateError(
            "The certified estimator is frozen behind a transform, so nothing shows that it was "
            "fitted on that transform's output. Fit them together, and then freeze the whole."
        )


def _nest(name: str, prefix: str | None) -> str | None:
    return None if prefix is None else f"{name}__{prefix}"
