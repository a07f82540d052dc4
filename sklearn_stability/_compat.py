"""Permanent names and versions for what users store, and migrations from earlier releases."""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from sklearn_stability._utils import FrozenDict, freeze

Kind = TypeVar("Kind", bound=type)
Migration = Callable[[dict[str, Any]], dict[str, Any]]

_VERSION_KEY = "_stored_version"

#: Modules that pickles and skops files of format 1 name, and who now exports their classes.
_OLD_MODULES = {
    "_plain": "_compat",
    "certification._classifier": "certification",
    "certification._kernel_fit": "certification",
    "certification._regressor": "certification",
    "certification._sequential": "certification",
    "estimators._base": "estimators",
    "model_selection._certify": "certification",
    "model_selection._inverse": "certification",
    "model_selection._lagged": "timeseries",
    "model_selection._observed": "certification",
}


def _add_centre(state: dict[str, Any]) -> dict[str, Any]:
    """In format 1, the kernel regressors had no `center`."""
    if {"kernel", "y_range", "n_components"} <= state.keys():
        state.setdefault("center", None)
        if "evidence_" in state:
            state.setdefault("center_", state["evidence_"].centre)
    return state


def _add_predictions_to_evidence(state: dict[str, Any]) -> dict[str, Any]:
    """In format 1, only the estimator knew its test rows and its labels."""
    evidence = getattr(state.get("evidence_"), "__dict__", {})
    if "lags" in evidence:
        evidence["test_rows"] = state["oof_indices_"]
    if "mistakes" in evidence:
        evidence["labels"] = state["oof_predictions_"]
    if "signs" in evidence:
        evidence["classes"] = state["classes_"]
    return state


#: For each kind of stored data, the steps from version 1 to 2, from 2 to 3, and so on.
MIGRATIONS: dict[str, list[Migration]] = {
    "object": [lambda state: _add_centre(_add_predictions_to_evidence(state))],
    "certificate": [],
    "report": [],
    "record report": [],
    "back-test": [],
    "check": [],
    "gain": [],
    "error limit": [],
    "monitor": [],
    "table of results": [],
}


def format_version(kind: str) -> int:
    """Return the version that this release writes."""
    return len(MIGRATIONS[kind]) + 1


def migrate(kind: str, data: Mapping[str, Any], version: object) -> dict[str, Any]:
    """Bring stored data up to this release's format, refusing a format that it cannot know."""
    if type(version) is not int or not 1 <= version <= format_version(kind):
        raise ValueError(
            f"The stored {kind} has format_version {version!r}, and this release reads up to "
            f"{format_version(kind)}. Pass it unchanged, or upgrade sklearn_stability."
        )
    current = dict(data)
    for step in MIGRATIONS[kind][version - 1 :]:
        current = step(current)
    return current


def stored(cls: Kind) -> Kind:
    """Give a class a versioned state, and store it under the name of its public package."""
    cls.__module__ = cls.__module__.partition("._")[0]
    cls.__getstate__, cls.__setstate__ = _get_state, _set_state  # type: ignore[attr-defined,assignment,method-assign]
    return cls


def install_old_modules() -> None:
    """Make the old paths importable, once the packages that they lead to are."""
    for old, new in _OLD_MODULES.items():
        sys.modules[f"{__package__}.{old}"] = sys.modules[f"{__package__}.{new}"]


def _get_state(self: object) -> dict[str, Any]:
    # Cached values are left out, so that a later release computes them afresh.
    return {_VERSION_KEY: format_version("object")} | {
        name: value
        for name, value in vars(self).items()
        if not isinstance(getattr(type(self), name, None), cached_property)
    }


def _set_state(self: object, state: dict[str, Any]) -> None:
    state = migrate("object", state, state.get(_VERSION_KEY, 1))
    state.pop(_VERSION_KEY, None)
    # skops rebuilds a read-only mapping key by key, which leaves it open.
    vars(self).update({k: freeze(v) if isinstance(v, FrozenDict) else v for k, v in state.items()})
