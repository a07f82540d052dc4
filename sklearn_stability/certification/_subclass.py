"""A subclass may predict something other than what its parent certifies."""

from typing import Any

from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._contents import is_library_code

_PREDICTING = ("predict", "decision_function", "_predict", "_combine", "_evaluate")


def subclass_assumptions(estimator: Any) -> tuple[Assumption, ...]:
    """Return what a certified estimator or a wrapper adds by being of a user's own class."""
    kind = type(estimator)
    parents = [parent for parent in kind.__mro__ if is_library_code(parent)]
    custom = kind.__mro__[: kind.__mro__.index(parents[0])]
    defined = {name for owner in (estimator, *custom) for name in vars(owner)}
    name = kind.__name__
    if any(method in defined and hasattr(parents[0], method) for method in _PREDICTING):
        return (
            Assumption(
                f"subclass:{name}",
                FROM_DATA,
                f"{name} replaces the way in which {parents[0].__name__} predicts, and the bound "
                "is about the original.",
                "Wrap it in CertifiedRegressor or CertifiedClassifier, which test any predict.",
            ),
        )
    if not custom:
        return ()
    statement = f"{name} fits and predicts as {parents[0].__name__} does."
    proviso = f"the unverified class {statement[:-1]}"
    return (Assumption(f"subclass:{name}", DECLARED, statement, proviso=proviso),)
