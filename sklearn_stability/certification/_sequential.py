"""The evidence of any model that was tested on forward folds."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from sklearn_stability._typing import FloatArray, IntArray
from sklearn_stability.bounds import Bound, HeldOutFold, sequential_bound
from sklearn_stability.bounds._sequential import ProjectedFold
from sklearn_stability.certificate import DECLARED, ENFORCED, Assumption
from sklearn_stability.certification._evidence import TIME_ORDER, Evidence, Question
from sklearn_stability.certification._regressor import range_inputs
from sklearn_stability.losses import AbsoluteError, Loss, ZeroOne
from sklearn_stability.target import TargetRange

_FOLD_ASSUMPTIONS = (
    Assumption(
        "forward_folds",
        ENFORCED,
        "Each fold's model, with all its scaling and tuning, was given only the rows before its "
        "own test block, and the deployed model combines exactly these models.",
    ),
    TIME_ORDER,
    Assumption("fixed_folds", DECLARED, "The folds were chosen without looking at the values."),
)
_NOT_RECHECKED = Assumption(
    "no_look_ahead",
    DECLARED,
    "Each prediction uses only its own row, and no fold's model was handed later rows in another "
    "way. The release that fitted this model did not test that. Fit it again to have it tested.",
    proviso="no prediction uses later rows (this fit was not tested for that)",
)


@dataclass(frozen=True, eq=False)
class _SequentialEvidence(Evidence):
    total_rows: int
    #: For each fold, the lag of each test row from the last training row.
    lags: tuple[IntArray, ...]
    #: Ways in which the models may have seen rows other than through their fold.
    side_channels: tuple[Assumption, ...]

    methods = ("sequential",)

    @property
    def n_rows(self) -> int:
        return self.total_rows

    def assumptions(self, method: str) -> tuple[Assumption, ...]:
        rechecked = any(item.name == _NOT_RECHECKED.name for item in self.side_channels)
        return (*_FOLD_ASSUMPTIONS, *self.side_channels, *[_NOT_RECHECKED] * (not rechecked))

    @abstractmethod
    def losses(self, loss: Loss, output: int) -> FloatArray:
        """Return the loss on each test row, fold after fold."""

    def mean_loss(self, loss: Loss, output: int) -> float:
        return float(self.losses(loss, output).mean())

    def _bound(self, question: Question, *, majority_vote: bool) -> Bound:
        ends = np.cumsum([len(lags) for lags in self.lags])
        losses = np.split(self.losses(question.loss, question.output), ends[:-1])
        folds = [
            HeldOutFold(values, lags)
            if question.growth == 1
            else ProjectedFold(values, lags, round(len(lags) * (question.growth - 1)))
            for values, lags in zip(losses, self.lags, strict=True)
        ]
        cap = self.cap(question.loss)
        return sequential_bound(folds, cap, majority_vote=majority_vote, **question.options)


@dataclass(frozen=True, eq=False)
class SequentialRegressorEvidence(_SequentialEvidence):
    """The out-of-fold predictions of a regressor, with a column for each output."""

    predictions: FloatArray
    y: FloatArray
    target: TargetRange
    epsilon: float

    @property
    def n_outputs(self) -> int:
        return int(self.y.shape[1])

    @property
    def default_loss(self) -> Loss:
        return AbsoluteError()

    def cap(self, loss: Loss) -> float:
        return self.target.cap(loss)

    def assumptions(self, method: str) -> tuple[Assumption, ...]:
        return (self.target.assumption, *super().assumptions(method))

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return self.target.losses(loss, self.predictions[:, output], self.y[:, output])

    def bound(self, question: Question) -> Bound:
        inputs = range_inputs(self.target, question.loss)
        return self._bound(question, majority_vote=False).with_parameters(**inputs)


@dataclass(frozen=True, eq=False)
class SequentialClassifierEvidence(_SequentialEvidence):
    """Where a classifier was wrong out of fold."""

    mistakes: FloatArray

    @property
    def default_loss(self) -> Loss:
        return ZeroOne()

    def cap(self, loss: Loss) -> float:
        return 1.0

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return self.mistakes

    def bound(self, question: Question) -> Bound:
        return self._bound(question, majority_vote=len(self.lags) > 1)
