"""What a report says, section by section, from its stored values alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_stability._utils import format_amount, format_bound, format_confidence
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification import method_named
from sklearn_stability.diagnostics import BacktestResult
from sklearn_stability.plots import BacktestDisplay, SensitivityDisplay
from sklearn_stability.report._blocks import Block, Bullets, Heading, Paragraph, Plot, Table
from sklearn_stability.report._content import ReportContent
from sklearn_stability.report._opening import assumptions, comparison, opening
from sklearn_stability.report._working import working

_MOST_LISTED = 20


@dataclass(frozen=True)
class Section:
    #: Empty for the opening.
    title: str
    blocks: Sequence[Block]


def write_sections(report: ReportContent) -> list[Section]:
    """Return the whole document."""
    sections = [
        Section("", opening(report)),
        Section("The bound in context", comparison(report)),
        Section("Assumptions", assumptions(report)),
        Section("Sensitivity", _sensitivity(report)),
        Section("Selection", _selection(report)),
    ]
    if report.backtest is not None:
        sections.append(Section("Back-test", _backtest(report.backtest)))
    return [
        *sections,
        Section("What is not claimed", _not_claimed(report.certificate)),
        Section("How the bound was computed", working(report.certificate)),
        Section("Data, model and software", _provenance(report)),
    ]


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
            "What other declarations would have given. Only the one made in advance is a "
            "guarantee: a row picked from these tables afterwards is not."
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
    text = f"The bound pays for {paid:,} candidate{'s' * (paid > 1)}."
    if not report.selection:
        text = f"The model holds no search. {text}"
    elif outer:
        text = f"{text} {method_named(report.certificate.method).selection_note}".rstrip()
    blocks: list[Block] = [Paragraph(f"{text} Choices made outside the model are not seen here.")]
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
            Paragraph("Each fold tuned itself on its own training rows, which costs nothing."),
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
            f"At each origin the model was refitted on earlier rows and certified, with δ = "
            f"{first.delta:g} and {first.parameters['mixing_label']}. {result} The bound is on the "
            "expected loss, so one window can exceed it by chance."
        ),
        Paragraph(f"It was run on {result.n_rows:,} rows, with {result.estimator}."),
        Plot(BacktestDisplay(result), "Each origin's bound, and the error that followed."),
        Table(("Origin", "Rows fitted", "Bound", "Error", "Outcome"), "wnnnw", rows, breaches),
    ]


def _not_claimed(certificate: Certificate) -> list[Block]:
    items = [
        "It is no interval for one forecast. It bounds the expected loss, and single errors, or "
        "their mean over a short window, can be far larger.",
        "Drift voids it. It says nothing once the process that makes the rows has changed.",
        "A refit voids it. It is about this fitted model, and a new fit needs a new report.",
        "The assumptions are not proven. The bound is only as good as the declared ones.",
    ]
    if certificate.parameters["horizon"] is None:
        items.append(
            "It is not about the very next rows, which still depend on the last ones seen. That "
            "takes a certificate with a window."
        )
    if "period" in certificate.parameters:
        items.append(
            "It bounds the mean over a whole period. One phase alone, such as a peak hour, may do "
            "worse."
        )
    if certificate.parameters["n_outputs"] > 1:
        items.append("It bounds the mean over the outputs. One output alone may do worse.")
    return [Bullets(items)]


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
        "Features": count and f"{count:,}{': ' if listed else ''}{listed}",
        "Target": ", ".join(data["target_names"] or []),
        "Span (UTC, if zoned)": span,
        "Step": data["step"] or (data["first"] and "irregular"),
        "Holes": _holes(data),
        "Repeated times": data["n_repeated_times"] and f"{data['n_repeated_times']:,}",
        "SHA-256 of X": data["x_sha256"],
        "SHA-256 of y": data["y_sha256"],
    }
    steps = [(step["role"], step["description"]) for step in report.steps]
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    return [
        Table(("Data", "Value"), "wc", [(name, text) for name, text in facts.items() if text]),
        Table(("Model", "Description"), "wc", steps),
        Paragraph(f"Made at {report.created} with {versions}."),
        Heading("Sign-off"),
        Paragraph(
            "Whoever signs vouches for the declared assumptions, and has read the findings against "
            "them."
        ),
        Table(("Name", "Date", "Signature"), "sss", [("", "", "")]),
    ]


def _holes(data: Mapping[str, Any]) -> str:
    if not data["n_holes"]:
        return "" if data["n_holes"] is None else "none"
    return (
        f"{data['n_holes']:,}, of {data['n_missing_steps']:,} steps in all; the longest has "
        f"{data['longest_hole']:,}"
    )
