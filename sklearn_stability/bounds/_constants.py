"""The stability coefficient β̂ and the loss bound M of regularised kernel models.

Proved in docs/proofs/stability.md. These replace the constants of Mohri and Rostamizadeh,
"Stability Bounds for Non-i.i.d. Processes", Corollary 1, which are too small.
"""

import math
from dataclasses import dataclass

from sklearn_stability._utils import check_count, check_number, check_option
from sklearn_stability.losses import Loss


@dataclass(frozen=True)
class StabilityConstants:
    """The two constants of an algorithm that the stability theorems use.

    Attributes
    ----------
    beta_hat : float
        β̂: the most that the loss at any point changes when one training row is replaced.
    loss_bound : float
        M: the largest loss at any point.

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.
    """

    beta_hat: float
    loss_bound: float


def stability_constants(
    model: str,
    loss: Loss,
    *,
    kappa: float,
    lam: float,
    n_rows: int,
    width: float,
    reach: float | None = None,
    y_range: tuple[float, float] | None = None,
) -> StabilityConstants:
    """Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.

    Parameters
    ----------
    model : {"svr", "ridge"}
        The training cost: ε-insensitive or squared. There is no free intercept.
    loss : Loss
        The certified loss, of predictions clipped to the range.
    kappa : float
        κ, with K(x, x) ≤ κ² at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.
    width : float
        B, the width of the target's range.
    reach : float, optional
        Y, the distance from the model's centre to the farther end of the range. By default the
        centre is the midpoint, and Y = B/2.
    y_range : (float, float), optional
        The range itself. A percentage error has finite constants only on one that excludes 0.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".

    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> from sklearn_stability.losses import AbsoluteError
    >>> stability_constants("svr", AbsoluteError(), kappa=1, lam=10, n_rows=10_000, width=1)
    StabilityConstants(beta_hat=1e-05, loss_bound=0.55)
    """
    check_option(model, "model", ("svr", "ridge"))
    kappa = check_number(kappa, "kappa", at_least=0, allow_infinite=True)
    lam = check_number(lam, "lam", above=0)
    n_rows = check_count(n_rows, "n_rows")
    width = check_number(width, "width", at_least=0)
    reach = width / 2 if reach is None else check_number(reach, "reach", at_least=width / 2)
    if width == 0:
        return StabilityConstants(0.0, 0.0)
    if model == "svr":
        largest_output = kappa * min(kappa / (2 * lam), math.sqrt(reach / lam))
        training_slope = 1.0
    else:
        largest_output = reach * min(kappa / (2 * math.sqrt(lam)), kappa * kappa / lam)
        training_slope = 2 * (reach + largest_output)
    largest_error = min(width, reach + largest_output)
    movement = training_slope * (kappa * kappa / lam / n_rows)
    beta_hat = loss.slope(largest_error, y_range) * movement if movement else 0.0
    return StabilityConstants(beta_hat, loss.cap(largest_error, y_range))


def margin_stability_constants(
    *, kappa: float, lam: float, n_rows: int, margin: float
) -> StabilityConstants:
    """Return β̂ and M of the ramp loss at `margin`, for the hinge cost with no free intercept.

    Parameters
    ----------
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.
    margin : float
        The margin γ that a correct prediction must reach to count as having no loss.

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> margin_stability_constants(kappa=1, lam=0.1, n_rows=10_000, margin=0.5)
    StabilityConstants(beta_hat=0.002, loss_bound=1.0)
    """
    kappa = check_number(kappa, "kappa", at_least=0, allow_infinite=True)
    movement = kappa * kappa / check_number(lam, "lam", above=0) / check_count(n_rows, "n_rows")
    return StabilityConstants(movement / check_number(margin, "margin", above=0), 1.0)


def solver_term(duality_gap: float, *, kappa: float, lam: float, slope: float) -> float:
    """Return what a stability bound must add for a solver that stopped short of the minimiser.

    Parameters
    ----------
    duality_gap : float
        The absolute gap of ``mean(cost) + lam * ‖h‖²``.
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    slope : float
        The Lipschitz constant of the certified loss over the whole range.

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    Examples
    --------
    >>> solver_term(1e-6, kappa=1, lam=1, slope=1)
    0.002
    """
    gap = check_number(duality_gap, "duality_gap", at_least=0, allow_infinite=True)
    factors = (
        check_number(slope, "slope", at_least=0),
        check_number(kappa, "kappa", at_least=0, allow_infinite=True),
        math.sqrt(gap / check_number(lam, "lam", above=0)),
    )
    return 2 * math.prod(factors) if all(factors) else 0.0
