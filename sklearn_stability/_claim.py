"""Put a certificate's bound and its conditions into words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_stability._utils import format_bound, format_confidence

_WINDOW = r"\.windowed\(lags=(\d+)(?:, horizon=(\d+))?\)"
_FINITE_MEMORY = re.compile(rf"(?:IID\(\)|MDependent\(k=(\d+)\))(?:{_WINDOW}|\.periodic\(\d+\))*")
_UNITS = {1: " (in the target's units)", 2: " (in the target's units, squared)"}


def describe_bound(
    value: float, delta: float, parameters: Mapping[str, Any], *, rooted: bool
) -> str:
    """Return the main clause of a claim. With `rooted`, the bound is on a squared error's root."""
    label = parameters["loss_label"]
    unit = _UNITS.get(parameters["loss_degree"], "")
    if parameters.get("about") == "errors":
        subject = f"the long-run {label} of {parameters['forecast']!r}"
        subject, unit = subject + _describe_weights(parameters), ""
    elif rooted:
        subject = f"the root of this model's expected squared error {_describe_rows(parameters)}"
        unit = _UNITS[1]
    else:
        subject = f"this model's expected {label} {_describe_rows(parameters)}"
    fraction = " (as a fraction)" if "percentage" in label else ""
    return (
        f"With {format_confidence(delta)} confidence, {subject} is at most "
        f"{format_bound(value)}{unit}{fraction}"
    )


def list_conditions(parameters: Mapping[str, Any], provisos: Sequence[str]) -> list[str]:
    """Return a claim's conditions, starting with the two that every bound rests on."""
    subject = "the series is"
    if parameters.get("n_series", 1) > 1:
        subject = "the series together are"
    elif parameters.get("about") == "errors":
        subject = "its errors themselves are"
    period = parameters.get("period")
    law = f"periodic with a period of {period:,} steps" if period else "stationary"
    clauses = dict.fromkeys(provisos)
    # A clause that also appears with a remark in brackets is said only once.
    once = [c for c in clauses if not any(other.startswith(f"{c} (") for other in clauses)]
    return [f"{subject} {law}", _describe_dependence(parameters), *once]


def join_clauses(clauses: list[str]) -> str:
    """Join conditions so that each one's end is clear, since many hold commas of their own."""
    if len(clauses) < 3 and not any("," in clause for clause in clauses):
        return " and ".join(clauses)
    return "; ".join([*clauses[:-1], f"and {clauses[-1]}"]) if len(clauses) > 1 else clauses[0]


def _describe_rows(parameters: Mapping[str, Any]) -> str:
    """Say which rows a model's bound is about, and how they are averaged."""
    horizon, period = parameters.get("horizon"), parameters.get("period")
    n_series, n_outputs = parameters.get("n_series", 1), parameters["n_outputs"]
    parts = ["on new rows from the same process"]
    if horizon is not None and (period or n_series > 1 or "window_counts_holes" in parameters):
        parts = [f"over the next {horizon // n_series:,} steps", "recorded or not"]
    elif horizon is not None:
        parts = ["on the next row" if horizon == 1 else f"over the next {horizon:,} rows"]
    elif period:
        parts.append("averaged over a whole period with every step weighted alike")
    if n_series > 1:
        parts.append(
            f"averaged over the {n_series:,} series that it was fitted on with each weighted alike"
        )
    if n_outputs > 1:
        parts.append(f"averaged over its {n_outputs} outputs")
    return ", ".join(parts) + "," * (len(parts) > 1)


def _describe_weights(parameters: Mapping[str, Any]) -> str:
    """Say how a record's forecasts are weighted, unless that is simply alike."""
    means = ["within each step"] if parameters.get("most_per_step", 1) > 1 else []
    if parameters.get("period"):
        means.append("over a whole period")
    if not means:
        return ""
    return f", averaged {' and '.join(means)} with every step weighted alike,"


def _describe_dependence(parameters: Mapping[str, Any]) -> str:
    """Return the declared rate as a clause, in plain words where they say exactly the same."""
    label, of_errors = parameters["mixing_label"], parameters.get("about") == "errors"
    subject = "the steps' errors" if of_errors else "the rows"
    # The label is read, since it is the form of the rate that loading checks.
    found = _FINITE_MEMORY.fullmatch(label)
    if found is None:
        return f"{subject} are no more dependent than {label}"
    windows = re.findall(_WINDOW, label)
    reach = int(found[1] or 0) + sum(int(lags) + int(ahead or 1) - 1 for lags, ahead in windows)
    if reach == 0:
        return f"{subject} are independent"
    if of_errors:
        return f"errors more than {reach:,} step{'s' * (reach != 1)} apart are independent"
    return f"rows more than {reach:,} apart are independent"
