"""List the transformers of a fitted pipeline, looking inside composite ones."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from sklearn_stability.certification._wrappers._contents import SHAPE_OF_X, is_library_code

NOT_FITTED = "The %(name)s before the certified estimator is not fitted. Fit the whole pipeline."


def leading_steps(pipelines: Iterable[Any]) -> list[tuple[str, Any]]:
    """Return the named steps that come before the model in these nested pipelines."""
    return [step for pipeline in pipelines for step in pipeline.steps[:-1]]


def all_steps(steps: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield each named step, and then its parts if it is composite."""
    for name, step in steps:
        if not (step is None or isinstance(step, str)):  # "passthrough" or "drop"
            yield name, step
            yield from all_steps((f"{name}__{inner}", part) for inner, part in _parts(step) or ())


def single_steps(steps: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield the named steps that are not composite."""
    return ((name, step) for name, step in all_steps(steps) if _parts(step) is None)


def _parts(step: Any) -> list[tuple[str, Any]] | None:
    if type(step) is Pipeline:
        return list(step.steps)
    if type(step) is FeatureUnion:
        return list(step.transformer_list)
    if type(step) is ColumnTransformer:
        check_is_fitted(step, "transformers_", msg=NOT_FITTED)
        # A function may pick columns by their values. This one sees only names and dtypes.
        selectors = [columns for _, _, columns in step.transformers if callable(columns)]
        if all(type(selector) is make_column_selector for selector in selectors):
            return [(name, part) for name, part, at in step.transformers_ if not _is_empty(at)]
    return None


def _is_empty(columns: Any) -> bool:
    """Whether a branch has no columns, and so is never fitted or used."""
    chosen = np.asarray(columns)
    return not (chosen.any() if chosen.dtype == bool else chosen.size)


def learned(step: Any) -> set[str]:
    """Return the attributes that a fit may have set, apart from the layout of X."""
    names = {name for name in vars(step) if name.endswith("_")}
    if not is_library_code(step) and hasattr(step, "get_params"):
        others = vars(step).keys() - step.get_params(deep=False).keys()
        # scikit-learn keeps private settings of its own on every estimator, but no arrays.
        names |= {name for name in others if name[0] != "_" or hasattr(vars(step)[name], "shape")}
    return names - SHAPE_OF_X
