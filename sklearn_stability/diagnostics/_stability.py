"""Measure how far an estimator moves when some of its training rows are removed or replaced."""

import math
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state, indexable

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    Matrix,
    check_count,
    check_number,
    check_option,
    count_rows,
    printable,
    printable_repr,
    run_parallel,
)
from sklearn_stability.certification import final_step
from sklearn_stability.diagnostics._refits import Change, Experiment, proved_limits
from sklearn_stability.estimators import KernelModel
from sklearn_stability.losses import Loss


@stored
@dataclass(frozen=True, eq=False)
class MeasuredStability:
    """Estimates of an estimator's stability on one sample. None of them is a guarantee.

    Attributes
    ----------
    hypothesis : float
        The mean size of the change in loss on the test rows.
    pointwise_hypothesis : float
        The mean size of the change in loss on the rows that were taken out.
    error : float
        The largest change in the mean test loss.
    uniform : float
        The largest change in loss that was found. The true uniform stability is at least this.
    classification : float or None
        The largest change in a classifier's `decision_function`, or failing that in its
        `predict_proba`. It is a lower bound too. None for a model with neither.
    beta_hat : float or None
        The proved β̂ for this loss and `n_rows`, for replacing one row. None if there is none.
    limit, classification_limit : float or None
        What that proof allows for this perturbation: `block_size` times the value for one
        replaced row, and half as much for removal. They hold for an exact solver.
    solver_allowance : float or None
        The most that inexact fits can add to `uniform`.
    no_limit_because : str
        Why there is no `limit`, or empty.
    loss : str
        The name of the loss whose change was measured.
    perturbation : {"remove", "replace"}
        What was done to each block of rows.
    block_size : int
        How many consecutive rows each refit changed.
    n_rows : int
        m, the number of training rows.
    starts : ndarray of shape (n_perturbations,)
        The first row of each block.
    largest_changes : ndarray of shape (n_perturbations,)
        The largest change in loss for each block.

    See Also
    --------
    measure_stability : Refit an estimator with some rows removed or replaced, and measure how its
        loss changes.
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.
    """

    hypothesis: float
    pointwise_hypothesis: float
    error: float
    uniform: float
    classification: float | None
    beta_hat: float | None
    limit: float | None
    classification_limit: float | None
    solver_allowance: float | None
    no_limit_because: str
    loss: str
    perturbation: str
    block_size: int
    n_rows: int
    starts: IntArray = field(repr=False)
    largest_changes: FloatArray = field(repr=False)

    def __str__(self) -> str:
        lines = [
            f"Change in the {self.loss} loss over {len(self.starts)} refits that "
            f"{self.perturbation} {self.block_size} of {self.n_rows:,} rows. These are estimates."
        ]
        for name in ("hypothesis", "pointwise_hypothesis", "error", "uniform", "classification"):
            if (value := getattr(self, name)) is not None:
                sign = "at least" if name in ("uniform", "classification") else "about"
                lines.append(f"  {name.replace('_', ' ') + ' stability':<31}{sign} {value:.3g}")
        if self.limit is None:
            lines.append(f"There is no proved limit. {self.no_limit_because}")
            return printable("\n".join(lines))
        proved = (
            f"The proved limit on uniform stability is {self.limit:.3g} (β̂ = {self.beta_hat:.3g}), "
            f"plus {self.solver_allowance:.2g} for the solver."
        )
        return printable("\n".join([*lines, proved]))

    __repr__ = printable_repr


def measure_stability(
    estimator: Any,
    X: Matrix,
    y: Any,
    *,
    perturbation: str = "remove",
    block_size: int = 1,
    n_perturbations: int = 30,
    starts: ArrayLike | None = None,
    test_size: float = 0.25,
    loss: str | Loss | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> MeasuredStability:
    """Refit an estimator with some rows removed or replaced, and measure how its loss changes.

    The notions are Definitions 4 to 7 and 10 of Razaq and Hamza, "An Application of Stability to
    Regularization in Hilbert Space". A measurement can refute a claimed β̂, and never proves one.

    Parameters
    ----------
    estimator : regressor, classifier or pipeline
        It is cloned. When rows are removed, a certified estimator's ``lam`` is adjusted so that
        ``alpha`` or ``C`` stays fixed, as the theorems require.
    X : array-like or dataframe of length n_samples
        The rows, in any form that the estimator takes.
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
        The target of each row.
    perturbation : {"remove", "replace"}, default="remove"
        Whether each refit drops a block of rows or replaces it. Replacements are consecutive test
        rows, picked at random.
    block_size : int, default=1
        How many consecutive rows each refit changes.
    n_perturbations : int, default=30
        How many blocks to draw. If there are fewer, all are used.
    starts : array-like of int, optional
        The first row of each block, instead of a random draw.
    test_size : float or int, default=0.25
        The share or number of the last rows that are held out, to stand for fresh ones.
    loss : str or Loss, optional
        The loss whose change is measured, such as "squared_error" or ``Pinball(0.9)``. By default
        it is the one behind the model's ``beta_hat_``, and otherwise the absolute error, or the 0–1
        loss for a classifier. Changes are measured row by row, so "root_mean_squared_error"
        measures the squared error.
    random_state : int, RandomState or None, default=0
        It draws the blocks, and one seed for every ``random_state`` that the estimator leaves
        unset, so that the estimator's own noise does not pass for instability.
    n_jobs : int, optional
        joblib workers for the refits.
    verbose : bool, default=False
        Whether to show progress.

    Returns
    -------
    MeasuredStability

    See Also
    --------
    stability_constants : Return β̂ and M for the exact minimiser of ``mean(cost) + lam * ‖h‖²``.

    References
    ----------
    Razaq and Hamza, "An Application of Stability to Regularization in Hilbert Space".

    Examples
    --------
    >>> from sklearn_stability import CertifiedKernelRidge
    >>> X = np.random.default_rng(0).uniform(size=(200, 1))
    >>> ridge = CertifiedKernelRidge(lam=0.1, kernel="rbf", y_range=(0, 1))
    >>> measured = measure_stability(ridge, X, X[:, 0], n_perturbations=5)
    >>> measured.hypothesis < measured.uniform < measured.limit == measured.beta_hat / 2
    True
    """
    replace = check_option(perturbation, "perturbation", ("remove", "replace")) == "replace"
    block_size = check_count(block_size, "block_size")
    if y is None:
        raise ValueError("y must hold a target for each row of X, got None.")
    if isinstance(final_step(estimator), FrozenEstimator):
        raise ValueError(
            "estimator is frozen, so no refit could change it. Pass the estimator inside the "
            "FrozenEstimator."
        )
    X, y = indexable(X, y)
    n_all = count_rows(X)
    n_rows = n_all - _count_test_rows(test_size, n_all)
    if block_size >= (min(n_rows, n_all - n_rows) if replace else n_rows):
        raise ValueError(
            f"block_size={block_size} must be below the {n_rows} training rows and, to replace "
            f"rows, below the {n_all - n_rows} test rows. Lower it, or change test_size."
        )
    random = check_random_state(random_state)
    firsts = _pick_starts(starts, n_perturbations, n_rows - block_size + 1, random)
    donors = random.randint(n_rows, n_all - block_size + 1, len(firsts)) if replace else None
    template = _seeded(estimator, random.randint(2**31 - 1))
    experiment, fitted = Experiment.start(template, X, y, n_rows, loss)
    last = final_step(template)
    if isinstance(last, KernelModel) and getattr(last, "y_range", None) is not None:
        # The theorems are about a fixed centre. Certificates pay for its choice separately.
        last.set_params(center=final_step(fitted).center_)
    if not replace:
        template = _with_lam_scaled(template, n_rows / (n_rows - block_size))
    block = np.arange(block_size)
    changes: list[Change] = run_parallel(
        experiment.refit,
        [
            (template, first + block, block[:0] if donors is None else donors[index] + block)
            for index, first in enumerate(firsts)
        ],
        n_jobs=n_jobs,
        verbose=verbose,
        description="Refits",
    )
    largest = np.array([change.largest for change in changes])
    scores = [change.score for change in changes if change.score is not None]
    proved = proved_limits(fitted, experiment, max(change.duality_gap for change in changes))
    share = block_size if replace else block_size / 2
    return MeasuredStability(
        hypothesis=float(np.mean([change.on_test_rows for change in changes])),
        pointwise_hypothesis=float(np.mean([change.on_own_rows for change in changes])),
        error=max(change.of_risk for change in changes),
        uniform=float(largest.max()),
        classification=max(scores, default=None),
        beta_hat=proved.beta_hat,
        limit=None if proved.beta_hat is None else share * proved.beta_hat,
        classification_limit=(
            share * proved.beta_hat * experiment.margin
            if proved.beta_hat is not None and experiment.margin
            else None
        ),
        solver_allowance=proved.solver_allowance,
        no_limit_because=proved.obstacle,
        loss="ramp" if experiment.margin else experiment.loss.name,
        perturbation=perturbation,
        block_size=block_size,
        n_rows=n_rows,
        starts=firsts,
        largest_changes=largest,
    )


def _count_test_rows(test_size: float, n_all: int) -> int:
    if isinstance(test_size, Integral):
        count = check_count(test_size, "test_size")
    else:
        count = math.ceil(check_number(test_size, "test_size", above=0, below=1) * n_all)
    if count > n_all - 2:
        raise ValueError(
            f"test_size={test_size!r} leaves fewer than 2 of the {n_all} rows to train on."
        )
    return count


def _pick_starts(starts: ArrayLike | None, wanted: int, n_possible: int, random: Any) -> IntArray:
    if starts is None:
        count = min(check_count(wanted, "n_perturbations"), n_possible)
        drawn: IntArray = random.choice(n_possible, count, replace=False).astype(np.int64)
        return np.sort(drawn)
    given = np.asarray(starts)
    is_positions = given.ndim == 1 and given.size and given.dtype.kind in "iu"
    if not (is_positions and given.min() >= 0 and given.max() < n_possible):
        raise ValueError(f"starts must list positions from 0 to {n_possible - 1}, got {starts!r}.")
    return given.astype(np.int64)


def _seeded(estimator: Any, seed: int) -> Any:
    model = clone(estimator)
    unset = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, seed)) if unset else model


def _with_lam_scaled(estimator: Any, factor: float) -> Any:
    """Return a clone whose λ keeps alpha and C unchanged when m is divided by `factor`."""
    model = clone(estimator)
    for part in (model, *model.get_params().values()):
        # A part that is still fitted is frozen, and so is the caller's own object.
        if isinstance(part, KernelModel) and part.lam is not None and not hasattr(part, "lam_"):
            part.set_params(lam=part.lam * factor)
    return model
