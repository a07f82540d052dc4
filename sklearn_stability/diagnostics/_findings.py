"""What `check_assumptions` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from sklearn_stability._checks import check_option
from sklearn_stability._plain import freeze

REFUTED = "refuted"
NOT_REFUTED = "not refuted"
NOT_TESTED = "not tested"

CANNOT_PROVE = "Data can refute these assumptions, but can never show that they hold."


@dataclass(frozen=True)
class Finding:
    """The outcome of one test on one series.

    Attributes
    ----------
    check : {"dependence", "drift", "seasonality"}
    subject : {"target", "losses", "series"}
    verdict : {"refuted", "not refuted", "not tested"}
        The last means that there are too few rows for the declared rate, or constant values.
    p_value : float or None
        Conservative, and adjusted for all the tests that were run together.
    message : str
        The outcome in words.
    effect : float or None
        For a refutation whose size can be put in the loss's units, that size.
    details : mapping
        The numbers in `message`, and the curves that the plots draw.
    """

    check: str
    subject: str
    verdict: str
    p_value: float | None
    message: str
    effect: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check_option(self.verdict, "verdict", (REFUTED, NOT_REFUTED, NOT_TESTED))
        object.__setattr__(self, "details", freeze(self.details))

    @property
    def refuted(self) -> bool:
        """Whether the data contradict "stationary, and no more dependent than declared"."""
        return self.verdict == REFUTED

    def __str__(self) -> str:
        return f"{self.check.capitalize()} in the {self.subject}: {self.message}"


@dataclass(frozen=True)
class AssumptionChecks:
    """The findings of `check_assumptions` or `check_series`.

    Index it by check and subject: ``checks["drift", "target"]``.

    Attributes
    ----------
    findings : tuple of Finding
    level : float
        The chance of any false alarm, among all the findings, that the tests allow themselves.
    slack : float or None
        The bound minus the measured loss, to set each finding's `effect` against.
    notes : tuple of str
        Which losses were used, and anything else that limits the findings.
    conflicts : tuple of str
        Plain contradictions of the certificate: targets outside the range, later losses clearly
        above the bound, or overlapping lags that the rate ignores.
    """

    findings: tuple[Finding, ...]
    level: float
    slack: float | None = None
    notes: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()

    @property
    def refuted(self) -> bool:
        """Whether anything refuted the assumptions. False does not mean that they hold."""
        return bool(self.conflicts) or any(finding.refuted for finding in self.findings)

    def __getitem__(self, key: tuple[str, str]) -> Finding:
        by_key = {(finding.check, finding.subject): finding for finding in self.findings}
        if key not in by_key:
            raise KeyError(f"There is no finding {key!r}. Use one of {list(by_key)}.")
        return by_key[key]

    def __str__(self) -> str:
        lines = [f"[{finding.verdict}] {finding}" for finding in self.findings]
        lines += [f"[{REFUTED}] {conflict}" for conflict in self.conflicts]
        return "\n".join([*lines, *self.notes, CANNOT_PROVE])

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "AssumptionChecks":
        """Undo `to_dict`."""
        findings = tuple(Finding(**item) for item in data["findings"])
        return cls(
            findings, data["level"], data["slack"], tuple(data["notes"]), tuple(data["conflicts"])
        )
