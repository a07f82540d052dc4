"""What a report holds, and the verdict that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sklearn_stability._utils import freeze
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics import AssumptionChecks, BacktestResult, describe_finding

_BASELINES = {
    "constant": "the best constant in hindsight",
    "last_value": "repeating the last value",
}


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
        doubts += doubts_of(self.checks)
        if self.backtest is not None and self.backtest.n_clear_breaches:
            doubts.append(f"Back-test: {self.backtest}")
        return tuple(doubts)

    @property
    def verdict(self) -> str | None:
        """Either "pass", "fail" or "inconclusive" against `limit`, or None if there is no limit.

        A bound within the limit is inconclusive if it is indicative or vacuous, if there are
        `doubts`, or if stationarity or the declared rate could not be tested.
        """
        return CheckedBound.of(self).verdict


@dataclass(frozen=True)
class CheckedBound:
    """A certificate from a model or a record, with all that its verdict depends on."""

    certificate: Certificate
    checks: AssumptionChecks
    limit: float | None
    doubts: tuple[str, ...]
    #: Short sentences on what speaks against the bound, apart from the tests.
    objections: tuple[str, ...]
    #: The time between rows, if it is known.
    step: str | None
    #: The error of each baseline, under the words that name it.
    baselines: Mapping[str, float]

    @classmethod
    def of(cls, report: ReportContent) -> "CheckedBound":
        """Return the bound of a model's report."""
        backtest, objections = report.backtest, []
        if report.data["mismatch"]:
            objections.append(
                "The data in this report may not be those that the model was fitted on."
            )
        if report.checks.conflicts:
            objections.append("The data contradict what was declared. The appendix says how.")
        if backtest is not None and backtest.n_breaches:
            objections.append(
                f"In the back-test, the error was above the bound in {backtest.n_breaches:,} of "
                f"{len(backtest.origins):,} periods"
                f"{'' if backtest.n_clear_breaches else ', by no more than chance could explain'}."
            )
        # Where times repeat outside a panel, the rate counts rows, which no duration describes.
        counts_time = report.data.get("n_series", 1) > 1 or not report.data["n_repeated_times"]
        errors = {words: report.baselines[key] for key, words in _BASELINES.items()}
        return cls(
            report.certificate,
            report.checks,
            report.limit,
            report.doubts,
            tuple(objections),
            report.data["step"] if counts_time else None,
            {words: error for words, error in errors.items() if error is not None},
        )

    @property
    def verdict(self) -> str | None:
        """The verdict against the limit, as `ReportContent.verdict` explains it."""
        certificate = self.certificate
        if self.limit is None:
            return None
        if not certificate.value <= self.limit:
            return "fail"
        sound = certificate.status == "certified" and not (certificate.vacuous or self.doubts)
        return "pass" if sound and not self.checks.untested else "inconclusive"


def doubts_of(checks: AssumptionChecks) -> tuple[str, ...]:
    """Return what the tests hold against a certificate."""
    refuted = [describe_finding(finding) for finding in checks.findings if finding.refuted]
    return (*refuted, *checks.conflicts)
