"""The report on a record, as a value."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from sklearn_stability._compat import format_version, migrate, stored
from sklearn_stability._utils import (
    agree,
    from_strict_json,
    printable,
    refuse_contradictions,
    to_strict_json,
)
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics import AssumptionChecks
from sklearn_stability.records import ErrorLimit, Gain
from sklearn_stability.report._blocks import Section
from sklearn_stability.report._formats import Document, as_plain
from sklearn_stability.report._record_answers import record_answers
from sklearn_stability.report._record_content import RecordContent
from sklearn_stability.report._record_sections import record_sections
from sklearn_stability.report._report import RECORD_FORMAT, ModelReport

_PARTS: dict[str, Any] = {
    "model": ModelReport,
    "certificate": Certificate,
    "checks": AssumptionChecks,
    "error_limit": ErrorLimit,
}


@stored
@dataclass(frozen=True, repr=False)
class RecordReport(RecordContent, Document):
    """The result of `TrackRecord.report`. Printing it gives the four answers.

    Attributes
    ----------
    verdicts : dict of str
        The verdict on each question: "expected_error", "gain", "error_limit" and "monitor".
    title, created : str
        The heading of the page, and the time in UTC at which the report was made.
    forecast, baselines : str, tuple of str
        The name of the forecast that is judged, and the names of its baselines.
    loss_label : str
        The measure of error, such as "mean absolute error".
    delta : float
        The chance that any of the gains is overstated, and also that `certificate` is too low.
    limit : float or None
        The largest acceptable expected error.
    model : ModelReport or None
        The report on a fitted model, if one was passed.
    certificate, checks : Certificate, AssumptionChecks, or None
        The bound on the record's long-run error and the tests of its assumptions, if a mixing
        rate was passed.
    gains : mapping of str to Gain
        The gain over each baseline, under the baseline's name.
    error_limit : ErrorLimit or None
        The limit for the next window, and those of the earlier windows.
    monitor : RecordMonitor or None
        A new copy of the monitor, which takes further rows.
    monitoring : mapping or None
        The monitor's stored state, and its evidence after each step.
    obstacles : mapping of str to str
        For each question that was asked and could not be answered, what stood in the way.
    caveats : tuple of str
        Why some forecasts may have used information from after their issue, and what to do.
    data : mapping
        The record's size and span, the errors by group, and the points of the plots. These
        include up to 150 actuals and forecasts.
    versions : mapping of str to str
        The version of each library that the numbers depend on.

    See Also
    --------
    TrackRecord.report : Make this report.
    ModelReport : The report on a fitted model alone.
    """

    @property
    def verdicts(self) -> dict[str, str]:
        """The verdict on each of the four questions."""
        return {question: answer.verdict for question, answer in record_answers(self).items()}

    def _sections(self) -> list[Section]:
        return record_sections(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole report as versioned, plain data."""
        version = format_version("record report")
        header = {"format": RECORD_FORMAT, "format_version": version, "verdicts": self.verdicts}
        content = {item.name: as_plain(getattr(self, item.name)) for item in fields(self)}
        content["gains"] = [gain.to_dict() for gain in self.gains.values()]
        return dict(to_strict_json(header | content))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> RecordReport:
        """Rebuild a report, refusing fields that contradict each other.

        Parameters
        ----------
        data : mapping
            The output of `to_dict`.

        Returns
        -------
        RecordReport
            Equal to the report that was stored.
        """
        if not isinstance(data, Mapping) or data.get("format") != RECORD_FORMAT:
            raise ValueError(
                "This is not a record's report. Pass the output of its to_json or to_dict, or open "
                "a model's report with ModelReport.from_json."
            )
        data = migrate("record report", data, data.get("format_version"))
        try:
            content = {item.name: from_strict_json(data[item.name]) for item in fields(cls)}
            for name, kind in _PARTS.items():
                content[name] = None if data[name] is None else kind.from_dict(data[name])
            content["gains"] = {g.baseline: g for g in map(Gain.from_dict, data["gains"])}
            if content["monitoring"] is not None:  # the monitor reads its own stored form
                content["monitoring"]["state"] = data["monitoring"]["state"]
            report = cls(**content)
            refuse_contradictions("report", _contradictions(report, data))
            report._sections()  # so that a missing entry is found now, and not when rendering
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(
                f"This is not a whole report ({error!r}). Pass the unchanged output of to_json."
            ) from error
        return report

    def __str__(self) -> str:
        lines = []
        for answer in record_answers(self).values():
            lines.append(f"{answer.question} {answer.headline}")
            rests = [f"Rests on: {answer.rests_on}"] * bool(answer.rests_on)
            lines += [f"   {t}" for t in (answer.text, *answer.warnings, *rests, answer.code) if t]
        return printable("\n".join(lines).replace("“", '"').replace("”", '"'))

    def __repr__(self) -> str:
        return printable(f"RecordReport({self.title!r}, verdicts={self.verdicts})")


def _contradictions(report: RecordReport, data: Mapping[str, Any]) -> Iterator[str]:
    """Yield what no report that this library wrote could have."""
    for name, gain in report.gains.items():
        if gain.forecast != report.forecast or name not in report.baselines:
            yield f"the gain over {name!r} belongs to another report"
        if not agree(gain.delta * len(report.baselines), report.delta):
            yield "delta is not the one that the gains share"
    if report.error_limit is not None and report.error_limit.forecast != report.forecast:
        yield "the error limit belongs to another forecast"
    if (report.certificate is None) != (report.checks is None):
        yield "the certificate and its checks do not come together"
    monitor, limit = report.monitor, report.limit
    if (monitor is None) != (limit is None):
        yield "the limit and the monitor do not come together"
    if monitor is not None and limit is not None:
        watched = monitor.settings["limit"]
        if not agree(
            limit, math.sqrt(watched) if report.loss_label.startswith("root") else watched
        ):
            yield "limit is not the one that was monitored"
    if data["verdicts"] != report.verdicts:
        yield f"verdicts are {data['verdicts']!r}, but the other fields give {report.verdicts!r}"
