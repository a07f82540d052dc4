"""A fitted kernel expansion, and what it takes for the theorems to cover it."""

import math
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, Matrix, format_bound, spread_rows
from sklearn_stability.certificate import DECLARED, ENFORCED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._contents import list_contents
from sklearn_stability.certification._wrappers._row_order import RowOrder
from sklearn_stability.certification._wrappers._trends import trend_assumptions
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.kernels import Expansion, Gram, Kernel, KernelLimits, check_semidefinite

_ANY_MODEL = "wrap the model in CertifiedRegressor or CertifiedClassifier, which accept any model"
_NO_INDEX = RowOrder()
#: Of the reasons why a fit is unstable, only this one can depend on the rows.
UNEQUAL_WEIGHTS = "the rows have unequal weights"


@stored
@dataclass(frozen=True, eq=False)
class Recipe:
    """How to fit the same model on other rows. Nothing in it depends on the rows' values."""

    #: λ for each output, as it would be without sample weights.
    lam: FloatArray
    n_components: int | None
    tol: float
    max_iter: int


@stored
@dataclass(frozen=True, eq=False)
class KernelFit:
    """h = Σ coef_t K(x_t, ·), with a column for each output, and how it was obtained.

    Parameters
    ----------
    kernel : Kernel
        The kernel function, with its parameters.
    X : {ndarray, sparse matrix}
        The training rows.
    coef : ndarray of shape (n_rows, n_outputs)
        The coefficient of each training row.
    outputs : ndarray of shape (n_rows, n_outputs)
        h at the training rows, with no centre and no free intercept.
    lam : ndarray of shape (n_outputs,)
        The regularisation strength λ of each output.
    duality_gap : ndarray of shape (n_outputs,)
        How far each objective may be above its minimum.
    limits : KernelLimits
        The kernel's bound κ, and whether it is positive semi-definite.
    unstable : str
        Why the stability proof does not cover this fit, or empty.
    gamma_from_data : bool
        Whether gamma was computed from the training rows.
    singular : bool
        Whether the solver found the matrix singular or indefinite.
    disorder : str
        Why the rows seem not to be in time order, or empty.
    n_searched : int
        How many values of λ the estimator chose among.
    order : RowOrder
        What the index of the rows says about time.
    recipe : Recipe or None
        The settings with which to fit the same model on other rows.
    centre_share : float
        The share of δ that is left after allowing for the choice of the centre.

    See Also
    --------
    Evidence : A frozen record of a fit.
    """

    kernel: Kernel
    X: Matrix
    coef: FloatArray
    #: h at the training rows, with no centre and no free intercept.
    outputs: FloatArray
    lam: FloatArray
    duality_gap: FloatArray
    limits: KernelLimits
    #: Why the stability proof does not cover this fit, or empty.
    unstable: str
    gamma_from_data: bool
    #: Whether the solver found the matrix singular or indefinite.
    singular: bool
    #: How a time index shows that the rows are out of order, or empty.
    disorder: str
    n_searched: int = 1
    order: RowOrder = _NO_INDEX
    #: None for a model of format 1, which did not record it.
    recipe: Recipe | None = None
    #: The share of δ that is left after paying for a centre that was picked by looking at y.
    centre_share: float = 1.0

    @property
    def gram(self) -> Gram:
        """The kernel, bound to the training rows."""
        return Gram(self.kernel, self.X)

    @cached_property
    def expansion(self) -> Expansion:
        """h as a function of new rows, kept so that a call for one row does little work."""
        return self.gram.expansion(self.coef)

    @property
    def is_stable(self) -> bool:
        """Whether β̂ exists."""
        return not (self.unstable or self.limits.indefinite or self.lam.min() <= 0)

    def assumptions(self, method: str | None = None) -> tuple[Assumption, ...]:
        """Return what a method assumes of this fit, or refuse.

        Parameters
        ----------
        method : str, optional
            The name of a method. By default, only what all kernel methods assume is returned.
        """
        if method is not None:
            from sklearn_stability.certification._methods._registry import method_named

            return method_named(method).assumptions(SimpleNamespace(fit=self))
        if self.limits.indefinite:
            raise CertificateError(
                f"No kernel theorem applies: {self.limits.indefinite}. Use another kernel, such "
                f"as 'rbf', or {_ANY_MODEL}."
            )
        if self.lam.min() <= 0:
            raise CertificateError(
                "With alpha=0 the model is not regularised, and its coefficients may be mere "
                f"rounding noise. Set alpha or lam above 0, or {_ANY_MODEL}."
            )
        about_rows = (*self.order.assumptions, *self._trends)
        return (self._kernel_assumption(), *self._gamma_assumption(), *about_rows)

    @cached_property
    def _trends(self) -> tuple[Assumption, ...]:
        return tuple(trend_assumptions(self.X))

    def check_kernel(self) -> None:
        """Refuse a kernel that has changed, or that is seen not to be positive semi-definite."""
        if self._refutation:
            raise CertificateError(self._refutation)
        # This is never cached, since a variable that the kernel reads may change at any time.
        if self.kernel.name is None and not self._gives_its_outputs():
            raise CertificateError(
                "The kernel no longer gives the values that the model was fitted with. It may read "
                "a variable that has changed since, as a lambda in a loop does. Bind its settings "
                "with functools.partial, and fit again."
            )

    def _gives_its_outputs(self) -> bool:
        rows = spread_rows(len(self.coef), 3)
        block = self.gram.block(rows, slice(None))
        tolerance = 1e-9 * (np.abs(block) @ np.abs(self.coef))
        return bool(np.all(np.abs(block @ self.coef - self.outputs[rows]) <= tolerance))

    @cached_property
    def _refutation(self) -> str:
        # Only for our own formulas is the rounding of each entry known.
        if self.gram.built_in:
            return ""
        try:
            check_semidefinite(self.gram)
        except CertificateError as error:
            return str(error)
        if not self._ignores_other_rows():
            return (
                "The kernel's value for two rows changes with the other rows that it is given, so "
                "the model that predicts is not the one that was fitted. Make the kernel a "
                "function of the two rows alone, with a fixed bandwidth."
            )
        if self.singular:
            return (
                "The solver found the kernel matrix singular or not positive semi-definite. Raise "
                f"lam, use another kernel, or {_ANY_MODEL}."
            )
        return ""

    def _ignores_other_rows(self) -> bool:
        rows = spread_rows(len(self.coef), 32)
        together, apart = self.gram.block(rows, rows), self.gram.block(rows[-1::-4], rows[::3])
        size = np.abs(together).max()
        if not np.all(np.abs(together[-1::-4, ::3] - apart) <= 1e-9 * size):
            return False
        # A few rows often keep the extremes of a column. A single row rounds differently, though.
        places = spread_rows(len(rows), 4)
        alone = np.vstack([self.gram.block(rows[[place]], rows) for place in places])
        return bool(np.all(np.abs(together[places] - alone) <= 1e-4 * size))

    @cached_property
    def _rounding(self) -> tuple[float, FloatArray, float]:
        """The relative error of a sum over the rows, Σ|coef|·√K(x, x), and the largest root."""
        gram = self.gram
        roots = np.sqrt(np.maximum(gram.diagonal(), 0.0))
        n_terms = np.count_nonzero(self.coef.any(axis=1))  # adding zeros is exact
        relative = (n_terms + gram.n_features) * 2.0**-52 + gram.entry_error
        return relative, roots @ np.abs(self.coef), float(roots.max())

    def output_error(self, output: int) -> float:
        """Return the most that rounding can have moved h at a training row.

        Parameters
        ----------
        output : int
            The position of the target, counting from 0.
        """
        relative, mass, largest_root = self._rounding
        return relative * float(mass[output]) * largest_root

    def coefficient_error(self, output: int) -> float:
        """Return the most that rounding each coefficient once can have moved h, in norm.

        Parameters
        ----------
        output : int
            The position of the target, counting from 0.
        """
        return 2.0**-52 * float(self._rounding[1][output])

    def refit_error(self, mass: float) -> float:
        """Return the most that rounding can have moved another fit's value at a training row.

        Parameters
        ----------
        mass : float
            The sum of |coef|·√K(x, x) over the other fit's coefficients.
        """
        relative, _, largest_root = self._rounding
        return (relative + len(self.coef) * 2.0**-52) * mass * largest_root

    def squared_norm(self, output: int) -> float:
        """Return an upper bound on ‖h‖², which at tiny λ is mostly the allowance for rounding.

        Parameters
        ----------
        output : int
            The position of the target, counting from 0.
        """
        relative, mass, _ = self._rounding
        with np.errstate(over="ignore", invalid="ignore"):
            # fsum, so that the outer sum adds no error to the one allowed for.
            quadratic = math.fsum(self.coef[:, output] * self.outputs[:, output])
            norm = float(quadratic + relative * mass[output] ** 2)
        if 0 < mass[output] < 1e-140:
            raise CertificateError(
                "The model's coefficients are so small that their squares underflow in float64. "
                "Rescale the target and y_range."
            )
        if not 0 <= norm < math.inf:
            raise CertificateError(
                f"The model's squared norm came out as {norm:.3g}, so the kernel is not positive "
                f"semi-definite or float64 cannot hold the fit. Raise lam, or {_ANY_MODEL}."
            )
        return norm

    def _kernel_assumption(self) -> Assumption:
        if self.limits.proved_semidefinite:
            return Assumption("kernel", ENFORCED, "The kernel is positive semi-definite.")
        contents = list_contents((self.kernel.function, self.kernel.params))
        if contents.fitted_models:
            return Assumption(
                "kernel",
                FROM_DATA,
                f"The kernel holds a model that is already fitted ({contents.fitted_models[0]}), "
                "which may have seen these rows.",
                "If it was fitted on independent rows, wrap that model in FrozenEstimator.",
            )
        frozen = ", holds only frozen models whose data is independent of these rows"
        return Assumption(
            "kernel",
            DECLARED,
            "The kernel is positive semi-definite, depends on its two rows alone, and was fixed "
            "before the rows were seen. A sample of its matrix was checked.",
            proviso="the unverified kernel is positive semi-definite, depends on its two rows "
            f"alone{frozen * contents.has_frozen_part}, was fixed before these rows were seen and "
            "refers to nothing that has changed since the fit",
        )

    def _gamma_assumption(self) -> tuple[Assumption, ...]:
        if not self.gamma_from_data:
            return ()
        statement = f"gamma='scale' read gamma = {self.kernel.gamma:.6g} from the training rows."
        remedy = (
            "Declare gamma as a number, or set gamma='auto', which gives nearly the same kernel "
            "if EarlyFit(StandardScaler()) comes before the model."
        )
        return (Assumption("gamma", FROM_DATA, statement, remedy),)

    def kappa_assumption(self) -> Assumption:
        """Say where κ came from."""
        limit = f"K(x, x) ≤ κ² with κ = {self.limits.kappa:.6g}"
        source = self.limits.kappa_source
        if source == "kernel":
            return Assumption("kappa", ENFORCED, f"{limit} at every x, by the kernel's form.")
        if source == "data":
            declare = "x_norm_max or kappa" if self.limits.proved_semidefinite else "kappa"
            statement = f"The limit {limit} was read from the training rows."
            return Assumption("kappa", FROM_DATA, statement, f"Declare {declare}.")
        statement = f"{limit} on all rows, by the declared {source}. Training rows were checked."
        largest = format_bound(self.limits.kappa**2)
        proviso = (
            "every row, as the model gets it after any earlier steps, stays within the declared "
            f"limit on the kernel's values, {largest}"
        )
        return Assumption("kappa", DECLARED, statement, proviso=proviso)
