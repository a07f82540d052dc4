"""The first question: the bound on the expected error, and how it compares."""

from sklearn_stability._utils import format_amount, format_bound
from sklearn_stability.certificate import FROM_DATA
from sklearn_stability.certification import measured_label, method_named
from sklearn_stability.diagnostics import describe_untested
from sklearn_stability.report._answers import title_of
from sklearn_stability.report._blocks import Answer, Block, Paragraph, Table
from sklearn_stability.report._content import CheckedBound
from sklearn_stability.report._wording import listed, sentence, split_claim

_UNTESTED = {
    ("stationarity",): "rests on {law}, which could not be tested",
    ("mixing",): "rests on a declared dependence that could not be tested",
    ("stationarity", "mixing"): "rests on assumptions that could not be tested",
}
_FOUND = {
    "dependence": "more dependence than was declared",
    "drift": "a change over time",
    "seasonality": "a cycle that was not declared",
}
_READ_FROM_DATA = {
    "target_range": "the target's range",
    "mixing": "the rate of dependence",
}


def bound_answer(bound: CheckedBound) -> Answer:
    """Return the verdict on the bound, its claim, and every reason not to rely on it."""
    certificate = bound.certificate
    claim, conditions = split_claim(certificate, bound.step)
    if certificate.status != "certified":
        claim = f"This is not established: “{claim}”"
    tone, headline = _headline(bound)
    verdict = bound.verdict or ("certified" if tone == "plain" else "inconclusive")
    title = title_of("expected_error")
    return Answer(title, verdict, tone, headline, claim, conditions, _warnings(bound))


def _warnings(bound: CheckedBound) -> list[str]:
    certificate, checks, warnings = bound.certificate, bound.checks, []
    if certificate.vacuous:
        warnings.append(f"No error can be above {certificate.cap:.6g} anyway.")
    from_data = [item.name for item in certificate.assumptions if item.standing == FROM_DATA]
    if from_data:
        what = dict.fromkeys(
            _READ_FROM_DATA.get(n, "part of the model's set-up") for n in from_data
        )
        warnings.append(
            f"The proof needs {listed(list(what))} to be fixed in advance, and not taken from the "
            "same data. That could not be established here."
        )
    if found := dict.fromkeys(_FOUND[item.check] for item in checks.findings if item.refuted):
        warnings.append(f"Tests on the data found {listed(list(found))}.")
    warnings += bound.objections
    if checks.untested:
        warnings.append(describe_untested(checks))
    # The rest of a note is advice for the analyst, which the appendix gives.
    warnings += [sentence(note.partition(". ")[0]) for note in certificate.notes]
    if not certificate.vacuous and (above := _above_baselines(bound)):
        warnings.append(above)
    return warnings


def _above_baselines(bound: CheckedBound) -> str:
    beaten = [
        f"{name} ({format_amount(error)})"
        for name, error in bound.baselines.items()
        if not bound.certificate.value < error
    ]
    if not beaten:
        return ""
    return (
        f"The bound is above the error of {listed(beaten)}, so the bound alone does not show that "
        "the model is better. Question 2 can test that, from a record of its forecasts."
    )


def _headline(bound: CheckedBound) -> tuple[str, str]:
    certificate, limit, untested = bound.certificate, bound.limit, bound.checks.untested
    law = "periodicity" if "period" in certificate.parameters else "stationarity"
    flaws = [
        text
        for text, found in [
            ("is indicative, not a guarantee", certificate.status != "certified"),
            ("rests on an assumption that the data call into question", bool(bound.doubts)),
            (_UNTESTED.get(untested, "").format(law=law), bool(untested)),
        ]
        if found
    ]
    flaw = ", and ".join(flaws)
    also = f" Also, it {flaw}." if flaws else ""
    if certificate.vacuous:
        opening = f"This bound says nothing: it is no lower than the worst possible error.{also}"
        if limit is None:
            return "doubt", opening
        if bound.verdict == "fail":
            return "bad", f"{opening} Fail: it is above the limit of {limit:.10g}."
        return "doubt", (
            f"{opening} Inconclusive: any model would meet the limit of {limit:.10g} with such a "
            "vacuous bound."
        )
    if limit is None:
        return ("doubt", f"Inconclusive: the bound {flaw}.") if flaws else ("plain", "Certified.")
    if bound.verdict == "pass":
        return "good", f"Pass: the bound is within the limit of {limit:.10g}."
    if bound.verdict == "fail":
        return "bad", f"Fail: the bound is above the limit of {limit:.10g}.{also}"
    return "doubt", f"Inconclusive: the bound is within the limit of {limit:.10g}, but {flaw}."


def comparison(bound: CheckedBound) -> list[Block]:
    """Set the bound beside the measured error, the baselines and the worst possible error."""
    certificate = bound.certificate
    method, loss = method_named(certificate.method), measured_label(certificate.parameters)
    measured = f"The {loss} of {method.measured_of}, measured on {method.measured_on}"
    own = "Bound" if certificate.status == "certified" else "Indicative bound"
    amounts = {measured: certificate.empirical_risk, own: certificate.value, "Limit": bound.limit}
    amounts |= {sentence(name)[:-1]: error for name, error in bound.baselines.items()}
    amounts["The worst possible error"] = certificate.cap
    ranked = sorted((value, name) for name, value in amounts.items() if value is not None)
    rows = [(name, format_bound(v) if name == own else format_amount(v)) for v, name in ranked]
    header = "From lowest to highest", sentence(certificate.parameters["loss_label"])[:-1]
    blocks: list[Block] = [Table(header, "tn", rows, [[name for name, _ in rows].index(own)])]
    below = [name for name, error in bound.baselines.items() if certificate.value < error]
    above = [name for name in bound.baselines if name not in below]
    texts = [
        f"The bound is below the error of {listed(below)}." * bool(below),
        f"The bound is above the error of {listed(above)}." * bool(above),
        "The baselines' errors are measurements, and carry no guarantee." * bool(bound.baselines),
    ]
    return [*blocks, Paragraph(" ".join(filter(None, texts)))] if bound.baselines else blocks
