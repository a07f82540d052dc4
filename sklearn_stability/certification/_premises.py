"""Put into words everything that a certificate rests on."""

from dataclasses import replace
from typing import Any

import numpy as np

from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._methods._base import KNOWN_FEATURES, Method
from sklearn_stability.certification._overlap import overlap_assumptions
from sklearn_stability.certification._panels import layout_assumptions, with_shared_times
from sklearn_stability.certification._periods import grid_assumptions, hole_assumptions
from sklearn_stability.certification._request import Deployment, Request
from sklearn_stability.certification._windows import window_assumptions
from sklearn_stability.certification._wrappers._calendar_use import calendar_assumptions
from sklearn_stability.mixing import Mixing, split_panel
from sklearn_stability.timeseries import Clock

_MISSING_ROWS = Assumption(
    "missing_rows",
    DECLARED,
    "Which rows are missing, or were dropped for a missing value, does not depend on the values. "
    "Nor does their order, even among rows of one time.",
    proviso="no row is a copy or was sorted by its values, and which rows are missing does not "
    "depend on the values",
)
_REAL_TARGETS = Assumption(
    "real_targets",
    DECLARED,
    "The targets are in the same order as the rows, and every one was observed. None was masked, "
    "filled in or interpolated, even in a row of weight 0.",
    proviso="the targets were given in the same order as the rows, and all were observed (not "
    "masked or filled in, even at weight 0)",
)
_SAME_FORM = Assumption(
    "same_form",
    DECLARED,
    "New rows reach the model in the form of the fit. A step may read columns by position, and "
    "may treat sparse and dense input differently.",
    proviso="new rows come in the same form as in the fit (the same columns in the same order and "
    "units, and sparse or dense alike)",
)
_OWN_SEEDS = Assumption(
    "seeds",
    DECLARED,
    "The model's random draws are independent of the rows. In a simulation, a step that shares the "
    "data's seed may draw the tested rows themselves.",
    proviso="no seed of the model was also used to generate the rows",
)
_FIXED_LENGTH = Assumption(
    "fixed_length",
    DECLARED,
    "Where the rows start and end does not depend on their values or on those of the next rows, as "
    "it would for events that are cut off at a date, or for a refit after an alarm.",
    proviso="where the rows start and end did not depend on the values (as it would for a refit "
    "after an alarm, or events cut off at a date)",
)
_FORECASTS_MADE = Assumption(
    "missing_rows",
    DECLARED,
    "Which rows are in the record, for any time, series or horizon, does not depend on the actuals "
    "or the errors. Merging tables or building lags may have dropped those with a missing actual.",
    proviso="which rows are in the record does not depend on the actuals or the errors",
)


def all_assumptions(
    evidence: Evidence,
    deployment: Deployment,
    request: Request,
    method: Method,
    premises: tuple[Assumption, ...],
    n_candidates: int,
) -> tuple[Assumption, ...]:
    """Return the method's `premises`, with those about the process and the wrappers."""
    clock, mixing = evidence.clock or deployment.clock, request.mixing
    # A step and the model may have read the same index.
    assumed = tuple(dict.fromkeys((*premises, *deployment.assumptions)))
    assumed = tuple(_in_target_units(item, evidence, deployment) for item in assumed)
    return (
        *_process_assumptions(mixing, clock, method.about),
        *with_shared_times(assumed, mixing, clock),
        *calendar_assumptions((evidence.cycle, *deployment.cycles), mixing, clock),
        *hole_assumptions(mixing, clock, evidence.skips_rows or deployment.skips_rows),
        *overlap_assumptions(evidence.overlap, mixing, clock),
        *_early_rows_assumptions(evidence, deployment),
        *window_assumptions(request, clock, evidence),
        _selection_assumption(n_candidates),
    )


def _in_target_units(assumption: Assumption, evidence: Any, deployment: Deployment) -> Assumption:
    """Restate a range that was declared behind a target transform as a range of the user's y."""
    if assumption.name != "target_range" or assumption.standing != DECLARED:
        return assumption
    scale, shift = np.array(deployment.target_scale), np.array(deployment.target_shift)
    if (scale == 1).all() and not shift.any():
        return assumption
    ends = np.sort(np.outer([evidence.target.low, evidence.target.high], scale) + shift, axis=0)
    ranges = " and ".join(f"[{low:.10g}, {high:.10g}]" for low, high in ends.T)
    return replace(
        assumption,
        statement=f"{assumption.statement} Before the target transform, that is {ranges}.",
        proviso=f"the target always stays within {ranges}, which is the declared range before the "
        "target transform",
    )


def label_of(mixing: Mixing) -> str:
    """Name a rate, cutting the middle out of a long table of coefficients."""
    text = repr(mixing)
    return text if len(text) <= 120 else f"{text[:64]} … {text[-48:]}"


def _process_assumptions(mixing: Mixing, clock: Clock | None, about: str) -> tuple[Assumption, ...]:
    label = label_of(mixing)
    rate = Assumption("mixing", DECLARED, f"The {about} are no more dependent than {label}.")
    if mixing.estimated:
        rate = Assumption(
            "mixing",
            FROM_DATA,
            "The mixing rate was estimated from data.",
            "Declare a rate that you can defend from what you know of the process.",
        )
    law = "one stationary process"
    in_time, n_series = split_panel(mixing)
    if in_time.period > 1:
        law = f"one process whose distribution repeats every {in_time.period:,} steps"
    statement = f"The {about}, past and future, come from {law}."
    if n_series > 1:
        statement = (
            f"The {n_series:,} series, past and future, together form {law}. They may differ and "
            "depend on each other, and the bound is on the mean of their errors. Which rows are "
            "present does not depend on the values."
        )
    process = Assumption("stationarity", DECLARED, statement), *grid_assumptions(mixing, clock)
    if about == "errors":
        clause = "the forecast, the record's length and the loss were fixed in advance"
        return (
            *process,
            rate,
            Assumption("rows", DECLARED, f"{clause.capitalize()}.", proviso=clause),
            _FORECASTS_MADE,
        )
    return (
        *process,
        *layout_assumptions(mixing, clock),
        _steady_features(in_time.period),
        rate,
        Assumption(
            "rows",
            DECLARED,
            "The rows are distinct observations, and were not picked or prepared by looking at "
            "their values, except by steps that this certificate lists.",
            proviso="outside the model, no setting or feature was fitted or chosen by looking at "
            "these rows, or at related data from their time or later, or at earlier records of the "
            "same items, or at a series that leads them",
        ),
        _MISSING_ROWS,
        _REAL_TARGETS,
        _FIXED_LENGTH,
        KNOWN_FEATURES,
        _SAME_FORM,
        _OWN_SEEDS,
    )


def _steady_features(period: int) -> Assumption:
    law, longer = ("periodic", "longer ") if period > 1 else ("stationary", "")
    clause = (
        f"the features are {law} too, with no {longer}season, trend or counter among them, and "
        "jointly so with the target (its relation to them does not drift)"
    )
    return Assumption("steady_features", DECLARED, f"{clause.capitalize()}.", proviso=clause)


def _early_rows_assumptions(evidence: Evidence, deployment: Deployment) -> tuple[Assumption, ...]:
    """Flag a step fitted on early rows if the model's index or lags show shuffled rows."""
    if not (deployment.early_rows and evidence.disorder):
        return ()
    statement = "The first rows, on which a step was fitted, are not the earliest."
    return (Assumption("early_rows", FROM_DATA, statement, evidence.disorder),)


def _selection_assumption(n_candidates: int) -> Assumption:
    statement = "No other model was tried on these rows, beyond choices that the method covers."
    if n_candidates > 1:
        statement = (
            f"The model was picked from a grid, fixed in advance, that counts as {n_candidates:,} "
            "candidates for this method. δ is divided among them."
        )
    return Assumption("selection", DECLARED, statement)
