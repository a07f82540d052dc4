"""The evidence that kernel regressors and classifiers share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from sklearn_stability._utils import FloatArray
from sklearn_stability.bounds import StabilityConstants
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._kernel_fit import KernelFit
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
        """Return β̂ and M."""

    @abstractmethod
    def mean_loss(self, loss: Loss, output: int, values: FloatArray | None = None) -> float:
        """Return the mean loss of `values` of h at the training rows; by default, the fit's."""

    @abstractmethod
    def slope(self, loss: Loss) -> float:
        """Return the Lipschitz constant of the loss in h."""

    @abstractmethod
    def true_gap(self, duality_gap: float, output_error: float) -> float:
        """Return the most that a duality gap can be, if h was off by `output_error`."""

    @abstractmethod
    def refit(self, output: int, gap: int) -> HeldOut:
        """Predict each row from a fit without it and the `gap` rows on each side."""

    @abstractmethod
    def inputs(self, loss: Loss) -> dict[str, Any]:
        """Return what β̂ and M were derived from, besides κ, λ and m."""
