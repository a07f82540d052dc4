"""Warn when choosing by the bound has picked a model that clearly forecasts worse than another."""

import warnings
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from sklearn_stability._utils import FloatArray, describe
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.certification._evidence._references import N_BLOCKS, block_edges
from sklearn_stability.certification._issue import inner_losses
from sklearn_stability.certification._wrappers._unwrap import Unwrapped
from sklearn_stability.exceptions import CertificateWarning
from sklearn_stability.losses import Loss

# A rival must err this much less overall, and less on all test blocks but one.
_CLEARLY = 1.2


def reference_errors(model: Unwrapped, loss: str | Loss | None) -> FloatArray | None:
    """Return the references' mean loss on each test block, if they have been fitted."""
    evidence: Any = model.evidence
    references = evidence.cache.get(("references", model.deployment.early_rows))
    if references is None:
        return None
    costs = enumerate(inner_losses(evidence, loss, model.deployment))
    means = [[part.mean() for part in references.losses(evidence, cost, k)] for k, cost in costs]
    return np.asarray(np.mean(means, axis=0))


def describe_defeat(errors: Mapping[str, FloatArray], chosen: str) -> str:
    """Say which candidate clearly beats the chosen one on the test blocks, if any does."""
    rival = min(errors, key=lambda name: errors[name].mean())
    own, other = errors[chosen], errors[rival]
    if own.mean() <= _CLEARLY * other.mean() or np.count_nonzero(own <= other) > 1:
        return ""
    ratio = own.mean() / max(other.mean(), 1e-300)
    return (
        f"The bound chose {chosen}, which errs {ratio:.3g} times as much as {rival} on later test "
        "blocks. With few rows for the declared dependence, the bound favours models that are too "
        "simple. It still holds, but for a better forecast choose by cross-validation with "
        "GapTimeSeriesSplit."
    )


def warn_if_search_chose_badly(model: Unwrapped, loss: str | Loss | None) -> None:
    """Compare the winner of a search by the bound with the candidates that have its features."""
    evidence = model.evidence
    searches = [place for place, layer in enumerate(model.layers) if layer.kind == "search"]
    if not searches or not isinstance(evidence, KernelEvidence):
        return
    search, inner = model.layers[searches[-1]].estimator, model.layers[searches[-1] + 1 : -1]
    scorer = (
        search.scoring.get(search.refit) if isinstance(search.scoring, dict) else search.scoring
    )
    if not hasattr(scorer, "request") or get_tags(model.core).input_tags.pairwise:
        return
    if (key := ("defeat", loss)) not in evidence.cache:
        prefix = "".join(f"{layer.inner_name}__" for layer in inner)
        costs = inner_losses(evidence, loss, model.deployment)
        evidence.cache[key] = _compare(model, evidence, search, prefix, costs)
    if evidence.cache[key]:
        warnings.warn(evidence.cache[key], CertificateWarning, stacklevel=3)


def _compare(
    model: Unwrapped, evidence: KernelEvidence, search: Any, prefix: str, costs: list[Loss]
) -> str:
    """Pick the best rival on the early blocks and refit it, as a search keeps only its winner."""
    own_names = {prefix + name for name in model.core.get_params(deep=False)}

    def split(candidate: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        others = {name: value for name, value in candidate.items() if name not in own_names}
        own = {name.removeprefix(prefix): candidate[name] for name in own_names & set(candidate)}
        return repr(others), dict(sorted(own.items()))

    features, chosen = split(search.best_params_)
    candidates = {
        _name(own): own
        for others, own in map(split, search.cv_results_["params"])
        if others == features and own.keys() == chosen.keys()
    }
    X, y, edges = evidence.fit.X, evidence.targets, block_edges(evidence.n_rows, 0)
    y = y[:, 0] if y.ndim == 2 and evidence.n_outputs == 1 else y

    def errors(name: str, n_blocks: int) -> FloatArray:
        found = []
        for start, stop in pairwise(edges[: n_blocks + 1].tolist()):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    fitted = (
                        clone(model.core).set_params(**candidates[name]).fit(X[:start], y[:start])
                    )
                except ValueError:  # as with one class only, or a candidate that never fitted
                    return np.full(n_blocks, np.inf)
            actual, predicted = (
                np.reshape(values, (stop - start, -1)).T
                for values in (y[start:stop], fitted.predict(X[start:stop]))
            )
            outputs = zip(costs, actual, predicted, strict=True)
            found.append(np.mean([cost(*pair) for cost, *pair in outputs]))
        return np.array(found)

    if len(candidates) < 2 or np.any(np.diff(edges) < 1):
        return ""
    early = {name: errors(name, 2).mean() for name in candidates}
    rival, winner = min(early, key=early.__getitem__), _name(chosen)
    if not 1.05 * early[rival] < early[winner] < np.inf:
        return ""
    return describe_defeat({name: errors(name, N_BLOCKS) for name in (winner, rival)}, winner)


def _name(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={describe(value)}" for name, value in settings.items())
