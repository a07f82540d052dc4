"""What every solver returns."""

from dataclasses import dataclass

from sklearn_stability._utils import FloatArray


@dataclass(frozen=True)
class Solution:
    """The function h = Σ coef_t·K(x_t, ·), and how close it is to the minimiser.

    Attributes
    ----------
    coef : ndarray of shape (m,) or (m, k)
        Zero on rows of weight zero and, for a Nyström model, off the centres.
    fitted : ndarray of the same shape
        h at all training rows, recomputed in float64 from the kernel and `coef`.
    duality_gap : ndarray of shape (k,)
        Bounds how far (1/Σw)·Σ w·cost + λ‖h‖² is above its minimum (over the span of the centres,
        for a Nyström model), if the kernel is positive semi-definite.
    n_iter : int
        Iterations taken; 1 for a direct solve.
    converged : bool
        False if the solver stopped short of its tolerance. The gap is right either way.
    route : str
        The algorithm that was chosen.
    singular : bool
        Whether the problem proved singular or indefinite, so that a fallback was used.

    See Also
    --------
    solve_ridge : Minimise Σ w·(y − h(x))² + alpha·‖h‖².
    solve_ridge_path : Solve ridge regression for several penalties, sharing the kernel and its
        factorisation.
    solve_svr : Minimise C·Σ w·max(|y − h(x)| − epsilon, 0) + ½‖h‖².
    """

    coef: FloatArray
    fitted: FloatArray
    duality_gap: FloatArray
    n_iter: int
    converged: bool
    route: str
    singular: bool = False
