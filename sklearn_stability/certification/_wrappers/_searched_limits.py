"""A search may pick a setting, but not a hypothesis: no share of δ pays for one that is false."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from sklearn_stability.certificate import FROM_DATA, Assumption

_DECLARATIONS = ("y_range", "kappa", "x_norm_max")


def searched_limits(search: Any, core: Any, prefix: str | None) -> Iterator[Assumption]:
    """Yield an assumption for each limit that the winner may hold more narrowly than a rival.

    `prefix` leads from the search's estimator to the parameters of `core`.
    """
    candidates = getattr(search, "all_cv_results_", search.cv_results_)["params"]
    unchanged = _declarations({"": search.estimator})
    declared = [unchanged | _declarations(candidate) for candidate in candidates]
    rescaled = _rescaled(search.estimator, candidates, prefix)
    for name in _DECLARATIONS:
        own = getattr(core, name, None)
        rivals = [item[name] for item in declared if item.get(name) is not None]
        if own is not None and any(_is_wider(rival, own) for rival in rivals):
            yield Assumption(
                f"searched:{name}",
                FROM_DATA,
                f"The search chose {name}={own!r} over a wider one by looking at these rows, but "
                "the theorem needs it to hold for later rows too.",
                f"Give all candidates the same {name}. If each one's own is sure to hold, certify "
                "best_estimator_ with n_candidates set to the size of the grid.",
            )
        elif own is not None and name in rescaled:
            yield Assumption(
                f"searched:{name}",
                FROM_DATA,
                f"{name}={own!r} applies after a transform, and the search chose "
                f"{rescaled[name]!r} by looking at these rows. So it also chose what that limit "
                "means for your own data.",
                "Put the search inside CertifiedRegressor or CertifiedClassifier. If the limit is "
                "sure to hold for every candidate, certify best_estimator_ with n_candidates set "
                "to the size of the grid.",
            )


def _rescaled(
    estimator: Any, candidates: Sequence[Mapping[str, Any]], prefix: str | None
) -> dict[str, str]:
    """For each limit, name a searched parameter that changes what comes before it, if any does."""
    found: dict[str, str] = {}
    unchanged = estimator.get_params(deep=True)
    for key in dict.fromkeys(key for candidate in candidates for key in candidate):
        values = [candidate.get(key, unchanged.get(key)) for candidate in candidates]
        is_own = prefix is None or key.startswith(prefix)
        if is_own or all(value is values[0] for value in values):
            continue
        if f"{key}__" == prefix and not any(map(_holds_transforms, values)):
            continue  # one bare model in place of another
        holds_model = str(prefix).startswith(f"{key}__") or key.endswith("steps")
        path = key.split("__")
        owners = [estimator, *(unchanged.get("__".join(path[:n])) for n in range(1, len(path)))]
        is_on_target = any(
            isinstance(owner, TransformedTargetRegressor) and part != "regressor"
            for owner, part in zip(owners, path, strict=True)
        )
        if is_on_target or (holds_model and any(map(_holds_target_transform, values))):
            found.setdefault("y_range", key)
        if holds_model or not is_on_target:
            found = {"kappa": key, "x_norm_max": key} | found
    return found


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [part for item in value for part in _parts(item)]
    has_params = hasattr(value, "get_params") and not isinstance(value, type)
    return [value, *value.get_params(deep=True).values()] if has_params else []


def _holds_target_transform(value: Any) -> bool:
    return any(isinstance(part, TransformedTargetRegressor) for part in _parts(value))


def _holds_transforms(value: Any) -> bool:
    return any(isinstance(part, Pipeline | TransformedTargetRegressor) for part in _parts(value))


def _declarations(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the limits among some settings, also those of any estimators that they hold."""
    found: dict[str, Any] = {}
    for value in settings.values():
        if hasattr(value, "get_params") and not isinstance(value, type):
            found |= value.get_params(deep=True)
    names = {key.rpartition("__")[2]: value for key, value in (*found.items(), *settings.items())}
    return {name: names[name] for name in _DECLARATIONS if name in names}


def _is_wider(rival: Any, own: Any) -> bool:
    try:
        theirs, ours = (np.asarray(item, dtype=np.float64).reshape(-1) for item in (rival, own))
        return bool(theirs[-1] > ours[-1] or (len(ours) > 1 and theirs[0] < ours[0]))
    except (TypeError, ValueError, IndexError):  # no fit can have accepted it
        return False
