"""What the report on a record holds."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from sklearn_stability._utils import freeze
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics import AssumptionChecks
from sklearn_stability.records import ErrorLimit, Gain, Monitor
from sklearn_stability.report._content import CheckedBound, doubts_of
from sklearn_stability.report._report import ModelReport
from sklearn_stability.report._wording import quoted


@dataclass(frozen=True, repr=False)
class RecordContent:
    """The fields of `RecordReport`, apart from the formats that are written from them."""

    title: str
    created: str
    forecast: str
    baselines: tuple[str, ...]
    loss_label: str
    delta: float
    limit: float | None
    model: ModelReport | None
    certificate: Certificate | None
    checks: AssumptionChecks | None
    gains: Mapping[str, Gain]
    error_limit: ErrorLimit | None
    monitoring: Mapping[str, Any] | None
    obstacles: Mapping[str, str]
    caveats: tuple[str, ...]
    data: Mapping[str, Any]
    versions: Mapping[str, str]

    def __post_init__(self) -> None:
        for item in fields(self):
            object.__setattr__(self, item.name, freeze(getattr(self, item.name)))

    @property
    def monitor(self) -> Monitor | None:
        """A new copy of the monitor, ready for further rows, or None if there is no `limit`."""
        return None if self.monitoring is None else Monitor.from_dict(self.monitoring["state"])


def checked_bound(report: RecordContent) -> CheckedBound | None:
    """Return the bound that answers the first question, with the baselines of the same loss."""
    if report.model is not None:
        bound = CheckedBound.of(report.model)
    elif report.certificate is not None and report.checks is not None:
        checks, step = report.checks, report.data["step"]
        bound = CheckedBound(
            report.certificate, checks, report.limit, doubts_of(checks), (), step, {}
        )
    else:
        return None
    if bound.certificate.parameters["loss_label"] != report.loss_label:
        return bound
    errors = zip(report.data["names"][1:], report.data["overall"]["errors"][1:], strict=True)
    named = {f"{quoted(name)} in the record": error for name, error in errors}
    own = {f"{name} on the model's own data": error for name, error in bound.baselines.items()}
    return replace(bound, baselines=own | named)
