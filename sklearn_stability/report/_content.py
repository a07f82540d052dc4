"""What a report holds, and the verdict that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sklearn_stability._utils import freeze
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics import AssumptionChecks, BacktestResult, describe_finding


@dataclass(frozen=True, repr=False)
class ReportContent:
    """The fields of `ModelReport`, apart from the formats that are written from them."""

    title: str
    created: str
    limit: float | None
    certificate: Certificate
    checks: AssumptionChecks
    backtest: BacktestResult | None
    baselines: Mapping[str, Any]
    advice: tuple[str, ...]
    by_delta: tuple[Certificate, ...]
    slowdowns: tuple[float, ...]
    by_slowdown: tuple[Certificate, ...]
    selection: tuple[Mapping[str, Any], ...]
    data: Mapping[str, Any]
    steps: tuple[Mapping[str, str], ...]
    versions: Mapping[str, str]

    def __post_init__(self) -> None:
        for item in fields(self):
            object.__setattr__(self, item.name, freeze(getattr(self, item.name)))

    @property
    def doubts(self) -> tuple[str, ...]:
        """The evidence against what the certificate assumes."""
        doubts = []
        if self.data["mismatch"]:
            doubts.append(f"These may not be the rows of the fit: {self.data['mismatch']}.")
        doubts += [describe_finding(finding) for finding in self.checks.findings if finding.refuted]
        doubts += self.checks.conflicts
        if self.backtest is not None and self.backtest.n_clear_breaches:
            doubts.append(f"Back-test: {self.backtest}")
        return tuple(doubts)

    @property
    def verdict(self) -> str | None:
        """Either "pass", "fail" or "inconclusive" against `limit`, or None if there is no limit.

        A bound within the limit is inconclusive if it is indicative or vacuous, if there are
        `doubts`, or if stationarity or the declared rate could not be tested.
        """
        certificate = self.certificate
        if self.limit is None:
            return None
        if not certificate.value <= self.limit:
            return "fail"
        sound = certificate.status == "certified" and not (certificate.vacuous or self.doubts)
        return "pass" if sound and not self.checks.untested else "inconclusive"
