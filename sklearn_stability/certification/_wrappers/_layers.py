"""The one walk from a user's model down to the estimator that predicts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from sklearn_stability._utils import describe


class Layer(NamedTuple):
    """One estimator on the way down."""

    #: "frozen", "pipeline", "target", "search", or "core" for the last.
    kind: str
    estimator: Any
    #: The parameter that holds the next layer.
    inner_name: str = "estimator"


class Search(NamedTuple):
    """The candidates that a fitted search compared."""

    name: str
    scoring: str
    candidates: Sequence[Mapping[str, Any]]
    scores: Sequence[float]
    chosen: int


def layers(estimator: Any) -> Iterator[Layer]:
    """Yield an estimator and each one inside it, taking the fitted copy where there is one."""
    if isinstance(estimator, FrozenEstimator):
        layer, inner = Layer("frozen", estimator), estimator.estimator
    elif isinstance(estimator, Pipeline):
        layer, inner = Layer("pipeline", estimator, estimator.steps[-1][0]), estimator.steps[-1][1]
    elif isinstance(estimator, TransformedTargetRegressor):
        layer = Layer("target", estimator, "regressor")
        inner = getattr(estimator, "regressor_", estimator.regressor)
    elif is_search(estimator):
        layer = Layer("search", estimator)
        inner = getattr(estimator, "best_estimator_", estimator.estimator)
    else:
        yield Layer("core", estimator)
        return
    yield layer
    yield from layers(inner)


def is_search(estimator: Any) -> bool:
    """Whether this picks among candidates, as scikit-learn's searches and their imitations do."""
    looks_like_one = all(hasattr(estimator, name) for name in ("estimator", "refit", "cv"))
    return looks_like_one and not isinstance(estimator, TunedThresholdClassifierCV)


def final_step(estimator: Any) -> Any:
    """Return the estimator at the end of any nested pipelines."""
    return next(layer.estimator for layer in layers(estimator) if layer.kind != "pipeline")


def searches(estimator: Any) -> Iterator[Search]:
    """Yield each fitted search in a model, from the outside in."""
    for kind, search, _ in layers(estimator):
        if kind == "search" and hasattr(search, "best_index_"):
            results, scoring = search.cv_results_, getattr(search, "scoring", None)
            # With several metrics, `refit` names the one that decided.
            keys = [f"mean_test_{search.refit}", *results]
            key = next(key for key in keys if key.startswith("mean_test_") and key in results)
            text = "the estimator's own score" if scoring is None else describe(scoring)
            chosen = int(search.best_index_)
            yield Search(type(search).__name__, text, results["params"], results[key], chosen)
        elif kind == "core" and (own := getattr(search, "_own_search", lambda: None)()):
            yield own
