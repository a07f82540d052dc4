"""Plain, read-only data that survives strict JSON."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import numpy as np

_NON_FINITE = "$float"


class FrozenDict(dict[str, Any]):
    """A dict that refuses changes. Unlike a mapping proxy, it can be pickled."""

    __module__ = "sklearn_stability._compat"

    def __init__(self, content: Mapping[str, Any] | None = None) -> None:
        super().__init__(content or {})
        self._is_loading = content is None  # skops starts from nothing, and adds each key

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("This mapping is read-only. Take a copy with dict(...) to change it.")

    def __setitem__(self, key: str, value: Any) -> None:
        (super().__setitem__ if self._is_loading else self._refuse)(key, value)

    __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type["FrozenDict"], tuple[dict[str, Any]]]:
        return FrozenDict, (dict(self),)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def freeze(value: Any) -> Any:
    """Return a deep read-only copy, with NumPy values turned into Python's own."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple(freeze(item) for item in value)
    return value


def to_strict_json(value: Any) -> Any:
    """Return nested dicts and lists in which infinity is written ``{"$float": "inf"}``."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: to_strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {_NON_FINITE: repr(value)}
    return value


def from_strict_json(value: Any) -> Any:
    """Undo `to_strict_json`."""
    if isinstance(value, Mapping):
        if set(value) == {_NON_FINITE}:
            return float(value[_NON_FINITE])
        return {key: from_strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [from_strict_json(item) for item in value]
    return value


def is_number(value: Any) -> bool:
    """Whether a stored value is a number, which may be infinite."""
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def agree(first: float, second: float) -> bool:
    """Whether two stored numbers are the same, but for rounding."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-300)


def refuse_contradictions(what: str, contradictions: Iterable[str]) -> None:
    """Raise a ValueError that names the first contradiction in stored data, if there is one."""
    for contradiction in contradictions:
        raise ValueError(
            f"The fields of this {what} contradict each other: {contradiction}. It was changed "
            f"after it was written. Load an unchanged copy, or make the {what} again."
        )
