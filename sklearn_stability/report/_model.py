"""Describe the model: its steps, how it was chosen, and the software that fitted it."""

import datetime as dt
import platform
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy
import sklearn
from sklearn.pipeline import Pipeline

import sklearn_stability
from sklearn_stability._utils import describe
from sklearn_stability.certification import Unwrapped, searches


def describe_steps(model: Unwrapped) -> list[dict[str, str]]:
    """List what a row passes through, from the outside in."""
    steps, core = [], model.core
    for kind, wrapper, _ in model.layers[:-1]:
        if kind == "pipeline":
            steps += [(f"step {name}", describe(step)) for name, step in wrapper.steps[:-1]]
        elif kind == "target":
            steps.append(("target transform", describe(wrapper.transformer_)))
        else:
            steps.append(("wrapper", type(wrapper).__name__))
    if core._fold_models():
        settings = core.get_params(deep=False)
        inner = settings.pop("estimator")
        given = {k: v for k, v in settings.items() if v is not None and v is not False}
        steps.append(("certified model", f"{type(core).__name__}({_settings(given)})"))
        parts = inner.steps if isinstance(inner, Pipeline) else [("", inner)]
        steps += [(f"in each fold {name}".strip(), describe(step)) for name, step in parts]
    else:
        steps.append(("certified model", describe(core)))
    return [{"role": role, "description": text} for role, text in steps]


def describe_selection(model: Unwrapped) -> list[dict[str, Any]]:
    """Return the candidates of each search around the model, and each fold's own choice."""
    return [
        {
            "search": search.name,
            "fold": fold,
            "scoring": search.scoring,
            "chosen": search.chosen,
            "candidates": [
                {"parameters": _settings(candidate), "score": float(score)}
                for candidate, score in zip(search.candidates, search.scores, strict=True)
            ],
        }
        for fold, part in [(None, model.whole), *enumerate(model.core._fold_models())]
        for search in searches(part)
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


def time_now() -> str:
    """Return the time in UTC, to the second."""
    return dt.datetime.now(dt.timezone.utc).isoformat(timespec="seconds")


def read_title(title: object, default: str) -> str:
    """Check the `title` argument."""
    if not isinstance(title, str | None):
        raise ValueError(f"title must be text, got {title!r}.")
    return title or default


def _settings(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={describe(value)}" for name, value in parameters.items())
