"""The evidence of a record of forecasts, whatever made them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_stability._utils import FloatArray
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence._base import Evidence, Measured
from sklearn_stability.losses import Loss
from sklearn_stability.timeseries import Clock


@dataclass(frozen=True, eq=False)
class RecordEvidence(Evidence):
    """The mean loss of each step, for one loss."""

    step_losses: FloatArray
    loss: Loss
    largest_loss: float
    #: When each step was issued.
    times: Clock
    #: What the record adds to the claim, and to the certificate's parameters.
    declared: tuple[Assumption, ...]
    inputs: Mapping[str, Any]

    @property
    def n_rows(self) -> int:
        return len(self.step_losses)

    @property
    def default_loss(self) -> Loss:
        return self.loss

    @property
    def clock(self) -> Clock:
        return self.times

    def cap(self, loss: Loss) -> float:
        return self.largest_loss

    def measured(self) -> Measured:
        steps, ends = np.arange(self.n_rows), np.array([self.n_rows])
        return Measured(steps, ends, self.step_losses[:, None], out_of_fold=True)

    def losses(self, loss: Loss, output: int) -> FloatArray:
        return self.step_losses
