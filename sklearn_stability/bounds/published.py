"""The formulas of the two papers exactly as printed, errors included.

They are for comparison only. Several are too small, and no certificate uses any of them. The
errata named here are explained in docs/errata.md.

``mr_`` is Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes". ``rh_`` is Razaq and
Hamza, "An Application of Stability to Regularization in Hilbert Space". A generalisation bound is
returned as its *slack*: what it adds to the training loss. The papers' symbols are these arguments:

- ``beta_hat``: MR's β̂, for replacing a row. ``beta``: RH's β, for removing one.
- ``loss_bound``: M. ``n_rows``: m. ``gap``: b. ``coefficient``: the mixing coefficient β(b).
- ``kappa``, ``lam``, ``delta``: κ, λ, δ. ``width``: B, for targets in [0, B].
- ``scale``, ``power``: φ₀ and r, for φ(k) = φ₀·k⁻ʳ.

Examples
--------
>>> mr_corollary_1_constants("svr", kappa=1, lam=1, n_rows=100, width=1)
StabilityConstants(beta_hat=0.005, loss_bound=1.0)
>>> round(rh_equation_8(kappa=1, lam=1, n_rows=10_000, width=1, delta=0.05), 6)
0.036816
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
    check_count,
    check_delta,
    check_number,
    check_option,
)
from sklearn_stability.bounds._constants import StabilityConstants
from sklearn_stability.mixing import Mixing, check_mixing

__all__ = [
    "NormAndLossLimits",
    "mr_corollary_1",
    "mr_corollary_1_constants",
    "mr_lemma_1",
    "mr_lemma_2",
    "mr_lemma_3",
    "mr_lemma_4",
    "mr_theorem_1",
    "mr_theorem_2",
    "mr_theorem_3",
    "mr_theorem_3_gap",
    "rh_equation_8",
    "rh_equation_12",
    "rh_theorem_1",
    "rh_theorem_2",
    "rh_theorem_3",
    "rh_theorem_4",
]


def mr_lemma_1(*, n_blocks: int, loss_bound: float, coefficient: float) -> float:
    """Return (μ − 1)·M·β, the most that making μ blocks independent moves a mean (Yu's lemma).

    Erratum 10: it holds for a function in [0, M]. One in [−M, M], as printed, needs twice this.

    Parameters
    ----------
    n_blocks : int
        The number of blocks, μ.
    loss_bound : float
        The largest possible loss, M.
    coefficient : float
        The mixing coefficient β at the gap between the blocks.

    See Also
    --------
    beta_mixing_bound : Return the β-mixing stability bound, at its best blocks and gap.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(loss_bound=loss_bound, coefficient=coefficient)
    return (check_count(n_blocks, "n_blocks") - 1) * loss_bound * coefficient


def mr_lemma_2(*, beta_hat: float, loss_bound: float, gap: int, coefficient: float) -> float:
    """Return bβ̂ + β(b)·M, the mean distance from the next row's risk to a fresh row's.

    No erratum.

    Parameters
    ----------
    beta_hat : float
        β̂, the most that replacing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    gap : int
        The gap b, in rows.
    coefficient : float
        The mixing coefficient β(b) at the gap.

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(beta_hat=beta_hat, loss_bound=loss_bound, gap=gap, coefficient=coefficient)
    return gap * beta_hat + coefficient * loss_bound


def mr_lemma_3(
    *, beta_hat: float, loss_bound: float, n_rows: int, gap: int, coefficient: float
) -> float:
    """Return (b + 1)·2β̂ + 2β(b)·M + M/m, the claimed effect of a row on risk minus training loss.

    Erratum 4: false for the next row's risk, as it applies Lemma 2 to each sample, not to the mean.

    Parameters
    ----------
    beta_hat : float
        β̂, the most that replacing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    gap : int
        The gap b, in rows.
    coefficient : float
        The mixing coefficient β(b) at the gap.

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(
        beta_hat=beta_hat, loss_bound=loss_bound, n_rows=n_rows, gap=gap, coefficient=coefficient
    )
    return (gap + 1) * 2 * beta_hat + 2 * coefficient * loss_bound + loss_bound / n_rows


def mr_lemma_4(*, beta_hat: float, loss_bound: float, gap: int, coefficient: float) -> float:
    """Return (6b + 1)·β̂ + 3β(b)·M, the claimed bound on E|Φ| for Φ = risk − training loss.

    Erratum 11: the proof bounds |EΦ|, and the claim for E|Φ| is false.

    Parameters
    ----------
    beta_hat : float
        β̂, the most that replacing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    gap : int
        The gap b, in rows.
    coefficient : float
        The mixing coefficient β(b) at the gap.

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(beta_hat=beta_hat, loss_bound=loss_bound, coefficient=coefficient)
    return (6 * check_count(gap, "gap") + 1) * beta_hat + 3 * coefficient * loss_bound


def mr_theorem_1(epsilon: float, *, lipschitz: float, n_rows: int, mixing: Mixing) -> float:
    """Return 2·exp(−ε²/(2m·l²·Δ²)) with Δ = 1 + 2Σφ(k) (Kontorovich and Ramanan).

    It bounds the probability that a function of the rows, which no single row moves by more than
    l, is farther than ε from its mean. No erratum.

    Parameters
    ----------
    epsilon : float
        The distance ε from the mean.
    lipschitz : float
        The most that one row can change the function, l.
    n_rows : int
        The number of training rows, m.
    mixing : Mixing
        The rate that gives the coefficients φ(k).

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(epsilon=epsilon, lipschitz=lipschitz, n_rows=n_rows)
    spread = 1 + 2 * float(_phi_at_every_lag(mixing, n_rows).sum())
    ratio = epsilon / (lipschitz * spread)
    return 2 * math.exp(-ratio * ratio / (2 * n_rows))


def mr_theorem_2(
    *,
    beta_hat: float,
    loss_bound: float,
    n_rows: int,
    delta: float,
    mixing: Mixing,
    gap: int | None = None,
) -> float:
    """Return ε + (6b + 1)·β̂ + 6M·φ(b), at the ε that makes the printed probability δ.

    That is ε = (1 + 2Σφ(k))·((b + 1)·2β̂ + 2M·φ(b) + M/m)·√(2m·ln(2/δ)). By default b is the best
    of 0..m. The paper uses φ(0) = 0 for independent rows; for all others it is 1 here.

    Erratum 4: false for the next row's risk, which it is stated for. See `phi_mixing_bound`.

    Parameters
    ----------
    beta_hat : float
        β̂, the most that replacing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The rate that gives the coefficients φ(k).
    gap : int, optional
        The gap b, in rows. By default it is the one that gives the least bound.

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(beta_hat=beta_hat, loss_bound=loss_bound, n_rows=n_rows, delta=delta)
    if gap is not None and check_count(gap, "gap", at_least=0) > n_rows:
        raise ValueError(f"gap must be at most n_rows={n_rows}, got {gap}.")
    phi = _phi_at_every_lag(mixing, n_rows)
    gaps = np.arange(n_rows + 1.0)
    spread = (1 + 2 * phi.sum()) * math.sqrt(2 * n_rows * math.log(2 / delta))
    phi = np.append(float(phi[0] > 0), phi)
    lipschitz = (gaps + 1) * 2 * beta_hat + 2 * loss_bound * phi + loss_bound / n_rows
    slacks = lipschitz * spread + (6 * gaps + 1) * beta_hat + 6 * loss_bound * phi
    return float(slacks.min() if gap is None else slacks[gap])


def mr_theorem_3_gap(*, beta_hat: float, loss_bound: float, scale: float, power: float) -> float:
    """Return b = (β̂/(r·φ₀·M))^(−1/(r + 1)), which is not rounded to a whole number. No erratum.

    Parameters
    ----------
    beta_hat : float
        β̂, the most that replacing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    scale : float
        φ₀ in the rate φ(k) = φ₀·k⁻ʳ.
    power : float
        r in the rate φ(k) = φ₀·k⁻ʳ.

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(beta_hat=beta_hat, loss_bound=loss_bound, scale=scale, power=power)
    return (
        math.pow(power * scale * loss_bound / beta_hat, 1 / (power + 1)) if beta_hat else math.inf
    )


def mr_theorem_3(
    *, beta_hat: float, loss_bound: float, n_rows: int, delta: float, scale: float, power: float
) -> float:
    """Return ε + β̂ + (r + 1)·6M·φ(b), at the ε that makes the printed probability δ.

    That is ε = (4 + 2/(r − 1))·(2β̂ + (r + 1)·2M·φ(b) + M/m)·√(2m·ln(2/δ)), with the b of
    `mr_theorem_3_gap`.

    Erratum 4: false for the next row's risk, like Theorem 2. Erratum 7: φ₀ is missing from the
    first factor of ε.

    Parameters
    ----------
    beta_hat : float
        β̂, the most that replacing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    scale : float
        φ₀ in the rate φ(k) = φ₀·k⁻ʳ.
    power : float
        r in the rate φ(k) = φ₀·k⁻ʳ.

    See Also
    --------
    phi_mixing_bound : Return the φ-mixing stability bound, at its best gap and block length.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(n_rows=n_rows, delta=delta)
    gap = mr_theorem_3_gap(beta_hat=beta_hat, loss_bound=loss_bound, scale=scale, power=power)
    dependence = (power + 1) * loss_bound * scale * math.pow(gap, -power) if gap else 0.0
    lipschitz = 2 * beta_hat + 2 * dependence + loss_bound / n_rows
    spread = (4 + 2 / (power - 1)) * math.sqrt(2 * n_rows * math.log(2 / delta))
    return lipschitz * spread + beta_hat + 6 * dependence


def mr_corollary_1_constants(
    model: str, *, kappa: float, lam: float, n_rows: int, width: float
) -> StabilityConstants:
    """Return β̂ = κ²/(2λm) for "svr" or 2κ²B²/(λm) for "ridge", and M = κ√(B/λ).

    RH's Examples 1 and 3 print the same values. See `stability_constants` for valid ones.

    Errata 1 and 2: each β̂ is too small. Erratum 3: so is M. Erratum 6: κ² must bound K(x, x).

    Parameters
    ----------
    model : {"svr", "ridge"}
        Support vector regression, or kernel ridge regression.
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.
    width : float
        B, for targets in [0, B].

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    _check(kappa=kappa, lam=lam, n_rows=n_rows, width=width)
    factor = 0.5 if check_option(model, "model", ("svr", "ridge")) == "svr" else 2 * width**2
    return StabilityConstants(factor * kappa**2 / (lam * n_rows), kappa * math.sqrt(width / lam))


def mr_corollary_1(
    model: str, *, kappa: float, lam: float, n_rows: int, width: float, delta: float
) -> float:
    """Return the slack of equation 24 for "svr", or of equation 25 for "ridge".

    - SVR: 13κ²/(2λm) + 5·(3κ²/λ + κ√(B/λ))·√(2·ln(1/δ)/m)
    - ridge: 26κ²B²/(λm) + 5·(12κ²B²/λ + κ√(B/λ))·√(2·ln(1/δ)/m)

    Erratum 8: it no longer depends on the mixing rate. It also inherits errata 1 to 4, 6 and 7.

    Parameters
    ----------
    model : {"svr", "ridge"}
        Support vector regression, or kernel ridge regression.
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.
    width : float
        B, for targets in [0, B].
    delta : float
        The probability that the bound may fail, between 0 and 1.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Mohri and Rostamizadeh, "Stability Bounds for Non-i.i.d. Processes".
    """
    printed = mr_corollary_1_constants(model, kappa=kappa, lam=lam, n_rows=n_rows, width=width)
    root = math.sqrt(-2 * math.log(check_delta(delta)) / n_rows)
    return 13 * printed.beta_hat + 5 * (6 * n_rows * printed.beta_hat + printed.loss_bound) * root


def rh_theorem_1(*, sigma: float, kappa: float, lam: float, n_rows: int) -> float:
    """Return β = σ²κ²/(2λm), the effect of removing a row on a σ-admissible loss. No erratum.

    Parameters
    ----------
    sigma : float
        σ, the Lipschitz constant of the cost in the prediction.
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".
    """
    _check(sigma=sigma, kappa=kappa, lam=lam, n_rows=n_rows)
    return sigma**2 * kappa**2 / (2 * lam * n_rows)


class NormAndLossLimits(NamedTuple):
    """The three limits of `rh_theorem_2`: on ‖h‖², on the loss, and on the cost's slope.

    See Also
    --------
    rh_theorem_2 : The function that returns these limits.
    """

    squared_norm: float
    loss_bound: float
    sigma: float


def rh_theorem_2(
    cost_limit: Callable[[float], float],
    slope_limit: Callable[[float], float],
    *,
    kappa: float,
    lam: float,
) -> NormAndLossLimits:
    """Return ‖h‖² ≤ B(0)/λ (equation 5), M = B(κ√(B(0)/λ)), and σ = ``slope_limit(M)``.

    `cost_limit` is the paper's function B, the largest cost of a prediction. `slope_limit` gives
    the largest slope of the cost over the predictions up to some size.

    Erratum 12: the slope should be taken up to the largest prediction, not the largest loss.

    Parameters
    ----------
    cost_limit : callable
        The paper's function B, which gives the largest cost of a prediction.
    slope_limit : callable
        Gives the largest slope of the cost over the predictions up to some size.
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".
    """
    _check(kappa=kappa, lam=lam)
    squared_norm = check_number(cost_limit(0.0), "cost_limit(0)", at_least=0) / lam
    loss_bound = cost_limit(kappa * math.sqrt(squared_norm))
    return NormAndLossLimits(squared_norm, loss_bound, slope_limit(loss_bound))


def rh_theorem_3(*, radius: float, deviation: float, margin: float) -> float:
    """Return ((R + D)/γ)², a limit on the perceptron's mistakes. See `perceptron_mistake_bound`.

    Erratum 13: it covers one pass, and the paper's algorithm repeats its passes.

    Parameters
    ----------
    radius : float
        R, the largest norm of a row.
    deviation : float
        D, the Euclidean length of the rows' shortfalls from the margin.
    margin : float
        The margin γ.

    See Also
    --------
    perceptron_mistake_bound : Bound the mistakes of a perceptron that starts at zero and meets
        these rows in any order.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".
    """
    _check(radius=radius, deviation=deviation, margin=margin)
    return ((radius + deviation) / margin) ** 2


def rh_theorem_4(
    *, beta: float, loss_bound: float, n_rows: int, delta: float, leave_one_out: bool = False
) -> float:
    """Return 2β + (4mβ + M)·√(ln(1/δ)/(2m)), the slack of equation 6 for independent rows.

    With `leave_one_out` it is equation 7, which adds to the leave-one-out loss and begins with β
    instead of 2β. No erratum.

    Parameters
    ----------
    beta : float
        β, the most that removing one row changes the loss.
    loss_bound : float
        The largest possible loss, M.
    n_rows : int
        The number of training rows, m.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    leave_one_out : bool, default=False
        Whether to return equation 7 in place of equation 6.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".
    """
    _check(beta=beta, loss_bound=loss_bound, n_rows=n_rows, delta=delta)
    root = math.sqrt(-math.log(delta) / (2 * n_rows))
    return (1 if leave_one_out else 2) * beta + (4 * n_rows * beta + loss_bound) * root


def rh_equation_8(*, kappa: float, lam: float, n_rows: int, width: float, delta: float) -> float:
    """Return κ²/(λm) + (2κ²/λ + κ√(B/λ))·√(ln(1/δ)/(2m)), the slack of Example 1 for SVR.

    Erratum 3: κ√(B/λ) does not bound the loss.

    Parameters
    ----------
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.
    width : float
        B, for targets in [0, B].
    delta : float
        The probability that the bound may fail, between 0 and 1.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".
    """
    printed = mr_corollary_1_constants("svr", kappa=kappa, lam=lam, n_rows=n_rows, width=width)
    return rh_theorem_4(
        beta=printed.beta_hat, loss_bound=printed.loss_bound, n_rows=n_rows, delta=delta
    )


def rh_equation_12(*, kappa: float, lam: float, n_rows: int, width: float, delta: float) -> float:
    """Return 4B²κ²/(λm) + (8κ²B²/λ + 2B)·√(ln(1/δ)/(2m)), the slack of Example 3 for ridge.

    Erratum 2: its β is too small. Erratum 9: 2B stands where M should.

    Parameters
    ----------
    kappa : float
        An upper bound κ on √K(x, x) at every x.
    lam : float
        The regularisation strength λ.
    n_rows : int
        The number of training rows, m.
    width : float
        B, for targets in [0, B].
    delta : float
        The probability that the bound may fail, between 0 and 1.

    See Also
    --------
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".
    """
    printed = mr_corollary_1_constants("ridge", kappa=kappa, lam=lam, n_rows=n_rows, width=width)
    return rh_theorem_4(beta=printed.beta_hat, loss_bound=2 * width, n_rows=n_rows, delta=delta)


def _phi_at_every_lag(mixing: Mixing, n_rows: int) -> FloatArray:
    # The printed sums have a term for each row, and all of them are held in memory.
    last = check_count(n_rows, "n_rows", at_most=3 * 10**8)
    return np.asarray(check_mixing(mixing).phi(np.arange(1, last + 1)))


def _check(**arguments: float) -> None:
    """Check each argument against the domain of the symbol that it is named for."""
    for name, value in arguments.items():
        if name in ("n_rows", "gap"):
            check_count(value, name, at_least=int(name == "n_rows"))
        elif name == "delta":
            check_delta(value)
        elif name == "power":
            check_number(value, name, above=1)
        elif name in ("lam", "margin", "lipschitz"):
            check_number(value, name, above=0)
        else:
            check_number(value, name, at_least=0, at_most=1 if name == "coefficient" else None)
