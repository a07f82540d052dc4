"""Look through an estimator's parameters for anything that is not known to be harmless."""

import datetime as dt
import dis
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import NMF, MiniBatchNMF
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.image import PatchExtractor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability.certificate import FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._layers import is_search
from sklearn_stability.mixing import Mixing

SHARED_INPUT = Assumption(
    "shared_input",
    FROM_DATA,
    "A step with copy=False can overwrite the input of another branch, or y if X and y are views "
    "of one array. Whether it does depends on the type of X, so the bound may be about other "
    "predictions or targets than yours.",
    "Set copy=True.",
)
_PLAIN = (
    *(type(None), Number, str, bytes, slice, range, dt.date, dt.timedelta, ModuleType),
    *(np.generic, np.dtype),
)
_LAYOUT = ("columns", "dtypes", "dtype", "shape")
SHAPE_OF_X = {"n_features_in_", "feature_names_in_"}


@dataclass
class Contents:
    """What an estimator holds besides plain settings and the code of scikit-learn or ours."""

    #: The names of functions and classes from anywhere else, and of those that may mix rows.
    custom_code: list[str] = field(default_factory=list)
    #: Those among them that are known to give some rows another output in another batch.
    batch_dependent: list[str] = field(default_factory=list)
    has_frozen_part: bool = False
    #: The names of the models that are already fitted, and are not frozen.
    fitted_models: list[str] = field(default_factory=list)
    #: The length of the longest array, list or table that custom code can reach.
    longest_table: int = 0
    #: Whether a step may overwrite an array that something else reads, as in a union.
    shares_input: bool = False
    has_search: bool = False
    has_estimated_rate: bool = False
    #: Whether a part was given its folds, and does not work them out from positions or times.
    has_given_folds: bool = False
    #: The steps of each pipeline whose fits may come from a cache.
    cached_steps: list[Any] = field(default_factory=list)

    def add_choices(self, fitted: Any) -> None:
        """Add what the searches in a fitted model chose, since a grid can change any setting."""
        for part, is_shared in fitted_parts(fitted) if self.has_search else ():
            winner = getattr(part, "__dict__", {}).get("best_estimator_")
            chosen = list_contents(winner, is_shared=is_shared)
            self.custom_code = sorted({*self.custom_code, *chosen.custom_code})
            self.batch_dependent += chosen.batch_dependent
            self.has_frozen_part |= chosen.has_frozen_part
            self.shares_input |= chosen.shares_input
            self.has_given_folds |= chosen.has_given_folds
            self.cached_steps += chosen.cached_steps


def list_contents(estimator: Any, *, is_shared: bool = False) -> Contents:
    """Search the parameters, and whatever the functions among them refer to.

    `is_shared` says that something else may read the estimator's input after it.
    """
    contents = Contents()
    # Each entry says whether the item lies inside custom code, a fitted model, and a branch.
    pending: list[tuple[Any, bool, bool, bool]] = [(estimator, False, False, is_shared)]
    seen: dict[
        tuple[int, bool, bool], Any
    ] = {}  # keeps the items alive, so that ids are not reused
    while pending:
        item, in_custom, in_fitted, in_branch = pending.pop()
        if isinstance(item, _PLAIN) or (id(item), in_fitted, in_branch) in seen:
            continue
        seen[id(item), in_fitted, in_branch] = item
        if isinstance(item, FrozenEstimator):
            contents.has_frozen_part = True
            pending.append((item.estimator, in_custom, True, in_branch))
            continue
        length = _length(item)
        contents.shares_input |= in_branch and _writes_in_place(item)
        contents.has_search |= is_search(item)
        in_branch |= _forks(item)
        if isinstance(item, Pipeline) and item.memory is not None:
            contents.cached_steps.append(item.steps[:-1])
        contents.has_given_folds |= isinstance(item, PredefinedSplit) or _lists_its_folds(item)
        if not in_fitted:
            contents.has_estimated_rate |= isinstance(item, Mixing) and item.estimated
            contents.longest_table = max(contents.longest_table, (length or 0) * in_custom)
            if _is_fitted_model(item):
                contents.fitted_models.append(name_of(item))
                in_fitted = True
        if length is None and not _is_known(item):
            if not in_custom:
                contents.custom_code.append(name_of(item))
            in_custom = True
        elif _may_depend_on_its_batch(item) and not in_custom:
            contents.custom_code.append(name_of(item))
            contents.batch_dependent.append(name_of(item))
        elif isinstance(item, FunctionTransformer) and not in_custom:
            # Even scikit-learn's own functions, such as `scale`, may mix rows.
            functions = [f for f in (item.func, item.inverse_func) if not _is_elementwise(f)]
            contents.custom_code += map(name_of, functions)
            in_custom = bool(functions)
        pending += [
            (part, in_custom, in_fitted, in_branch and not _is_internal(part, item))
            for part in _parts(item)
        ]
    contents.custom_code = sorted(set(contents.custom_code))
    return contents


def fitted_parts(model: Any) -> Iterator[tuple[Any, bool]]:
    """Yield a fitted model and every estimator in it, each with whether it may share its input."""
    pending = [(model, False)]
    seen: dict[int, Any] = {}  # keeps the items alive, so that ids are not reused
    while pending:
        item, in_branch = pending.pop()
        if id(item) in seen:
            continue
        if isinstance(item, list | tuple | np.ndarray | FunctionType | MethodType | partial):
            parts = _parts(item)
        elif hasattr(item, "fit") and not isinstance(item, type):
            yield item, in_branch
            parts, in_branch = getattr(item, "__dict__", {}).values(), in_branch or _forks(item)
        else:
            continue
        seen[id(item)] = item
        pending += [(part, in_branch) for part in parts if not isinstance(part, _PLAIN)]


def held_objects(estimator: Any) -> set[int]:
    """Return the ids of the objects that frozen parts and custom functions hold or refer to."""
    pending: list[tuple[Any, bool]] = [(estimator, False)]
    seen: dict[tuple[int, bool], Any] = {}
    while pending:
        item, is_held = pending.pop()
        if not (isinstance(item, _PLAIN) or (id(item), is_held) in seen):
            seen[id(item), is_held] = item
            holds = isinstance(item, FrozenEstimator | FunctionType | MethodType | partial)
            pending += [(part, is_held or holds) for part in _parts(item)]
    return {key for key, is_held in seen if is_held}


def is_library_code(item: Any) -> bool:
    """Whether a class, a function or an object's class belongs to scikit-learn or to us."""
    return _package(item) in ("sklearn", "sklearn_stability")


def name_of(item: Any) -> str:
    """Return a short name for a function, a class or an object's class."""
    if isinstance(item, partial):
        return name_of(item.func)
    named = isinstance(item, type) or (callable(item) and hasattr(item, "__name__"))
    return str(item.__name__ if named else type(item).__name__).replace("<lambda>", "a lambda")


def _package(item: Any) -> str:
    owner = item if isinstance(item, type | FunctionType) else type(item)
    return str(owner.__module__).partition(".")[0]


def _is_elementwise(function: Any) -> bool:
    # frompyfunc wraps any Python function, and then has loops for objects only.
    return function is None or (
        isinstance(function, np.ufunc)
        and function.signature is None
        and any("O" not in loop for loop in function.types)
    )


def _is_known(item: Any) -> bool:
    if is_library_code(item) or _is_elementwise(item):
        return True
    if isinstance(item, type):
        return _package(item) in ("builtins", "numpy")  # a dtype
    # Random generators, distributions, caches and time offsets.
    return not callable(item) and _package(item) in ("numpy", "scipy", "joblib", "pandas")


def _may_depend_on_its_batch(item: Any) -> bool:
    """Whether this part of scikit-learn solves for a whole batch at once, or draws at random."""
    if isinstance(item, DummyClassifier):
        return item.strategy in ("stratified", "uniform")
    # It skips its rounds if a whole batch is missing. Importing it would switch on an experiment.
    is_imputer = type(item).__name__ == "IterativeImputer"
    return isinstance(item, NMF | MiniBatchNMF | PatchExtractor) or is_imputer


def _forks(item: Any) -> bool:
    """Whether this is a scikit-learn estimator that may hand one array to several of its parts."""
    if _package(item) != "sklearn" or isinstance(item, Pipeline | TransformedTargetRegressor):
        return False
    if isinstance(item, ColumnTransformer):  # even named columns may be a view of X
        return len(item.transformers) > 1 or item.remainder != "drop"
    return not is_search(item)


def _is_internal(part: Any, owner: Any) -> bool:
    """Whether a scikit-learn estimator made this part itself, to work on its own arrays."""
    if _package(owner) != "sklearn" or not hasattr(owner, "get_params"):
        return False
    return all(part is not setting for setting in owner.get_params(deep=False).values())


def _lists_its_folds(item: Any) -> bool:
    return _length(getattr(item, "__dict__", {}).get("cv")) is not None


def _writes_in_place(item: Any) -> bool:
    copy = getattr(item, "__dict__", {}).get("copy")
    return isinstance(copy, bool | np.bool_) and not copy


def _length(item: Any) -> int | None:
    """Return the length of a container or a table, and None for anything else."""
    if isinstance(item, list | tuple | set | frozenset | Mapping):
        return len(item)
    shape = getattr(item, "shape", None)
    if isinstance(shape, tuple) and not hasattr(item, "fit"):
        return int(shape[0]) if shape else 0
    return None


def _is_fitted_model(item: Any) -> bool:
    if isinstance(item, type):
        return False
    if not hasattr(item, "fit"):
        return hasattr(item, "predict")  # a booster, or a result of statsmodels
    learned = {
        name
        for name, value in getattr(item, "__dict__", {}).items()
        if name.endswith("_") and not name.startswith("_") and value is not None
    }
    settings = item.get_params(deep=False) if hasattr(item, "get_params") else {}
    return bool(learned - SHAPE_OF_X - set(settings))


def _parts(item: Any) -> Iterable[Any]:
    if isinstance(item, Mapping):
        return item.values()
    if isinstance(item, list | tuple | set | frozenset):
        return item
    if isinstance(item, np.ndarray) and item.dtype == object:  # a grid may be one
        return item.flat
    if isinstance(item, partial):
        return item.func, item.args, item.keywords
    if isinstance(item, MethodType):
        return (item.__self__,)
    if isinstance(item, FunctionType):
        return () if is_library_code(item) else _references(item)
    if isinstance(item, type) or _length(item) is not None:
        return ()
    state = dict(getattr(item, "__dict__", {}))
    state.pop("_metadata_request", None)  # it points back to the estimator that was cloned
    if is_library_code(item):
        if _lists_its_folds(item):
            del state["cv"]  # it holds only positions
        # What a fitted model has learned is no setting.
        return [value for name, value in state.items() if name[-1] != "_"]
    return () if _is_known(item) else state.values()


def _references(function: FunctionType) -> Iterator[Any]:
    """Yield a function's defaults, the variables that it encloses and the globals it reads."""
    yield function.__defaults__
    yield function.__kwdefaults__
    code = function.__code__
    enclosed, named = (set(_names_read(code, way)) for way in ("LOAD_DEREF", "LOAD_GLOBAL"))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if name in enclosed:
            with suppress(ValueError):  # a variable that was never set
                yield cell.cell_contents
    for name in sorted(named):
        value = function.__globals__.get(name)
        # Following calls into other modules would search whole libraries.
        if not isinstance(value, FunctionType) or value.__module__ == function.__module__:
            yield value


def _names_read(code: CodeType, operation: str) -> Iterator[str]:
    """Yield the variables that the code reads for more than a table's layout."""
    for instruction, following in pairwise(dis.get_instructions(code)):
        for_layout = following.opname == "LOAD_ATTR" and following.argval in _LAYOUT
        if instruction.opname == operation and not for_layout:
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_read(constant, operation)
