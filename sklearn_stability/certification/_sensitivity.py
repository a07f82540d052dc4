"""The certificate that other declarations would have given, with nothing refitted."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn_stability.certificate import Certificate
from sklearn_stability.certification._certify import certify
from sklearn_stability.certification._methods._registry import METHODS
from sklearn_stability.certification._wrappers._unwrap import unwrap
from sklearn_stability.mixing import Mixing, check_mixing

SLOWDOWNS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


def without_refits(options: Mapping[str, Any]) -> dict[str, Any]:
    """Swap a method whose refits depend on the rate for the one that stands in for it."""
    swaps = [m.stand_in for m in METHODS if m.stand_in and m.name == options.get("method")]
    return {**options, "method": swaps[0]} if swaps else dict(options)


def slowed_certificates(
    estimator: Any,
    delta: float,
    mixing: Mixing,
    slowdowns: Iterable[float],
    options: Mapping[str, Any],
) -> list[Certificate]:
    """Certify at each slowed rate."""
    check_mixing(mixing)
    estimator = unwrap(estimator, options.get("loss"))
    return [
        certify(estimator, delta, mixing.slowed(factor), **without_refits(options))
        for factor in slowdowns
    ]
