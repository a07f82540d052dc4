"""The report as a value, and its three formats."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, overload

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
from sklearn_stability.report._consistency import contradictions
from sklearn_stability.report._content import ReportContent
from sklearn_stability.report._files import write_whole
from sklearn_stability.report._render import render_html, render_markdown
from sklearn_stability.report._sections import write_sections

FORMAT = "sklearn-stability-report"
FORMAT_VERSION = format_version("report")

FilePath = str | os.PathLike[str]


@stored
@dataclass(frozen=True, repr=False)
class ModelReport(ReportContent):
    """The result of `model_report`. It holds neither the model nor the rows.

    Attributes
    ----------
    title, created : str
        The latter is a time in UTC.
    limit : float or None
    certificate : Certificate
    checks : AssumptionChecks
    backtest : BacktestResult or None
    baselines : mapping
        The mean loss of the best "constant", and of repeating the "last_value" or None.
    advice : tuple of str
        What would lower the bound, or how much room it has.
    by_delta : tuple of Certificate
        The certificate at other values of δ.
    slowdowns, by_slowdown : tuple of float, tuple of Certificate
        The certificate with the declared rate slowed by each factor.
    selection : tuple of mapping
        Each search, with its candidates and their scores.
    data : mapping
        The rows' size, span, holes and hashes.
    steps : tuple of mapping
        The parts of the model.
    versions : mapping
    """

    @overload
    def to_html(self, path: None = None, *, plots: bool = True) -> str: ...
    @overload
    def to_html(self, path: FilePath, *, plots: bool = True) -> None: ...
    def to_html(self, path: FilePath | None = None, *, plots: bool = True) -> str | None:
        """Return one self-contained page, or write it to `path`. Plots need matplotlib."""
        return _deliver(render_html(self.title, write_sections(self), plots=plots), path)

    @overload
    def to_markdown(self, path: None = None) -> str: ...
    @overload
    def to_markdown(self, path: FilePath) -> None: ...
    def to_markdown(self, path: FilePath | None = None) -> str | None:
        """Return the page's text and tables as Markdown, or write them to `path`."""
        return _deliver(render_markdown(self.title, write_sections(self)), path)

    @overload
    def to_json(self, path: None = None) -> str: ...
    @overload
    def to_json(self, path: FilePath) -> None: ...
    def to_json(self, path: FilePath | None = None) -> str | None:
        """Return `to_dict` as strict JSON, or write it to `path`."""
        return _deliver(json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n", path)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole report as versioned, plain data."""
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "verdict": self.verdict}
        content = {item.name: _plain(getattr(self, item.name)) for item in fields(self)}
        for part in filter(None, (content["checks"], content["backtest"])):
            del part["format_version"]  # the report's own version covers them
        return dict(to_strict_json(header | {"doubts": self.doubts} | content))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> ModelReport:
        """Rebuild a report from the output of `to_dict`.

        Fields that contradict each other raise a ValueError. That is no signature: someone who
        changes them all to match is not noticed.
        """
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

    @classmethod
    def from_json(cls, source: FilePath) -> ModelReport:
        """Rebuild a report from the text that `to_json` returned, or the file that it wrote."""
        is_text = isinstance(source, str) and source.lstrip().startswith(("{", "["))
        text = str(source) if is_text else Path(source).read_text(encoding="utf-8")
        try:
            return cls.from_dict(json.loads(text))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"source is not JSON ({error}). Pass the output of to_json."
            ) from error

    def __repr__(self) -> str:
        return printable(
            f"ModelReport({self.title!r}, bound={format_bound(self.certificate.value)}, "
            f"status={self.certificate.status!r}, verdict={self.verdict!r})"
        )

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe sandbox title="{html.escape(self.title)}" '
            f'style="width: 100%; height: 40rem; border: 1px solid #ccc" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.to_dict() if hasattr(value, "to_dict") else value


def _deliver(text: str, path: FilePath | None) -> str | None:
    if path is None:
        return text
    write_whole(path, text.encode("utf-8"))
    return None
