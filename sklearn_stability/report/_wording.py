"""Put into words what results hold as code: declared rates, durations and lists."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_stability._utils import format_duration, to_nanoseconds
from sklearn_stability.certificate import Certificate

_UNITS = {
    "d": "day",
    "h": "hour",
    "min": "minute",
    "s": "second",
    "ms": "millisecond",
    "us": "microsecond",
    "ns": "nanosecond",
}
_SHAPES = {
    "ExponentialMixing": "fades exponentially",
    "AlgebraicMixing": "fades as a power of their distance",
    "GaussianARMixing": "fades as in a Gaussian autoregression",
    "MarkovMixing": "fades as in a Markov chain",
}


def listed(items: Sequence[str]) -> str:
    """Join words as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: float, noun: str) -> str:
    """Write a count with its noun, in the singular or the plural."""
    return f"{count:,.10g} {noun}{'s' * (count != 1)}"


def quoted(name: str) -> str:
    """Set off a name that the user chose."""
    return f"“{name}”"


def sentence(text: str) -> str:
    """Turn a clause into a sentence."""
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def duration_in_words(span: str) -> str:
    """Write "36h" as "1 day and 12 hours". Other text is returned as it is."""
    nanoseconds = to_nanoseconds(span)
    if nanoseconds is None:
        return span
    parts = re.findall(r"(\d+)([a-z]+)", format_duration(nanoseconds))
    return listed([counted(int(amount), _UNITS[unit]) for amount, unit in parts])


def rate_in_words(certificate: Certificate, step: str | None = None) -> str:
    """Say what the declared rate claims, as a clause. `step` is the time between rows."""
    about = "errors" if certificate.parameters.get("about") == "errors" else "rows"
    rate, overlap, is_panel = certificate.parameters["mixing"], 0, False
    while rate["type"] in ("WindowedMixing", "PeriodicMixing", "PanelMixing"):
        if rate["type"] == "WindowedMixing":
            overlap += rate["lags"] + rate["horizon"] - 1
        is_panel |= rate["type"] == "PanelMixing"
        rate = rate["base"]
    if rate["type"] not in ("IID", "MDependent"):
        return _fading(rate, about)
    reach = rate.get("k", 0) + overlap
    if not reach:
        return (
            f"{about} at different times are independent"
            if is_panel or about == "errors"
            else "the rows are independent of each other"
        )
    distance = counted(reach, "time step" if is_panel else "step")
    if nanoseconds := to_nanoseconds(step):
        distance = duration_in_words(format_duration(reach * nanoseconds))
    return f"{about} more than {distance} apart are independent"


def _fading(rate: Mapping[str, Any], about: str) -> str:
    source = "estimated from the data" if rate["type"] == "EstimatedMixing" else "declared"
    shape = _SHAPES.get(rate["type"], "fades")
    return (
        f"dependence between {about} {shape}, at least as fast as the {source} rate in the appendix"
    )


def without_code(clause: str) -> str:
    """Make an assumption read alone, without the classes and formulas that it cites."""
    clause = re.sub(r"\(its code, .*, is unverified\)", "(its code is unverified)", clause)
    clause = re.sub(r"(?<=unverified code) \(.*\)", "", clause)
    clause = re.sub(r"(step|transform) '([^']+)'(?: \([\w.]+\))?", r"\1 “\2”", clause)
    clause = re.sub(r"^K\(x, x\) ≤ κ² with κ = (\S+) at every x", _kernel_limit, clause)
    clause = re.sub(r"^its features", "the features", clause)
    # Certificates from earlier releases say "it".
    return re.sub(r"^it was given", "the series was given", clause)


def _kernel_limit(found: re.Match[str]) -> str:
    return f"The kernel's values never exceed {float(found[1]) ** 2:.4g}"


def split_claim(certificate: Certificate, step: str | None) -> tuple[str, str]:
    """Return a certificate's claim as two sentences without code: the bound, and its conditions."""
    claim = certificate.claim.partition(", provided that ")[0]
    about = "errors are" if certificate.parameters.get("about") == "errors" else "series is"
    law = f"the {about} stationary (the process does not change over time)"
    if "period" in certificate.parameters:
        law = f"the {about} periodic (the same pattern repeats, and nothing else changes over time)"
    provisos = dict.fromkeys(item.proviso for item in certificate.assumptions if item.proviso)
    if forecast := certificate.parameters.get("forecast"):
        claim = claim.replace(repr(forecast), quoted(forecast))
    conditions = [law, rate_in_words(certificate, step), *map(without_code, provisos)]
    ranges = [a for a in certificate.assumptions if a.name == "target_range"]
    if any(a.standing == "declared" and not a.proviso for a in ranges):
        # Certificates from earlier releases have no such proviso.
        conditions.append("the target always stays within its declared range")
    return sentence(claim), " ".join(map(sentence, conditions))


def spell_durations(text: str) -> str:
    """Write out the duration in a phrase such as "more than 2D apart"."""
    return re.sub(r"(?<=more than ).+?(?= apart)", lambda span: duration_in_words(span[0]), text)
