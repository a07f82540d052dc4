"""The certificate that other declarations would have given, with nothing refitted."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn_stability.certificate import Certificate
from sklearn_stability.mixing import Mixing, check_mixing
from sklearn_stability.model_selection import certify

SLOWDOWNS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


def without_refits(options: Mapping[str, Any]) -> dict[str, Any]:
    """Swap leave-block-out, whose refits depend on the rate, for the nearest other method."""
    swap = options.get("method") == "leave_block_out"
    return {**options, "method": "stability"} if swap else dict(options)


def slowed_certificates(
    estimator: Any,
    delta: float,
    mixing: Mixing,
    slowdowns: Iterable[float],
    options: Mapping[str, Any],
) -> list[Certificate]:
    """Certify at each slowed rate."""
    check_mixing(mixing)
    return [
        certify(estimator, delta, mixing.slowed(factor), **without_refits(options))
        for factor in slowdowns
    ]
