"""Plain contradictions of a certificate, which the tests of the process alone would miss."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sklearn_stability._utils import FloatArray, IntArray, Matrix, format_bound
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics._variance import standard_error
from sklearn_stability.mixing import Mixing
from sklearn_stability.timeseries import Clock

_STANDARD_ERRORS = 3
_FEWEST_PAIRS = 30
_JUMP = 2


def range_conflict(certificate: Certificate, targets: NDArray[Any]) -> str:
    """Say how many targets lie outside a declared range, or return an empty string."""
    declared = (
        a.name == "target_range" and a.standing == "declared" for a in certificate.assumptions
    )
    if not any(declared):
        return ""
    inputs = certificate.parameters
    low, high = inputs["y_range"]
    inner = (targets - np.array(inputs["target_shift"])) / np.array(inputs["target_scale"])
    rounding = 1e-9 * (high - low)
    outside = np.count_nonzero((inner < low - rounding) | (inner > high + rounding))
    if not outside:
        return ""
    return (
        f"{outside:,} of {targets.size:,} targets lie outside the declared range, which voids the "
        "certificate."
    )


def loss_conflict(
    certificate: Certificate,
    mixing: Mixing,
    losses: FloatArray,
    fold_ends: IntArray | None,
    clock: Clock,
) -> str:
    """Say if the losses on new rows, or in a later one of the folds, clearly exceed the bound."""
    blocks, ceiling = {"on these new rows": np.arange(len(losses))}, certificate.value
    if fold_ends is not None:
        first, *later = np.split(np.arange(len(losses)), fold_ends[:-1])
        blocks = {f"in fold {number}": block for number, block in enumerate(later, start=1)}
        # The bound is on the folds' average, so a model that has learnt little may be above it.
        ceiling = max(ceiling, float(losses[first].mean()))
    for where, rows in blocks.items():
        block = losses[rows]
        margin = _STANDARD_ERRORS * standard_error(block, mixing, certificate.cap, clock.take(rows))
        if block.mean() - margin > ceiling:
            return (
                f"The mean loss {where}, {block.mean():.3g}, exceeds the bound of "
                f"{format_bound(certificate.value)} by over {_STANDARD_ERRORS} standard errors."
            )
    return ""


def jump_conflict(certificate: Certificate, losses: FloatArray, earlier: FloatArray) -> str:
    """Compare new rows with equally long stretches of the fit, when they are too few to test."""
    length = min(len(losses), len(earlier))
    sums = np.cumsum(np.append(0.0, earlier))
    worst_stretch = (sums[length:] - sums[:-length]).max() / length
    ceiling = max(certificate.value, worst_stretch * (1 + 1e-6), _JUMP * earlier.mean())
    if losses.mean() <= ceiling:
        return ""
    return (
        f"{jump_note(certificate, losses, earlier)} No equally long stretch of the fitted rows "
        "had so large an error. The rows are too few for the declared rate to rule out chance."
    )


def jump_note(certificate: Certificate, losses: FloatArray, earlier: FloatArray) -> str:
    """Say if the loss on new rows has doubled or is above the bound, or return an empty string."""
    now, before = float(losses.mean()), float(earlier.mean())
    above = now > certificate.value
    # The allowance keeps the rounding errors of a perfect model from counting.
    jumped = now > _JUMP * before + 1e-9 * certificate.cap
    if not (above or jumped):
        return ""
    return (
        f"The error {'jumped' if jumped else 'went'} from {before:.3g} in the fit to {now:.3g} on "
        f"these {len(losses):,} rows, which is {'above' if above else 'still within'} the bound of "
        f"{format_bound(certificate.value)}."
    )


def overlap_conflict(X: Matrix, targets: NDArray[Any], mixing: Mixing) -> str:
    """Say if a column repeats an earlier row's target, at a lag where little dependence is allowed.

    It looks where `make_lagged` puts each lag: by the column's name, or else by its position.
    """
    target = targets[:, 0]
    shares = np.unique(target, return_counts=True)[1] / len(target)
    if sparse.issparse(X) or target.dtype.kind not in "fiu" or shares @ shares > 0.5:
        return ""  # for independent rows to agree so often would be no surprise
    table = np.asarray(X)
    if table.ndim != 2:
        return ""
    names = list(getattr(X, "column_names", getattr(X, "columns", range(table.shape[1]))))
    for position, name in reversed(list(enumerate(names))):
        named = re.search(r"_lag([1-9]\d*)$", str(name))
        lag = int(named[1]) if named else position + 1
        testable = len(target) - lag >= _FEWEST_PAIRS and mixing.beta(lag) < 0.25
        if testable and np.mean(table[lag:, position] == target[:-lag]) > 0.9:
            return (
                f"Column {name!r} repeats the target of {lag} rows before, where the declared beta "
                f"is only {mixing.beta(lag):.2g}. Lagged rows overlap: declare "
                "mixing.windowed(lags)."
            )
    return ""
