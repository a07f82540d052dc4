"""Find steps whose arithmetic differs between a batch and a single row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sklearn_stability._utils import Matrix, count_rows, spread_rows, take_rows
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._contents import fitted_parts, name_of
from sklearn_stability.certification._wrappers._row_probe import changes_alone

_SINGLE_ROWS = 8
_REMEDY = (
    "Lower n_components, or drop any feature that is constant or is a sum or copy of others. If "
    "the features differ greatly in size, scale them first."
)
_SAME_ALONE = Assumption(
    "rounding",
    DECLARED,
    "No step magnifies rounding errors, or treats whole numbers otherwise when they come as "
    "integers.",
    proviso="a row gets the same prediction alone as in a batch, and in any numeric type that it "
    "comes in",
)


def rounding_assumption(fitted: Any) -> Assumption:
    """Assume that rounding is harmless, unless some part keeps a component with no variance."""
    for part, _ in fitted_parts(fitted):
        if _has_null_component(getattr(part, "__dict__", {})):
            statement = (
                f"{name_of(part)} keeps a component that has no variance. Its values are rounding "
                "errors, so a row may get another prediction alone than in a batch."
            )
            return Assumption("rounding", FROM_DATA, statement, _REMEDY)
    return _SAME_ALONE


def single_row_assumptions(step: Any, X: Matrix) -> Iterator[Assumption]:
    """Yield an assumption if a fitted transformer gives some real rows another output alone."""
    if changes_alone(step, take_rows(X, spread_rows(count_rows(X), _SINGLE_ROWS))):
        statement = (
            f"{name_of(step)} gives a row another output alone than in a batch. It mixes rows, or "
            "one of its outputs is only rounding error."
        )
        yield Assumption("single_rows", FROM_DATA, statement, f"Make it act on each row. {_REMEDY}")


def integer_assumptions(step: Any) -> Iterator[Assumption]:
    """Yield an assumption if a step's NumPy function gives integers other results than floats."""
    function, whole = getattr(step, "func", None), np.arange(1, 6)
    if not (isinstance(function, np.ufunc) and function.nin == 1 and "d->d" in function.types):
        return
    with np.errstate(all="ignore"):
        if not np.array_equal(function(whole), function(whole.astype(float)), equal_nan=True):
            yield Assumption(
                "integers",
                FROM_DATA,
                f"{name_of(function)} gives integers other results than floats, and a row of whole "
                "numbers may come as either.",
                "Write a function that converts X to float first.",
            )


def _has_null_component(state: dict[str, Any]) -> bool:
    variances = state.get("explained_variance_")
    if isinstance(whitening := state.get("whitening_"), np.ndarray):  # as in FastICA
        variances = 1 / np.square(whitening).sum(axis=-1)
    if not (isinstance(variances, np.ndarray) and variances.dtype.kind == "f" and variances.size):
        return False
    return bool(variances.min() <= 8 * np.finfo(variances.dtype).eps * variances.max())
