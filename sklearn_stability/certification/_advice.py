"""Find the largest term of a bound, and say what would lower it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn_stability._utils import format_amount
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification._methods._base import FORWARD
from sklearn_stability.certification._methods._dependence import fold_advice
from sklearn_stability.certification._methods._registry import method_named
from sklearn_stability.certification._planning import rows_needed, slowest_mixing
from sklearn_stability.certification._sensitivity import without_refits
from sklearn_stability.mixing import Mixing

_INFINITE = f"No number of rows makes it finite with these settings. Wrap the model in {FORWARD}."


def advise(
    estimator: Any,
    certificate: Certificate,
    mixing: Mixing,
    limit: float | None,
    options: Mapping[str, Any],
) -> list[str]:
    """Say what would help a bound that is vacuous or over the limit, or else what room it has."""
    lacking = certificate.vacuous or (limit is not None and certificate.value > limit)
    if limit is None and not lacking:
        return []
    goal = certificate.cap if limit is None else min(limit, certificate.cap)
    if not 0 < goal < math.inf:  # a target that is constant, or too large for float64
        return []
    question = estimator, goal, certificate.delta, mixing
    answers = [str(slowest_mixing(*question, **without_refits(options)))]
    if lacking:
        projection = rows_needed(*question, **without_refits(options))
        answers.insert(0, str(replace(projection, advice="")))
    if stand_in := method_named(certificate.method).stand_in:
        answers = [f"By the {stand_in} method, which needs no refits: {text}" for text in answers]
    return [_blame(certificate, mixing, goal), *answers] if lacking else answers


def _blame(certificate: Certificate, mixing: Mixing, goal: float) -> str:
    name = max(certificate.terms, key=certificate.terms.__getitem__)
    remedy = method_named(certificate.method).remedy(name, certificate, mixing)
    if math.isinf(certificate.terms[name]):
        remedy = _INFINITE
    amount, measured = map(format_amount, (certificate.terms[name], certificate.empirical_risk))
    text = f"The largest term is {name.replace('_', ' ')}, at {amount}."
    if certificate.empirical_risk >= goal:
        return (
            f"The measured loss alone, {measured}, is not below {goal:.6g}, so a better model is "
            f"needed. {text} {fold_advice(certificate, mixing)}".rstrip()
        )
    return f"{text} {remedy}"
