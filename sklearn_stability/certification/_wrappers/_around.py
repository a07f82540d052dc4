"""What the pipelines around a certified estimator add to its certificate, taken as a whole."""

from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from sklearn_stability.certificate import ENFORCED, FROM_DATA, Assumption
from sklearn_stability.certification._mixin import FITTED_AS_ONE
from sklearn_stability.certification._request import Deployment
from sklearn_stability.certification._wrappers._contents import list_contents
from sklearn_stability.certification._wrappers._joins import join_assumptions
from sklearn_stability.certification._wrappers._schema import schema_assumptions
from sklearn_stability.certification._wrappers._stale import stale_steps
from sklearn_stability.certification._wrappers._steps import all_steps, leading_steps

_EITHER_FORMAT = Assumption(
    "sparse_output",
    ENFORCED,
    "A ColumnTransformer chooses sparse or dense output from all its rows, and what follows may "
    "treat the two differently. So each counts as a candidate, unless its sparse_threshold is 0.",
)


def around(pipelines: Sequence[Any], core: Any) -> Deployment:
    """Return the deployment of a certified estimator in some wrapper, before its single steps."""
    steps = leading_steps(pipelines)
    transformers = [step for _, step in steps]
    has_custom_code = bool(list_contents(transformers).custom_code)
    n_formats = 2 ** _count_format_choices(steps, core)
    assumptions = (
        *core._own_assumptions(),
        FITTED_AS_ONE,
        *stale_steps(pipelines, core),
        *join_assumptions(transformers, core),
        *schema_assumptions(transformers, has_custom_code),
        *([_EITHER_FORMAT] if n_formats > 1 else []),
        *(_steps_on_a_kernel(steps) if get_tags(core).input_tags.pairwise else ()),
    )
    return Deployment(n_formats, n_formats, assumptions=assumptions)


def _count_format_choices(steps: list[tuple[str, Any]], core: Any) -> int:
    """Count the ColumnTransformers whose choice of format can reach more than a built-in kernel."""
    may_tell = hasattr(core, "estimators_") or callable(getattr(core, "kernel", None))
    last = None if may_tell or not steps else steps[-1][1]
    return sum(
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
