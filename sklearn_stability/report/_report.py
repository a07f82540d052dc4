"""The report as a value, and its three formats."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sklearn_stability._compat import format_version, migrate, stored
from sklearn_stability._utils import (
    format_bound,
    from_strict_json,
    printable,
    refuse_contradictions,
    to_strict_json,
)
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics import AssumptionChecks, BacktestResult
from sklearn_stability.report._blocks import Section
from sklearn_stability.report._consistency import contradictions
from sklearn_stability.report._content import ReportContent
from sklearn_stability.report._formats import Document, as_plain
from sklearn_stability.report._sections import write_sections

FORMAT = "sklearn-stability-report"
FORMAT_VERSION = format_version("report")
RECORD_FORMAT = "sklearn-stability-record-report"


@stored
@dataclass(frozen=True, repr=False)
class ModelReport(ReportContent, Document):
    """The result of `model_report`. It holds neither the model nor the rows.

    Attributes
    ----------
    verdict : {"pass", "fail", "inconclusive"} or None
        How the bound stands against `limit`, or None if there is no limit.
    doubts : tuple of str
        The evidence against what the certificate assumes.
    title, created : str
        The heading of the page, and the time in UTC at which the report was made.
    limit : float or None
        The largest acceptable expected error.
    certificate : Certificate
        The bound on the model's expected error.
    checks : AssumptionChecks
        The tests of the certificate's assumptions.
    backtest : BacktestResult or None
        The back-test, if one was passed.
    baselines : mapping
        The mean loss of the best "constant", and of repeating the "last_value" or None.
    advice : tuple of str
        What would lower the bound, or how much room it has below the limit.
    by_delta : tuple of Certificate
        The certificate at other values of δ.
    slowdowns, by_slowdown : tuple of float, tuple of Certificate
        Some factors, and the certificate if dependence lasted that many times as long.
    selection : tuple of mapping
        Each search over settings, with its candidates and their scores.
    data : mapping
        The number of rows and series, their span, their gaps in time, and their hashes.
    steps : tuple of mapping
        The parts of the model, in the order in which a row passes through them.
    versions : mapping of str to str
        The version of each library that the numbers depend on.

    See Also
    --------
    model_report : Make this report.
    TrackRecord.report : Add the answers that need a record of forecasts.
    """

    def _sections(self) -> list[Section]:
        return write_sections(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole report as versioned, plain data."""
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "verdict": self.verdict}
        content = {item.name: as_plain(getattr(self, item.name)) for item in fields(self)}
        for part in filter(None, (content["checks"], content["backtest"])):
            del part["format_version"]  # the report's own version covers them
        return dict(to_strict_json(header | {"doubts": self.doubts} | content))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> ModelReport:
        """Rebuild a report from the output of `to_dict`.

        Fields that contradict each other raise a ValueError. That is no signature: someone who
        changes them all to match is not noticed.

        Parameters
        ----------
        data : mapping
            The output of `to_dict`, from this release or an earlier one.

        Returns
        -------
        ModelReport
            Equal to the report that was stored.
        """
        if isinstance(data, Mapping) and data.get("format") == RECORD_FORMAT:
            raise ValueError("This is a record's report. Open it with RecordReport.from_json.")
        if not isinstance(data, Mapping) or data.get("format") != FORMAT:
            raise ValueError("This is not a model report. Pass the output of to_json or to_dict.")
        data = migrate("report", data, data.get("format_version"))
        try:
            content = {item.name: from_strict_json(data[item.name]) for item in fields(cls)}
            content["certificate"] = Certificate.from_dict(content["certificate"])
            if not isinstance(content["checks"], Mapping):
                raise TypeError("checks is not a mapping")
            content["checks"] = AssumptionChecks.from_dict(content["checks"])
            if content["backtest"] is not None:
                content["backtest"] = BacktestResult.from_dict(content["backtest"])
            for name in ("by_delta", "by_slowdown"):
                content[name] = [Certificate.from_dict(item) for item in content[name]]
            report = cls(**content)
            refuse_contradictions("report", contradictions(report, data))
            write_sections(report)  # so that a missing entry is found now, and not when rendering
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise ValueError(
                f"This is not a whole report ({error!r}). Pass the unchanged output of to_json."
            ) from error
        return report

    def __repr__(self) -> str:
        return printable(
            f"ModelReport({self.title!r}, bound={format_bound(self.certificate.value)}, "
            f"status={self.certificate.status!r}, verdict={self.verdict!r})"
        )
