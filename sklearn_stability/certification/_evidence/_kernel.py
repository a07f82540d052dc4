"""The evidence that kernel regressors and classifiers share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_stability._utils import FloatArray, IntArray, serial_blas
from sklearn_stability.bounds import StabilityConstants
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._kernel_fit import KernelFit
from sklearn_stability.certification._overlap import longest_overlap
from sklearn_stability.kernels import Gram, Kernel, PrincipalAxes
from sklearn_stability.losses import Loss
from sklearn_stability.solvers import HeldOut, Resources
from sklearn_stability.timeseries import Clock


@dataclass(frozen=True, eq=False)
class KernelEvidence(Evidence):
    """Evidence of a kernel model that minimises a convex cost plus λ‖h‖²."""

    fit: KernelFit
    #: What refits may use.
    resources: Resources

    @property
    def n_rows(self) -> int:
        return len(self.fit.coef)

    @property
    def n_outputs(self) -> int:
        return int(self.fit.coef.shape[1])

    @property
    def n_searched(self) -> int:
        return self.fit.n_searched

    @property
    def centre_share(self) -> float:
        return self.fit.centre_share

    @property
    def clock(self) -> Clock | None:
        return self.fit.order.clock

    @abstractmethod
    def constants(self, loss: Loss, output: int, n_rows: int) -> StabilityConstants:
        """Return the stability coefficient β̂ and the largest loss M.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        output : int
            The position of the target, counting from 0.
        n_rows : int
            The number of training rows, m.
        """

    @property
    def disorder(self) -> str:
        if "disorder" not in self.cache:
            self.cache["disorder"] = self.fit.order.describe_disorder(self.fit.X, self.targets)
        return self.fit.disorder or str(self.cache["disorder"])

    @property
    def overlap(self) -> int:
        if "overlap" not in self.cache:
            self.cache["overlap"] = longest_overlap(self.fit.X, self.targets)
        return int(self.cache["overlap"])

    @property
    def skips_rows(self) -> bool:
        return self.fit.order.skips_rows

    @property
    @abstractmethod
    def targets(self) -> FloatArray:
        """The numbers that the solver was fitted to, before centring."""

    @property
    def whole_kernel(self) -> Kernel:
        """The kernel whose space holds the whole model, with any intercept."""
        return self.fit.kernel

    @property
    def whole_kappa(self) -> float:
        """κ for `whole_kernel`."""
        return math.hypot(self.fit.limits.kappa, self.whole_kernel.offset - self.fit.kernel.offset)

    def axes(self, rows: IntArray) -> PrincipalAxes:
        """Return the directions in which `whole_kernel` varies most over some of the rows.

        Parameters
        ----------
        rows : slice or ndarray of int
            The training rows to use.
        """
        gram = Gram(self.whole_kernel, self.fit.X)
        # NumPy and SciPy each have a BLAS, whose threads would fight over these small matrices.
        with serial_blas():
            if len(rows) < self.n_rows:
                return PrincipalAxes(gram.subset(rows))
            if "axes" not in self.cache:
                self.cache["axes"] = PrincipalAxes(gram)
        axes: PrincipalAxes = self.cache["axes"]
        return axes

    @abstractmethod
    def losses_of(self, loss: Loss, output: int, values: FloatArray, rows: Any) -> FloatArray:
        """Return the loss that the theorems use, had h taken these values at these rows.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        output : int
            The position of the target, counting from 0.
        values : ndarray
            Values of the kernel function h, one for each row.
        rows : slice or ndarray of int
            The training rows to use.
        """

    def mean_loss(self, loss: Loss, output: int, values: FloatArray | None = None) -> float:
        """Return the mean loss of `values` of h at the training rows; by default, the fit's.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        output : int
            The position of the target, counting from 0.
        values : ndarray
            Values of the kernel function h, one for each row.
        """
        values = self.fit.outputs[:, output] if values is None else values
        return float(self.losses_of(loss, output, values, slice(None)).mean())

    @abstractmethod
    def fit_first_rows(self, stop: int, fits: Sequence[Any]) -> list[tuple[FloatArray, float]]:
        """Fit the rows before `stop` as each of `fits` was fitted, using nothing of later rows.

        Return the coefficients, and by how much that fit's free intercept exceeds the new one.

        Parameters
        ----------
        stop : int
            The number of first rows to fit on.
        fits : sequence of KernelEvidence
            Fits of the same rows that differ only in λ.
        """

    def _svm_arguments(self, stop: int) -> dict[str, Any]:
        recipe = self.fit.recipe
        assert recipe is not None
        return {
            "C": 1 / (2 * float(recipe.lam[0]) * stop),
            "tol": recipe.tol / 10,
            "max_iter": None if recipe.max_iter == -1 else recipe.max_iter,
            "n_components": recipe.n_components,
            "resources": self.resources,
        }

    @abstractmethod
    def slope(self, loss: Loss) -> float:
        """Return the Lipschitz constant of the loss in h.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        """

    @abstractmethod
    def true_gap(self, duality_gap: float, output_error: float) -> float:
        """Return the most that a duality gap can be, if h was off by `output_error`.

        Parameters
        ----------
        duality_gap : float
            The duality gap that the solver computed.
        output_error : float
            The most that rounding can have moved h at a training row.
        """

    @abstractmethod
    def refit(self, output: int, gap: int) -> HeldOut:
        """Predict each row from a fit without it and the `gap` rows on each side.

        Parameters
        ----------
        output : int
            The position of the target, counting from 0.
        gap : int
            The number of rows to leave out on each side of the predicted row.
        """

    @abstractmethod
    def inputs(self, loss: Loss) -> dict[str, Any]:
        """Return what β̂ and M were derived from, besides κ, λ and m.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        """
