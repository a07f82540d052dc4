"""What is known of a kernel before any data: its κ, and whether it is positive semi-definite."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.gaussian_process import kernels as gp
from sklearn.utils.extmath import row_norms

from sklearn_stability._compat import stored
from sklearn_stability._utils import check_number
from sklearn_stability.kernels._gram import Gram
from sklearn_stability.kernels._kernel import Kernel

_UNIT_DIAGONAL = ("rbf", "laplacian", "chi2", "cosine")
_POLYNOMIAL = ("poly", "polynomial")
# Rows that were normalised to a declared limit may pass it by a rounding error.
_ROUNDING = 1 + 1e-6


@stored
@dataclass(frozen=True)
class KernelLimits:
    """The facts about a kernel that the theorems need."""

    #: κ, with K(x, x) ≤ κ², the kernel's offset included. Infinite for an indefinite kernel.
    kappa: float
    #: Where κ came from: "kernel", "x_norm_max", "kappa" or "data".
    kappa_source: str
    #: False if the user must vouch for it.
    proved_semidefinite: bool
    #: Why the kernel is not positive semi-definite, or empty.
    indefinite: str = ""


class _Indefinite(Exception):
    """The kernel's form shows that it need not be positive semi-definite."""


def kernel_limits(gram: Gram, kappa: float | None, x_norm_max: float | None) -> KernelLimits:
    """Derive κ from the kernel and the declared limits, checking those on the training rows."""
    kernel = gram.kernel
    if kappa is not None:
        kappa = check_number(kappa, "kappa", above=0)
    radius = None if x_norm_max is None else _checked_radius(gram, x_norm_max)
    try:
        own = _own_diagonal(kernel, gram.n_features)
    except _Indefinite as reason:
        return KernelLimits(math.inf, "kernel", False, str(reason))

    by_norm = kernel.name in ("linear", *_POLYNOMIAL)
    diagonals = {} if own is None else {"kernel": own}
    if by_norm and radius is not None:
        diagonals["x_norm_max"] = _diagonal_at_radius(kernel, radius)
    if kappa is not None or not diagonals:
        seen = max(float(gram.diagonal().max()) - kernel.offset, 0.0)
        if kappa is None:
            diagonals["data"] = seen
        elif math.sqrt(seen) > kappa * _ROUNDING:
            raise ValueError(
                f"kappa={kappa:g} declares K(x, x) <= {kappa * kappa:g}, but a training row has "
                f"K(x, x) = {seen:.9g}. Raise kappa, or rescale the features."
            )
        else:
            diagonals["kappa"] = max(kappa * kappa, seen)
    # A declared κ cannot improve on a diagonal that is known to be constant.
    source = "kernel" if own is not None else min(diagonals, key=diagonals.__getitem__)
    proved = own is not None or by_norm
    return KernelLimits(math.sqrt(diagonals[source] + kernel.offset), source, proved)


def _checked_radius(gram: Gram, x_norm_max: float) -> float:
    radius = check_number(x_norm_max, "x_norm_max", above=0)
    if gram.kernel.name == "precomputed":
        raise ValueError("x_norm_max means nothing for a precomputed kernel. Declare kappa.")
    norms = row_norms(gram.X)
    if norms.max() > radius * _ROUNDING:
        raise ValueError(
            f"{np.count_nonzero(norms > radius * _ROUNDING)} rows of X are longer than "
            f"x_norm_max={radius:g}; the longest has norm {norms.max():.9g}. Raise x_norm_max, "
            "or rescale the features."
        )
    return max(radius, float(norms.max()))


def _diagonal_at_radius(kernel: Kernel, radius: float) -> float:
    if kernel.name == "linear":
        return radius * radius
    assert kernel.gamma is not None  # the estimators resolve it
    with np.errstate(over="ignore"):
        return float(np.float64(kernel.gamma * radius * radius + kernel.coef0) ** kernel.degree)


def _own_diagonal(kernel: Kernel, n_features: int) -> float | None:
    """Return the limit on K(x, x) that holds at every x, or None if there is no such limit."""
    if kernel.name in _UNIT_DIAGONAL:
        return 1.0
    if kernel.name in ("sigmoid", "additive_chi2"):
        raise _Indefinite(f"the {kernel.name} kernel is not positive semi-definite")
    if kernel.name in _POLYNOMIAL and (kernel.coef0 < 0 or kernel.degree % 1):
        raise _Indefinite(
            f"a polynomial kernel with degree={kernel.degree:g} and coef0={kernel.coef0:g} is not "
            "positive semi-definite (that takes a whole degree and coef0 >= 0)"
        )
    return _process_diagonal(kernel.function, n_features)


def _process_diagonal(kernel: object, n_features: int) -> float | None:
    # Exact types only, since a subclass may compute anything.
    kind = type(kernel)
    if not isinstance(kernel, gp.Kernel):
        return None
    if kind in (gp.RBF, gp.Matern):
        return 1.0
    if kind is gp.RationalQuadratic:
        if not kernel.alpha > 0:
            raise _Indefinite("RationalQuadratic is not positive semi-definite unless alpha > 0")
        return 1.0
    if kind is gp.ExpSineSquared:
        if n_features > 1:
            raise _Indefinite("ExpSineSquared is positive semi-definite on one feature only")
        return 1.0
    if kind is gp.ConstantKernel:
        if kernel.constant_value < 0:
            raise _Indefinite("a negative ConstantKernel is not positive semi-definite")
        return float(kernel.constant_value)
    if kind is gp.Exponentiation:
        if kernel.exponent < 0 or kernel.exponent % 1:
            raise _Indefinite("only whole powers of a kernel stay positive semi-definite")
        base = _process_diagonal(kernel.kernel, n_features)
        return None if base is None else float(base**kernel.exponent)
    if kind in (gp.Sum, gp.Product):
        left, right = (_process_diagonal(part, n_features) for part in (kernel.k1, kernel.k2))
        if left is not None and right is not None:
            return left + right if kind is gp.Sum else left * right
    return None
