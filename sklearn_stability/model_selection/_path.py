"""Bounds and errors along λ."""

import warnings
from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from sklearn_stability._compat import stored
from sklearn_stability._utils import Duration, FloatArray, Matrix, check_finite_array, run_parallel
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification import (
    Request,
    describe_defeat,
    final_step,
    issue,
    measured_loss,
    observed_losses,
    reference_errors,
    share_references,
    unwrap,
)
from sklearn_stability.estimators import KernelModel, fit_path
from sklearn_stability.exceptions import CertificateError, CertificateWarning
from sklearn_stability.losses import Loss
from sklearn_stability.mixing import Mixing


@stored
@dataclass(frozen=True, eq=False)
class BoundPath:
    """The result of `bound_path`. Every array follows the order of `lams`.

    Attributes
    ----------
    lams : ndarray of shape (n_lams,)
        The values of λ that were tried.
    bounds : mapping of str to ndarray of shape (n_lams,)
        The bound of each method that applies, and infinity where it refused. Each curve has the
        whole δ, and holds at all λ at once.
    training_error : ndarray of shape (n_lams,)
        The mean loss on the training rows; for the sequential method, out of fold.
    test_error : ndarray of shape (n_lams,) or None
        The mean loss on the rows given as `test`.
    certificates : tuple of Certificate or None
        The certificate at each λ. It splits δ among the methods, and allows for the choice of λ.
    out_of_fold : bool
        Whether `training_error` was measured out of fold.

    See Also
    --------
    bound_path : Fit a model at each λ, and return each method's bound beside its errors.
    BoundPathDisplay : Each method's bound, and the errors, along λ.
    make_bound_scorer : Return a scorer of minus the bound, for `GridSearchCV` with
        ``cv=InSampleSplit()``.
    """

    lams: FloatArray
    bounds: Mapping[str, FloatArray]
    training_error: FloatArray
    test_error: FloatArray | None
    certificates: tuple[Certificate | None, ...] = field(repr=False)
    out_of_fold: bool = field(default=False, repr=False)

    @property
    def best_index(self) -> int:
        """The position of the lowest certificate."""
        values = [np.nan if item is None else item.value for item in self.certificates]
        return int(np.nanargmin(values))

    @property
    def best_lam(self) -> float:
        """The λ with the lowest certificate."""
        return float(self.lams[self.best_index])

    @property
    def best_certificate(self) -> Certificate:
        """The certificate at `best_lam`."""
        certificate = self.certificates[self.best_index]
        assert certificate is not None
        return certificate


def bound_path(
    estimator: Any,
    X: Matrix,
    y: Any,
    lams: ArrayLike,
    delta: float,
    mixing: Mixing,
    *,
    loss: str | Loss | None = None,
    method: str = "best",
    window: int | Duration | None = None,
    horizon: int | None = None,
    n_candidates: int = 1,
    sample_weight: Any = None,
    test: tuple[Matrix, Any] | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> BoundPath:
    """Fit a model at each λ, and return each method's bound beside its errors.

    Ridge fits share one factorisation, and support vector fits start from their neighbour's.

    Parameters
    ----------
    estimator : estimator
        A certified kernel model, or a pipeline that ends in one. Any other wrapper with one
        nested ``lam`` parameter is refitted at each λ. It is cloned, and stays as it was.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The features of the rows, in time order.
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
        The target of each row.
    lams : array-like of shape (n_lams,)
        The values of λ to try. They must be positive, and fixed before the data was seen.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    loss : str or Loss, optional
        The loss to bound, such as "absolute_error", "squared_error", ``Pinball(0.9)`` or
        ``Capped(loss, cap)``. The default is the squared error for ridge, the error rate for
        classifiers, and otherwise the absolute error.
    method : {"best", "transfer", "pac_bayes", "stability", "sequential", "leave_block_out"}
        The theorem to use. "best", the default, shares `delta` among those that apply, except the
        costly "leave_block_out", and takes the lowest bound.
    window : int or duration, optional
        Bound the expected mean loss over this many next rows. A duration such as "30D" needs a time
        index. By default the bound is on the long-run expected loss.
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many other choices you made yourself on the same rows, counted as candidates. The choice
        among `lams` is counted on top of this.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each row in the fits.
    test : (X, y), optional
        Later rows on which to measure each model's error. No bound uses them.
    n_jobs : int, optional
        joblib workers for the certificates, and for the fits where they share nothing.
    verbose : bool, default=False
        Whether to show progress.

    Returns
    -------
    BoundPath

    See Also
    --------
    BoundPathDisplay : Each method's bound, and the errors, along λ.
    make_bound_scorer : Return a scorer of minus the bound, for `GridSearchCV` with
        ``cv=InSampleSplit()``.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability import CertifiedKernelRidge
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(500, 1))
    >>> model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    >>> path = bound_path(model, X, X[:, 0], [0.01, 10.0], 0.05, IID())
    >>> sorted(path.bounds), path.best_lam
    (['pac_bayes', 'stability', 'transfer'], 0.01)
    """
    request = Request(delta, mixing, loss, method, horizon, n_candidates, window)
    lams = check_lams(lams)
    models = _fit_models(estimator, X, y, lams, sample_weight, n_jobs)
    # A refitted wrapper may draw new random features or candidates at each λ.
    n_kernels = 1 if isinstance(final_step(estimator), KernelModel) else len(lams)
    return certify_path(
        models, lams, request, test, n_kernels=n_kernels, n_jobs=n_jobs, verbose=verbose
    )


def check_lams(lams: ArrayLike) -> FloatArray:
    """Return a float64 copy of a grid of λ."""
    values = check_finite_array(np.atleast_1d(lams), "lams", ndim=1)
    if not 1e-150 <= values.min() <= values.max() <= 1e150:
        raise ValueError(f"lams must all be positive, between 1e-150 and 1e150; got {lams!r}.")
    return values


def certify_path(
    models: list[Any],
    lams: FloatArray,
    request: Request,
    test: tuple[Matrix, Any] | None = None,
    *,
    n_kernels: int = 1,
    n_jobs: int | None,
    verbose: bool,
) -> BoundPath:
    """Certify one model for each λ, allowing for the choice among them."""
    if n_kernels == 1 and n_jobs in (None, 1):
        share_references([unwrap(model, request.loss) for model in models], request)
    tasks = [(model, request, (len(lams), n_kernels), test) for model in models]
    points = run_parallel(_point, tasks, n_jobs=n_jobs, verbose=verbose, description="Bounds")
    found = [point.certificate for point in points if isinstance(point.certificate, Certificate)]
    if not found:
        raise CertificateError(str(points[0].certificate))
    methods = dict.fromkeys(name for point in points for name in point.bounds)
    path = BoundPath(
        lams,
        {name: np.array([point.bounds.get(name, np.inf) for point in points]) for name in methods},
        np.array([point.training_error for point in points]),
        None if test is None else np.array([point.test_error for point in points]),
        tuple(p.certificate if isinstance(p.certificate, Certificate) else None for p in points),
        unwrap(models[0]).evidence.measured().out_of_fold,
    )
    names = [f"lam={lam:g}" for lam in lams]
    errors = {
        n: p.block_errors for n, p in zip(names, points, strict=True) if p.block_errors is not None
    }
    chosen = names[path.best_index]
    if chosen in errors and (defeat := describe_defeat(errors, chosen)):
        warnings.warn(defeat, CertificateWarning, stacklevel=3)
    return path


@dataclass(frozen=True)
class _Point:
    certificate: Certificate | CertificateError
    bounds: dict[str, float]
    training_error: float
    test_error: float | None
    block_errors: FloatArray | None = None


def _point(
    model: Any, request: Request, counts: tuple[int, int], test: tuple[Matrix, Any] | None
) -> _Point:
    model = unwrap(model, request.loss)
    evidence, deployment = model.evidence, model.deployment.searched(*counts)
    test_error = None
    if test is not None:
        losses = observed_losses(model, *test, loss=request.loss)
        test_error = model.loss(request.loss).summarise(losses.mean())
    training_error = measured_loss(evidence, request.loss, deployment)
    try:
        certificate = issue(evidence, request, deployment)
    except CertificateError as error:
        return _Point(error, {}, training_error, test_error)
    bounds = {
        name: issue(evidence, replace(request, method=name), deployment).value
        for name in certificate.methods
    }
    return _Point(
        certificate, bounds, training_error, test_error, reference_errors(model, request.loss)
    )


def _fit_models(
    estimator: Any, X: Matrix, y: Any, lams: FloatArray, sample_weight: Any, n_jobs: int | None
) -> list[Any]:
    if isinstance(estimator, KernelModel):
        return fit_path(estimator, X, y, lams, sample_weight)
    if isinstance(estimator, Pipeline):
        upstream, (name, last) = clone(estimator[:-1]), estimator.steps[-1]
        features = upstream.fit_transform(deepcopy(X), deepcopy(y)) if upstream.steps else X
        models = _fit_models(last, features, y, lams, sample_weight, n_jobs)
        pipelines = [copy(estimator) for _ in models]  # a subclass may predict in its own way
        for pipeline, model in zip(pipelines, models, strict=True):
            pipeline.steps = [*upstream.steps, (name, model)]
        return pipelines
    names = [name for name in estimator.get_params() if name.endswith("__lam")]
    if len(names) != 1:
        raise ValueError(
            f"estimator must hold exactly one lam parameter, but {type(estimator).__name__} has "
            f"{names or 'none'}. Use CertifiedKernelRidge, CertifiedSVR or CertifiedSVC."
        )
    params = {} if sample_weight is None else {"sample_weight": sample_weight}
    tasks = [
        (clone(estimator).set_params(**{names[0]: lam}), X, y, params) for lam in lams.tolist()
    ]
    return run_parallel(_fit, tasks, n_jobs=n_jobs)


def _fit(model: Any, X: Matrix, y: Any, params: dict[str, Any]) -> Any:
    return model.fit(deepcopy(X), deepcopy(y), **params)
