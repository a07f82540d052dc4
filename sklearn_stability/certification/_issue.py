"""Share δ among the methods and outputs, and write the certificate."""

import warnings
from typing import Any

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
)
from sklearn_stability.bounds import Bound, perfect_share
from sklearn_stability.certificate import (
    ENFORCED,
    FROM_DATA,
    Assumption,
    Certificate,
    take_root,
)
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._methods._base import Method, Question
from sklearn_stability.certification._methods._registry import (
    method_named,
    methods_for,
    share_delta,
)
from sklearn_stability.certification._panels import check_panel
from sklearn_stability.certification._periods import find_phases
from sklearn_stability.certification._premises import all_assumptions, label_of
from sklearn_stability.certification._request import Deployment, Request
from sklearn_stability.certification._windows import window_counts_holes
from sklearn_stability.exceptions import (
    CertificateError,
    IndicativeBoundWarning,
    VacuousBoundWarning,
)
from sklearn_stability.losses import Loss, RootMeanSquaredError
from sklearn_stability.mixing import split_panel

_CAPPED = Assumption(
    "capped_loss",
    ENFORCED,
    "Each forecast's loss is capped, so the target needs no range. The bound says nothing of the "
    "part of a loss that is above the cap.",
)


def issue(
    evidence: Evidence, request: Request, deployment: Deployment | None = None, growth: float = 1.0
) -> Certificate:
    """Return the certificate of a fit. With `growth` above 1 it is a projection, and no proof.

    Parameters
    ----------
    evidence : Evidence
        What the fit recorded, which is the estimator's ``evidence_``.
    request : Request
        What is to be certified.
    deployment : Deployment
        The searches, target transforms and steps around the estimator.
    growth : float, default=1
        The factor by which to multiply the number of rows, for a projection.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """
    deployment = deployment or Deployment()
    clock = evidence.clock or deployment.clock
    asked, request = request.mixing, request.in_steps(clock)
    check_panel(asked, request.mixing, clock)
    setting = deployment.early_rows, find_phases(evidence, deployment, request.mixing)
    loss, output_losses, scales = _losses(evidence, request.loss, deployment)
    cap = float(np.mean(scales * [evidence.cap(item) for item in output_losses]))
    premises = _applicable(evidence, request, loss, deployment.early_rows)

    n_fits = deployment.n_candidates * evidence.n_searched
    share_a_kernel = request.method == "best" and n_fits > deployment.n_kernels
    rivals = _tried_by_default(evidence) if share_a_kernel else []
    shares = share_delta([method_named(name) for name in premises], rivals)
    counts = request.n_candidates * n_fits, request.n_candidates * deployment.n_kernels

    results: dict[str, Bound] = {}
    refusals: dict[str, CertificateError] = {}
    for method in premises:
        delta, bound = (
            request.delta * evidence.centre_share * shares[method] / evidence.n_outputs,
            method_named(method).bound,
        )
        questions = [
            Question(
                item, output, delta, request.mixing, request.horizon, *counts, growth, *setting
            )
            for output, item in enumerate(output_losses)
        ]
        try:
            results[method] = _average([bound(evidence, item) for item in questions], scales)
        except CertificateError as error:
            refusals[method] = error
    if not results:
        raise next(iter(refusals.values()))

    method = min(results, key=lambda name: results[name].value)
    best = results[method]
    parameters: dict[str, Any] = {
        "mixing": request.mixing.to_dict(),
        "mixing_label": label_of(request.mixing),
        "mixing_kind": "phi" if request.mixing.is_phi_mixing else "beta",
        "loss_label": loss.label,
        "loss_degree": loss.degree,
        "n_rows": evidence.n_rows,
        "n_methods": len(shares),
        "n_outputs": evidence.n_outputs,
        "target_scale": deployment.target_scale,
        "target_shift": deployment.target_shift,
        "refused": {name: str(error) for name, error in refusals.items()},
    }
    if len(set(shares.values())) > 1 or evidence.centre_share < 1:
        parameters["method_share"] = shares[method] * evidence.centre_share
    if evidence.centre_share < 1:
        parameters["centre_share"] = evidence.centre_share
    in_time, n_series = split_panel(request.mixing)
    if in_time.period > 1:
        parameters["period"] = in_time.period
    if n_series > 1:
        parameters["n_series"] = n_series
    if window_counts_holes(request, clock):
        parameters["window_counts_holes"] = True
    if growth == 1 and request.mixing.beta(1) > 0 and method_named(method).about == "rows":
        parameters["floor"] = cap * perfect_share(evidence.n_rows, request.delta, request.mixing)
    parameters |= best.parameters
    if _CAPPED in premises[method]:
        del parameters["y_range"]  # it was only observed, and the bound does not use it
    certificate = Certificate(
        value=best.value,
        delta=request.delta,
        loss=loss.name,
        method=method,
        empirical_risk=best.empirical_risk,
        cap=cap,
        terms=best.terms,
        parameters=parameters,
        assumptions=all_assumptions(
            evidence,
            deployment,
            request,
            method_named(method),
            premises[method],
            best.parameters["n_candidates"],
        ),
        methods={name: bound.value for name, bound in results.items()},
    )
    return take_root(certificate) if isinstance(loss, RootMeanSquaredError) else certificate


def certified_loss(evidence: Evidence, loss: str | Loss | None, deployment: Deployment) -> Loss:
    """Return the loss that a certificate would be about, in the user's units.

    Parameters
    ----------
    evidence : Evidence
        What the fit recorded, which is the estimator's ``evidence_``.
    loss : str, Loss or None
        The loss that the user asked for. None stands for the model's default.
    deployment : Deployment
        The searches, target transforms and steps around the estimator.

    See Also
    --------
    measured_loss : Return the mean loss that the fit measured, in the user's units.
    """
    return _losses(evidence, loss, deployment)[0]


def measured_loss(evidence: Evidence, loss: str | Loss | None, deployment: Deployment) -> float:
    """Return the mean loss that the fit measured, in the user's units.

    Parameters
    ----------
    evidence : Evidence
        What the fit recorded, which is the estimator's ``evidence_``.
    loss : str, Loss or None
        The loss that the user asked for. None stands for the model's default.
    deployment : Deployment
        The searches, target transforms and steps around the estimator.

    See Also
    --------
    certified_loss : Return the loss that a certificate would be about, in the user's units.
    """
    whole, losses, scales = _losses(evidence, loss, deployment)
    means = [evidence.mean_loss(item, output) for output, item in enumerate(losses)]
    return float(whole.summarise(np.mean(scales * means)))


def inner_losses(evidence: Evidence, loss: str | Loss | None, deployment: Deployment) -> list[Loss]:
    """Return the certified loss for each output, in the units that the estimator was fitted in."""
    return _losses(evidence, loss, deployment)[1]


def warn_if_unreliable(certificate: Certificate) -> None:
    """Warn that a bound is indicative or vacuous, before it is returned as a bare number.

    Parameters
    ----------
    certificate : Certificate
        The certificate whose value is about to be returned.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """
    if certificate.status == "indicative":
        warnings.warn(str(certificate), IndicativeBoundWarning, stacklevel=3)
    if certificate.vacuous:
        warnings.warn(certificate.caveats[-1], VacuousBoundWarning, stacklevel=3)


def _losses(
    evidence: Evidence, asked: str | Loss | None, deployment: Deployment
) -> tuple[Loss, list[Loss], FloatArray]:
    """Return the loss in the user's units, then for each output the estimator's and its factor."""
    loss = evidence.resolve_loss(asked)
    if loss.is_relative and _moves_zero(evidence, deployment):
        raise CertificateError(
            "The target transform shifts the target, which changes every percentage error. Wrap "
            "the whole TransformedTargetRegressor in CertifiedRegressor, or only scale the target."
        )
    signed = np.broadcast_to(deployment.target_scale, evidence.n_outputs)
    units = np.abs(signed)
    if isinstance(asked, Loss):
        return loss, [loss.rescaled(1 / unit) for unit in signed.tolist()], units**loss.degree
    converted = {loss.rescaled(unit) for unit in units}
    if len(converted) > 1:
        raise CertificateError(
            "The outputs are scaled differently, so the model's own epsilon has no single value "
            "in the target's units. Pass loss=EpsilonInsensitive(epsilon)."
        )
    return converted.pop(), [loss] * len(units), units**loss.degree


def _moves_zero(evidence: Any, deployment: Deployment) -> bool:
    """Whether a target transform shifts the target by more than rounding explains."""
    shifts = np.abs(np.divide(deployment.target_shift, deployment.target_scale))
    return bool(shifts.any() and shifts.max() > 1e-12 * min(map(abs, evidence.target.ends)))


def _tried_by_default(evidence: Evidence) -> list[Method]:
    return [method for method in methods_for(evidence) if not method.stand_in]


def _applicable(
    evidence: Evidence, request: Request, loss: Loss, early_rows: int
) -> dict[str, tuple[Assumption, ...]]:
    """Return the methods that will share δ, with what each rests on."""
    if (asked := request.method) not in ("best", *evidence.methods):
        raise CertificateError(
            f"method={asked!r} does not apply to this estimator, which has "
            f"{', '.join(map(repr, evidence.methods))}. Use one of those. Any other model "
            "can be wrapped in CertifiedRegressor or CertifiedClassifier."
        )
    premises, refusals = {}, []
    for method in _tried_by_default(evidence) if asked == "best" else [method_named(asked)]:
        try:
            method.check_loss(loss)
            method.check_setting(request.mixing, early_rows)
            assumed = (*evidence.premises, *method.assumptions_in_advance(evidence))
            if method.spares_range(evidence, loss):
                assumed = tuple(_CAPPED if a.name == "target_range" else a for a in assumed)
            premises[method.name] = assumed
        except CertificateError as error:
            refusals.append(error)
    if not premises:
        raise refusals[-1]
    # A guarantee is never traded for a smaller figure that rests on more readings of the data.
    readings = {
        name: sum(item.standing == FROM_DATA for item in items) for name, items in premises.items()
    }
    return {name: premises[name] for name in premises if readings[name] == min(readings.values())}


def _average(bounds: list[Bound], scales: FloatArray) -> Bound:
    """Return the bound on the mean loss over the outputs, in the user's units."""
    weights = scales / len(bounds)
    risk = float(weights @ [bound.empirical_risk for bound in bounds])
    terms = {name: float(weights @ [b.terms[name] for b in bounds]) for name in bounds[0].terms}
    if len(bounds) == 1:
        return Bound(risk, terms, bounds[0].parameters)
    shared = {
        name: value
        for name, value in bounds[0].parameters.items()
        if all(name in bound.parameters and bound.parameters[name] == value for bound in bounds)
    }
    outputs = [
        {"value": bound.value, "empirical_risk": bound.empirical_risk, "terms": bound.terms}
        | {name: value for name, value in bound.parameters.items() if name not in shared}
        for bound in bounds
    ]
    return Bound(risk, terms, shared | {"outputs": outputs})
