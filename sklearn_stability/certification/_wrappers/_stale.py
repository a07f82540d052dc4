"""The ways in which `predict` may give a model other features than its fit was given."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from sklearn_stability._utils import last_fit_failed
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._mixin import FITTED_AS_ONE
from sklearn_stability.certification._wrappers._contents import held_objects, list_contents
from sklearn_stability.certification._wrappers._joins import join_assumptions
from sklearn_stability.certification._wrappers._schema import schema_assumptions
from sklearn_stability.certification._wrappers._steps import all_steps, learned

_FRESH_CACHE = Assumption(
    "cache",
    DECLARED,
    "The pipeline's cache knows a function only by its name, and would not notice a change to it.",
    proviso="the pipeline's cache was cleared after the last change to the code of its steps or to "
    "anything that this code reads",
)
_FAILED_FIT = Assumption(
    "failed_fit",
    FROM_DATA,
    "The latest fit failed part of the way through the pipeline. Its first steps may have been "
    "refitted, while the model is still the earlier one.",
    "Fit the whole pipeline again. To keep a model in case its refit fails, fit a clone of it.",
)
_ANY_FORMAT = Assumption(
    "sparse_output",
    DECLARED,
    "A ColumnTransformer chooses sparse or dense output from all its rows, unless its "
    "sparse_threshold is 0. What follows it treats both alike.",
    proviso="what follows a ColumnTransformer treats sparse and dense input alike, if a branch is "
    "sparse",
)
# A step from elsewhere keeps no record of having failed.
_NO_FAILED_FIT = replace(
    FITTED_AS_ONE,
    name="no_failed_fit",
    statement="No later fit of the pipeline has failed.",
    proviso=f"{FITTED_AS_ONE.proviso} (even by a fit that failed)",
)


def stale_features(pipelines: Sequence[Any], core: Any) -> Iterator[Assumption]:
    """Yield an assumption for each way that applies to the pipelines around a model."""
    outer = [step for pipeline in pipelines for step in pipeline.steps[:-1]]
    steps = list(all_steps(outer))
    parts = [step for _, step in steps]
    refitted = [
        (name, step)
        for name, step in steps
        if not isinstance(step, FrozenEstimator) and learned(step)
    ]
    places = dict.fromkeys(held_objects(parts), "a part of a frozen step or a function")
    for name, step in refitted:
        if id(step) in places:
            yield Assumption(
                "shared_step",
                FROM_DATA,
                f"The step {name!r} is one object with {places[id(step)]}, so its second fit "
                "replaced its first.",
                "Give each place its own object, for example with sklearn.base.clone.",
            )
        places.setdefault(id(step), f"the step {name!r}")
    if refitted:
        yield _FAILED_FIT if any(map(last_fit_failed, [*parts, core])) else _NO_FAILED_FIT
    transformers = [step for _, step in outer]
    has_custom_code = bool(list_contents(transformers).custom_code)
    yield from join_assumptions(transformers, core)
    yield from schema_assumptions(transformers, has_custom_code)
    if _may_switch_format(outer, core):
        yield _ANY_FORMAT
    if get_tags(core).input_tags.pairwise:
        yield from _steps_on_a_kernel(outer)
    is_cached = any(
        isinstance(part, Pipeline) and part.memory is not None for part in (*pipelines, *parts)
    )
    if is_cached and has_custom_code:
        yield _FRESH_CACHE


def _may_switch_format(steps: list[tuple[str, Any]], core: Any) -> bool:
    """Whether a ColumnTransformer's choice of format can reach more than a kernel model."""
    is_wrapper = hasattr(core, "estimators_")
    last = None if is_wrapper or not steps else steps[-1][1]
    return any(
        isinstance(step, ColumnTransformer) and step.sparse_threshold > 0 and step is not last
        for _, step in all_steps(steps)
    )


def _steps_on_a_kernel(steps: list[tuple[str, Any]]) -> Iterator[Assumption]:
    for name, step in all_steps(steps):
        on_entries = type(step) is FunctionTransformer and not list_contents(step).custom_code
        if not (on_entries or type(step) is Pipeline):
            yield Assumption(
                "kernel_step",
                FROM_DATA,
                f"The step {name!r} comes before a precomputed kernel, and may mix the entries of "
                "a row. A row of the fit holds its own diagonal entry, and a new row does not.",
                "Leave the step out, and pass the model the plain kernel matrix.",
            )
            return
