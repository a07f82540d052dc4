"""What `check_assumptions` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from sklearn_stability._compat import format_version, migrate, stored
from sklearn_stability._utils import (
    check_option,
    freeze,
    is_number,
    printable,
    printable_repr,
    refuse_contradictions,
)

REFUTED = "refuted"
NOT_REFUTED = "not refuted"
NOT_TESTED = "not tested"

#: The tests that bear on each assumption.
CHECKS_OF = {"stationarity": ("drift", "seasonality"), "mixing": ("dependence",)}
_SUBJECTS = (("series",), ("target", "losses"), ("target", "series", "losses"))

CONSTANT = "The values do not vary."
REPEATING = "The values do not vary within a phase."
CANNOT_PROVE = "Data can refute these assumptions, but can never show that they hold."


@stored
@dataclass(frozen=True)
class Finding:
    """The outcome of one test on one series.

    Attributes
    ----------
    check : {"dependence", "drift", "seasonality"}
        Which test was run.
    subject : {"target", "losses", "series"}
        What was tested. "series" is the series itself, tested against its rate before any
        `windowed`.
    verdict : {"refuted", "not refuted", "not tested"}
        The outcome. "not tested" means that there are too few rows for the declared rate, or that
        the values are constant.
    p_value : float or None
        A conservative p-value, adjusted for all the tests that were run together.
    message : str
        The outcome in words.
    effect : float or None
        The size of a refutation in the loss's units, where it can be expressed in them.
    details : mapping
        The numbers in `message`, and the curves that the plots draw.

    See Also
    --------
    AssumptionChecks : The findings of `check_assumptions` or `check_series`.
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
        """Whether the data contradict the declared rate, or stationarity or the period."""
        return self.verdict == REFUTED

    def __str__(self) -> str:
        return printable(describe_finding(self))

    __repr__ = printable_repr


def describe_finding(finding: Finding) -> str:
    """Return a finding as a sentence, with its text as it was stored."""
    return f"{finding.check.capitalize()} in the {finding.subject}: {finding.message}"


@stored
@dataclass(frozen=True)
class AssumptionChecks:
    """The findings of `check_assumptions` or `check_series`.

    Index it by check and subject: ``checks["drift", "target"]``.

    Attributes
    ----------
    findings : tuple of Finding
        The outcome of each test.
    level : float
        The chance of any false alarm, among all the findings, that the tests allow themselves.
    slack : float or None
        The bound's margin: the bound minus the measured loss. Compare each finding's `effect` with
        it.
    notes : tuple of str
        Which losses were used, and anything else that limits the findings.
    conflicts : tuple of str
        Plain contradictions of the certificate: targets outside the range, later losses that
        jump above the bound, or overlapping lags that the rate ignores.

    See Also
    --------
    check_assumptions : Test the target and the model's losses for excess dependence, drift and
        seasonality.
    check_series : Run the tests of `check_assumptions` on a series alone, before any model is
        fitted.
    estimate_mixing : Estimate a series' mixing rate, as a guide to the one that you declare.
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

    @property
    def untested(self) -> tuple[str, ...]:
        """The assumptions, of "stationarity" and "mixing", that could not be tested.

        Under a periodic rate, "stationarity" stands for a distribution that repeats with the
        period. A result is clean only if this is empty and `refuted` is False.
        """
        run = {finding.check for finding in self.findings if finding.verdict != NOT_TESTED}
        return tuple(name for name, checks in CHECKS_OF.items() if run.isdisjoint(checks))

    def __getitem__(self, key: tuple[str, str]) -> Finding:
        by_key = {(finding.check, finding.subject): finding for finding in self.findings}
        if key not in by_key:
            raise KeyError(f"There is no finding {key!r}. Use one of {list(by_key)}.")
        return by_key[key]

    def __str__(self) -> str:
        lines = [describe_untested(self)] if self.untested else []
        lines += [f"[{finding.verdict}] {finding}" for finding in self.findings]
        lines += [f"[{REFUTED}] {conflict}" for conflict in self.conflicts]
        return printable("\n".join([*lines, *self.notes, CANNOT_PROVE]))

    __repr__ = printable_repr

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data."""
        return {"format_version": format_version("check")} | asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "AssumptionChecks":
        """Rebuild the result from the output of `to_dict`.

        Fields that contradict each other raise a ValueError.

        Parameters
        ----------
        data : dict
            The unchanged output of `to_dict`.
        """
        try:
            data = migrate("check", data, data.get("format_version", 1))
            findings = tuple(Finding(**item) for item in data["findings"])
            texts = tuple(data["notes"]), tuple(data["conflicts"])
            checks = cls(findings, data["level"], data["slack"], *texts)
            refuse_contradictions("check", _contradictions(checks))
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(
                f"data is not a complete result of the checks ({error!r}). Pass the unchanged "
                "output of to_dict."
            ) from error
        return checks


def describe_untested(checks: AssumptionChecks) -> str:
    """Say which assumptions could not be tested and why, or return an empty string."""
    if not checks.untested:
        return ""
    periodic = any("declared_period" in finding.details for finding in checks.findings)
    openings: dict[tuple[str, ...], str] = {
        ("stationarity",): f"{'Periodicity' if periodic else 'Stationarity'} could not be tested",
        ("mixing",): "The declared rate could not be tested",
    }
    opening = openings.get(checks.untested, "No assumption could be tested")
    if all(finding.message == CONSTANT for finding in checks.findings):
        return f"{opening}: the values do not vary."
    if all(finding.message == REPEATING for finding in checks.findings):
        return f"{opening}: the values do not vary within a phase."
    return f"{opening}: the rows are too few for the declared rate."


def _contradictions(checks: AssumptionChecks) -> Iterator[str]:
    if not (is_number(checks.level) and 0 < checks.level < 1):
        yield f"level is {checks.level!r}, which is not between 0 and 1"
    names = [name for group in CHECKS_OF.values() for name in group]
    whole = [sorted((name, subject) for name in names for subject in group) for group in _SUBJECTS]
    if sorted((finding.check, finding.subject) for finding in checks.findings) not in whole:
        yield "findings are missing or repeated"
    for finding in checks.findings:
        p_value, verdict = finding.p_value, NOT_TESTED
        if p_value is not None:
            verdict = NOT_REFUTED if p_value > checks.level else REFUTED
        if finding.verdict != verdict or (p_value is not None and (p_value < 0 or p_value > 1)):
            yield (
                f"{finding.check} in the {finding.subject} is {finding.verdict!r}, with a p-value "
                f"of {p_value!r}"
            )
