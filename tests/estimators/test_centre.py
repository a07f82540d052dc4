"""Declaring a range never spoils a model, and certificates pay for the centre that it takes."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from centre import MODELS, error_ratios, lagged
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVR

from sklearn_stability import CertifiedKernelRidge, CertifiedKernelRidgeCV, CertifiedSVR
from sklearn_stability.estimators import fit_path, predict_path
from sklearn_stability.estimators._centres import MIDPOINT_SHARE, ZERO, centre_near, dyadic_centre
from sklearn_stability.mixing import IID
from sklearn_stability.target import TargetRange

BOTH = pytest.mark.parametrize("kind", [CertifiedKernelRidge, CertifiedSVR])
RBF = {"kernel": "rbf", "gamma": 0.2}
WIDE = {**RBF, "y_range": (0, 1e7)}


def error(model, X, y, X_later, y_later):
    return np.abs(model.fit(X, y).predict(X_later) - y_later).mean()


@pytest.mark.parametrize("model", ["linear ridge", "cubic ridge", "RBF ridge", "RBF SVR"])
@pytest.mark.parametrize("series", ["counts, 92% zero", "negative lognormal", "normal around 50"])
def test_no_range_makes_a_model_err_more_than_scikit_learn_s(series, model):
    assert error_ratios(series, model)[0].max() < 1.03


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("series", "model", "times"),
    [
        ("counts, 92% zero", "linear ridge", 4),
        *(("lognormal", model, 10) for model in ("linear ridge", "RBF ridge", "RBF SVR")),
        ("lognormal", "linear SVR", 100),
    ],
)
def test_a_range_whose_midpoint_spoils_the_model(series, model, times):
    data, (ours, theirs, params) = lagged(series), MODELS[model]
    high = times * data[1].max()
    reference, chosen = error(theirs(**params), *data), ours(y_range=(0, high), **params)
    assert error(chosen, *data) < 1.03 * reference
    assert error(clone(chosen).set_params(center=high / 2), *data) > 1.2 * reference
    assert np.isfinite(chosen.beta_hat_)
    for method in ("stability", "pac_bayes"):
        assert chosen.certificate(0.05, IID(), method=method).value > chosen.empirical_risk_


def test_a_heavy_tail_needs_no_range():
    random = np.random.default_rng(0)
    X = random.normal(size=(2500, 3))
    y = X[:, 0] + random.pareto(1.2, len(X))
    data, model = (X[:500], y[:500], X[500:], y[500:]), CertifiedSVR()
    reference = error(SVR(), *data)
    assert error(model, *data) < 1.03 * reference
    assert model.evidence_.centre_share == 1
    assert (
        error(CertifiedSVR(center=y[:500].min() / 2 + y[:500].max() / 2), *data) > 1.1 * reference
    )


@pytest.mark.parametrize("n_rows", [200, 1000])
def test_a_model_that_interpolates_is_judged_on_rows_left_out(n_rows):
    X, y, *later = lagged("lognormal", n_train=n_rows)
    params = {"kernel": "rbf", "gamma": 1.0, "alpha": 1e-6}
    model = CertifiedKernelRidge(y_range=(0, 500), **params)
    assert error(model, X, y, *later) < 1.03 * error(KernelRidge(**params), X, y, *later)


@pytest.mark.parametrize("spread", [0.0, 0.1])
def test_targets_within_epsilon_of_a_constant(rows, spread):
    X, y = rows[0], 3 + spread * rows[1]
    found = CertifiedSVR(y_range=(0, 100)).fit(X, y).predict(X)
    np.testing.assert_allclose(found, SVR().fit(X, y).predict(X), atol=1e-3)


@BOTH
@pytest.mark.parametrize("options", [{"n_components": 100}, {"intercept": "none"}])
def test_a_wide_range_costs_other_models_nothing_either(kind, options):
    data = lagged("lognormal")
    assert error(kind(**WIDE, **options), *data) < 1.03 * error(kind(**RBF, **options), *data)


@BOTH
def test_a_harmless_midpoint_stays_and_costs_a_hundredth_of_delta(rows, kind):
    chosen = kind(kernel="rbf", gamma=2.0, y_range=(0, 1)).fit(*rows)
    declared = clone(chosen).set_params(center=0.5).fit(*rows)
    assert chosen.center_ == 0.5
    np.testing.assert_allclose(chosen.predict(rows[0]), declared.predict(rows[0]), atol=1e-12)
    paid, free = chosen.certificate(0.05, IID()), declared.certificate(0.0495, IID())
    assert paid.methods == pytest.approx(free.methods, rel=1e-6)
    assert "centre_share" not in free.parameters


@BOTH
@pytest.mark.parametrize("method", ["stability", "pac_bayes", "leave_block_out"])
def test_every_method_pays_for_a_centre_that_moved(rows, kind, method):
    X, y = rows[0][:60], rows[1][:60]
    chosen = kind(lam=10, y_range=(0, 30), **RBF).fit(X, y)
    declared = clone(chosen).set_params(center=chosen.center_).fit(X, y)
    paid = chosen.certificate(0.05, IID(), method=method)
    share = paid.parameters["centre_share"]
    assert share <= 0.005
    assert paid.value == pytest.approx(
        declared.certificate(0.05 * share, IID(), method=method).value
    )


def test_a_free_intercept_pays_nothing(rows):
    model = CertifiedSVR(intercept="free", **WIDE).fit(*rows)
    assert "centre_share" not in model.certificate(0.05, IID()).parameters


@BOTH
def test_the_stability_constants_hold_for_a_centre_outside_the_range(kind):
    X, y = np.zeros((50, 1)), np.full(50, 11.0)
    model = kind(lam=0.01, y_range=(10, 11), center=8, **RBF)
    cost = np.square if kind is CertifiedKernelRidge else np.abs
    targets = y, np.r_[10, y[1:]]
    losses = [cost(model.fit(X, item).predict(X[:1]) - [10, 11]) for item in targets]
    assert np.abs(losses[0] - losses[1]).max() <= model.beta_hat_
    assert np.max(losses) <= model.loss_bound_ <= 1
    # Y = 3, and for ridge H = 15. SVR's slope does not depend on the centre.
    assert model.beta_hat_ == pytest.approx(2 * 36 / 0.5 if cost is np.square else 2 / 0.5)


@BOTH
@pytest.mark.parametrize("y_range", [None, (0, 1e4)])
def test_rows_of_weight_zero_do_not_affect_the_centre(kind, y_range):
    X, y, X_later, _ = lagged("lognormal")
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    y, kept = np.where(weights, y, 9000), weights > 0
    weighted = kind(y_range=y_range, **RBF).fit(X, y, weights)
    dropped = clone(weighted).fit(X[kept], y[kept], weights[kept])
    assert weighted.center_ == dropped.center_
    np.testing.assert_allclose(weighted.predict(X_later), dropped.predict(X_later), atol=1e-8)


def test_one_spoilt_output_moves_the_centre(rows):
    X, y = rows[0], np.column_stack([50 + rows[1], rows[1]])
    model = CertifiedKernelRidge([1.0, 2.0], y_range=(0, 100), **RBF).fit(X, y)
    expected = KernelRidge([1.0, 2.0], **RBF).fit(X, y).predict(X)
    np.testing.assert_allclose(model.predict(X), expected)


@BOTH
def test_a_path_agrees_with_single_fits(rows, kind):
    X, y = rows
    model, lams = kind(kernel="rbf", gamma=2.0, y_range=(0, 3)), np.array([1e-5, 1e-2, 1.0])
    path = fit_path(model, X, y, lams)
    singles = [clone(model).set_params(lam=lam).fit(X, y) for lam in lams]
    assert [item.center_ for item in path] == [item.center_ for item in singles]
    assert len({item.center_ for item in path}) > 1
    is_ridge = kind is CertifiedKernelRidge
    found = predict_path(path, X) if is_ridge else [item.predict(X) for item in path]
    np.testing.assert_allclose(found, [item.predict(X) for item in singles], atol=5e-3)


@pytest.mark.parametrize("criterion", ["cv", "bound"])
def test_the_search_over_lam_is_not_spoilt(criterion):
    data = lagged("counts, 92% zero")
    model = CertifiedKernelRidgeCV(criterion=criterion, mixing=IID(), y_range=(0, 20))
    assert error(model, *data) < 1.03 * error(KernelRidge(model.alpha_), *data)
    assert model.center_ == 0
    assert model.set_params(center=1).fit(*data[:2]).center_ == 1


def test_the_shares_sum_to_at_most_one():
    target = TargetRange(-3.0, 7.0, declared=True)
    listed = sum(dyadic_centre(target, j, k).share for j in range(40) for k in range(-1023, 1024))
    # Depths below 40 hold 40/41 of the weight, and indices of up to 10 digits hold 11/12.
    assert MIDPOINT_SHARE + ZERO.share + listed / (40 / 41 * 11 / 12) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("low", "high"), [(0, 1e9), (-7, -2), (1000, 1001), (-1e6, 3e6)])
def test_a_centre_comes_from_the_list_with_its_own_share(low, high):
    target, origin = TargetRange(low, high, declared=True), np.clip(0, low, high)
    for value in origin + np.random.default_rng(0).normal(scale=5, size=20):
        centre = centre_near(target, value, 1e-3)
        assert abs(centre.value - value) <= 1e-3
        indices = [round((centre.value - origin) / (high - low) * 2**j) for j in range(45)]
        assert centre in [dyadic_centre(target, j, k) for j, k in enumerate(indices)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["ridge", "ridge_cv", "ridge_nystrom", "svr", "svr_free"])
def test_a_model_of_the_first_release_keeps_its_free_midpoint(rows, name):
    model = pickle.loads((Path(__file__).parents[1] / f"stored/v1/{name}.pickle").read_bytes())
    assert model.get_params()["center"] is None and "center" not in repr(model)
    assert model.center_ == 0.5
    assert "centre_share" not in model.certificate(0.05, IID()).parameters
    assert model.fit(*rows).score(*rows) > 0.3
