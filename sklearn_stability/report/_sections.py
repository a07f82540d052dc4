"""What a report says, section by section, from its stored values alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_stability._utils import format_amount, format_bound, format_confidence
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification import method_named
from sklearn_stability.diagnostics import BacktestResult
from sklearn_stability.plots import BacktestDisplay, SensitivityDisplay
from sklearn_stability.report._answers import without_record
from sklearn_stability.report._assumptions import assumptions, tests
from sklearn_stability.report._blocks import (
    Block,
    Bullets,
    Heading,
    Paragraph,
    Plot,
    Section,
    Table,
)
from sklearn_stability.report._bound import bound_answer, comparison
from sklearn_stability.report._content import CheckedBound, ReportContent
from sklearn_stability.report._wording import counted, rate_in_words
from sklearn_stability.report._working import working

_MOST_LISTED = 20


def write_sections(report: ReportContent) -> list[Section]:
    """Return the whole document on a model alone."""
    bound = CheckedBound.of(report)
    return [
        Section("", [bound_answer(bound), *without_record()]),
        bound_section(bound, report),
        *closing(not_claimed(report.certificate)),
        *appendix(warnings_of(bound, report), report),
        *model_appendix(report),
    ]


def bound_section(bound: CheckedBound, model: ReportContent | None) -> Section:
    """Return what a signer needs to know about the bound."""
    blocks = [*comparison(bound), Heading("What the bound assumes"), *assumptions(bound, model)]
    return Section("The bound on the expected error", blocks)


def closing(limits: Sequence[str]) -> list[Section]:
    """Return the end of the part that is meant for a signer."""
    text = (
        "By signing, you state that you have read the answers and their warnings, and that you "
        "accept what they rest on."
    )
    signature = Table(("Name", "Date", "Signature"), "sss", [("", "", "")])
    return [
        Section("What is not claimed", [Bullets(limits)]),
        Section("Sign-off", [Paragraph(text), signature]),
    ]


def warnings_of(bound: CheckedBound, model: ReportContent | None) -> list[str]:
    """Return every warning about the bound in full, with its remedy."""
    warnings = [*bound.certificate.caveats, *bound.certificate.notes, *bound.doubts]
    backtest = model and model.backtest
    if backtest and backtest.n_breaches and not backtest.n_clear_breaches:
        warnings.append(f"Back-test: {backtest}")
    return warnings


def appendix(warnings: Sequence[str], model: ReportContent | None) -> list[Section]:
    """Return the start of the part that is meant for the analyst, and may hold code."""
    blocks: list[Block] = [Paragraph("The rest is for whoever checks or improves the model.")]
    if warnings:
        blocks += [Heading("Warnings in full"), Bullets(list(dict.fromkeys(warnings)))]
    if model is not None and model.advice:
        lacking = model.certificate.vacuous or model.verdict == "fail"
        heading = "What would lower the bound" if lacking else "How much room the bound has"
        blocks += [Heading(heading), Bullets(model.advice)]
    return [Section("Appendix for the analyst", blocks, is_appendix=True)]


def model_appendix(report: ReportContent) -> list[Section]:
    """Return the tests, the working and the origin of a model's bound."""
    sections = [
        Section("Tests of the assumptions", tests(CheckedBound.of(report))),
        Section("Sensitivity", _sensitivity(report)),
        Section("Selection", _selection(report)),
    ]
    if report.backtest is not None:
        sections.append(Section("Back-test", _backtest(report.backtest)))
    return [
        *sections,
        Section("How the bound was computed", working(report.certificate)),
        Section("Data, model and software", _provenance(report)),
    ]


def made_with(created: str, versions: Mapping[str, str]) -> Paragraph:
    """Say when a report was made, and with which software."""
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    return Paragraph(f"Made at {created} with {software}.")


def _sensitivity(report: ReportContent) -> list[Block]:
    certificate, limit = report.certificate, report.limit

    def table(name: str, labels: list[str], found: Sequence[Certificate], mark: int) -> Table:
        rows = [
            (label, format_bound(item.value), _remark(item, limit))
            for label, item in zip(labels, found, strict=True)
        ]
        if not any(row[2] for row in rows):
            return Table((name, "Bound"), "wn", [row[:2] for row in rows], [mark])
        return Table((name, "Bound", "Remark"), "wnw", rows, [mark])

    deltas = [item.delta for item in report.by_delta]
    levels = [f"{format_confidence(delta)} (δ = {delta:g})" for delta in deltas]
    factors = ["as declared" if f == 1 else f"{f:g} times as long" for f in report.slowdowns]
    blocks: list[Block] = [
        Paragraph(
            "These tables show the bound at other confidence levels, and with dependence that "
            "lasts longer or shorter. Only the row in bold, chosen in advance, is the claim "
            "of this report. A row picked afterwards carries no guarantee."
        ),
        table("Confidence", levels, report.by_delta, deltas.index(certificate.delta)),
    ]
    if stand_in := method_named(certificate.method).stand_in:
        text = f"Other rates would need new refits, so the next table uses the {stand_in} method."
        blocks.append(Paragraph(text))
    display = SensitivityDisplay(report.slowdowns, report.by_slowdown, limit=limit)
    return [
        *blocks,
        table("Dependence lasts", factors, report.by_slowdown, report.slowdowns.index(1)),
        Plot(display, "The bound against the assumed dependence."),
    ]


def _remark(certificate: Certificate, limit: float | None) -> str:
    if certificate.vacuous:
        return "vacuous"
    return "over the limit" if limit is not None and certificate.value > limit else ""


def _selection(report: ReportContent) -> list[Block]:
    paid = report.certificate.parameters["n_candidates"]
    outer = [search for search in report.selection if search["fold"] is None]
    inner = [search for search in report.selection if search["fold"] is not None]
    text = f"The bound allows for {counted(paid, 'candidate model')}."
    if not report.selection:
        text = f"The model includes no search over settings. {text}"
    elif outer:
        text = f"{text} {method_named(report.certificate.method).selection_note}".rstrip()
    blocks: list[Block] = [
        Paragraph(f"{text} This report cannot see choices that were made outside the model.")
    ]
    for search in outer:
        blocks += _candidates(search)
    if inner:
        rows = [
            (
                str(search["fold"]),
                f"{len(search['candidates']):,}",
                search["candidates"][search["chosen"]]["parameters"],
            )
            for search in inner
        ]
        blocks += [
            Paragraph(
                "Each fold was tuned on its own training rows, so tuning does not raise the bound."
            ),
            Table(("Fold", "Candidates", "Chosen"), "nnc", rows),
        ]
    return blocks


def _candidates(search: Mapping[str, Any]) -> list[Block]:
    candidates, chosen = search["candidates"], search["chosen"]
    failed_last = [c["score"] if c["score"] == c["score"] else -float("inf") for c in candidates]
    ranked = sorted(range(len(candidates)), key=lambda k: (k != chosen, -failed_last[k]))
    rows = [(candidates[k]["parameters"], f"{candidates[k]['score']:.4g}") for k in ranked]
    text = (
        f"{search['search']} scored {len(rows):,} candidates by {search['scoring']}, and chose the "
        "first below."
    )
    if len(rows) > _MOST_LISTED:
        text += f" The best {_MOST_LISTED} are shown, and the report's JSON has them all."
    return [Paragraph(text), Table(("Candidate", "Score"), "cn", rows[:_MOST_LISTED], [0])]


def _backtest(result: BacktestResult) -> list[Block]:
    first = result.origins[0].certificate
    rows = [
        (
            origin.start,
            f"{origin.n_train:,}",
            format_bound(origin.certificate.value),
            format_amount(origin.error),
            "breach" if origin.breached else "vacuous" if origin.certificate.vacuous else "held",
        )
        for origin in result.origins
    ]
    breaches = [number for number, origin in enumerate(result.origins) if origin.breached]
    return [
        Paragraph(
            "At each of several past times (origins), the model was refitted on earlier rows and "
            f"certified with {format_confidence(first.delta)} confidence, assuming that "
            f"{rate_in_words(first)}. {result} The bound is on the expected error, so the "
            "error of one period can exceed it by chance."
        ),
        Paragraph(f"It was run on {result.n_rows:,} rows, with {result.estimator}."),
        Plot(BacktestDisplay(result), "Each origin's bound, and the error that followed."),
        Table(("Origin", "Rows fitted", "Bound", "Error", "Outcome"), "wnnnw", rows, breaches),
    ]


def not_claimed(certificate: Certificate) -> list[str]:
    """Return the usual misreadings of a bound."""
    items = [
        "The bound is on the expected error. The error of one forecast, or of a short period, can "
        "be far larger.",
        "The bound no longer holds if the process behind the data changes.",
        "The bound's assumptions are not proved. If a declared one is wrong, the bound may be too.",
    ]
    if certificate.parameters.get("about") != "errors":
        items.append("The bound is for this fitted model. A refitted model needs a new report.")
    if certificate.parameters["horizon"] is None:
        items.append(
            "The bound is for the long run. It does not cover the very next forecasts, which still "
            "depend on the last values seen."
        )
    if "period" in certificate.parameters:
        items.append(
            "The bound is on the mean over a whole period. One part of it, such as a peak hour, "
            "may do worse."
        )
    if certificate.parameters["n_outputs"] > 1:
        items.append("The bound is on the mean over the outputs. One output alone may do worse.")
    if certificate.parameters.get("n_series", 1) > 1:
        items.append("The bound is on the mean over the series. One series alone may do worse.")
    return items


def _provenance(report: ReportContent) -> list[Block]:
    data = report.data
    features = data["feature_names"] or []
    listed = ", ".join(features[:_MOST_LISTED]) + ", …" * (len(features) > _MOST_LISTED)
    count = data["n_features"]
    span = "unknown: the rows have no times"
    if data["first"] is not None:
        span = f"{data['first']} to {data['last']}"
    facts = {
        "Rows": f"{data['n_rows']:,}",
        "Series": data.get("n_series", 1) > 1 and f"{data['n_series']:,}",
        "Features": count and f"{count:,}{': ' if listed else ''}{listed}",
        "Target": ", ".join(data["target_names"] or []),
        "Span (UTC, if zoned)": span,
        "Step": data["step"] or (data["first"] and "irregular"),
        "Gaps in time": _holes(data),
        "Repeated times": data["n_repeated_times"] and f"{data['n_repeated_times']:,}",
        "Declared rate": report.certificate.parameters["mixing_label"],
        "SHA-256 of X": data["x_sha256"],
        "SHA-256 of y": data["y_sha256"],
    }
    steps = [(step["role"], step["description"]) for step in report.steps]
    return [
        Table(("Data", "Value"), "wc", [(name, text) for name, text in facts.items() if text]),
        Table(("Model", "Description"), "wc", steps),
        made_with(report.created, report.versions),
    ]


def _holes(data: Mapping[str, Any]) -> str:
    if not data["n_holes"]:
        return "" if data["n_holes"] is None else "none"
    return (
        f"{data['n_holes']:,}, of {data['n_missing_steps']:,} steps in all; the longest has "
        f"{data['longest_hole']:,}"
    )
