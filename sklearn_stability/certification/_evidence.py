"""What a fitted estimator hands to the theorems."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from sklearn_stability.bounds import Bound
from sklearn_stability.certificate import DECLARED, Assumption
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss, ZeroOne, make_loss
from sklearn_stability.mixing import Mixing

TIME_ORDER = Assumption(
    "time_order",
    DECLARED,
    "The rows are in time order. Their times were checked, if they came with any.",
    proviso="it was given in time order",
)


@dataclass(frozen=True)
class Question:
    """One theorem, asked of one output, with its own share of δ."""

    method: str
    loss: Loss
    output: int
    delta: float
    mixing: Mixing
    horizon: int | None
    n_candidates: int
    #: Above 1, imagine this many times the rows, all doing as well as the real ones.
    growth: float

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments that every theorem takes."""
        return {
            "delta": self.delta,
            "mixing": self.mixing,
            "horizon": self.horizon,
            "n_candidates": self.n_candidates,
        }


class Evidence(ABC):
    """A frozen record of a fit. Later changes to the estimator's parameters do not reach it."""

    #: The methods that this kind of model has.
    methods: ClassVar[tuple[str, ...]]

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
        """Return the loss that is asked for, refusing one that makes no sense for this model."""
        resolved = make_loss(loss or self.default_loss, getattr(self, "epsilon", 0.0))
        if isinstance(resolved, ZeroOne) != isinstance(self.default_loss, ZeroOne):
            raise CertificateError(
                f"loss={resolved.name!r} does not apply to this kind of model. Classifiers have "
                "'zero_one', and regressors have the others."
            )
        return resolved

    @abstractmethod
    def cap(self, loss: Loss) -> float:
        """Return the worst possible value of `loss`."""

    @abstractmethod
    def mean_loss(self, loss: Loss, output: int) -> float:
        """Return the mean loss that the fit measured."""

    @abstractmethod
    def assumptions(self, method: str) -> tuple[Assumption, ...]:
        """Return what `method` rests on, or raise a CertificateError if it does not apply.

        The answer decides how δ is shared out, so it must not depend on the rows' values.
        """

    @abstractmethod
    def bound(self, question: Question) -> Bound:
        """Evaluate a method that applies. It may still refuse, if the numerics are in doubt."""
