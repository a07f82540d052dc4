"""Which term holds a bound up, and what would bring it down."""

from collections.abc import Mapping
from typing import Any

from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics._sensitivity import without_refits
from sklearn_stability.mixing import Mixing
from sklearn_stability.model_selection import rows_needed, slowest_mixing
from sklearn_stability.plots._display import format_amount

_FORWARD = "CertifiedRegressor or CertifiedClassifier"
_REMEDIES = {
    "stability": f"It falls with more rows or a larger λ. {_FORWARD} is usually far tighter.",
    "deviation": "It falls with more rows, shorter dependence or a narrower declared range.",
    "dependence": "It falls only with more rows, or with a declared rate that fades sooner.",
    "solver": "Scale the features, lower tol or raise max_iter, so that the solver converges.",
    "complexity": f"It falls with more rows, a larger λ or a smoother kernel. Or try {_FORWARD}.",
    "posterior_noise": f"It falls with more rows or a larger λ. {_FORWARD} has no such term.",
    "fold_imbalance": "Use test blocks of equal size, each far longer than the dependence.",
    "majority_vote": "With one fold, cv=1, there is no vote and no such term.",
    "horizon": "The next few rows still depend on the last ones. Certify a longer horizon.",
}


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
    question = estimator, goal, certificate.delta, mixing
    answers = [str(slowest_mixing(*question, **without_refits(options)))]
    if lacking:
        answers.insert(0, str(rows_needed(*question, **without_refits(options))))
    if certificate.method == "leave_block_out":
        answers = [f"By the stability method, which needs no refits: {text}" for text in answers]
    return [_blame(certificate, goal), *answers] if lacking else answers


def _blame(certificate: Certificate, goal: float) -> str:
    name = max(certificate.terms, key=certificate.terms.__getitem__)
    theorem = certificate.parameters.get("theorem")
    grows_with_beta_hat = (name == "deviation" and theorem) or (name, theorem) == (
        "dependence",
        "beta",
    )
    remedy = _REMEDIES["stability" if grows_with_beta_hat else name]
    amount, measured = map(format_amount, (certificate.terms[name], certificate.empirical_risk))
    text = f"The largest term is {name.replace('_', ' ')}, at {amount}."
    if certificate.empirical_risk >= goal:
        return (
            f"The measured loss alone, {measured}, is not below {goal:.6g}, so it takes a better "
            f"model. {text}"
        )
    return f"{text} {remedy}"
