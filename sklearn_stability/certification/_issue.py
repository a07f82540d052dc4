"""Share δ among the methods and outputs, and write the certificate."""

import copy
import warnings
from dataclasses import InitVar, dataclass, replace
from typing import Any

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    check_count,
    check_delta,
    check_horizon,
    check_option,
    check_span,
)
from sklearn_stability.bounds import Bound, perfect_share
from sklearn_stability.certificate import (
    DECLARED,
    ENFORCED,
    FROM_DATA,
    Assumption,
    Certificate,
    take_root,
)
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._methods._base import KNOWN_FEATURES, Method, Question
from sklearn_stability.certification._methods._registry import (
    METHODS,
    method_named,
    methods_for,
    share_delta,
)
from sklearn_stability.certification._panels import check_panel, with_shared_times
from sklearn_stability.exceptions import (
    CertificateError,
    IndicativeBoundWarning,
    VacuousBoundWarning,
)
from sklearn_stability.losses import Loss, RootMeanSquaredError, make_loss
from sklearn_stability.mixing import Mixing, check_mixing, split_panel
from sklearn_stability.timeseries import (
    Clock,
    count_steps,
    phases_of,
    rate_in_steps,
    steps_of_open_week,
)

_MISSING_ROWS = Assumption(
    "missing_rows",
    DECLARED,
    "Which rows are missing, or were dropped for a missing value, does not depend on the values.",
    proviso="which rows are missing does not depend on the values",
)
_CAPPED = Assumption(
    "capped_loss",
    ENFORCED,
    "Each forecast's loss is capped, so the target needs no range. The bound says nothing of the "
    "part of a loss that is above the cap.",
)


@stored
@dataclass(frozen=True)
class Request:
    """The arguments of `certificate`, checked.

    Parameters
    ----------
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    loss : str, Loss or None
        The loss that the user asked for. None stands for the model's default.
    method : str
        The name of a method, such as "transfer".
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many models you chose this one from yourself, on the same rows. Searches inside the
        estimator are counted automatically.
    window : int or duration, optional
        Bound the expected mean loss over this many next rows. A duration such as "30D" needs a time
        index. By default the bound is on the long-run expected loss.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """

    delta: float
    mixing: Mixing
    loss: str | Loss | None = None
    method: str = "best"
    #: The span of next rows, as a count or a duration. Users give it as `window` or `horizon`.
    horizon: Any = None
    n_candidates: int = 1
    window: InitVar[Any] = None

    def __post_init__(self, window: Any) -> None:
        if window is not None and self.horizon is not None:
            raise ValueError("horizon is the earlier name of window. Pass only window.")
        object.__setattr__(self, "delta", check_delta(self.delta))
        object.__setattr__(self, "n_candidates", check_count(self.n_candidates, "n_candidates"))
        check_mixing(self.mixing)
        check_option(self.method, "method", ["best", *(method.name for method in METHODS)])
        if self.loss is not None:
            make_loss(self.loss)
        if window is not None:
            object.__setattr__(self, "horizon", check_span(window, "window"))
        if isinstance(self.horizon, str):
            check_span(self.horizon, "horizon")
        elif self.horizon is not None:
            object.__setattr__(self, "horizon", check_horizon(self.horizon))

    def in_steps(self, clock: Clock | None) -> "Request":
        """Return the same request with its durations counted in the clock's steps.

        Parameters
        ----------
        clock : Clock or None
            The times of the rows, if there are any.
        """
        request = copy.copy(self)  # checking again would warn again
        object.__setattr__(request, "mixing", rate_in_steps(self.mixing, clock))
        if isinstance(self.horizon, str):
            object.__setattr__(request, "horizon", count_steps(self.horizon, "window", clock))
        return request


@dataclass(frozen=True)
class Deployment:
    """What surrounds a certified estimator: searches, target transforms and upstream steps.

    Parameters
    ----------
    n_candidates : int
        The number of candidates that the model was picked from.
    n_kernels : int
        How many of the candidates differ in kernel, features or certified cost.
    target_scale : tuple of float
        The factor from the estimator's target to the user's: one value, or one per output.
    target_shift : tuple of float
        What is added after that factor: one value, or one per output.
    assumptions : tuple of Assumption
        What the surrounding steps add to the certificate's assumptions.
    early_rows : int
        How many of the first rows the steps before the estimator were fitted on.
    clock : Clock or None
        The times of the rows, if there are any.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """

    #: The size of the whole grid that it was picked from.
    n_candidates: int = 1
    #: How many of those differ in kernel, features or certified cost.
    n_kernels: int = 1
    #: The user's target is the estimator's times this, plus the shift. Each has one value, or one
    #: for each output.
    target_scale: tuple[float, ...] = (1.0,)
    target_shift: tuple[float, ...] = (0.0,)
    assumptions: tuple[Assumption, ...] = ()
    #: How many of the first rows the steps before it were fitted on.
    early_rows: int = 0
    #: The rows' times, if a step saw them.
    clock: Clock | None = None

    def searched(self, n_candidates: int, n_kernels: int) -> "Deployment":
        """Return this deployment inside one more search.

        Parameters
        ----------
        n_candidates : int
            The number of candidates that the model was picked from.
        n_kernels : int
            How many of the candidates differ in kernel, features or certified cost.
        """
        return replace(
            self,
            n_candidates=self.n_candidates * n_candidates,
            n_kernels=self.n_kernels * n_kernels,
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
    setting = deployment.early_rows, _phases(evidence, request.mixing, clock)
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
        "mixing_label": _shorten(repr(request.mixing)),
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
    if growth == 1 and request.mixing.beta(1) > 0 and method_named(method).about == "rows":
        parameters["floor"] = cap * perfect_share(evidence.n_rows, request.delta, request.mixing)
    parameters |= best.parameters
    if _CAPPED in premises[method]:
        del parameters["y_range"]  # it was only observed, and the bound does not use it
    # A step and the model may have read the same index.
    assumed = tuple(dict.fromkeys((*premises[method], *deployment.assumptions)))
    assumed = tuple(_in_target_units(item, evidence, deployment) for item in assumed)
    certificate = Certificate(
        value=best.value,
        delta=request.delta,
        loss=loss.name,
        method=method,
        empirical_risk=best.empirical_risk,
        cap=cap,
        terms=best.terms,
        parameters=parameters,
        assumptions=(
            *_process_assumptions(request.mixing, clock, method_named(method).about),
            *with_shared_times(assumed, request.mixing),
            *_early_rows_assumptions(evidence, deployment),
            _selection_assumption(best.parameters["n_candidates"]),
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


def _in_target_units(assumption: Assumption, evidence: Any, deployment: Deployment) -> Assumption:
    """Restate a range that was declared behind a target transform as a range of the user's y."""
    if assumption.name != "target_range" or assumption.standing != DECLARED:
        return assumption
    scale, shift = np.array(deployment.target_scale), np.array(deployment.target_shift)
    if (scale == 1).all() and not shift.any():
        return assumption
    ends = np.sort(np.outer([evidence.target.low, evidence.target.high], scale) + shift, axis=0)
    ranges = " and ".join(f"[{low:.10g}, {high:.10g}]" for low, high in ends.T)
    return replace(
        assumption,
        statement=f"{assumption.statement} Before the target transform, that is {ranges}.",
        proviso=f"the target always stays within {ranges}, which is the declared range before the "
        "target transform",
    )


def _moves_zero(evidence: Any, deployment: Deployment) -> bool:
    """Whether a target transform shifts the target by more than rounding explains."""
    shifts = np.abs(np.divide(deployment.target_shift, deployment.target_scale))
    return bool(shifts.any() and shifts.max() > 1e-12 * min(map(abs, evidence.target.ends)))


def _phases(evidence: Evidence, mixing: Mixing, clock: Clock | None) -> IntArray | None:
    if mixing.period == 1:
        return None
    if clock is None and evidence.disorder:
        raise CertificateError(f"A periodic rate needs rows in time order. {evidence.disorder}")
    if clock is None and evidence.skips_rows:
        raise CertificateError(
            "The index skips row numbers, so a row's position does not give its place in the "
            "period. Give X a pandas time index."
        )
    return phases_of(mixing.period, clock, evidence.n_rows)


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
            assumed = evidence.assumptions(method.name)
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


def _shorten(text: str) -> str:
    """Cut the middle out of a long table of coefficients."""
    return text if len(text) <= 120 else f"{text[:64]} … {text[-48:]}"


def _process_assumptions(mixing: Mixing, clock: Clock | None, about: str) -> tuple[Assumption, ...]:
    label = _shorten(repr(mixing))
    rate = Assumption("mixing", DECLARED, f"The {about} are no more dependent than {label}.")
    if mixing.estimated:
        rate = Assumption(
            "mixing",
            FROM_DATA,
            "The mixing rate was estimated from data.",
            "Declare a rate that you can defend from what you know of the process.",
        )
    law, proviso = "one stationary process", ""
    in_time, n_series = split_panel(mixing)
    if in_time.period > 1:
        law = f"one process whose distribution repeats every {in_time.period:,} steps"
    if mixing.period > 1 and not clock:
        proviso = "the series was given in order with no row missing (no times came with it)"
    elif in_time.period > 1 and (week := steps_of_open_week(clock)):
        proviso = (
            f"new rows keep to the same calendar of {week:,} steps a week (the weekends or nights "
            "that it skips are not covered)"
        )
    statement = f"The {about}, past and future, come from {law}."
    if n_series > 1:
        statement = (
            f"The {n_series:,} series, past and future, together form {law}. They may differ and "
            "depend on each other, and the bound is on the mean of their errors. Which rows are "
            "present does not depend on the values."
        )
    stationarity = Assumption("stationarity", DECLARED, statement, proviso=proviso)
    if about == "errors":
        clause = "the forecast, the record's length and the loss were fixed in advance"
        return (
            stationarity,
            rate,
            Assumption("rows", DECLARED, f"{clause.capitalize()}.", proviso=clause),
        )
    return (
        stationarity,
        rate,
        Assumption(
            "rows",
            DECLARED,
            "The rows are distinct observations, and were not picked or prepared by looking at "
            "their values, except by steps that this certificate lists.",
            proviso="outside the model, no setting or feature was chosen by looking at these rows, "
            "or at related data from their time or later",
        ),
        _MISSING_ROWS,
        KNOWN_FEATURES,
    )


def _early_rows_assumptions(evidence: Evidence, deployment: Deployment) -> tuple[Assumption, ...]:
    """Flag a step fitted on early rows if the model's index or lags show shuffled rows."""
    if not (deployment.early_rows and evidence.disorder):
        return ()
    statement = "The first rows, on which a step was fitted, are not the earliest."
    return (Assumption("early_rows", FROM_DATA, statement, evidence.disorder),)


def _selection_assumption(n_candidates: int) -> Assumption:
    statement = "No other model was tried on these rows, beyond choices that the method covers."
    if n_candidates > 1:
        statement = (
            f"The model was picked from a grid, fixed in advance, that counts as {n_candidates:,} "
            "candidates for this method. δ is divided among them."
        )
    return Assumption("selection", DECLARED, statement)
