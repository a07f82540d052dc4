"""What a fitted estimator hands to the theorems."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.certificate import Assumption
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss, make_loss
from sklearn_stability.timeseries import Clock


@dataclass(frozen=True, eq=False)
class Measured:
    """The predictions on which a fit measured its loss, with a column for each output."""

    #: Their positions among the rows that `fit` was given.
    rows: IntArray
    #: Where each fold's predictions end. A fit without folds has one.
    fold_ends: IntArray
    predictions: NDArray[Any]
    #: A classifier keeps no targets and has no range; its losses say where it was right.
    targets: FloatArray | None = None
    range_width: float = 0.0
    out_of_fold: bool = False


class Evidence(ABC):
    """A frozen record of a fit. Later changes to the estimator's parameters do not reach it.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """

    #: After how long whatever the model reads from the dates repeats, or empty if it reads none.
    cycle: str = ""

    @property
    @abstractmethod
    def n_rows(self) -> int:
        """The number of rows that `fit` was given."""

    @property
    def n_outputs(self) -> int:
        """The number of targets."""
        return 1

    @property
    def n_searched(self) -> int:
        """How many values of λ the estimator itself chose among."""
        return 1

    @property
    @abstractmethod
    def default_loss(self) -> Loss:
        """The loss that is certified when none is named."""

    def resolve_loss(self, loss: str | Loss | None) -> Loss:
        """Return the loss that is asked for, refusing one that makes no sense for this model.

        Parameters
        ----------
        loss : str, Loss or None
            The loss that the user asked for. None stands for the model's default.
        """
        resolved = make_loss(loss or self.default_loss, getattr(self, "epsilon", 0.0))
        if resolved.on_labels != self.default_loss.on_labels:
            raise CertificateError(
                f"loss={resolved.name!r} does not apply to this kind of model. Classifiers have "
                "'zero_one', and regressors have the others."
            )
        return resolved

    @abstractmethod
    def cap(self, loss: Loss) -> float:
        """Return the worst possible value of `loss`.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        """

    @abstractmethod
    def measured(self) -> Measured:
        """Return the predictions that the fit made."""

    @abstractmethod
    def losses(self, loss: Loss, output: int) -> FloatArray:
        """Return the loss of each of those predictions.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        output : int
            The position of the target, counting from 0.
        """

    def mean_loss(self, loss: Loss, output: int) -> float:
        """Return the mean loss that a certificate starts from.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        output : int
            The position of the target, counting from 0.
        """
        return float(self.losses(loss, output).mean())

    @property
    def centre_share(self) -> float:
        """The share of δ that is left after allowing for the choice of the model's centre."""
        return 1.0

    @property
    def clock(self) -> Clock | None:
        """The rows' times, if they came with any."""
        return None

    @property
    def overlap(self) -> int:
        """The most rows by which a feature was seen to lag the target."""
        return 0

    @property
    def disorder(self) -> str:
        """Why the rows seem not to be in time order, or empty."""
        return ""

    @property
    def skips_rows(self) -> bool:
        """Whether an index of row numbers shows that rows were dropped."""
        return False

    @property
    def premises(self) -> tuple[Assumption, ...]:
        """What every method assumes of this fit."""
        return ()

    @cached_property
    def cache(self) -> dict[Any, Any]:
        """Where methods keep costly results between certificates. It is never stored."""
        return {}

    @property
    def methods(self) -> tuple[str, ...]:
        """The names of the methods that this kind of fit has."""
        from sklearn_stability.certification._methods._registry import methods_for

        return tuple(method.name for method in methods_for(self))

    def assumptions(self, method: str) -> tuple[Assumption, ...]:
        """Return what `method` rests on, or raise a CertificateError if it does not apply.

        Parameters
        ----------
        method : str
            The name of a method, such as "transfer".
        """
        from sklearn_stability.certification._methods._registry import method_named

        return (*self.premises, *method_named(method).assumptions(self))
