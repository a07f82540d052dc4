"""Find the fields of a stored report that contradict each other."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from sklearn_stability._utils import agree, is_number
from sklearn_stability.certificate import before_root
from sklearn_stability.report._content import ReportContent


def contradictions(report: ReportContent, stored: Mapping[str, Any]) -> Iterator[str]:
    """Yield what no report that this library wrote could have."""
    certificate, limit = report.certificate, report.limit
    if limit is not None and not (is_number(limit) and 0 < limit < math.inf):
        yield f"limit is {limit!r}, which is not a positive number"
    if len(stored["doubts"]) != len(report.doubts):
        yield "doubts do not match the findings"
    # The first release also gave a pass when an assumption could not be tested.
    was_a_pass = (
        report.verdict == "inconclusive"
        and certificate.status == "certified"
        and not (certificate.vacuous or report.doubts)
    )
    if stored["verdict"] != report.verdict and not (was_a_pass and stored["verdict"] == "pass"):
        yield f"verdict is {stored['verdict']!r}, but the other fields give {report.verdict!r}"
    if not _advice_fits_limit(report):
        yield "limit is not the one that the advice was written for"

    slack, mean = report.checks.slack, before_root(certificate)
    if slack is None or not agree(slack, mean.value - mean.empirical_risk):
        yield "the checks belong to another certificate"
    if report.data["n_rows"] != certificate.parameters["n_rows"]:
        yield "the data and the certificate have different numbers of rows"
    if not any(
        item.delta == certificate.delta
        and agree(item.value, certificate.value)
        and item.assumptions == certificate.assumptions
        for item in report.by_delta
    ):
        yield "by_delta does not hold the report's own certificate"
    if len(report.slowdowns) != len(report.by_slowdown) or 1 not in report.slowdowns:
        yield "slowdowns do not match by_slowdown"
    backtest = report.backtest
    if backtest is not None and stored["backtest"]["n_breaches"] != backtest.n_breaches:
        yield "the back-test's n_breaches does not match its origins"


def _advice_fits_limit(report: ReportContent) -> bool:
    """Advice always quotes its goal, which is the limit or else the worst possible loss."""
    certificate = report.certificate
    goal = min(report.limit or math.inf, certificate.cap)
    if (report.limit is None and not certificate.vacuous) or not 0 < goal < math.inf:
        return not report.advice
    return f"{goal:g}" in re.findall(r"\d+(?:\.\d+)?(?:e[+-]\d+)?", " ".join(report.advice))
