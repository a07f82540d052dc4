"""Decide which steps before a certified estimator keep its guarantee valid."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import SparseCoder
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.kernel_approximation import PolynomialCountSketch, RBFSampler, SkewedChi2Sampler
from sklearn.preprocessing import (
    KernelCenterer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    SplineTransformer,
    StandardScaler,
)
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from sklearn_stability.certificate import DECLARED, ENFORCED, FROM_DATA, Assumption
from sklearn_stability.certification._methods._base import TIME_ORDER
from sklearn_stability.certification._request import Deployment
from sklearn_stability.certification._wrappers._calendar_use import READS_NO_LABELS
from sklearn_stability.certification._wrappers._contents import (
    SHARED_INPUT,
    list_contents,
)
from sklearn_stability.certification._wrappers._cuts import cut_assumptions
from sklearn_stability.certification._wrappers._early_fit import EarlyFit
from sklearn_stability.certification._wrappers._rounding import (
    integer_assumptions,
    rounding_assumption,
)
from sklearn_stability.certification._wrappers._row_probe import (
    acts_on_each_row,
    cycle_read_by_step,
)
from sklearn_stability.certification._wrappers._side_channels import held_assumptions
from sklearn_stability.certification._wrappers._steps import NOT_FITTED, learned, single_steps
from sklearn_stability.certification._wrappers._subclass import has_own_fit_transform
from sklearn_stability.exceptions import CertificateError

_STEP_REMEDY = (
    "Write EarlyFit({0}(...)) in its place, which fits it on the first quarter of the rows only. "
    "Or freeze one that was fitted on earlier rows with FrozenEstimator, or wrap the whole "
    "pipeline in CertifiedRegressor."
)
# TransformedTargetRegressor cannot take a FrozenEstimator.
_TARGET_REMEDY = (
    "Wrap the whole model in CertifiedRegressor, whose y_range is in your own units. Or write "
    "EarlyFit({0}(...)) in its place, which fits it on the first quarter of the rows only, or fit "
    "it on earlier rows and pass func=scaler.transform and inverse_func=scaler.inverse_transform. "
    "y_range is then in the transformed units, and must still cover every possible target, even "
    "a spike that those rows did not show."
)
_READ_ONLY_THE_SHAPE = (
    *(PolynomialFeatures, PolynomialCountSketch, SkewedChi2Sampler, SparseCoder),
    *(GaussianRandomProjection, SparseRandomProjection),
)
_FROZEN_PROVISO = (
    "the frozen steps were fitted on other data, independent of these rows and of those to be "
    "forecast"
)


def with_steps(
    deployment: Deployment, steps: Iterable[tuple[str, Any]], n_rows: int, on_target: bool = False
) -> Deployment:
    """Add named transformers to a deployment, looking inside composite ones."""
    assumptions, early_rows, clock = [], deployment.early_rows, deployment.clock
    skips_rows, single = deployment.skips_rows, list(single_steps(steps))
    # These steps get the caller's own X and y, which may be two views of one series.
    overwrites = list_contents([step for _, step in single], is_shared=True).shares_input
    if overwrites and SHARED_INPUT not in deployment.assumptions:
        assumptions.append(SHARED_INPUT)
    for name, step in single:
        assumptions += _judge(name, step, on_target, n_rows)
        if not on_target:
            assumptions += [rounding_assumption(step), *integer_assumptions(step)]
        if type(step) is EarlyFit:
            if step.n_samples_seen_ != n_rows:
                raise CertificateError(
                    f"The step {name!r} was given {step.n_samples_seen_:,} rows and the model "
                    f"{n_rows:,}, so they were not fitted together. Fit the whole pipeline."
                )
            early_rows, clock = max(early_rows, step.n_early_rows_), clock or step._order.clock
            assumptions += [*step._order.assumptions, *cut_assumptions(None, step._order.clock)]
            skips_rows |= step._order.skips_rows
    custom = [step for _, step in single if not on_target and list_contents(step).custom_code]
    return replace(
        deployment,
        assumptions=(*assumptions, *deployment.assumptions),
        early_rows=early_rows,
        clock=clock,
        skips_rows=skips_rows,
        cycles=(*map(cycle_read_by_step, custom), *deployment.cycles),
    )


def _judge(name: str, step: Any, on_target: bool, n_rows: int) -> list[Assumption]:
    key = f"step:{name}"
    subject = f"The {'target transform' if on_target else 'step'} {name!r} ({type(step).__name__})"
    is_early = type(step) is EarlyFit
    if not (is_early or isinstance(step, FrozenEstimator) or _is_stateless(step)):
        if type(step) is ColumnTransformer:
            statement = f"{subject} picks its columns with a function, which may read their values."
            remedy = "List the columns, or use make_column_selector with a pattern."
            return [Assumption(key, FROM_DATA, statement, remedy)]
        remedy = (_TARGET_REMEDY if on_target else _STEP_REMEDY).format(type(step).__name__)
        if isinstance(step, KernelCenterer):  # the first rows of a kernel matrix are not square
            remedy = "Leave it out, or wrap the whole pipeline in CertifiedRegressor."
        return [Assumption(key, FROM_DATA, f"{subject} was fitted on the certified rows.", remedy)]
    if has_own_fit_transform(step) and not on_target:
        statement = (
            f"{subject} has its own fit_transform, so the model may have been certified on other "
            "features than it gets when it predicts."
        )
        remedy = f"Write EarlyFit({type(step).__name__}(...)) in its place, or remove that method."
        return [Assumption(key, FROM_DATA, statement, remedy)]
    contents = list_contents(clone(step.transformer) if is_early else step)
    contents.add_choices(step)
    found = [_judge_early_fit(key, subject, step)] if is_early else []
    found += held_assumptions(contents, n_rows)
    holds_fitted = contents.custom_code and contents.fitted_models  # as in func=scaler.transform
    if contents.has_frozen_part or holds_fitted:
        statement = (
            f"{subject} is frozen, and was fitted on rows that are independent of the certified "
            "ones. If they end only b rows earlier, the chance of failure grows by the mixing "
            "coefficient at lag b + 1."
        )
        found.append(Assumption(key, DECLARED, statement, proviso=_FROZEN_PROVISO))
    if contents.batch_dependent:
        statement = (
            f"{subject} holds {contents.batch_dependent[0]}, whose output for a row can change "
            "with the other rows of its batch."
        )
        remedy = (
            "Replace it, for example with PCA or SimpleImputer. Or wrap the whole pipeline in "
            "CertifiedRegressor, which tests it on the real rows."
        )
        found.append(Assumption(key, FROM_DATA, statement, remedy))
    elif contents.custom_code:
        found.append(_judge_custom_code(key, subject, step, ", ".join(contents.custom_code)))
    statement = f"{subject} learns nothing from the data."
    if type(step) in (OneHotEncoder, OrdinalEncoder, SparseCoder, CountVectorizer):
        found.append(Assumption(key, DECLARED, f"{statement} Its table was fixed in advance."))
    return found or [Assumption(key, ENFORCED, statement)]


def _judge_early_fit(key: str, subject: str, step: EarlyFit) -> Assumption:
    check_is_fitted(step, "n_early_rows_", msg=NOT_FITTED)
    statement = f"{subject} was fitted on the first {step.n_early_rows_:,} rows"
    if step._disorder:
        return Assumption(
            key, FROM_DATA, f"{statement}, which are not the earliest.", step._disorder
        )
    statement += ", which are the earliest. The bound counts only rows that come well after them."
    return Assumption(key, DECLARED, statement, proviso=TIME_ORDER.proviso)


def _judge_custom_code(key: str, subject: str, step: Any, code: str) -> Assumption:
    """Test custom code on made-up rows, which can reveal a leak but not rule one out."""
    verdict = acts_on_each_row(step)
    if verdict is False:
        return Assumption(
            key,
            FROM_DATA,
            f"{subject} lets one row affect the output for another.",
            "Make it act on each row alone or replace it, and build lags with make_lagged before "
            "the pipeline.",
        )
    source = "these rows or from rows that depend on them"
    if type(step) is EarlyFit:
        source += " (apart from its own fit on the early rows)"
    tried = (
        "It passed a test on made-up rows, which is no proof."
        if verdict
        else "This could not be tested."
    )
    return Assumption(
        key,
        DECLARED,
        f"{subject} acts on each row alone, and holds nothing learned from {source}. {tried}",
        proviso=f"the step {key.partition(':')[2]!r} acts on each row alone and the same way in "
        f"the fit as later, holds nothing learned from {source}, does not overwrite its input, "
        f"{READS_NO_LABELS}, "
        f"and refers to nothing that has changed since the fit (its code, {code}, is unverified)",
    )


def _is_stateless(step: Any) -> bool:
    kind = type(step)
    if kind in _READ_ONLY_THE_SHAPE:
        return True
    if kind is RBFSampler:
        return bool(step.gamma != "scale")
    if kind is StandardScaler:
        return not (step.with_mean or step.with_std)
    if kind is SplineTransformer:
        return not isinstance(step.knots, str)
    if kind is MissingIndicator:
        return bool(step.features == "all")
    if kind is CountVectorizer:
        return step.vocabulary is not None
    if kind is SimpleImputer:
        return bool(
            step.strategy == "constant" and step.keep_empty_features and not step.add_indicator
        )
    if kind in (OneHotEncoder, OrdinalEncoder):
        grouped = step.min_frequency is not None or step.max_categories is not None
        return not (isinstance(step.categories, str) or grouped)
    # A subclass inherits the tag even if it adds a fit of its own.
    return (
        not learned(step) and hasattr(step, "__sklearn_tags__") and not get_tags(step).requires_fit
    )
