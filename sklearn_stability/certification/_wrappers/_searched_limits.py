"""A search may pick a setting, but not a hypothesis: no share of δ pays for one that is false."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from sklearn_stability.certificate import FROM_DATA, Assumption
from sklearn_stability.certification._mixin import CertifiedMixin
from sklearn_stability.certification._wrappers._layers import final_step

_DECLARATIONS = ("y_range", "kappa", "x_norm_max")
_ON_TARGET = ("transformer", "func", "inverse_func")
_KERNEL_SETTINGS = ("kernel", "gamma", "degree", "coef0", "kernel_params")


def searched_limits(search: Any, core: Any, prefix: str | None) -> Iterator[Assumption]:
    """Yield an assumption for each limit that the winner may hold more narrowly than a rival.

    `prefix` leads from the search's estimator to the parameters of `core`.
    """
    candidates = getattr(search, "all_cv_results_", search.cv_results_)["params"]
    if hasattr(core, "estimator") and prefix is not None:
        candidates = [_outside_wrapper(search.estimator, item, prefix) for item in candidates]
    rescaled = {} if prefix is None else _rescaled(search.estimator, candidates, prefix)
    for name in _DECLARATIONS:
        if (own := getattr(core, name, None)) is None:
            continue
        if _has_wider_rival(search.estimator, candidates, core, name):
            yield Assumption(
                f"searched:{name}",
                FROM_DATA,
                f"The search chose {name}={own!r} over a wider one by looking at these rows, but "
                "the theorem needs it to hold for later rows too.",
                f"Give all candidates the same {name}. If each one's own is sure to hold, certify "
                "best_estimator_ with n_candidates set to the size of the grid.",
            )
        elif name in rescaled:
            yield Assumption(
                f"searched:{name}",
                FROM_DATA,
                f"The search chose {rescaled[name]!r} by looking at these rows, and so also what "
                f"{name}={own!r} means for your own data.",
                "Put the search inside CertifiedRegressor or CertifiedClassifier. If the limit is "
                "sure to hold for every candidate, certify best_estimator_ with n_candidates set "
                "to the size of the grid.",
            )


def _outside_wrapper(
    estimator: Any, candidate: Mapping[str, Any], prefix: str
) -> Mapping[str, Any]:
    """Drop a wrapped model's settings, since what it declares is no premise of its wrapper."""
    holders = [value for key, value in candidate.items() if prefix.startswith(f"{key}__")]
    unchanged = estimator.get_params(deep=True).get(prefix.removesuffix("__"), estimator)
    if any(not isinstance(final_step(item), CertifiedMixin) for item in holders or [unchanged]):
        return candidate  # its "estimator" may be that of a search
    inside = f"{prefix}estimator__"
    return {key: value for key, value in candidate.items() if not f"{key}__".startswith(inside)}


def _has_wider_rival(
    estimator: Any, candidates: Sequence[Mapping[str, Any]], core: Any, name: str
) -> bool:
    own, limits, kernels = getattr(core, name), *(_declared(estimator, n) for n in (name, "kernel"))
    for item in candidates:
        # No limit is the widest of all, except for another kernel, which may need none.
        needs_one = name == "y_range" or core.kernel in (_declared(item, "kernel") or kernels)
        rivals = _declared(item, name) or limits
        if any(needs_one if rival is None else _is_wider(rival, own) for rival in rivals):
            return True
    return False


def _declared(value: Any, name: str) -> list[Any]:
    """Return every value of a limit in an estimator, a list of steps or a candidate's settings."""
    if isinstance(value, Mapping):
        keys = [str(key).rpartition("__")[2] for key in value]
        pairs = list(zip(keys, value.values(), strict=True))
        direct = [item for key, item in pairs if key == name]
        grids = [item for key, item in pairs if key in ("param_grid", "param_distributions")]
        in_grids = [found for grid in grids for found in _in_grid(grid, name)]
        return direct or in_grids or _declared(list(value.values()), name)
    if isinstance(value, list | tuple):
        return [found for item in value for found in _declared(item, name)]
    if isinstance(value, CertifiedMixin):
        return [getattr(value, name)] if hasattr(value, name) else []
    return _declared(value.get_params(deep=False), name) if _has_params(value) else []


def _in_grid(grid: Any, name: str) -> list[Any]:
    parts = [grid] if isinstance(grid, Mapping) else grid
    options = [(k, v) for part in parts for k, v in part.items() if not hasattr(v, "rvs")]
    return _declared([{key: option} for key, values in options for option in values], name)


def _rescaled(
    estimator: Any, candidates: Sequence[Mapping[str, Any]], prefix: str
) -> dict[str, str]:
    """For each limit, name a searched parameter that changes what it applies to, if any does."""
    found: dict[str, str] = {}
    unchanged = estimator.get_params(deep=True)
    settings = [value for candidate in candidates for value in candidate.values()]
    brings_target_transform = _holds(settings, TransformedTargetRegressor)
    for key in dict.fromkeys(key for candidate in candidates for key in candidate):
        values = [candidate.get(key, unchanged.get(key)) for candidate in candidates]
        path = key.split("__")
        if all(value is values[0] for value in values) or path[-1] == "check_inverse":
            continue
        if key.startswith(prefix):
            if path[-1] in _KERNEL_SETTINGS:
                found.setdefault("kappa", key)
            continue
        holds_model = prefix.startswith(f"{key}__") or path[-1] in ("steps", "param_grid")
        is_on_target = _is_target_setting(path, estimator, unchanged)
        may_be = brings_target_transform and any(part in _ON_TARGET for part in path)
        if is_on_target or may_be or (holds_model and _holds(values, TransformedTargetRegressor)):
            found.setdefault("y_range", key)
        is_bare_model = f"{key}__" == prefix and not _holds(values, Pipeline)
        if not is_on_target:
            found.setdefault("kappa", key)
            if not is_bare_model:
                found.setdefault("x_norm_max", key)
    return found


def _is_target_setting(path: list[str], estimator: Any, unchanged: Mapping[str, Any]) -> bool:
    """Whether a parameter surely belongs to a target transform, and not to the features."""
    owners = [estimator, *(unchanged.get("__".join(path[:n])) for n in range(1, len(path)))]
    return any(
        isinstance(owner, TransformedTargetRegressor) and part in _ON_TARGET
        for owner, part in zip(owners, path, strict=True)
    )


def _has_params(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _holds(value: Any, kind: type) -> bool:
    if isinstance(value, kind):
        return True
    if _has_params(value):
        value = value.get_params(deep=False)
    if isinstance(value, Mapping):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(_holds(item, kind) for item in value)


def _is_wider(rival: Any, own: Any) -> bool:
    try:
        theirs, ours = (np.asarray(item, dtype=np.float64).reshape(-1) for item in (rival, own))
        return bool(theirs[-1] > ours[-1] or (len(ours) > 1 and theirs[0] < ours[0]))
    except (TypeError, ValueError, IndexError):  # no fit can have accepted it
        return False
