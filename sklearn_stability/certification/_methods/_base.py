"""The interface that every certification method implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sklearn_stability._utils import IntArray
from sklearn_stability.bounds import Bound, complete_rounds
from sklearn_stability.certificate import DECLARED, Assumption, Certificate
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._methods._dependence import fold_advice, never_fades
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing, split_panel

TIME_ORDER = Assumption(
    "time_order",
    DECLARED,
    "The rows are in time order. Any times that reached the model were checked.",
    proviso="the series was given in time order",
)
KNOWN_FEATURES = Assumption(
    "known_features",
    DECLARED,
    "The features hold only what is known when a prediction is made.",
    proviso="the features hold only what is known when a prediction is made",
)


FORWARD = "CertifiedRegressor or CertifiedClassifier"
# At a fixed alpha or C, lam shrinks as the rows grow, and these terms do not fall.
ROWS_OR_LAM = (
    "It falls with more rows at the same lam, or with a larger lam, which may raise the measured "
    "loss."
)
_REMEDIES = {
    "deviation": "It falls with more rows, or with shorter dependence if you can defend that.",
    "dependence": "It falls with more rows, or with a faster rate if you can defend one.",
    "horizon": "The next few rows still depend on the last ones. Certify a longer window.",
}


@dataclass(frozen=True)
class Question:
    """A request for one theorem's bound on one output, with its own share of δ."""

    loss: Loss
    output: int
    delta: float
    mixing: Mixing
    horizon: int | None
    n_candidates: int
    #: How many of the candidates differ in kernel, features or certified cost.
    n_kernels: int
    #: Above 1, imagine this many times the rows, all doing as well as the real ones.
    growth: float
    #: How many of the first rows a step before the model was fitted on.
    early_rows: int = 0
    #: Each row's place in the declared period, if there is one.
    phases: IntArray | None = None

    def counted_rows(self, n_rows: int, lag: int) -> tuple[IntArray, tuple[int, int]]:
        """Return the rows that an in-sample bound may count at this lag, and a key for caching."""
        start = self.early_rows
        if start and self.growth == 1:
            # Rounding up lets nearby lags share their posteriors.
            start += lag - 1 + (1 - lag) % max(n_rows // 128, 1)
        rows = np.arange(min(start, n_rows), n_rows)
        if self.phases is not None:
            if not len(complete_rounds(self.phases, self.mixing.period)):
                raise CertificateError(
                    f"The rows do not cover all {self.mixing.period:,} phases (positions) of the "
                    "period, so they say nothing about a whole period. Use more rows or a "
                    "shorter period."
                )
            rows = np.sort(rows[complete_rounds(self.phases[rows], self.mixing.period).ravel()])
        return rows, (start, self.mixing.period)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments that every theorem takes."""
        return {
            "delta": self.delta,
            "mixing": self.mixing,
            "horizon": self.horizon,
            "n_candidates": self.n_candidates,
        }


class Method(ABC):
    """One way from evidence to a bound. Nothing outside its own module knows it by name."""

    name: ClassVar[str]
    #: Methods that are tried together share δ in proportion to their weights.
    weight: ClassVar[float] = 1.0
    #: A method too costly for "best" and for planning names the one that stands in for it.
    stand_in: ClassVar[str] = ""
    #: Whether one event covers all functions of a kernel, so that searches over λ may share it.
    shared_by_kernel: ClassVar[bool] = False
    #: The properties of `Loss` that the proof uses.
    needs: ClassVar[tuple[str, ...]] = ("is_convex", "is_even")

    #: Whether it holds for a periodic series, and behind a step that was fitted on early rows.
    counts_some_rows: ClassVar[bool] = True

    #: What the declared rate describes: the "rows" of a model, or the "errors" of a record.
    about: ClassVar[str] = "rows"
    #: The theorem in a few sentences.
    statement: ClassVar[str]
    #: Whose loss the bound starts from, and where it was measured.
    measured_of: ClassVar[str] = "this model"
    measured_on: ClassVar[str] = "the training rows"
    #: How it counts the candidates of a search, if not one by one.
    selection_note: ClassVar[str] = ""
    #: What lowers each of its own terms.
    remedies: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def covers(self, evidence: Evidence) -> bool:
        """Whether this kind of fit has the method at all."""

    @abstractmethod
    def assumptions(self, evidence: Any) -> tuple[Assumption, ...]:
        """Return what the method rests on, or raise a CertificateError if it does not apply."""

    def assumptions_in_advance(self, evidence: Any) -> tuple[Assumption, ...]:
        """Return the same, but refuse only for what was settled before the rows were seen.

        The answer decides how δ is shared out. Any other refusal must wait for `bound`.
        """
        return self.assumptions(evidence)

    @abstractmethod
    def bound(self, evidence: Any, question: Question) -> Bound:
        """Compute the bound. If the method refuses here, its share of δ goes to no other method."""

    @abstractmethod
    def derive(self, work: Derivation) -> None:
        """Add the inputs and formulas with which a reader can recompute the bound."""

    def check_loss(self, loss: Loss) -> None:
        """Refuse a loss that lacks a property which the proof uses."""
        for needed in self.needs:
            if not getattr(loss, needed):
                raise CertificateError(
                    f"The {self.name} method needs a loss that is {needed.removeprefix('is_')}, "
                    f"and the {loss.label} is not. Use another method or another loss."
                )

    def spares_range(self, evidence: Any, loss: Loss) -> bool:
        """Whether the loss's own cap makes up for a range that was not declared."""
        return False

    def check_setting(self, mixing: Mixing, early_rows: int) -> None:
        """Refuse a periodic rate or EarlyFit if the proof needs all rows to be treated alike."""
        if not self.counts_some_rows and (early_rows or mixing.period > 1):
            kind = "a panel" if split_panel(mixing)[1] > 1 else "a periodic series"
            cause = "behind EarlyFit" if early_rows else f"to {kind}"
            raise CertificateError(f"The {self.name} method does not apply {cause}. Use 'best'.")

    def remedy(self, term: str, certificate: Certificate, mixing: Mixing) -> str:
        """Say what would lower one of a certificate's terms."""
        if term in ("dependence", "horizon") and never_fades(certificate, mixing):
            return (
                "The declared rate never fades, so more rows do not lower it. Declare a rate that "
                "fades, if you can defend one."
            )
        remedy = {**_REMEDIES, **self.remedies}[term]
        folds = fold_advice(certificate, mixing)
        folds_to_blame = folds and term in ("dependence", "deviation", "fold_imbalance")
        return folds if folds_to_blame else f"{remedy} {folds}".rstrip()
