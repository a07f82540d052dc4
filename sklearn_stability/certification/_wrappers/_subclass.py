"""A subclass may predict something other than what its parent certifies."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._contents import is_library_code

_PREDICTING = ("predict", "decision_function", "_predict", "_combine", "_evaluate")


def subclass_assumptions(estimator: Any) -> tuple[Assumption, ...]:
    """Return the assumptions that are needed because the estimator is a user's own subclass."""
    classes, name = type(estimator).__mro__, type(estimator).__name__
    for method in _PREDICTING:
        owners = [owner for owner in classes if method in vars(owner)]
        replaced = method in vars(estimator) or (owners and not is_library_code(owners[0]))
        # FrozenEstimator defines no predict, but hands the call on.
        has_parent = isinstance(estimator, FrozenEstimator) or any(map(is_library_code, owners))
        if replaced and has_parent:
            statement = f"{name} replaces its parent's {method}, and the bound is about the parent."
            remedy = "Wrap it in CertifiedRegressor or CertifiedClassifier, which test any predict."
            return (Assumption(f"subclass:{name}", FROM_DATA, statement, remedy),)
    if is_library_code(estimator):
        return ()
    clause = f"unverified class {name} fits and predicts as its parent does"
    return (Assumption(f"subclass:{name}", DECLARED, f"The {clause}.", proviso=f"the {clause}"),)


def has_own_fit_transform(step: Any) -> bool:
    """Whether a pipeline's fit runs custom code that its predictions do not."""
    owners = [owner for owner in type(step).__mro__ if "fit_transform" in vars(owner)]
    return "fit_transform" in vars(step) or not all(map(is_library_code, owners))
