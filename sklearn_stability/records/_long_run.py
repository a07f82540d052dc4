"""What is a forecasting procedure's error in the long run?"""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sklearn_stability._utils import Column, FloatArray, is_positive
from sklearn_stability.certificate import DECLARED, ENFORCED, FROM_DATA, Assumption, Certificate
from sklearn_stability.certification import RecordEvidence, Request, issue
from sklearn_stability.exceptions import CertificateError, CertificateWarning
from sklearn_stability.losses import Capped
from sklearn_stability.mixing import split_panel
from sklearn_stability.records._layout import Layout
from sklearn_stability.records._steps import Scoring, count_due
from sklearn_stability.records._sums import Formulas, Sums
from sklearn_stability.timeseries import Clock, rate_in_steps

_STRETCHES, _FEWEST_STEPS = 10, 10

#: Harmless to a gain, a limit or a monitor, which need no stationarity.
EXPANDING_WINDOW = Assumption(
    "expanding_window", ENFORCED, "The training window grows from one refit to the next."
)
_NOT_STATIONARY = Assumption(
    "expanding_window",
    FROM_DATA,
    "The training window grows from one refit to the next, so the errors are not stationary.",
    "Give walk_forward a max_train_size, and start once that window is full. Then widen the rate "
    "by the lags, that window and the time between refits, with mixing.windowed(lags=their sum).",
)
_REFITS = Assumption(
    "refits",
    DECLARED,
    "Any refits use a rolling window, and the declared rate covers the memory that it adds.",
    proviso="any refits use a rolling window, whose memory the declared rate covers",
)


def rolling_window(reach: int) -> Assumption:
    """Note how far back refits make a forecast look, so that a declared rate can be held to it."""
    statement = f"A forecast depends on training rows up to {reach:,} recorded steps before it."
    return Assumption("rolling_window", ENFORCED, statement)


def loss_formulas(actual: str, forecast: str, scoring: Scoring, *in_range: str) -> Formulas:
    """Return what to sum for a forecast's losses. The columns `in_range` must keep to the range."""

    def formulas(column: Callable[[str], Column]) -> dict[str, Column]:
        losses = scoring.loss.formula(column(actual), column(forecast))
        named = {"loss": losses, "made": column(forecast) * 0.0}
        if isinstance(scoring.loss, Capped):
            named["below cap"] = is_positive(losses * -1.0 + scoring.loss.ceiling)
        return named | scoring.outside(column, *in_range)

    return formulas


def certify_steps(
    sums: Sums,
    layout: Layout,
    scoring: Scoring,
    request: Request,
    skip_missing: bool,
    forecast: str,
    assumptions: tuple[Assumption, ...],
) -> Certificate:
    """Return the certificate of the steps that are due."""
    if split_panel(request.mixing)[1] > 1:
        raise CertificateError(
            "mixing is the rate of a panel's rows, but a record's rate counts time steps, however "
            "many series it has. Pass the rate without rows.rate, widened by the lags and by any "
            "training window and time between refits, as in "
            "MDependent(3).windowed(lags=7 + 60 + 10)."
        )
    lag = layout.read_lag(sums.keys["step"], sums.last_target)
    due = slice(count_due(sums, lag, "made", "loss"))
    made, known, total = (
        sums.counts["made"][due],
        sums.counts["loss"][due],
        sums.totals["loss"][due],
    )
    if not known.any():
        raise ValueError(
            f"No forecast of {forecast!r} has its actual yet, so no error can be measured."
        )
    cap, n_missing = scoring.loss.largest(scoring.ends), int((made - known).sum())
    is_growing = EXPANDING_WINDOW in assumptions
    assumptions = tuple(item for item in assumptions if item != EXPANDING_WINDOW)
    assumptions += (_NOT_STATIONARY if is_growing else _refits(assumptions),)
    if scoring.ends is not None:
        clause = "every forecast lies in the range of the actuals"
        assumptions += (
            Assumption("forecast_range", DECLARED, f"{clause.capitalize()}.", proviso=clause),
        )
    if skip_missing:
        clause = "which actuals are missing does not depend on any of the errors"
        assumptions += (Assumption("missing", DECLARED, f"{clause.capitalize()}.", proviso=clause),)
    else:
        total, known = total + cap * (made - known), made
        statement = "No row of the record lacks its actual."
        if n_missing:
            statement = f"Missing actuals ({n_missing:,} in all) count at the worst possible loss."
        assumptions += (Assumption("missing", ENFORCED, statement),)
    kept = np.flatnonzero(known)
    if layout.series is not None or known.max() > 1:
        assumptions += (_judge_mix(known[kept]),)
    inputs = {"forecast": forecast, "n_missing": n_missing, "record_lag": lag}
    inputs["most_per_step"] = int(known.max())
    inputs["mean_per_forecast"] = float(total[kept].sum() / known.sum())
    if "below cap" in sums.totals:
        below, scored = (part["below cap"][due].sum() for part in (sums.totals, sums.counts))
        inputs["share_capped"] = 1 - below / scored
    clock = Clock.read(len(kept), layout.times(sums.keys["step"][kept]))
    if lag > 1 and rate_in_steps(request.mixing, clock).beta(lag - 1) < 0.01:
        warnings.warn(
            f"Steps up to {lag - 1} apart were issued before each other's actuals were known, so "
            "their errors are seldom independent, although mixing declares that they are. Use "
            f"MDependent({lag - 1}) or a slower rate.",
            CertificateWarning,
            stacklevel=3,
        )
    losses = np.minimum(total[kept] / known[kept], cap)
    evidence = RecordEvidence(losses, scoring.loss, cap, clock, assumptions, inputs)
    return issue(evidence, request)


def _refits(assumptions: tuple[Assumption, ...]) -> Assumption:
    notes = [item.statement.lower()[:-1] for item in assumptions if item.name == "rolling_window"]
    if not notes:
        return _REFITS
    return replace(_REFITS, proviso=f"{_REFITS.proviso} ({', or '.join(notes)})")


def _judge_mix(counts: FloatArray) -> Assumption:
    """Steps are stationary only if their mix of series is. A lasting change in size refutes it."""
    stretches = np.array_split(counts, np.clip(len(counts) // _FEWEST_STEPS, 1, _STRETCHES))
    low, high = np.transpose([np.quantile(stretch, [0.1, 0.9]) for stretch in stretches])
    if low.max() > high.min():
        return Assumption(
            "steady_mix",
            FROM_DATA,
            f"The steps have about {high.min():,.0f} forecasts each in one stretch of the record, "
            f"and {low.max():,.0f} in another, so series or horizons joined or left.",
            "Keep only the times that all of them share, or pass by='series' or by='horizon'.",
        )
    clause = "no series or horizon joins or leaves for good, now or later"
    return Assumption("steady_mix", DECLARED, f"{clause.capitalize()}.", proviso=clause)
