"""A search may pick a setting, but not a hypothesis: no share of δ pays for one that is false."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sklearn_stability.certificate import FROM_DATA, Assumption

_DECLARATIONS = ("y_range", "kappa", "x_norm_max")


def searched_limits(search: Any, core: Any) -> Iterator[Assumption]:
    """Yield an assumption for each limit that the winner declares more narrowly than a rival."""
    candidates = getattr(search, "all_cv_results_", search.cv_results_)["params"]
    unchanged = _declarations({"": search.estimator})
    declared = [unchanged | _declarations(candidate) for candidate in candidates]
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
