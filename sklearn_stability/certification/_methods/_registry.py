"""The list of methods, and how they share δ."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_stability.certificate import Certificate, before_root
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._methods._base import Method
from sklearn_stability.certification._methods._derivation import (
    Derivation,
    derive_shares,
    output_factors,
)
from sklearn_stability.certification._methods._long_run import LongRun
from sklearn_stability.certification._methods._pac_bayes import PacBayes
from sklearn_stability.certification._methods._sequential import Sequential
from sklearn_stability.certification._methods._stability import LeaveBlockOut, Stability
from sklearn_stability.certification._methods._transfer import Transfer

METHODS: list[Method] = [
    Stability(),
    PacBayes(),
    Transfer(),
    Sequential(),
    LeaveBlockOut(),
    LongRun(),
]


def method_named(name: str) -> Method:
    """Return a method by the name that a certificate records."""
    for method in METHODS:
        if method.name == name:
            return method
    raise ValueError(f"This release has no method {name!r}. Upgrade sklearn_stability.")


def methods_for(evidence: Evidence) -> list[Method]:
    """Return the methods that this kind of fit has."""
    return [method for method in METHODS if method.covers(evidence)]


def share_delta(tried: Sequence[Method], rivals: Sequence[Method]) -> dict[str, float]:
    """Return the share of δ for each method that is tried.

    `rivals` are the methods that other candidates of the same kernel may try. Such candidates can
    share one event, so a method's share must not grow where another one fails to apply.
    """
    entitled = dict.fromkeys(tried)
    if any(method.shared_by_kernel for method in rivals):
        entitled |= dict.fromkeys(rivals)
    total = sum(method.weight for method in entitled)
    return {method.name: method.weight / total for method in entitled}


def measured_label(parameters: Mapping[str, Any]) -> str:
    """Name the loss that a certificate starts from."""
    return "ramp loss" if "margin" in parameters else "loss"


def derive(certificate: Certificate) -> list[Derivation]:
    """Return the working for each output. That of a root is the squared error's."""
    certificate = before_root(certificate)
    factor = output_factors(certificate)[0]
    whole = {
        "value": certificate.value / factor,
        "empirical_risk": certificate.empirical_risk / factor,
        "terms": {name: amount / factor for name, amount in certificate.terms.items()},
    }
    outputs = certificate.parameters.get("outputs", [whole])
    return [_derive(certificate, {**certificate.parameters, **output}) for output in outputs]


def _derive(certificate: Certificate, record: Mapping[str, Any]) -> Derivation:
    work, method = Derivation(record, record["terms"]), method_named(certificate.method)
    note = ", which is never below the error rate," if "margin" in record else ""
    work.given(
        "R", f"mean {measured_label(record)}{note} on {method.measured_on}", "empirical_risk"
    )
    work.given("C", "worst possible loss", "cap")
    derive_shares(work, certificate)
    method.derive(work)
    work.step("bound", " + ".join(["R", *work.terms]), "value")
    return work
