"""The ways in which later rows could reach a fold's model other than through its fold."""

import warnings
from collections.abc import Iterator
from numbers import Integral, Number
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import TimeSeriesSplit

from sklearn_stability._utils import row_count
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._calendar_use import READS_NO_LABELS
from sklearn_stability.certification._wrappers._contents import (
    SHARED_INPUT,
    Contents,
    list_contents,
)
from sklearn_stability.certification._wrappers._layers import final_step

# Any other text may be the path of a model that was fitted on later rows.
_TAKE_TEXT = ("categorical_feature", "feature_name", "eval_metric", "logging_level", "verbose")
# Any other list may hold documents or labels of later rows.
_TAKE_LISTS = (*_TAKE_TEXT, "cat_features", "text_features", "embedding_features")
# Shorter arrays are taken for settings, such as a weight for each feature.
_SHORTEST_TABLE = 50
_CUSTOM_FOLDS = Assumption(
    "custom_folds",
    DECLARED,
    "The folds come from outside the library, and keep or drop no row for its values.",
    proviso="the unverified folds were chosen without looking at the values, or at times that "
    "depend on them (as those of events may)",
)
_NO_LEAD = Assumption(
    "no_lead",
    DECLARED,
    "The declared rate holds for the rows together with their weights and folds.",
    proviso="no weight or choice of folds says more about later rows than the rate allows, even "
    "if it was known at the time (as bookings and plans are)",
)
_ESTIMATED_RATE = Assumption(
    "estimated_setting",
    FROM_DATA,
    "A splitter or a part of the model holds an estimated rate, so the tested rows may have helped "
    "to choose its folds or its settings.",
    "Give it a declared rate. A splitter can also do without one.",
)


def side_channels(
    estimator: Any, contents: Contents, cv: Any, params: dict[str, Any], n_rows: int
) -> Iterator[Assumption]:
    """Yield an assumption for everything that a fit is handed and is not known to be harmless."""
    for name, value in params.items():
        if not _is_harmless(name.rpartition("__")[2], value, n_rows):
            yield Assumption(
                f"fit_parameter:{name}",
                FROM_DATA,
                f"The fit parameter {name!r} is not known to be harmless: it may hold test rows, "
                "or something that was learned from them.",
                "Leave it out. The estimator may take validation rows from its own training rows, "
                "and a model fitted on earlier rows may be a step inside FrozenEstimator.",
            )
        elif (
            is_weight(name)
            and row_count(value) == n_rows
            and np.ptp(np.asarray(value, dtype=float)) != 0  # true of NaN too
        ):
            yield Assumption(
                f"fit_parameter:{name}",
                DECLARED,
                f"No entry of {name!r} was computed from later rows, as it would be from the "
                "errors of a model that was fitted on all rows.",
                proviso="no row's weight was computed from later rows",
            )
            yield _NO_LEAD
    if not is_known_splitter(cv):
        yield from (_CUSTOM_FOLDS, _NO_LEAD)
    elif list_contents(cv).has_estimated_rate:
        yield _ESTIMATED_RATE
    yield from held_assumptions(contents, n_rows)
    if contents.fitted_models:
        yield Assumption(
            "fitted_part",
            FROM_DATA,
            f"The estimator holds a model that is already fitted ({contents.fitted_models[0]}), "
            "which may have seen the test rows.",
            "Make it an unfitted step, so that each fold fits its own. If it was fitted only on "
            "earlier rows, make it a step inside FrozenEstimator.",
        )
    if contents.shares_input:
        yield SHARED_INPUT
    if contents.has_frozen_part:
        yield Assumption(
            "frozen",
            DECLARED,
            "A frozen part of the model was fitted only on earlier rows of the same process, or "
            "on data that is independent of these rows.",
            proviso="no frozen part of the model has seen data from the time of the first of these "
            "rows or later, in this or any related series, nor earlier data that depends on them "
            "more than the rate allows (such as earlier records of the same items)",
        )
    if contents.custom_code:
        names = ", ".join(contents.custom_code)
        yield Assumption(
            "custom_code",
            DECLARED,
            f"The model runs code that could look at other rows ({names}). That code is assumed to "
            "know nothing of the series but its own training rows and the row that it predicts. "
            "No test can prove this.",
            proviso=f"the unverified code ({names}) uses only its training rows and the row that "
            f"it predicts, {READS_NO_LABELS}, does not overwrite its input, and refers to nothing "
            "that has changed since the fit",
        )
    if isinstance(final_step(estimator), FrozenEstimator):
        warnings.warn(
            "estimator is frozen, so no fold refits it. The certificate is false if it was fitted "
            "on data from the time of these rows or later, in this or any related series, or on "
            "earlier records of the same items. In that case pass it unfrozen.",
            UserWarning,
            stacklevel=4,
        )


def held_assumptions(contents: Contents, n_rows: int) -> Iterator[Assumption]:
    """Yield an assumption for each thing in a model or a step that may remember all the rows."""
    if contents.has_given_folds:
        yield from (_CUSTOM_FOLDS, _NO_LEAD)
    if contents.has_estimated_rate:
        yield _ESTIMATED_RATE
    yield from cache_assumptions(contents.cached_steps)
    if contents.longest_table >= max(n_rows // 2, _SHORTEST_TABLE):
        yield Assumption(
            "held_table",
            FROM_DATA,
            f"The estimator holds or refers to a table of {contents.longest_table:,} rows, which "
            "every fit sees whole, so it may hold test rows.",
            "If it is known before each forecast is made, join it to X as columns instead.",
        )


def cache_assumptions(cached_steps: list[Any]) -> Iterator[Assumption]:
    """Yield an assumption if a cache may hand back what an earlier version of some code fitted."""
    if names := ", ".join(list_contents(cached_steps).custom_code):
        yield Assumption(
            "cache",
            FROM_DATA,
            f"A pipeline's cache knows custom code ({names}) only by its name. So the fit may have "
            "come from an earlier version of that code, which cannot be checked.",
            "Set the pipeline's memory to None, and fit again.",
        )


def is_known_splitter(cv: Any) -> bool:
    """Whether the folds come from positions and times alone."""
    # Other splitters of scikit-learn, such as PredefinedSplit, hold folds that the user chose.
    is_ours = type(cv).__module__.startswith("sklearn_stability.")
    return isinstance(cv, Integral) or type(cv) is TimeSeriesSplit or is_ours


def _is_harmless(name: str, value: Any, n_rows: int) -> bool:
    if value is None or isinstance(value, Number | np.bool_):
        return True
    if isinstance(value, str):
        return name in _TAKE_TEXT
    if row_count(value) == n_rows:  # cut to each fold
        return name == "groups" or is_weight(name)
    is_list = isinstance(value, list | tuple | range)
    return name in _TAKE_LISTS and is_list and all(isinstance(x, str | Integral) for x in value)


def is_weight(name: str) -> bool:
    """Whether a fit parameter of this name weighs the rows."""
    return "weight" in name.rpartition("__")[2]
