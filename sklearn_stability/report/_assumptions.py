"""What a bound assumes, and the tests of those assumptions."""

from dataclasses import replace

from sklearn_stability._utils import format_bound
from sklearn_stability.certificate import DECLARED, Assumption, before_root
from sklearn_stability.diagnostics import CANNOT_PROVE, CHECKS_OF, NOT_TESTED
from sklearn_stability.plots import DriftDisplay, MixingDisplay
from sklearn_stability.report._blocks import Block, Paragraph, Plot, Table
from sklearn_stability.report._content import CheckedBound, ReportContent
from sklearn_stability.report._wording import rate_in_words, sentence, without_code

_STANDINGS = {"enforced": "enforced", "declared": "declared", "from_data": "read from data"}


def assumptions(bound: CheckedBound, model: ReportContent | None) -> list[Block]:
    """List each assumption, who answers for it, and what the data say of it."""
    certificate = bound.certificate
    rate = sentence(rate_in_words(certificate, bound.step))
    rows = [
        (
            rate
            if (item.name, item.standing) == ("mixing", DECLARED)
            else without_code(item.statement),
            _STANDINGS[item.standing],
            _diagnostic(item, bound, model),
        )
        for item in certificate.assumptions
    ]
    doubted = [k for k, row in enumerate(rows) if row[2].startswith(("refuted", "the features"))]
    text = (
        "“Enforced” means that the library made sure of it. “Declared” means that the analyst "
        "stated it, and whoever signs must judge it."
    )
    if certificate.status != "certified":
        text += (
            " “Read from data” means that it was not fixed in advance, so there is no guarantee."
        )
    return [Paragraph(text), Table(("Assumption", "Status", "Evidence"), "tww", rows, doubted)]


def tests(bound: CheckedBound) -> list[Block]:
    """List the tests in full, with their plots."""
    checks = bound.checks
    rows = [
        (f"{item.check}, {item.subject}", item.verdict, _p_value(item.p_value), item.message)
        for item in checks.findings
    ]
    refuted = [k for k, finding in enumerate(checks.findings) if finding.refuted]
    notes = [*checks.notes]
    if bound.certificate.parameters.get("about") == "errors":
        notes.append("The series that is tested is the mean error of each round of forecasts.")
    return [
        Paragraph(
            f"{CANNOT_PROVE} Each test allows for the declared dependence. The chance that any of "
            f"them raises a false alarm is at most {100 * checks.level:g}%. {' '.join(notes)}"
        ),
        Table(("Test", "Verdict", "p", "Finding"), "wwnt", rows, refuted),
        *_plots(bound),
    ]


def _diagnostic(assumption: Assumption, bound: CheckedBound, model: ReportContent | None) -> str:
    name = assumption.name
    if name == "rows" and model and model.data["mismatch"]:
        return "the features differ from the fit's"
    if name == "time_order" and model and model.data["first"] is not None:
        return "times are in order"
    if name == "target_range" and assumption.standing == DECLARED:
        return "no row is outside it"
    found = [f for f in bound.checks.findings if f.check in CHECKS_OF.get(name, ())]
    if refuted := dict.fromkeys(finding.check for finding in found if finding.refuted):
        return f"refuted: {', '.join(refuted)}"
    if not found:
        return "no test"
    return NOT_TESTED if all(f.verdict == NOT_TESTED for f in found) else "not refuted"


def _p_value(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return "< 0.001" if p_value < 0.001 else format_bound(p_value, 2)


def _plots(bound: CheckedBound) -> list[Block]:
    checks, certificate = bound.checks, before_root(bound.certificate)
    plots: list[Block] = []
    tested = [f for f in checks.findings if f.check == "dependence" and f.verdict != NOT_TESTED]
    # The series and the rows have different declared rates, and a plot has room for one.
    of_rows = [f for f in tested if f.subject != "series"]
    of_series = [f for f in tested if f.subject == "series" and (f.refuted or not of_rows)]
    for findings in filter(None, (of_rows, of_series)):
        caption = (
            "The declared limit on dependence (β) at each lag, and the dependence measured in the "
            "data. Noise alone keeps the measured curves above 0. Crosses, if any, mark lags where "
            "they exceed the limit by more than chance explains."
        )
        plots.append(
            Plot(MixingDisplay._undrawn(replace(checks, findings=tuple(findings))), caption)
        )
    useful = certificate.status == "certified" and not certificate.vacuous
    level = certificate.value if useful else None
    subjects = {"target": ("target", None), "losses": ("errors", level)}
    if certificate.parameters.get("about") == "errors":
        subjects = {"series": ("errors", level)}
    for subject, (name, line) in subjects.items():
        if "block_means" in checks["drift", subject].details:
            display = DriftDisplay(checks["drift", subject], bound=line)
            plots.append(Plot(display, f"The {name} over time."))
    return plots
