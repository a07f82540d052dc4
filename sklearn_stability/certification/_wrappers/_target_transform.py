"""Convert a certificate through an affine transform of the target."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from sklearn_stability._utils import FloatArray
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._request import Deployment
from sklearn_stability.certification._wrappers._upstream import with_steps
from sklearn_stability.exceptions import CertificateError

_TOLERANCE = 1e-9
# Of the width of the range.
_NEGLIGIBLE = 1e-5


def target_scale(wrapper: Any, evidence: Evidence, inner: Deployment) -> Deployment:
    """Add a `TransformedTargetRegressor` to a deployment, refusing one that is not affine."""
    transformer = wrapper.transformer_
    target = getattr(evidence, "target", None)
    if target is None:
        raise CertificateError("A classifier's labels cannot go through a target transform.")
    ends = np.array([[target.low], [target.high if target.width else target.low + 1]])
    low, high = ends * inner.target_scale + inner.target_shift + np.zeros(evidence.n_outputs)
    line = _affine_inverse(transformer, low, high)
    if line is None:
        raise CertificateError(
            f"The target transform ({type(transformer).__name__}) is not affine in each output, or "
            "its inverse does not undo it. So an error in its units bounds nothing in the "
            "target's. Wrap the whole TransformedTargetRegressor in CertifiedRegressor, or drop "
            "the transform."
        )
    slope, intercept = line
    targets = slope * np.array([low, high]) + intercept
    if wrapper.check_inverse and _spoils_its_input(transformer, targets, back=True):
        raise CertificateError(
            "The target transform writes into its input, so scikit-learn's own check of its "
            "inverse has changed some targets before the fit. Make it return a new array."
        )
    # Unlike a single step, a pipeline transforms during its fit, and y is then transformed again.
    if isinstance(transformer, Pipeline) and _spoils_its_input(transformer, targets, back=False):
        raise CertificateError(
            "The target transform is a pipeline that writes into its input, so its own fit may "
            "have changed the targets. Set copy=True in its steps, or make them return new arrays."
        )
    factors = ", ".join(f"{abs(factor):.6g}" for factor in slope)
    affine = Assumption(
        "affine_target",
        DECLARED,
        "The target transform is affine, as it was at every point tried, and the bound is "
        f"converted to the target's units by the factor {factors}.",
        proviso="the target transform is affine on the targets as they were given, with no "
        "integer overflow or coarse rounding",
    )
    converted = replace(
        inner,
        target_scale=tuple((slope * inner.target_scale).tolist()),
        target_shift=tuple((slope * inner.target_shift + intercept).tolist()),
        assumptions=(affine, *_rounding(target.rounding, targets, intercept), *inner.assumptions),
    )
    return with_steps(converted, [("transformer", transformer)], evidence.n_rows, on_target=True)


def _rounding(precision: float, ends: FloatArray, intercept: FloatArray) -> list[Assumption]:
    """Allow for a transform that ran in the targets' narrow type, while its inverse does not."""
    error = precision * np.maximum(np.abs(ends).max(axis=0), np.abs(intercept))
    if not error.any():
        return []
    statement = (
        "The target was transformed in a type narrower than float64. Its rounding can move each "
        f"error by about {error.max():.2g}, which the bound does not include."
    )
    if np.all(error <= _NEGLIGIBLE * np.ptp(ends, axis=0)):
        proviso = f"an error of about {error.max():.2g} from rounding the target is negligible"
        return [Assumption("target_rounding", DECLARED, statement, proviso=proviso)]
    return [Assumption("target_rounding", FROM_DATA, statement, "Fit on y.astype(float).")]


def _affine_inverse(
    transformer: Any, low: FloatArray, high: FloatArray
) -> tuple[FloatArray, FloatArray] | None:
    """Return the slope and intercept of `inverse_transform`, if it and `transform` are affine.

    The probes reach far outside the range: a transform that clips would hide the targets there.
    """
    random = np.random.default_rng(0)
    outside = np.geomspace(1e-3, 1e3, 25)
    places = np.concatenate(
        [np.linspace(0, 1, 33), random.uniform(size=200), -outside, 1 + outside]
    )
    shuffled = np.column_stack([random.permutation(places) for _ in low])
    probes = np.vstack([low, high, low + shuffled * (high - low)])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            targets = _apply(transformer.inverse_transform, probes)
            returned = _apply(transformer.transform, targets)
            slope = (targets[1] - targets[0]) / (high - low)
            intercept = targets[0] - slope * low
            straight = _close(targets, slope * probes + intercept, np.abs(targets[:2]).max(axis=0))
            # Each output is judged against its own offset, which is what rounding scales with.
            size = np.abs(probes[:2]).max(axis=0) + np.abs(intercept / slope)
            affine = straight and _close(returned, probes, size) and bool(np.all(slope != 0))
    except (ValueError, ArithmeticError, AttributeError):  # an affine map has a total inverse
        return None
    return (slope, intercept) if affine else None


def _spoils_its_input(transformer: Any, targets: FloatArray, *, back: bool) -> bool:
    """Whether the targets change when they are transformed, and with `back`, transformed back."""
    view = targets.copy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        transformed = transformer.transform(view)
        if back:
            transformer.inverse_transform(transformed)
    return not _close(view, targets, np.abs(targets).max(axis=0))


def _apply(function: Any, values: FloatArray) -> FloatArray:
    return np.asarray(function(values.copy()), dtype=np.float64).reshape(values.shape)


def _close(found: FloatArray, expected: FloatArray, size: FloatArray) -> bool:
    allowed = _TOLERANCE * (np.abs(expected) + size)
    return bool(np.all(np.isfinite(found) & (np.abs(found - expected) <= allowed)))
