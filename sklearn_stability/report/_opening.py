"""The sections that decide whether to sign: the outcome, its context and its assumptions."""

from dataclasses import replace

from sklearn_stability._utils import format_amount, format_bound
from sklearn_stability.certificate import DECLARED, Assumption, before_root
from sklearn_stability.certification import measured_label, method_named
from sklearn_stability.diagnostics import CANNOT_PROVE, CHECKS_OF, NOT_TESTED, describe_untested
from sklearn_stability.plots import DriftDisplay, MixingDisplay
from sklearn_stability.report._blocks import Banner, Block, Bullets, Heading, Paragraph, Plot, Table
from sklearn_stability.report._content import ReportContent

_STANDINGS = {"enforced": "enforced", "declared": "declared", "from_data": "read from data"}
_UNTESTED = {
    ("stationarity",): "rests on {law}, which could not be tested",
    ("mixing",): "rests on a declared rate that could not be tested",
    ("stationarity", "mixing"): "rests on assumptions that could not be tested",
}


def opening(report: ReportContent) -> list[Block]:
    """Return the outcome, the claim, and every reason not to rely on it."""
    certificate = report.certificate
    claim = certificate.claim
    if certificate.status != "certified":
        claim = f"Some inputs were read from the data, so this is not established: “{claim}”"
    blocks: list[Block] = [Banner(*_headline(report), claim)]
    warnings = [*certificate.caveats, *certificate.notes, *report.doubts]
    if report.checks.untested:
        warnings.append(describe_untested(report.checks))
    if report.backtest and report.backtest.n_breaches and not report.backtest.n_clear_breaches:
        warnings.append(f"Back-test: {report.backtest}")
    return [*blocks, Bullets(warnings)] if warnings else blocks


def _headline(report: ReportContent) -> tuple[str, str]:
    certificate, limit = report.certificate, report.limit
    law = "periodicity" if "period" in certificate.parameters else "stationarity"
    flaws = [
        text
        for text, found in [
            ("is indicative, not a guarantee", certificate.status != "certified"),
            ("rests on an assumption that the data call into question", bool(report.doubts)),
            (
                _UNTESTED.get(report.checks.untested, "").format(law=law),
                bool(report.checks.untested),
            ),
        ]
        if found
    ]
    flaw = ", and ".join(flaws)
    if certificate.vacuous:
        opening = "This bound says nothing: it is vacuous." + (
            f" Also, it {flaw}." if flaws else ""
        )
        if limit is None:
            return "doubt", opening
        if report.verdict == "fail":
            return "bad", f"{opening} Fail: it is above the limit of {limit:.10g}."
        return "doubt", (
            f"{opening} Inconclusive: a vacuous bound shows nothing by being within the limit of "
            f"{limit:.10g}."
        )
    if limit is None:
        opening = "Inconclusive: the" if report.checks.untested else "The"
        return ("doubt", f"{opening} bound {flaw}.") if flaws else ("plain", "Certified.")
    if report.verdict == "pass":
        return "good", f"Pass: the bound is within the limit of {limit:.10g}."
    if report.verdict == "fail":
        return "bad", f"Fail: the bound is above the limit of {limit:.10g}." + (
            f" Also, it {flaw}." if flaws else ""
        )
    return (
        "doubt",
        f"Inconclusive: the bound does not exceed the limit of {limit:.10g}, but {flaw}.",
    )


def comparison(report: ReportContent) -> list[Block]:
    """Set the bound beside the cap and the naive forecasts, and say what would lower it."""
    certificate, baselines = report.certificate, report.baselines
    where = f"on {method_named(certificate.method).measured_on}"
    measured = measured_label(certificate.parameters)
    bound = "Bound" if certificate.status == "certified" else "Indicative bound"
    amounts = {
        f"This model's {measured}, measured {where}": certificate.empirical_risk,
        bound: certificate.value,
        "Limit": report.limit,
        "Repeating the last value": baselines["last_value"],
        "The best constant forecast, with hindsight": baselines["constant"],
        "The worst possible loss": certificate.cap,
    }
    ranked = sorted((value, name) for name, value in amounts.items() if value is not None)
    rows = [(name, format_bound(v) if name == bound else format_amount(v)) for v, name in ranked]
    label = certificate.parameters["loss_label"]
    header = "From lowest to highest", label[0].upper() + label[1:]
    blocks: list[Block] = [Table(header, "tn", rows, [[name for name, _ in rows].index(bound)])]
    naive = {"the best constant": "constant", "repeating the last value": "last_value"}
    sides = [
        f"{'below' if certificate.value < baselines[key] else 'not below'} the error of {name}"
        for name, key in naive.items()
        if baselines[key] is not None
    ]
    text = f"The bound is {', and '.join(sides)}, as measured on the same rows as the model's."
    blocks.append(Paragraph(text))
    if report.advice:
        lacking = certificate.vacuous or report.verdict == "fail"
        blocks += [Heading("What would help" if lacking else "Margin"), Bullets(report.advice)]
    return blocks


def assumptions(report: ReportContent) -> list[Block]:
    """List each assumption with its standing and its diagnostic, then the tests in full."""
    checks = report.checks
    rows = [
        (item.statement, _STANDINGS[item.standing], _diagnostic(item, report))
        for item in report.certificate.assumptions
    ]
    tests = [
        (
            f"{finding.check}, {finding.subject}",
            finding.verdict,
            _p_value(finding.p_value),
            finding.message,
        )
        for finding in checks.findings
    ]
    doubted = [k for k, row in enumerate(rows) if row[2].startswith(("refuted", "X differs"))]
    refuted = [k for k, finding in enumerate(checks.findings) if finding.refuted]
    return [
        Paragraph(
            "The library makes an enforced assumption true. You vouch for a declared one. One that "
            "was read from data makes the bound indicative."
        ),
        Table(("Assumption", "Standing", "Diagnostic"), "tww", rows, doubted),
        Heading("Tests"),
        Paragraph(
            f"{CANNOT_PROVE} Each test allows for the declared dependence, and all of them share a "
            f"{100 * checks.level:g}% chance of a false alarm. {' '.join(checks.notes)}"
        ),
        Table(("Test", "Verdict", "p", "Finding"), "wwnt", tests, refuted),
        *_plots(report),
    ]


def _diagnostic(assumption: Assumption, report: ReportContent) -> str:
    name = assumption.name
    if name == "rows" and report.data["mismatch"]:
        return "X differs from the fit's"
    if name == "time_order" and report.data["first"] is not None:
        return "times are in order"
    if name == "target_range" and assumption.standing == DECLARED:
        return "no row is outside it"
    found = [f for f in report.checks.findings if f.check in CHECKS_OF.get(name, ())]
    if refuted := dict.fromkeys(finding.check for finding in found if finding.refuted):
        return f"refuted: {', '.join(refuted)}"
    if not found:
        return "no test"
    return NOT_TESTED if all(f.verdict == NOT_TESTED for f in found) else "not refuted"


def _p_value(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return "< 0.001" if p_value < 0.001 else format_bound(p_value, 2)


def _plots(report: ReportContent) -> list[Block]:
    checks, certificate = report.checks, before_root(report.certificate)
    plots: list[Block] = []
    tested = [f for f in checks.findings if f.check == "dependence" and f.verdict != NOT_TESTED]
    # The series and the rows have different declared rates, and a plot has room for one.
    of_rows = [f for f in tested if f.subject != "series"]
    of_series = [f for f in tested if f.subject == "series" and (f.refuted or not of_rows)]
    for findings in filter(None, (of_rows, of_series)):
        caption = (
            "The declared β, and the part of it that simple events reveal. Noise alone keeps the "
            "measured curves above 0; crosses, if any, mark lags where the excess is beyond chance."
        )
        plots.append(
            Plot(MixingDisplay._undrawn(replace(checks, findings=tuple(findings))), caption)
        )
    useful = certificate.status == "certified" and not certificate.vacuous
    for subject, bound in [("target", None), ("losses", certificate.value if useful else None)]:
        if "block_means" in checks["drift", subject].details:
            display = DriftDisplay(checks["drift", subject], bound=bound)
            plots.append(Plot(display, f"The {subject} over time."))
    return plots
