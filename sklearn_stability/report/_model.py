"""Describe the model: its steps, how it was chosen, and the software that fitted it."""

import platform
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy
import sklearn
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

import sklearn_stability
from sklearn_stability._format import describe
from sklearn_stability.diagnostics._fitted import layers
from sklearn_stability.model_selection import CertifiedKernelRidgeCV


def describe_steps(estimator: Any) -> list[dict[str, str]]:
    """List what a row passes through, from the outside in."""
    *wrappers, core = layers(estimator)
    steps = []
    for wrapper in wrappers:
        if isinstance(wrapper, Pipeline):
            steps += [(f"step {name}", describe(step)) for name, step in wrapper.steps[:-1]]
        elif isinstance(wrapper, TransformedTargetRegressor):
            steps.append(("target transform", describe(wrapper.transformer_)))
        else:
            steps.append(("wrapper", type(wrapper).__name__))
    if hasattr(core, "estimators_"):
        settings = core.get_params(deep=False)
        inner = settings.pop("estimator")
        given = {k: v for k, v in settings.items() if v is not None and v is not False}
        steps.append(("certified model", f"{type(core).__name__}({_settings(given)})"))
        parts = inner.steps if isinstance(inner, Pipeline) else [("", inner)]
        steps += [(f"in each fold {name}".strip(), describe(step)) for name, step in parts]
    else:
        steps.append(("certified model", describe(core)))
    return [{"role": role, "description": text} for role, text in steps]


def describe_selection(estimator: Any) -> list[dict[str, Any]]:
    """Return the candidates of each search around the model, and each fold's own choice."""
    *_, core = layers(estimator)
    models = [(None, estimator), *enumerate(getattr(core, "estimators_", []))]
    return [
        _search(layer, fold)
        for fold, model in models
        for layer in layers(model)
        # A FrozenEstimator has no attributes of its own, so it does not repeat the search inside.
        if isinstance(layer, CertifiedKernelRidgeCV)
        or {"best_index_", "cv_results_"} <= set(getattr(layer, "__dict__", ()))
    ]


def library_versions() -> dict[str, str]:
    """Return the version of everything that the numbers depend on."""
    return {
        "sklearn-stability": sklearn_stability.__version__,
        "scikit-learn": sklearn.__version__,
        "NumPy": np.__version__,
        "SciPy": scipy.__version__,
        "Python": platform.python_version(),
    }


def _search(search: Any, fold: int | None) -> dict[str, Any]:
    results = search.cv_results_
    if "params" in results:
        candidates, chosen = results["params"], int(search.best_index_)
    else:
        candidates = [{"lam": lam} for lam in results["lam"].tolist()]
        chosen = int(np.nanargmax(results["mean_test_score"]))
    # With several metrics, `refit` names the one that decided.
    keys = [f"mean_test_{getattr(search, 'refit', '')}", *results]
    key = next(key for key in keys if key.startswith("mean_test_") and key in results)
    scoring = getattr(search, "scoring", None)
    criterion = "the estimator's own score" if scoring is None else describe(scoring)
    if "params" not in results and (scoring is None or search.criterion == "bound"):
        criterion = "minus the bound" if search.criterion == "bound" else "minus the held-out loss"
    return {
        "search": type(search).__name__,
        "fold": fold,
        "scoring": criterion,
        "chosen": chosen,
        "candidates": [
            {"parameters": _settings(candidate), "score": float(score)}
            for candidate, score in zip(candidates, results[key], strict=True)
        ],
    }


def _settings(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={describe(value)}" for name, value in parameters.items())
