"""The answers that a record gives, each with its verdict and what it rests on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import binom

from sklearn_stability._utils import format_bound, format_confidence, format_lower_bound
from sklearn_stability.bounds import windows_needed
from sklearn_stability.certificate import Assumption
from sklearn_stability.records import ErrorLimit, from_ticks
from sklearn_stability.report._answers import QUESTIONS, not_asked, title_of, unanswered
from sklearn_stability.report._blocks import Answer
from sklearn_stability.report._bound import bound_answer
from sklearn_stability.report._record_content import RecordContent, checked_bound
from sklearn_stability.report._wording import (
    counted,
    duration_in_words,
    listed,
    quoted,
    sentence,
    spell_durations,
)
from sklearn_stability.timeseries import format_time

_NO_LOOK_AHEAD = "Each forecast used only what was known when it was issued."
_LEAK = "Some forecasts may have used information that was not yet known when they were issued."
#: Why a question that was asked has no answer, and the arguments that would give it one.
_OBSTACLES = {
    "no worst case": (
        "The proof needs a worst case for each error, and this measure of error has none. Declare "
        "the range of the actuals, or cap each error.",
        "record.report(..., y_range=(low, high)), or record.report(..., loss=Capped(loss, cap))",
    ),
    "no shared rows": (
        "The record has no time with an actual, this forecast and a baseline's forecast. Add such "
        "rows, or choose another baseline.",
        "record.append(rows).report(...)",
    ),
}
_OWN_DATA = (
    "This answer is about one fitted model, and comes from its own data. Nothing has checked that "
    "the recorded forecasts come from the same kind of model."
)


def record_answers(report: RecordContent) -> dict[str, Answer]:
    """Return the four answers, by question."""
    answers = {question: not_asked(question) for question in QUESTIONS}
    answers |= {q: unanswered(q, *_OBSTACLES[why]) for q, why in report.obstacles.items()}
    if bound := checked_bound(report):
        answer = bound_answer(bound)
        warnings = [*answer.warnings, *[_OWN_DATA] * (report.model is not None)]
        answers["expected_error"] = replace(answer, warnings=warnings)
    if report.gains:
        answers["gain"] = _gain(report)
    if report.error_limit is not None:
        findings = bound.checks.findings if bound else ()
        drifts = any(item.check == "drift" and item.verdict == "refuted" for item in findings)
        answers["error_limit"] = _error_limit(report, report.error_limit, drifts)
    if report.monitoring is not None:
        answers["monitor"] = _monitor(report)
    return answers


def time_label(report: RecordContent, tick: float) -> str:
    """Write one of the record's times."""
    text = format_time(from_ticks([tick], report.data["has_dates"])[0]).replace("T", " ")
    return text if report.data["has_dates"] else f"time {text}"


def _conditions(assumptions: Sequence[Assumption]) -> list[str]:
    said_below = ("known_features", "known_at_issue")
    others = [item for item in assumptions if item.name not in said_below]
    provisos = dict.fromkeys(item.proviso for item in others if item.proviso)
    return [*map(sentence, provisos), _NO_LOOK_AHEAD]


def _gain(report: RecordContent) -> Answer:
    gains = list(report.gains.values())
    ahead = [gain for gain in gains if gain.value > 0]
    behind = [quoted(name) for name in report.baselines if name not in {g.baseline for g in ahead}]
    clauses = []
    if ahead:
        margins = [f"{quoted(g.baseline)} by at least {format_lower_bound(g.value)}" for g in ahead]
        clauses.append(
            f"beat {listed(margins)} in {gains[0].loss_label}, with "
            f"{format_confidence(report.delta)} confidence"
        )
    if behind:
        clauses.append(f"is not proved better than {' or '.join(behind)}")
    text = f"Over the period observed, {quoted(report.forecast)} {', and '.join(clauses)}."
    warnings = [
        f"Its observed error was {'higher' if gain.observed < 0 else 'no lower'} than that of "
        f"{quoted(gain.baseline)}{', by more than luck explains' * (gain.interval[1] < 0)}."
        if gain.observed <= 0
        else f"Its observed error was lower than that of {quoted(gain.baseline)}, but that could "
        "be luck. A longer record may settle it."
        for gain in gains
        if gain.value <= 0
    ]
    warnings += [
        f"The record has no rows on which to compare it with {quoted(name)}."
        for name in report.baselines
        if name not in report.gains
    ]
    if ahead and any(gain.status != "certified" for gain in ahead):
        verdict, tone, headline = "inconclusive", "doubt", "Inconclusive: the gain is no guarantee."
        text, warnings = f"This is not established: “{text}”", [_LEAK, *warnings]
    elif not behind:
        verdict, tone, headline = "proved", "good", "Yes: the gain is proved."
    elif ahead:
        verdict, tone = "partly proved", "doubt"
        headline = f"Proved for {len(ahead)} of the {len(report.baselines)} baselines."
    else:
        verdict, tone, headline = "not proved", "doubt", "Not proved."
    assumed = [item for gain in gains for item in gain.assumptions]
    rests = " ".join([*_conditions(assumed), "Nothing else is assumed about the series."])
    return Answer(title_of("gain"), verdict, tone, headline, text, rests, warnings)


def _error_limit(report: RecordContent, limit: ErrorLimit, drifts: bool) -> Answer:
    window, n_scored = duration_in_words(limit.window), len(limit.scores)
    needed = windows_needed(limit.delta, limit.dependence, limit.n_unscored)
    if n_scored < needed:
        return unanswered(
            "error_limit",
            f"A promise at {format_confidence(limit.delta)} confidence needs {needed:,} complete "
            f"windows of {window}, and the record has {n_scored:,}. Use a longer record, a shorter "
            "window or a lower confidence.",
            "record.report(..., window=..., window_delta=...)",
        )
    start, end = (time_label(report, tick) for tick in (limit.starts[-1], limit.end_tick))
    span = f"from {start} up to {end}"
    first, *others = _conditions(limit.assumptions)
    rests = " ".join([f"{spell_durations(first)} This was not tested.", *others])
    warnings = []
    # A count within chance of the share aimed for is no cause for doubt.
    too_many = binom.sf(limit.n_breaches - 1, limit.n_windows, limit.delta) < 0.05
    if too_many:
        warnings.append(f"That is more than the {100 * limit.delta:g}% of breaches aimed for.")
    past = "This is the first such limit."
    if limit.n_windows:
        past = f"Earlier limits were breached in {limit.n_breaches:,} of "
        past += f"{counted(limit.n_windows, 'window')}."
    if limit.n_infinite:
        warnings.append(f"No limit could be given for {limit.n_infinite:,} of those windows.")
    warnings = [" ".join([past, *warnings])]
    title = title_of("error_limit")
    if math.isinf(limit.value):
        cause = "recent windows breached their limits too often"
        if np.isinf(limit.scores).mean() > limit.delta / 2:
            cause = (
                "too many earlier windows have no actuals or an infinite error, or were breached"
            )
        text = f"No limit can be given {span}, because {cause}."
        warnings.append("A limit returns once enough further windows have stayed within theirs.")
        return Answer(title, "no limit", "bad", "No promise can be made.", text, rests, warnings)
    text = (
        f"With {format_confidence(limit.delta)} confidence, the {limit.loss_label} {span} will be "
        f"at most {format_bound(limit.value)}"
        f"{', counting the part that is already observed' * limit.has_begun}."
    )
    if limit.status != "certified":
        headline, text = (
            "Inconclusive: the limit is no guarantee.",
            f"This is not established: “{text}”",
        )
        return Answer(title, "inconclusive", "doubt", headline, text, rests, [_LEAK, *warnings])
    monitor, tone = report.monitor, "plain"
    if monitor is not None and monitor.alarm:
        warnings.append("The alarm in question 4 suggests a change, which would void this promise.")
    if limit.error_so_far is not None and limit.error_so_far > limit.value:
        warnings.append(
            f"The part that is already observed has an error of {limit.error_so_far:.4g}, which is "
            "above this limit."
        )
    if drifts:
        warnings.append("The tests for question 1 found drift, which would void this promise.")
    if len(warnings) > 1 or too_many:
        tone = "doubt"
    headline = f"At most {format_bound(limit.value)}, for a window of {window}."
    return Answer(title, "limit given", tone, headline, text, rests, warnings)


def _monitor(report: RecordContent) -> Answer:
    monitor, monitoring, title = report.monitor, report.monitoring, title_of("monitor")
    if monitor is None or monitoring is None or not monitor.n_steps:
        return unanswered(
            "monitor",
            "No forecasts can be counted yet. Report again once later ones have been issued.",
            "record.append(rows).report(...)",
        )
    rests = (
        f"The limit was set without looking at these errors. {_NO_LOOK_AHEAD} The chance of a "
        f"false alarm is at most {100 * monitor.settings['alpha']:g}% for every "
        f"{counted(monitor.settings['per'], 'round')} of forecasts. A round is all the forecasts "
        "issued at one time."
    )
    level = f"above the limit of {report.limit:.10g}"
    warnings = [_LEAK] * bool(monitoring["may_leak"])
    if monitor.alarm_step and monitor.onset_step:
        alarm, onset = (
            time_label(report, monitoring["ticks"][step - 1])
            for step in (monitor.alarm_step, monitor.onset_step)
        )
        text = f"The expected {report.loss_label} has been {level}, probably starting at {onset}."
        return Answer(title, "alarm", "bad", f"Yes: alarm at {alarm}.", text, rests, warnings)
    text = (
        f"In {counted(monitor.n_steps, 'round')} of forecasts, nothing proves that the expected "
        f"{report.loss_label} has been {level}."
    )
    if (observed := report.data["overall"]["errors"][0]) > (report.limit or math.inf):
        warnings.append(f"The observed error, {observed:.4g}, is above the limit all the same.")
    tone = "doubt" if warnings else "plain"
    return Answer(title, "no alarm", tone, "No alarm.", text, rests, warnings)
