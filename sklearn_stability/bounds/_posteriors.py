"""Gaussian posteriors around a fitted kernel model, for the PAC-Bayes bound.

Any posterior gives a valid bound, so the search for good ones is free to be rough. Only the
moments and divergences that are returned must be exact, and they use every row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray, check_finite_array, check_number
from sklearn_stability.bounds._pac_bayes import PRIOR_SCALES, Posterior
from sklearn_stability.losses import Loss

_N_SHRINKAGES = 40
_N_QUANTILES = 24
# Errors are in units of the range's width here, so these limits do not depend on the user's units.
_SMALLEST_VARIANCE = 1e-30
_LARGEST = 1e60


class Axes(Protocol):
    """Orthonormal directions in a kernel's function space, evaluated at the training rows.

    See Also
    --------
    pac_bayes_bound : Bound the risk of a kernel model by the best of some posteriors around it.
    gaussian_posteriors : Return Gaussian posteriors around a model, with a range of noise levels.
    """

    @property
    def energies(self) -> FloatArray:
        """Roughly, each axis's sum of squared coordinates over the rows."""

    @property
    def trace(self) -> float:
        """Roughly, the sum of K(x, x) over the rows."""

    def blocks(self) -> Iterable[tuple[slice, FloatArray, FloatArray]]:
        """Yield all rows in blocks: K(x, x) rounded up, and squared coordinates rounded down."""


@dataclass(frozen=True)
class _Scaled:
    """A loss, with errors measured in widths of the range and costs in twice the cap."""

    loss: Loss
    cap: float
    #: The most that an error can be off.
    rounding: float

    def moments(self, errors: FloatArray, variances: FloatArray) -> tuple[FloatArray, FloatArray]:
        sd = np.sqrt(np.clip(variances, _SMALLEST_VARIANCE, _LARGEST))
        if self.loss.is_even:
            first, second = self.loss.gaussian_moments(np.abs(errors) + self.rounding, sd)
        else:  # both moments are convex in the error, so each is largest at one end
            ends = (errors - self.rounding, errors + self.rounding)
            low, high = (self.loss.gaussian_moments(end, sd) for end in ends)
            first, second = np.maximum(low[0], high[0]), np.maximum(low[1], high[1])
        return first / (2 * self.cap), second / (2 * self.cap) ** 2


def gaussian_posteriors(
    residuals: FloatArray,
    squared_norm: float,
    axes: Axes,
    loss: Loss,
    width: float,
    *,
    cap: float | None = None,
    rounding: float = 0.0,
) -> tuple[Posterior, ...]:
    """Return Gaussian posteriors around a model, with a range of noise levels.

    They do not depend on δ or on the mixing rate, so one set serves every certificate of a fit.

    Parameters
    ----------
    residuals : ndarray of shape (n_rows,)
        The unclipped training errors, as prediction minus target.
    squared_norm : float
        An upper bound on ‖h‖².
    axes : Axes
        The directions along which the posterior's variance may shrink.
    loss : Loss
        The certified loss. It cannot be a percentage error.
    width : float
        B, the width of the target's range.
    cap : float, optional
        The largest possible loss C, which must also be passed to `pac_bayes_bound`. The default is
        the worst loss within the range.
    rounding : float, default=0
        The most that a residual can be off.

    See Also
    --------
    pac_bayes_bound : Bound the risk of a kernel model by the best of some posteriors around it.
    """
    column = check_finite_array(residuals, "residuals", ndim=1)[:, None]
    return posteriors_for_each(column, squared_norm, axes, loss, width, cap=cap, rounding=rounding)[
        0
    ]


def posteriors_for_each(
    residuals: FloatArray,
    squared_norm: float,
    axes: Axes,
    loss: Loss,
    width: float,
    *,
    cap: float | None = None,
    rounding: float = 0.0,
) -> list[tuple[Posterior, ...]]:
    """Return the posteriors of several functions of one norm, with one pass over the axes."""
    if loss.is_relative:
        raise ValueError("loss must depend on the error alone. Use 'absolute_error' instead.")
    width = check_number(width, "width", above=0)
    rounding = check_number(rounding, "rounding", at_least=0)
    norm = check_number(squared_norm, "squared_norm", at_least=0) / width / width
    # Past the limits the bound has long reached its own ceiling, so cutting there changes nothing.
    errors = np.clip(check_finite_array(residuals, "residuals", ndim=2) / width, -1e30, 1e30)
    errors = np.abs(errors) if loss.is_even else errors
    unit_loss = loss.rescaled(1 / width)
    unit_cap = unit_loss.cap(1.0)
    if cap is not None:
        unit_cap = check_number(cap, "cap", above=0) / width**loss.degree
    cost = _Scaled(unit_loss, unit_cap, min(rounding / width, 1e30))

    largest_energy = max(float(axes.energies.max(initial=0.0)), 1e-200)
    shrinkages = np.append(0.0, np.geomspace(0.1, 1e13, _N_SHRINKAGES) / largest_energy)
    stiffness = np.outer(axes.energies, shrinkages)
    removed = stiffness / (1 + stiffness)  # 1 − w, for each axis and shrinkage
    with np.errstate(over="ignore"):
        kl = np.add.outer(
            norm / (2 * PRIOR_SCALES**2),
            np.maximum(np.log1p(stiffness) - removed, 0).sum(axis=0) / 2,
        )
    mean_variances = np.maximum(axes.trace - axes.energies @ removed, 0) / len(errors)
    picks = [_promising(column, mean_variances, kl, cost) for column in errors.T]
    scale, shrinkage = np.hstack(picks)
    owner = np.repeat(np.arange(len(picks)), [len(scales) for scales, _ in picks])

    first, second = np.zeros(len(scale)), np.zeros(len(scale))
    for rows, diagonal, squares in axes.blocks():
        variances = PRIOR_SCALES[scale] ** 2 * (diagonal[:, None] - squares @ removed[:, shrinkage])
        moments = cost.moments(errors[rows][:, owner], variances)
        first += moments[0].sum(axis=0) / len(errors)
        second += moments[1].sum(axis=0) / len(errors)
    columns = PRIOR_SCALES[scale], shrinkages[shrinkage], kl[scale, shrinkage], first, second
    table = np.column_stack(columns)
    return [tuple(Posterior(*row) for row in table[owner == k].tolist()) for k in range(len(picks))]


def _promising(
    errors: FloatArray, mean_variances: FloatArray, kl: FloatArray, cost: _Scaled
) -> tuple[IntArray, IntArray]:
    """Index the prior scale and shrinkage that look best for each weight on the divergence."""
    typical = np.quantile(errors, (np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES)
    variances = np.outer(PRIOR_SCALES**2, mean_variances)
    # The noise's effect depends on the variance alone, so a curve through a few values will do.
    knots = np.geomspace(1e-16, 1e8, 145)
    first, second = cost.moments(typical[:, None], knots)
    curve = np.log(first.mean(axis=0) + second.mean(axis=0) / 4 + 1e-300)
    noise = np.exp(np.interp(np.log(np.maximum(variances, knots[0])), np.log(knots), curve))
    prices = np.geomspace(0.05 / len(errors), 4.0, 64)
    with np.errstate(over="ignore"):
        best = {int(np.argmin(noise + price * kl)) for price in prices}
    scale, shrinkage = np.unravel_index(sorted(best), kl.shape)
    return scale, shrinkage
