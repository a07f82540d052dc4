"""Which term holds a bound up, and what would bring it down."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics._sensitivity import without_refits
from sklearn_stability.mixing import Mixing
from sklearn_stability.model_selection import rows_needed, slowest_mixing
from sklearn_stability.model_selection._inverse import fold_advice, never_fades
from sklearn_stability.plots._display import format_amount

_FORWARD = "CertifiedRegressor or CertifiedClassifier"
# At a fixed alpha or C, lam shrinks as the rows grow, and these terms do not fall.
_ROWS_OR_LAM = (
    "It falls with more rows at the same lam, or with a larger lam, which may raise the measured "
    "loss."
)
_REMEDIES = {
    "stability": f"{_ROWS_OR_LAM} {_FORWARD} is usually far tighter.",
    "deviation": "It falls with more rows, or with shorter dependence if you can defend that.",
    "dependence": "It falls with more rows, or with a faster rate if you can defend one.",
    "solver": "Use a larger lam or, in a support vector model, lower tol or raise max_iter.",
    "complexity": f"{_ROWS_OR_LAM} Or try CertifiedRegressor.",
    "posterior_noise": f"{_ROWS_OR_LAM} CertifiedRegressor has no such term.",
    "fold_imbalance": "Use test folds of equal size, each far longer than the dependence.",
    "majority_vote": "With one fold, cv=1, there is no vote and no such term.",
    "horizon": "The next few rows still depend on the last ones. Certify a longer horizon.",
}
_NEVER_FADES = (
    "The declared rate never fades, so more rows do not lower it. Declare a rate that fades, if "
    "you can defend one."
)
_INFINITE = f"No number of rows makes it finite with these settings. Wrap the model in {_FORWARD}."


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
    if certificate.method == "leave_block_out":
        answers = [f"By the stability method, which needs no refits: {text}" for text in answers]
    return [_blame(certificate, mixing, goal), *answers] if lacking else answers


def _blame(certificate: Certificate, mixing: Mixing, goal: float) -> str:
    name = max(certificate.terms, key=certificate.terms.__getitem__)
    theorem = certificate.parameters.get("theorem")
    grows_with_beta_hat = (name == "deviation" and theorem) or (name, theorem) == (
        "dependence",
        "beta",
    )
    remedy = _REMEDIES["stability" if grows_with_beta_hat else name]
    folds = fold_advice(certificate, mixing)
    if math.isinf(certificate.terms[name]):
        remedy = _INFINITE
    elif (
        name in ("dependence", "horizon")
        and not grows_with_beta_hat
        and never_fades(certificate, mixing)
    ):
        remedy = _NEVER_FADES
    elif folds:
        remedy = (
            folds if name in ("dependence", "deviation", "fold_imbalance") else f"{remedy} {folds}"
        )
    amount, measured = map(format_amount, (certificate.terms[name], certificate.empirical_risk))
    text = f"The largest term is {name.replace('_', ' ')}, at {amount}."
    if certificate.empirical_risk >= goal:
        return (
            f"The measured loss alone, {measured}, is not below {goal:.6g}, so it takes a better "
            f"model. {text} {folds}".rstrip()
        )
    return f"{text} {remedy}"
