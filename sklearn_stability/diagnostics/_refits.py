"""One refit of `measure_stability`, and the proved limit that it is set beside."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier

from sklearn_stability._utils import FloatArray, IntArray, Matrix, check_finite_array, take_rows
from sklearn_stability.bounds import solver_term
from sklearn_stability.certificate import FROM_DATA
from sklearn_stability.certification import final_step, unwrap
from sklearn_stability.estimators import CertifiedSVC, KernelModel, features_for, own_epsilon
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import (
    AbsoluteError,
    Loss,
    RootMeanSquaredError,
    SquaredError,
    ZeroOne,
    make_loss,
    row_losses,
)
from sklearn_stability.target import TargetRange


class Change(NamedTuple):
    """How much one refit changed the loss, and a classifier's scores."""

    on_test_rows: float
    on_own_rows: float
    of_risk: float
    largest: float
    score: float | None
    duality_gap: float


class Outputs(NamedTuple):
    """What a model says at every row."""

    #: A column for each target.
    predictions: NDArray[Any]
    scores: FloatArray | None
    classes: list[Any]


@dataclass(frozen=True, eq=False)
class Experiment:
    """All rows, of which the first `n_rows` train, and the unperturbed model's outputs on them."""

    X: Matrix
    y: Any
    n_rows: int
    loss: Loss
    #: The margin of the ramp loss, if that stands in for the 0–1 loss.
    margin: float | None
    before: Outputs
    #: The true targets, then others that are possible at any x. Each has a column per target.
    targets: tuple[NDArray[Any], ...] = ()

    @classmethod
    def start(
        cls, estimator: Any, X: Matrix, y: Any, n_rows: int, loss: str | Loss | None
    ) -> tuple["Experiment", Any]:
        """Fit the unperturbed model, and return it too."""
        model, before = _fit(estimator, X, y, np.arange(n_rows))
        last = final_step(model)
        margin = float(last.margin) if isinstance(last, CertifiedSVC) and loss is None else None
        default = ZeroOne() if is_classifier(model) else AbsoluteError()
        if loss is None:
            loss = last.evidence_.default_loss if isinstance(last, KernelModel) else default
        loss = make_loss(loss, own_epsilon(last))
        if isinstance(loss, RootMeanSquaredError):  # stability is about one row's loss
            loss = SquaredError()
        if loss.on_labels != is_classifier(model):
            raise ValueError(
                f"loss={loss.name!r} does not suit {type(last).__name__}: 'zero_one' is for "
                "classifiers, and the other losses are for regressors."
            )
        experiment = cls(X, y, n_rows, loss, margin, before)
        return replace(experiment, targets=experiment._possible_targets()), model

    def refit(self, estimator: Any, out: IntArray, instead: IntArray) -> Change:
        """Fit with the rows `instead` in place of the consecutive rows `out`, and compare."""
        rows = np.concatenate([np.arange(out[0]), instead, np.arange(out[-1] + 1, self.n_rows)])
        model, after = _fit(estimator, self.X, self.y, rows)
        shifts = [self._losses(after, y) - self._losses(self.before, y) for y in self.targets]
        # A replacement is no longer a fresh row.
        fresh = np.delete(shifts[0][self.n_rows :], instead - self.n_rows)
        score, old, new = None, self.before.scores, after.scores
        # Scores cannot be compared if a class came or went with the block.
        if old is not None and new is not None and after.classes == self.before.classes:
            score = float(np.abs(new - old).max())
        return Change(
            on_test_rows=float(np.abs(fresh).mean()),
            on_own_rows=float(np.abs(shifts[0][out]).mean()),
            of_risk=abs(float(fresh.mean())),
            largest=float(np.abs(shifts).max()),
            score=score,
            duality_gap=getattr(final_step(model), "duality_gap_", 0.0),
        )

    def _possible_targets(self) -> tuple[NDArray[Any], ...]:
        """Uniform stability ranges over all (x, y), so try each x with the worst y as well."""
        y = np.asarray(self.y).reshape(self.before.predictions.shape)
        if self.margin:
            signs = np.where(y == self.before.classes[1], 1.0, -1.0)
            return signs, -signs
        if self.loss.on_labels:
            return y, self.before.predictions
        y = check_finite_array(y, "y", ndim=2)
        return y, y.min(axis=0), y.max(axis=0)

    def _losses(self, outputs: Outputs, y: NDArray[Any]) -> FloatArray:
        if self.margin and outputs.scores is not None:
            losses = np.clip(1 - y * outputs.scores[:, np.newaxis] / self.margin, 0, 1)
            return np.asarray(losses.mean(axis=1))
        return row_losses(
            self.loss, outputs.predictions, np.broadcast_to(y, outputs.predictions.shape)
        )


def _fit(estimator: Any, X: Matrix, y: Any, rows: IntArray) -> tuple[Any, Outputs]:
    model = clone(estimator)
    model.fit(features_for(model, take_rows(X, rows), rows), take_rows(y, rows))
    features = features_for(model, X, rows)
    predictions = np.asarray(model.predict(deepcopy(features)))  # a step may write into its input
    predictions = predictions.reshape(len(predictions), -1)
    if not is_classifier(model):
        return model, Outputs(check_finite_array(predictions, "The prediction", ndim=2), None, [])
    score = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
    if score is None or predictions.shape[1] > 1:
        return model, Outputs(predictions, None, [])
    scores = np.asarray(score(deepcopy(features)), dtype=np.float64)
    return model, Outputs(predictions, scores, np.asarray(model.classes_).tolist())


class ProvedLimits(NamedTuple):
    """β̂ and the solver's share, or why there are none."""

    obstacle: str
    beta_hat: float | None = None
    solver_allowance: float | None = None


def proved_limits(model: Any, experiment: Experiment, duality_gap: float) -> ProvedLimits:
    """Return β̂ only if the stability proof covers the whole fitted model, wrappers included."""
    last, loss, margin = final_step(model), experiment.loss, experiment.margin
    if not isinstance(last, KernelModel):
        return ProvedLimits(f"The stability theorems do not cover {type(last).__name__}.")
    if is_classifier(last) and not margin:
        return ProvedLimits(
            "The 0–1 loss can jump from 0 to 1 with a tiny change in the model. Leave loss unset "
            "to measure the ramp loss."
        )
    evidence = last.evidence_
    try:
        assumptions = (*evidence.assumptions("stability"), *unwrap(model).deployment.assumptions)
        evidence.fit.check_kernel()
    except CertificateError as error:
        return ProvedLimits(str(error))
    read = [f"{item.statement} {item.remedy}" for item in assumptions if item.standing == FROM_DATA]
    if read:
        return ProvedLimits(" ".join(read))
    if margin:
        slope = 1 / margin
    else:  # the fit checked only the training rows against the range
        try:
            slope = TargetRange.of(experiment.targets[0], last.y_range).slope(loss)
        except CertificateError as error:
            return ProvedLimits(str(error))
    beta_hat = max(
        evidence.constants(loss, output, experiment.n_rows).beta_hat
        for output in range(evidence.n_outputs)
    )
    gap, lam = max(duality_gap, last.duality_gap_), float(evidence.fit.lam.min())
    return ProvedLimits("", beta_hat, solver_term(gap, kappa=last.kappa_, lam=lam, slope=slope))
