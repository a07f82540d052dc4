"""Count the candidates of a fitted search, among which δ must be divided."""

from collections.abc import Hashable, Mapping
from numbers import Number
from typing import Any

from sklearn.model_selection import ParameterGrid

from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss

# These draw up their whole list of candidates before they look at the data.
_FIXED_IN_ADVANCE = (
    "GridSearchCV",
    "RandomizedSearchCV",
    "HalvingGridSearchCV",
    "HalvingRandomSearchCV",
)
# These change which function of the kernel's space is fitted, and PAC-Bayes covers them all.
_FREE_FOR_PAC_BAYES = (
    *("lam", "alpha", "C", "n_components", "kappa", "x_norm_max"),
    *("tol", "max_iter", "shrinking", "cache_size", "memory_budget", "n_jobs", "verbose"),
)


def count_candidates(search: Any, prefix: str | None, loss: str | Loss | None) -> tuple[int, int]:
    """Return the size of the whole grid, and how many kernels and costs it holds.

    `prefix` leads from the searched estimator to the parameters of the certified one.
    """
    kind = type(search)
    # Exact types only, since a subclass is how adaptive searches are written.
    if not (kind.__module__.startswith("sklearn.") and kind.__name__ in _FIXED_IN_ADVANCE):
        raise CertificateError(
            f"{kind.__name__} may choose its candidates by looking at the data, so the bound must "
            "allow for more candidates than those that it tried. Wrap the search in "
            "CertifiedRegressor, or certify its best_estimator_ with n_candidates set to the "
            "size of the whole space."
        )
    # From scikit-learn 1.10 on, a halving search keeps only its last round in cv_results_.
    candidates = list(getattr(search, "all_cv_results_", search.cv_results_)["params"])
    if kind.__name__.startswith("Halving"):
        candidates = _halving_candidates(search, candidates)

    free = set(_FREE_FOR_PAC_BAYES)
    if loss != "epsilon_insensitive":  # only by name does the certified cost take the training ε
        free.add("epsilon")
    ignored = set() if prefix is None else {prefix + name for name in free}
    kernels = {_signature(candidate, ignored) for candidate in candidates}
    return len(candidates), len(kernels)


def _halving_candidates(search: Any, visited: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the first round's candidates, at every level of a resource that is a parameter."""
    if len(visited) != sum(search.n_candidates_):
        raise CertificateError(
            "This halving search does not list all the candidates that it tried, so the bound "
            "cannot allow for the choice among them. Wrap the search in CertifiedRegressor, or "
            "use GridSearchCV."
        )
    first_round = visited[: search.n_candidates_[0]]
    if search.resource == "n_samples":
        return first_round
    levels = ParameterGrid({search.resource: list(search.n_resources_)})
    return [candidate | level for candidate in first_round for level in levels]


def _signature(candidate: Mapping[str, Any], ignored: set[str]) -> Hashable:
    return frozenset(
        (name, _identity(value)) for name, value in candidate.items() if name not in ignored
    )


def _identity(value: Any) -> Hashable:
    """Return a key that is equal only for values that are surely the same. Others count apart."""
    if value is None or isinstance(value, str | Number):
        return type(value).__name__, value
    if isinstance(value, tuple):
        return tuple(_identity(item) for item in value)
    return id(value)
