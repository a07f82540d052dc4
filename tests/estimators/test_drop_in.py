"""The kernel regressors against the scikit-learn estimators that they replace."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.svm import SVC, SVR

from sklearn_stability import CertifiedKernelRidge, CertifiedSVC, CertifiedSVR


def row_kernel(a, b, scale=1.0):
    return np.exp(-scale * np.abs(a - b).sum())


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(CertifiedKernelRidge, KernelRidge), (CertifiedSVR, SVR), (CertifiedSVC, SVC)],
)
def test_every_parameter_and_attribute_is_there(rows, ours, theirs):
    defaults = {name: v for name, v in theirs().get_params().items() if v != "deprecated"}
    assert defaults.items() <= ours().get_params().items()
    X, y = rows[0], (rows[1] > 0.55).astype(float)
    model, peer = ours(kernel="linear").fit(X, y), theirs(kernel="linear").fit(X, y)
    public = {name for name in vars(peer) if name.endswith("_") and not name.startswith("_")}
    for name in public | {"coef_", "n_support_"} & set(dir(peer)):
        assert np.ndim(getattr(model, name)) == np.ndim(getattr(peer, name)), name


@pytest.mark.filterwarnings("ignore:Singular matrix")
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"kernel": "rbf"},
        {"kernel": "rbf", "gamma": 3.0, "alpha": 1e-5},
        {"kernel": "laplacian"},
        {"kernel": "poly", "degree": 2, "coef0": 0.5},
        {"kernel": "polynomial", "degree": 2.5},
        {"kernel": "cosine"},
        {"kernel": "chi2", "gamma": 0.7},
        {"kernel": "additive_chi2"},
        {"kernel": "sigmoid"},
        {"kernel": 2.0 * RBF(0.5) + Matern(nu=1.5)},
        {"kernel": row_kernel, "kernel_params": {"scale": 2.0}},
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_ridge_matches_kernel_ridge(rows, params, weighted):
    X, y = rows
    weights = np.linspace(0, 3, 80) if weighted else None
    ours = CertifiedKernelRidge(**params).fit(X[:80], y[:80], weights)
    theirs = KernelRidge(**params).fit(X[:80], y[:80], weights)
    np.testing.assert_allclose(ours.predict(X[80:120]), theirs.predict(X[80:120]), atol=1e-6)
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("alpha", [0.1, [0.1, 2.0]])
@pytest.mark.parametrize("kind", ["dense", "sparse", "precomputed"])
def test_ridge_with_several_outputs(rows, alpha, kind):
    X, y = rows[0], np.column_stack([rows[1], rows[0][:, 2]])
    X = {"dense": X, "sparse": sparse.csr_matrix(X), "precomputed": rbf_kernel(X)}[kind]
    params = {"alpha": alpha, "kernel": "precomputed" if kind == "precomputed" else "rbf"}
    ours, theirs = (model(**params).fit(X, y) for model in (CertifiedKernelRidge, KernelRidge))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)
    np.testing.assert_allclose(ours.lam_, np.divide(alpha, len(y)))


def test_ridge_centres_clips_and_penalises_its_intercept(rows):
    X, y = rows[0], 10 + rows[1]
    new = 8 * X - 4
    model = CertifiedKernelRidge(lam=1e-3, y_range=(10, 11), intercept="penalized").fit(X, y)
    peer = KernelRidge(alpha=0.3, kernel="precomputed").fit(X @ X.T + 1, y - 10.5)
    unclipped = 10.5 + peer.predict(new @ X.T + 1)
    assert unclipped.max() > 11
    np.testing.assert_allclose(model.predict(new), np.clip(unclipped, 10, 11))
    np.testing.assert_allclose(new @ X.T @ model.dual_coef_ + model.intercept_, unclipped)
    assert model.empirical_risk_ == pytest.approx(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"kernel": "linear", "C": 0.3},
        {"kernel": "poly", "degree": 2, "gamma": "auto", "coef0": 1},
        {"kernel": "sigmoid", "gamma": 0.1},
        {"kernel": laplacian_kernel},
    ],
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_free_intercept_is_svr(rows, params, container):
    X, y, weights = container(rows[0]), rows[1], np.linspace(0.5, 2, 300)
    if callable(params.get("kernel")):
        X = rows[0]
    ours = CertifiedSVR(intercept="free", epsilon=0.03, **params).fit(X, y, weights)
    theirs = SVR(epsilon=0.03, **params).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)
    # scikit-learn 1.6.0 miscounts its own n_support_ on sparse rows.
    assert ours.n_support_.tolist() == [len(theirs.support_)]
    for name in ("support_", "dual_coef_", "intercept_"):
        assert sparse.issparse(getattr(ours, name)) == sparse.issparse(getattr(theirs, name))
        np.testing.assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), 1e-9)


@pytest.mark.parametrize("intercept", ["penalized", "none", "free"])
@pytest.mark.parametrize("lam", [1e-4, 0.1])
def test_svr_is_within_its_gap_of_a_convex_solver(rows, intercept, lam):
    X, y = rows[0][:100], rows[1][:100]
    model = CertifiedSVR(lam=lam, gamma=2.0, epsilon=0.02, y_range=(0, 1), intercept=intercept)
    model.set_params(center=0.5).fit(X, y)
    K, penalized = rbf_kernel(X, gamma=2.0), intercept == "penalized"
    values, vectors = np.linalg.eigh(K + penalized)
    h, free = cp.Variable(100), cp.Variable() if intercept == "free" else 0
    errors = 0.5 + free + vectors * np.sqrt(np.maximum(values, 0)) @ h - y
    objective = cp.sum(cp.pos(cp.abs(errors) - 0.02)) / 100 + lam * cp.sum_squares(h)
    optimum = cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)

    coef = np.zeros(100)
    coef[model.support_] = model.dual_coef_[0]
    reached = np.maximum(np.abs(K @ coef + model.intercept_ - y) - 0.02, 0).mean()
    reached += lam * coef @ (K + penalized) @ coef
    assert -1e-7 < reached - optimum <= model.duality_gap_ + 1e-7
    assert intercept == "free" or model.duality_gap_ <= 1e-4 * reached


def test_svr_forecasts_as_well_as_scikit_learn_s(rows):
    X, y = rows
    ours, theirs = (
        np.abs(model(epsilon=0.02).fit(X[:200], y[:200]).predict(X[200:]) - y[200:]).mean()
        for model in (CertifiedSVR, SVR)
    )
    assert ours == pytest.approx(theirs, rel=0.02)


def test_linear_svr_has_feature_weights(rows):
    X, y = rows
    model = CertifiedSVR(kernel="linear").fit(X, y)
    np.testing.assert_allclose(X @ model.coef_[0] + model.intercept_, model.predict(X))
    assert not hasattr(CertifiedSVR().fit(X, y), "coef_")


@pytest.mark.parametrize(
    "model",
    [
        CertifiedKernelRidge(lam=0.01, kernel="rbf"),
        CertifiedSVR(lam=0.01, gamma=1.0, tol=1e-9),
        CertifiedSVC(gamma=1.0, tol=1e-9),
    ],
    ids=repr,
)
def test_weights_equal_repeated_rows(rows, model):
    X, y, counts = rows[0][:60], rows[1][:60] > 0.55, np.arange(60) % 3
    weighted = clone(model).fit(X, y, counts)
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    output = "decision_function" if isinstance(model, CertifiedSVC) else "predict"
    np.testing.assert_allclose(
        getattr(weighted, output)(X), getattr(repeated, output)(X), atol=1e-4
    )
    assert weighted.lam_ == pytest.approx(repeated.lam_)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CertifiedKernelRidge(alpha=2, lam=0.1), "lam=0.1 and alpha=2 are both set"),
        (CertifiedSVR(C=2, lam=0.1), "lam=0.1 and C=2 are both set"),
        (CertifiedKernelRidge(lam=0), "lam must"),
        (CertifiedKernelRidge(alpha=-1), "alpha must"),
        (CertifiedKernelRidge(alpha=[1, 2]), "alpha must"),
        (CertifiedKernelRidge(intercept="free"), "intercept must"),
        (CertifiedKernelRidge(kernel="gauss"), "kernel must"),
        (CertifiedKernelRidge(gamma=-1), "gamma must"),
        (CertifiedKernelRidge(n_components=0), "n_components must"),
        (CertifiedKernelRidge(x_norm_max=1), "longer than x_norm_max"),
        (CertifiedKernelRidge(kappa=1), "kappa=1 declares"),
        (CertifiedSVR(gamma="big"), "gamma must"),
        (CertifiedSVR(epsilon=-1), "epsilon must"),
        (CertifiedSVR(C=0), "C must"),
        (CertifiedSVR(tol=0), "tol must"),
        (CertifiedSVR(y_range=(1, 0)), "y_range must"),
        (CertifiedSVR(y_range=(0, np.inf)), "has an open end"),
        (CertifiedSVR(center="middle"), "center must"),
        (CertifiedKernelRidge(center=np.nan), "center must"),
        (CertifiedSVR(y_range=1), "y_range must"),
    ],
)
def test_bad_parameters_are_named(rows, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*rows)
