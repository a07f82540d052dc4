"""What the report on a record says, section by section, from its stored values alone."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_stability._utils import (
    format_amount,
    format_bound,
    format_confidence,
    format_lower_bound,
)
from sklearn_stability.plots import (
    ErrorLimitDisplay,
    ForecastDisplay,
    GainDisplay,
    GroupErrorsDisplay,
    MonitorDisplay,
)
from sklearn_stability.records import ErrorLimit, from_ticks
from sklearn_stability.report._assumptions import tests
from sklearn_stability.report._blocks import (
    Block,
    Bullets,
    Heading,
    Paragraph,
    Plot,
    Section,
    Table,
)
from sklearn_stability.report._record_answers import record_answers, time_label
from sklearn_stability.report._record_content import RecordContent, checked_bound
from sklearn_stability.report._sections import (
    appendix,
    bound_section,
    closing,
    made_with,
    model_appendix,
    not_claimed,
    warnings_of,
)
from sklearn_stability.report._wording import counted, duration_in_words, listed, quoted
from sklearn_stability.report._working import working

_MOST_SERIES = 12
_MOST_BREACHES = 10
_GROUPS = {
    "series": "series",
    "horizon": "horizon",
    "hour": "hour of the day",
    "weekday": "day of the week",
    "month": "month",
}


def record_sections(report: RecordContent) -> list[Section]:
    """Return the whole document."""
    bound, limits, notes = checked_bound(report), [], [*report.caveats]
    sections = [
        Section("", [_subject(report), *record_answers(report).values()]),
        Section("Forecasts against actuals", _forecasts(report)),
    ]
    if bound is not None:
        sections.append(bound_section(bound, report.model))
        limits += not_claimed(bound.certificate)
        notes += warnings_of(bound, report.model)
    if report.gains:
        sections.append(Section("The gain over the baseline", _gains(report)))
        limits.append("The gain is for the period observed. The model may not stay better.")
    if (limit := report.error_limit) is not None and limit.n_windows:
        sections.append(Section("Limits and breaches", _limits(report, limit)))
    if limit is not None:
        limits.append("The promise is for the error of a whole window, and not of one forecast.")
        notes += [str(limit)] * (limit.value == math.inf)
    if report.monitoring is not None:
        sections.append(Section("Monitoring", _monitoring(report, report.monitoring)))
        limits.append("A monitor with no alarm does not prove that the error is within the limit.")
    limits.append(
        "Each answer has its own chance of being wrong. The chance that at least one is wrong can "
        "be as large as their sum."
    )
    limits.append("The record's start must not have been chosen by looking at the errors.")
    sections.append(Section("Where the errors are", _breakdown(report)))
    details = []
    if report.model is not None:
        details = model_appendix(report.model)
    elif bound is not None:
        details = [
            Section("Tests of the assumptions", tests(bound)),
            Section("How the bound was computed", working(bound.certificate)),
        ]
    details.append(Section("The record", _provenance(report)))
    return [*sections, *closing(limits), *appendix(notes, report.model), *details]


def _subject(report: RecordContent) -> Paragraph:
    data = report.data
    time = "" if data["has_dates"] else "time "
    series = f" for {data['n_series']:,} series" * (data["n_series"] > 1)
    text = (
        f"This report judges {quoted(report.forecast)} on a record of "
        f"{counted(data['n_rows'], 'forecast')}{series}, from {time}{data['first']} to "
        f"{data['last']}."
    )
    return Paragraph(text)


def _forecasts(report: RecordContent) -> list[Block]:
    data, whole, latest = report.data, report.data["whole"], report.data["latest"]
    overall = data["overall"]
    errors = [
        f"{format_amount(error)} for {quoted(name)}"
        for name, error in zip(data["names"], overall["errors"], strict=True)
    ]
    blocks: list[Block] = [
        Paragraph(
            f"On the {counted(overall['n_rows'], 'forecast')} that can be scored, the "
            f"{report.loss_label} is {listed(errors)}."
        )
    ]

    def plot(curves: Mapping[str, Any], caption: str) -> Plot:
        times = from_ticks(curves["ticks"], data["has_dates"])
        display = ForecastDisplay(times, curves["actual"], curves["forecast"], report.forecast)
        return Plot(display, caption)

    pooled = [f"{whole['length']:,} consecutive times"] * (whole["length"] > 1)
    pooled += [f"all {name}" for name in ("series", "horizons") if _has(data, name)]
    if pooled or whole["ticks"] != latest["ticks"]:
        means = f" Each point is a mean over {listed(pooled)}, which hides single errors."
        blocks.append(plot(whole, f"The whole record.{means * bool(pooled)}"))
    if latest["ticks"]:
        caption = f"The latest {counted(len(latest['ticks']), 'actual')}"
        if latest["series"] is not None:
            caption += f" of {quoted(latest['series'])}, the series with the largest error"
        caption += ", each with the last forecast made for it" * _has(data, "horizons")
        blocks.append(plot(latest, f"{caption}."))
    return blocks


def _has(data: Mapping[str, Any], several: str) -> bool:
    return data["n_series"] > 1 if several == "series" else "horizon" in data["groups"]


def _gains(report: RecordContent) -> list[Block]:
    gains = list(report.gains.values())
    text = (
        f"The gain is the baseline's error minus that of {quoted(report.forecast)}, averaged over "
        "the rounds of forecasts. A round is all the forecasts issued at one time. The lower bound "
        "is on the expected gain. It allows for luck, so a gain is proved when it is above 0."
    )
    if gains[0].loss_label != report.loss_label:
        text += f" Gains are in {gains[0].loss_label}, which ranks forecasts in the same way."
    if len(report.baselines) > 1:
        text += (
            f" The {len(report.baselines)} comparisons share the chance of being wrong, so they "
            f"hold together with {format_confidence(report.delta)} confidence."
        )
    if n_missing := max(gain.n_missing for gain in gains):
        text += f" Forecasts that never got an actual ({n_missing:,}) count as no gain."
    rows = [
        (
            gain.baseline,
            format_amount(gain.baseline_loss),
            format_amount(gain.observed),
            format_lower_bound(gain.value),
            "proved" if gain.proved else "no guarantee" if gain.value > 0 else "not proved",
        )
        for gain in gains
    ]
    header = "Baseline", "Its error", "Observed gain", "Lower bound", "Verdict"
    plots = [
        Plot(GainDisplay(gain), f"The mean gain over {quoted(gain.baseline)} up to each time.")
        for gain in gains
    ]
    return [Paragraph(text), Table(header, "tnnnw", rows), *plots]


def _limits(report: RecordContent, limit: ErrorLimit) -> list[Block]:
    history = limit.history
    most = math.floor(limit.delta * limit.n_windows + 1e-9) + 6 + limit.n_unscored
    text = (
        f"Each window of {duration_in_words(limit.window)} was given a limit from earlier windows "
        f"alone. The error broke its limit in {limit.n_breaches:,} of "
        f"{counted(limit.n_windows, 'window')}, and the aim is at most {100 * limit.delta:g}%."
    )
    if most < limit.n_windows:
        text += (
            " Limits rise after breaches, so whatever the errors do, there can be no more than "
            f"{most:,} breaches in that many windows."
        )
    if limit.n_infinite:
        text += f" No finite limit could be given for {counted(limit.n_infinite, 'window')}."
    blocks: list[Block] = [
        Paragraph(text),
        Plot(
            ErrorLimitDisplay(limit), "Each window's error, beside the limit that was set for it."
        ),
    ]
    rows = [
        (
            time_label(report, limit.starts[k]),
            format_bound(history["limit"][k]),
            format_amount(history["error"][k]),
        )
        for k in history["breach"].nonzero()[0]
    ]
    if len(rows) > _MOST_BREACHES:
        blocks.append(Paragraph(f"The latest {_MOST_BREACHES} breaches are listed."))
    if rows:
        blocks.append(Table(("Breached window", "Limit", "Error"), "wnn", rows[-_MOST_BREACHES:]))
    return blocks


def _monitoring(report: RecordContent, monitoring: Mapping[str, Any]) -> list[Block]:
    monitor = report.monitor
    if monitor is None or not monitor.n_steps:
        return [Paragraph("No forecasts can be counted yet.")]
    text = (
        f"The monitor gathers evidence that the expected error is above "
        f"{report.limit:.10g}. The evidence grows while errors are above that limit, and shrinks "
        f"while they are below it. An alarm is raised when it reaches {monitor.alarm_level:,.0f}, "
        f"and then stays raised. The evidence is now {format_amount(monitor.evidence)}."
    )
    if monitor.alarm:
        text += " The start of the trouble is an estimate, with no guarantee."
    times = from_ticks(monitoring["ticks"], report.data["has_dates"])
    display = MonitorDisplay(monitor, monitoring["evidence"], times)
    return [Paragraph(text), Plot(display, "The evidence after each round of forecasts.")]


def _breakdown(report: RecordContent) -> list[Block]:
    names, blocks = report.data["names"], list[Block]()
    for by, label in _GROUPS.items():
        if not (groups := report.data["groups"].get(by)):
            continue
        shown = groups[:_MOST_SERIES] if by == "series" else groups
        blocks += [Heading(f"By {label}"), Paragraph(_spread(report, by, groups, len(shown)))]
        if by == "series":
            rows = [(group["label"], *map(format_amount, group["errors"])) for group in shown]
            blocks.append(Table(("Series", *names), "t" + "n" * len(names), rows))
        display = GroupErrorsDisplay(
            label if by != "series" else by, shown, names, report.loss_label
        )
        blocks.append(Plot(display, f"The error by {label}."))
    if not blocks:
        return [Paragraph("The record has one series, one horizon and no seasons to compare.")]
    text = "These errors were observed, and carry no guarantee."
    if report.data["has_dates"]:
        text += " Times that came with a time zone are in UTC."
    return [Paragraph(text), *blocks]


def _spread(
    report: RecordContent, by: str, groups: Sequence[Mapping[str, Any]], n_shown: int
) -> str:
    def at(group: Mapping[str, Any]) -> str:
        label = group["label"]
        where = {"series": f"for {quoted(label)}", "weekday": f"on {label}", "month": f"in {label}"}
        return f"{format_amount(group['errors'][0])} {where.get(by, f'at {by} {label}')}"

    ranked = sorted(groups, key=lambda group: group["errors"][0])
    text = f"The error of {quoted(report.forecast)} runs from {at(ranked[0])} to {at(ranked[-1])}."
    for k, name in enumerate(report.data["names"][1:], start=1):
        if n_worse := sum(group["errors"][0] > group["errors"][k] for group in groups):
            text += (
                f" It is above that of {quoted(name)} in {n_worse:,} of the {len(groups):,} cases."
            )
    if n_shown < len(groups):
        text += f" The {n_shown} series with the largest errors are shown."
    return text


def _provenance(report: RecordContent) -> list[Block]:
    data = report.data
    facts = [
        f"It has {counted(data['n_rows'], 'row')} for {data['n_series']:,} series, issued in "
        f"{counted(data['n_steps'], 'round')}.",
        f"All the actuals of a round are known within {counted(data['lag'], 'further round')}.",
        f"Observed errors are measured on the {counted(data['overall']['n_rows'], 'row')} that "
        f"have an actual and a forecast from {listed([quoted(name) for name in data['names']])}.",
    ]
    if report.certificate is not None:
        facts.append(f"The declared rate is {report.certificate.parameters['mixing_label']}.")
    return [Bullets(facts), made_with(report.created, report.versions)]
