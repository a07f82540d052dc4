"""Which steps before a certified estimator leave its guarantee whole."""

from collections.abc import Iterable
from typing import Any

from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import PolynomialCountSketch, RBFSampler, SkewedChi2Sampler
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.utils import get_tags

from sklearn_stability.certificate import DECLARED, ENFORCED, FROM_DATA, Assumption
from sklearn_stability.model_selection._row_probe import acts_on_each_row

_REMEDIES = (
    "Fit it on earlier rows, skip mixing.gap() rows, and freeze it with FrozenEstimator; or wrap "
    "the whole pipeline in CertifiedRegressor."
)


def step_assumptions(steps: Iterable[tuple[str, Any]], role: str = "step") -> list[Assumption]:
    """Return an assumption for each named transformer, looking inside composite ones."""
    assumptions = []
    for name, step in steps:
        if step is None or isinstance(step, str):  # "passthrough" or "drop"
            continue
        parts = _parts(step)
        if parts is None:
            assumptions.append(_judge(f"The {role} {name!r} ({type(step).__name__})", name, step))
        else:
            assumptions += step_assumptions(((f"{name}__{n}", part) for n, part in parts), role)
    return assumptions


def _parts(step: Any) -> list[tuple[str, Any]] | None:
    if type(step) is Pipeline:
        return list(step.steps)
    if type(step) is FeatureUnion:
        return list(step.transformer_list)
    if type(step) is ColumnTransformer:
        # A function may pick columns by their values. This one looks only at names and dtypes.
        selectors = [columns for _, _, columns in step.transformers if callable(columns)]
        if all(type(selector) is make_column_selector for selector in selectors):
            return [(name, part) for name, part, _ in step.transformers_]
    return None


def _judge(subject: str, name: str, step: Any) -> Assumption:
    key = f"step:{name}"
    if isinstance(step, FrozenEstimator):
        return Assumption(
            key,
            DECLARED,
            f"{subject} is frozen, and was fitted on rows that are independent of the certified "
            "ones. If they end only b rows earlier, the chance of failure grows by β(b + 1).",
            proviso="the frozen steps were fitted on independent rows",
        )
    if not _is_stateless(step):
        return Assumption(key, FROM_DATA, f"{subject} was fitted on the certified rows.", _REMEDIES)
    statement = f"{subject} learns nothing from the data, and acts on each row alone."
    if type(step).__module__.startswith("sklearn.") and not getattr(step, "func", None):
        return Assumption(key, ENFORCED, statement)
    verdict = acts_on_each_row(step)
    if verdict is False:
        return Assumption(
            key,
            FROM_DATA,
            f"{subject} lets one row affect the output for another.",
            "Make it act on each row alone, and build lags with make_lagged before the pipeline.",
        )
    if verdict:
        return Assumption(key, DECLARED, f"{statement} It did so on made-up rows.")
    proviso = f"the step {name!r} acts on each row alone"
    return Assumption(key, DECLARED, f"{statement} This could not be tried.", proviso=proviso)


def _is_stateless(step: Any) -> bool:
    kind = type(step)
    if kind in (PolynomialFeatures, PolynomialCountSketch, SkewedChi2Sampler):
        return True  # their fit reads only the number of features
    if kind is RBFSampler:
        return bool(step.gamma != "scale")
    if kind is StandardScaler:
        return not (step.with_mean or step.with_std)
    if kind in (OneHotEncoder, OrdinalEncoder):
        grouped = step.min_frequency is not None or step.max_categories is not None
        return not (isinstance(step.categories, str) or grouped)
    # A subclass inherits the tag even if it adds a fit of its own.
    learned = {name for name in vars(step) if name.endswith("_")}
    if learned - {"n_features_in_", "feature_names_in_"}:
        return False
    return hasattr(step, "__sklearn_tags__") and not get_tags(step).requires_fit
