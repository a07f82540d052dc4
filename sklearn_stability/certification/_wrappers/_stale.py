"""The ways in which a pipeline's steps may no longer be those that its model was fitted behind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sklearn.frozen import FrozenEstimator

from sklearn_stability._utils import last_fit_failed
from sklearn_stability.certificate import FROM_DATA, Assumption
from sklearn_stability.certification._mixin import FITTED_AS_ONE
from sklearn_stability.certification._wrappers._contents import held_objects, list_contents
from sklearn_stability.certification._wrappers._side_channels import cache_assumptions
from sklearn_stability.certification._wrappers._steps import all_steps, leading_steps, learned

_FAILED_FIT = Assumption(
    "failed_fit",
    FROM_DATA,
    "The latest fit failed part of the way through the pipeline. Its first steps may have been "
    "refitted, while the model is still the earlier one.",
    "Fit the whole pipeline again. To keep a model in case its refit fails, fit a clone of it.",
)
# A step from elsewhere keeps no record of having failed.
_NO_FAILED_FIT = replace(
    FITTED_AS_ONE,
    name="no_failed_fit",
    statement="No later fit of the pipeline has failed.",
    proviso=f"{FITTED_AS_ONE.proviso} (even by a fit that failed)",
)


def stale_steps(pipelines: Sequence[Any], core: Any) -> Iterator[Assumption]:
    """Yield an assumption for each way that applies to the pipelines around a model."""
    steps = list(all_steps(leading_steps(pipelines)))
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
    cached = [pipeline.steps[:-1] for pipeline in pipelines if pipeline.memory is not None]
    yield from cache_assumptions(cached + list_contents(parts).cached_steps)
