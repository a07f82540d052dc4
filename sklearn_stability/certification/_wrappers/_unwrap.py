"""Pair a certified estimator's evidence with a description of the wrappers around it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from sklearn_stability._utils import IntArray, Matrix
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption, Certificate
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._issue import certified_loss, issue
from sklearn_stability.certification._mixin import CertifiedMixin
from sklearn_stability.certification._request import Deployment, Request
from sklearn_stability.certification._wrappers._around import around
from sklearn_stability.certification._wrappers._layers import Layer, layers
from sklearn_stability.certification._wrappers._search_cost import count_candidates
from sklearn_stability.certification._wrappers._searched_limits import searched_limits
from sklearn_stability.certification._wrappers._subclass import subclass_assumptions
from sklearn_stability.certification._wrappers._target_transform import target_scale
from sklearn_stability.certification._wrappers._upstream import with_steps
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss
from sklearn_stability.timeseries import Clock


@dataclass(frozen=True, eq=False)
class Unwrapped:
    """A fitted model, with the evidence of the certified estimator and an account of the rest."""

    layers: tuple[Layer, ...]
    evidence: Evidence
    deployment: Deployment

    @property
    def whole(self) -> Any:
        """The model that the user deploys."""
        return self.layers[0].estimator

    @property
    def core(self) -> Any:
        """The certified estimator inside it."""
        return self.layers[-1].estimator

    def certificate(self, request: Request, growth: float = 1.0) -> Certificate:
        """Return the certificate, or with `growth` above 1 a projection."""
        return issue(self.evidence, request, self.deployment, growth)

    @property
    def clock(self) -> Clock | None:
        """The times of the rows that it was fitted on, if they came with any."""
        return self.evidence.clock or self.deployment.clock

    def loss(self, asked: str | Loss | None) -> Loss:
        """Return the loss that a certificate would be about, in the user's units."""
        return certified_loss(self.evidence, asked, self.deployment)

    def predict_as_measured(self, X: Matrix, places: IntArray) -> NDArray[Any]:
        """Predict the measured rows at `places` again, in the certified estimator's units."""
        for kind, pipeline, _ in self.layers:
            if kind == "pipeline" and len(pipeline) > 1:
                X = pipeline[:-1].transform(X)
        return np.asarray(self.core._predict_as_measured(X, places))


def unwrap(estimator: Any, loss: str | Loss | None = None) -> Unwrapped:
    """Look through a model's wrappers. What is already unwrapped is returned as it is."""
    if isinstance(estimator, Unwrapped):
        return estimator
    *wrappers, (_, core, _) = found = tuple(layers(estimator))
    for layer in wrappers:
        _check_fitted(layer)
    if not isinstance(core, CertifiedMixin):
        raise CertificateError(
            f"{type(core).__name__} is not a certified estimator, nor a wrapper that certify can "
            "look through. Wrap it in CertifiedRegressor or CertifiedClassifier, or use "
            "CertifiedKernelRidge, CertifiedSVR or CertifiedSVC."
        )
    check_is_fitted(core)
    pipelines = [layer.estimator for layer in wrappers if layer.kind == "pipeline"]
    deployment = Deployment(assumptions=core._own_assumptions())
    if wrappers:
        deployment = around(pipelines, core)
    # It leads to the certified estimator's parameters, and is None once that is frozen.
    prefix: str | None = ""
    for kind, wrapper, inner_name in reversed(wrappers):
        steps = wrapper.steps[:-1] if kind == "pipeline" else []
        transforms = any(step not in (None, "passthrough") for _, step in steps)
        if prefix is None and (transforms or kind == "target"):
            raise CertificateError(
                "The certified estimator is frozen and comes after a transform, so nothing shows "
                "that it was fitted on that transform's output. Fit them together, and then "
                "freeze the whole."
            )
        deployment = with_steps(deployment, steps, core.evidence_.n_rows)
        if kind == "target":
            deployment = target_scale(wrapper, core.evidence_, deployment)
        elif kind == "search":
            deployment = deployment.searched(*count_candidates(wrapper, prefix, loss))
        assumed = (*subclass_assumptions(wrapper), *deployment.assumptions)
        if kind == "search":
            assumed += tuple(searched_limits(wrapper, core, prefix))
        if kind == "frozen" or prefix is None:
            assumed += (_frozen_rows(core.evidence_.n_rows, kind),)
        deployment = replace(deployment, assumptions=assumed)
        prefix = None if prefix is None or kind == "frozen" else f"{inner_name}__{prefix}"
    return Unwrapped(found, core.evidence_, deployment)


def _frozen_rows(n_rows: int, kind: str) -> Assumption:
    """Say which rows a frozen model is certified on, since a later fit leaves it as it is."""
    rows = f"the {n_rows:,} rows on which the model was fitted before it was frozen"
    if kind == "frozen":
        statement = f"The certificate is about {rows}."
        return Assumption(
            "frozen_rows", DECLARED, statement, proviso=f"the rows meant here are {rows}"
        )
    return Assumption(
        "frozen_rows",
        FROM_DATA,
        f"The bound is about {rows}, which may not be those that the {kind} was given.",
        f"Wrap the whole {kind} in CertifiedRegressor or CertifiedClassifier. For the bound on "
        "the model's own rows, certify the model itself.",
    )


def _check_fitted(layer: Layer) -> None:
    if layer.kind in ("target", "search"):
        check_is_fitted(layer.estimator)
    # An earlier fit may have left its best model behind.
    if layer.kind == "search" and not (
        hasattr(layer.estimator, "best_estimator_") and getattr(layer.estimator, "refit", True)
    ):
        raise CertificateError(
            "The search was not refitted, so it holds no model to certify. Set refit=True, or "
            "with several metrics, set refit to the name of one."
        )
