"""The evidence of any model that was tested on forward folds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence._base import Evidence, Measured
from sklearn_stability.certification._evidence._regressor import range_inputs
from sklearn_stability.losses import AbsoluteError, Loss, ZeroOne
from sklearn_stability.target import TargetRange
from sklearn_stability.timeseries import Clock


@dataclass(frozen=True, eq=False)
class SequentialEvidence(Evidence):
    """Out-of-fold predictions, fold after fold."""

    total_rows: int
    #: For each fold, the lag of each test row from the last training row.
    lags: tuple[IntArray, ...]
    #: Ways in which the models may have seen rows other than through their fold.
    side_channels: tuple[Assumption, ...]
    #: The positions of the test rows.
    test_rows: IntArray = field(default_factory=lambda: np.zeros(0, np.int64), kw_only=True)
    times: Clock | None = field(default=None, kw_only=True)
    has_dropped_rows: bool = field(default=False, kw_only=True)
    cycle: str = field(default="", kw_only=True)
    overlap: int = field(default=0, kw_only=True)

    @property
    def skips_rows(self) -> bool:
        return self.has_dropped_rows

    @property
    def clock(self) -> Clock | None:
        return self.times

    @property
    def n_rows(self) -> int:
        return self.total_rows

    @property
    def fold_ends(self) -> IntArray:
        """Where each fold ends among the test rows."""
        return np.cumsum([len(lags) for lags in self.lags])

    def inputs(self, loss: Loss) -> dict[str, Any]:
        """Return what a certificate records besides the theorem's own inputs.

        Parameters
        ----------
        loss : Loss
            The certified loss.
        """
        return {}


@stored
@dataclass(frozen=True, eq=False)
class SequentialRegressorEvidence(SequentialEvidence):
    """The out-of-fold predictions of a regressor, with a column for each output.

    Parameters
    ----------
    total_rows : int
        The number of rows that `fit` was given.
    lags : tuple of ndarray
        For each fold, the distance of each test row from the last training row.
    side_channels : tuple of Assumption
        Ways in which a fold's model may have seen rows outside its fold.
    predictions : ndarray
        The out-of-fold predictions, with a column for each output.
    y : ndarray
        The targets, with a column for each output.
    target : TargetRange
        The declared or observed range of the target.
    epsilon : float
        The tolerance of the ε-insensitive loss.
    test_rows : ndarray of int
        The positions of the test rows.
    times : Clock or None
        The times of the rows, if they came with any.
    has_dropped_rows : bool
        Whether an index of row numbers shows that rows were dropped.
    cycle : str
        After how long whatever the model reads from the dates repeats, or empty if it reads none.
    overlap : int
        The most rows by which a feature was seen to lag the target.

    See Also
    --------
    Evidence : A frozen record of a fit.
    """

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

    @property
    def premises(self) -> tuple[Assumption, ...]:
        return (self.target.assumption,)

    def measured(self) -> Measured:
        values = self.predictions, self.y, self.target.width
        return Measured(self.test_rows, self.fold_ends, *values, out_of_fold=True)

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return self.target.losses(loss, self.predictions[:, output], self.y[:, output])

    def inputs(self, loss: Loss) -> dict[str, Any]:
        return range_inputs(self.target, loss)


@stored
@dataclass(frozen=True, eq=False)
class SequentialClassifierEvidence(SequentialEvidence):
    """What a classifier predicted out of fold, and where it was wrong.

    Parameters
    ----------
    total_rows : int
        The number of rows that `fit` was given.
    lags : tuple of ndarray
        For each fold, the distance of each test row from the last training row.
    side_channels : tuple of Assumption
        Ways in which a fold's model may have seen rows outside its fold.
    mistakes : ndarray
        1 for each test row that was misclassified, and otherwise 0.
    labels : ndarray
        The label that was predicted for each test row.
    test_rows : ndarray of int
        The positions of the test rows.
    times : Clock or None
        The times of the rows, if they came with any.
    has_dropped_rows : bool
        Whether an index of row numbers shows that rows were dropped.
    cycle : str
        After how long whatever the model reads from the dates repeats, or empty if it reads none.
    overlap : int
        The most rows by which a feature was seen to lag the target.

    See Also
    --------
    Evidence : A frozen record of a fit.
    """

    mistakes: FloatArray
    labels: NDArray[Any] = field(default_factory=lambda: np.zeros(0))

    @property
    def default_loss(self) -> Loss:
        return ZeroOne()

    def cap(self, loss: Loss) -> float:
        return 1.0

    def measured(self) -> Measured:
        return Measured(self.test_rows, self.fold_ends, self.labels[:, None], out_of_fold=True)

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return self.mistakes
