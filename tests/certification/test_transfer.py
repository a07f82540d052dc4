"""The transfer method, against references and norms that are computed here from scratch."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVR

from sklearn_stability import (
    IID,
    CertificateError,
    CertificateWarning,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    GapTimeSeriesSplit,
    InSampleSplit,
    MDependent,
    bound_floor,
    bound_path,
    certify,
    make_bound_scorer,
    make_lagged,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.bounds import betting_upper_bound
from sklearn_stability.certification import RegressorEvidence

SHARED = {"kernel": "rbf", "gamma": 2.0, "y_range": (0, 1), "lam": 0.003}
RIDGE = CertifiedKernelRidge(**SHARED)
TRANSFER = {"method": "transfer", "loss": "absolute_error"}
STARTS = range(75, 300, 45)


def share(model):
    return model.evidence_.centre_share


@pytest.mark.parametrize("power", [1, 2])
def test_ridge_against_scikit_learn(rows, power):
    X, y = rows
    model, loss = clone(RIDGE).fit(X, y), ["absolute_error", "squared_error"][power - 1]
    certificate = model.certificate(0.05, MDependent(2), method="transfer", loss=loss)
    fresh = np.random.default_rng(1).uniform(size=(20_000, 3))
    losses, norms, sizes = [], [], []
    for start in STARTS:
        reference = KernelRidge(0.003 * start, kernel="rbf", gamma=2.0).fit(
            X[:start], y[:start] - 0.5
        )
        test = slice(start + 2, start + 45)
        losses.append(np.abs(np.clip(reference.predict(X[test]) + 0.5, 0, 1) - y[test]) ** power)
        change = model.dual_coef_ - np.pad(reference.dual_coef_, (0, 300 - start))
        norms.append(np.sqrt(change @ rbf_kernel(X, gamma=2.0) @ change))
        sizes.append(np.mean(np.abs(rbf_kernel(fresh, X, 2.0) @ change / norms[-1]) ** power))
    tested = betting_upper_bound(np.concatenate(losses), 0.045 * share(model), lag=3)
    means = np.array(certificate.parameters["movement_means"])
    assert certificate.parameters["norms"] == pytest.approx(norms, rel=1e-4)
    assert np.all((sizes < means) & (means <= 1))
    extra = np.mean(np.array(norms) ** power * means)
    expected = (tested ** (1 / power) + extra ** (1 / power)) ** power
    assert certificate.value == pytest.approx(expected, rel=1e-4)
    assert "in time order" in certificate.claim


def test_a_free_intercept_counts_in_the_norm(rows):
    X, y = rows
    model = CertifiedSVR(intercept="free", epsilon=0.02, tol=1e-6, **SHARED).fit(X, y)
    norms = []
    for start in STARTS:
        reference = SVR(gamma=2.0, C=1 / (0.006 * start), epsilon=0.02, tol=1e-6)
        change = np.zeros(300)
        change[model.support_] = model.dual_coef_[0]
        change[reference.fit(X[:start], y[:start]).support_] -= reference.dual_coef_[0]
        shift = (model.intercept_ - reference.intercept_)[0]
        norms.append(np.sqrt(change @ rbf_kernel(X, gamma=2.0) @ change + shift**2))
    parameters = model.certificate(0.05, IID(), **TRANSFER).parameters
    assert parameters["norms"] == pytest.approx(norms, rel=1e-3)
    assert parameters["kappa"] == pytest.approx(np.sqrt(2))


@pytest.mark.parametrize(
    "model",
    [
        RIDGE,
        CertifiedKernelRidge(n_components=12, **SHARED),
        CertifiedKernelRidge(**SHARED | {"lam": None}),
        CertifiedSVR(**SHARED),
        CertifiedSVR(n_components=12, **SHARED),
        CertifiedSVR(intercept="free", **SHARED),
        CertifiedSVC(gamma=2.0, lam=0.003),
    ],
    ids=lambda model: repr(model)[:60],
)
def test_a_reference_does_not_change_with_later_rows_or_weights(rows, model):
    X, y = rows
    other_X, other_y = X.copy(), y.copy()
    other_X[120:], other_y[120:] = X[120:][::-1] / 2, 1 - y[120:]
    found = []
    for features, target, weights in [(X, y, None), (other_X, other_y, 1 + 9 * other_y)]:
        target = target > 0.55 if isinstance(model, CertifiedSVC) else target
        evidence = clone(model).fit(features, target, weights).evidence_
        found.append(evidence.fit_first_rows(120, [evidence])[0][0])
    np.testing.assert_allclose(*found, rtol=1e-6, atol=1e-9)


def test_references_are_fitted_once_and_only_when_needed(rows, monkeypatch):
    calls, fit_first_rows = [], RegressorEvidence.fit_first_rows
    monkeypatch.setattr(
        RegressorEvidence, "fit_first_rows", lambda *a: calls.append(a[1]) or fit_first_rows(*a)
    )
    model = clone(RIDGE).fit(*rows)
    model.certificate(0.05, IID(), method="pac_bayes")
    assert calls == []
    certificate = model.certificate(0.05, IID())
    model.certificate(0.01, MDependent(3), loss="absolute_error", window=9)
    assert rows_needed(model, certificate.value / 2, 0.05, IID()).n_rows > 300
    assert slowest_mixing(model, certificate.value * 3, 0.05, MDependent(1)).max_dependence >= 1
    assert calls == list(STARTS)
    bound_path(RIDGE, *rows, [0.001, 0.01, 0.1], 0.05, IID())
    assert calls == 2 * list(STARTS)
    assert pickle.loads(pickle.dumps(model)).certificate(0.05, IID()) == certificate


def moving_average(n_rows):
    return np.convolve(np.random.default_rng(0).uniform(size=n_rows + 5), np.ones(6) / 6, "valid")


@pytest.mark.parametrize("kind", ["times", "row numbers", "array", "levels"])
def test_shuffled_rows_leave_the_method_out(kind):
    series = moving_average(600)
    if kind == "levels":
        series = (series * 30).round() / 30
    elif kind != "array":
        series = pd.Series(series, pd.date_range("2020", periods=600) if kind == "times" else None)
    X, y = make_lagged(series, 3)
    mixing = MDependent(5).windowed(3)
    X_fit, _, y_fit, _ = train_test_split(X, y, random_state=0)
    model = clone(RIDGE).fit(X_fit, y_fit)
    certificate = model.certificate(0.05, mixing)
    assert set(certificate.methods) == {"pac_bayes", "stability"}
    assert certificate.parameters["delta_per_candidate"] == pytest.approx(0.005 * share(model))
    with pytest.raises(CertificateError, match="time order"):
        model.certificate(0.05, mixing, method="transfer")
    X_fit, _, y_fit, _ = train_test_split(X, y, shuffle=False)
    assert model.fit(X_fit, y_fit).certificate(0.05, mixing).method == "transfer"


def test_it_is_far_tighter_than_pac_bayes_under_dependence():
    X, y = make_lagged(moving_average(3000), 3)
    model, mixing = clone(RIDGE).fit(X, y), MDependent(5).windowed(3)
    error = np.abs(model.predict(X) - y).mean()
    best = model.generalization_bound(0.05, mixing, loss="absolute_error")
    assert error < best < 1.9 * error
    assert (
        model.generalization_bound(0.05, mixing, loss="absolute_error", method="pac_bayes")
        > 1.8 * best
    )


def test_the_floor_is_the_bound_of_a_perfect_forecaster():
    X = np.random.default_rng(0).integers(2, size=(2000, 1)).astype(float)
    perfect = CertifiedRegressor(KernelRidge(1e-9), y_range=(0, 1)).fit(X, X[:, 0])
    for mixing in (IID(), MDependent(40), MDependent(7).periodic(24)):
        certificate = perfect.certificate(0.05, mixing)
        assert bound_floor(X, 0.05, mixing, y_range=(0, 1)) == pytest.approx(
            certificate.value, 1e-6
        )
        assert ("perfect forecaster" in str(certificate)) == (mixing != IID())
    hourly = pd.Series(0.0, pd.date_range("2020", periods=2000, freq="h"))
    assert bound_floor(hourly, 0.05, MDependent("40h"), y_range=(-5, 5), loss="squared_error") == (
        pytest.approx(100 * bound_floor(2000, 0.05, MDependent(40), y_range=(0, 1)))
    )
    assert bound_floor(2000, 0.05, MDependent(300), y_range=(0, 9)) == 9
    noisy = CertifiedRegressor(KernelRidge(), y_range=(0, 1)).fit(X, X[::-1, 0])
    assert noisy.certificate(0.05, MDependent(3)).notes == ()


@pytest.mark.parametrize("way", ["path", "class", "search"])
def test_a_bad_choice_by_the_bound_draws_a_warning(way):
    wave = 0.5 + 0.3 * np.sin(np.arange(800) / 7) + 0.05 * np.sin(np.arange(800) / 2.3)
    X, y = make_lagged(wave, 4)
    lams, options = [1e-7, 1e-5, 1e-2, 1.0], {"loss": "absolute_error"}
    settings = {name: value for name, value in SHARED.items() if name != "lam"}

    def choose(mixing, lams):
        if way == "path":
            return bound_path(RIDGE, X, y, lams, 0.05, mixing, **options).best_lam
        if way == "class":
            model = CertifiedKernelRidgeCV(lams, criterion="bound", mixing=mixing, **options)
            return model.set_params(**settings).fit(X, y).lam_
        scorer = make_bound_scorer(0.05, mixing, **options)
        search = GridSearchCV(RIDGE, {"lam": lams}, scoring=scorer, cv=InSampleSplit()).fit(X, y)
        certify(search, 0.05, mixing, **options)
        return search.best_params_["lam"]

    with pytest.warns(CertificateWarning, match="times as much as lam=1e-07"):
        assert choose(MDependent(40), lams) > 1e-7
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert choose(IID(), [1e-3, 1.0]) == 1e-3
        followed = GridSearchCV(RIDGE, {"lam": lams}, cv=GapTimeSeriesSplit(3, gap=40)).fit(X, y)
        assert followed.best_params_ == {"lam": 1e-7}
        assert certify(followed, 0.05, MDependent(40)).status == "certified"


def test_a_range_whose_squares_underflow_is_refused(rows):
    model = clone(RIDGE).set_params(y_range=(0, 1e-170)).fit(rows[0], rows[1] * 1e-170)
    with pytest.raises(CertificateError, match="Rescale"):
        model.certificate(0.05, IID(), loss="absolute_error")


@pytest.mark.parametrize("criterion", ["bound", "cv"])
def test_the_search_for_lam_takes_its_clock_from_groups(rows, criterion):
    times, mixing = np.arange(300).astype("M8[h]"), MDependent("2h")
    search = CertifiedKernelRidgeCV([0.01, 1], criterion=criterion, mixing=mixing, y_range=(0, 1))
    search.fit(*rows, groups=times)
    assert search.certificate(0.05, mixing) == search.certificate(0.05, MDependent(2))


@pytest.mark.parametrize("lam", [1e-2, 1e-4])
def test_references_that_stop_early_are_near_the_exact_ones_and_see_no_later_row(lam, each_path):
    random = np.random.default_rng(0)
    X = random.uniform(size=(3200, 3))
    y = 0.5 + 0.3 * np.sin(4 * X[:, 0]) + random.uniform(-0.2, 0.2, 3200)
    model = CertifiedKernelRidge(**SHARED | {"lam": lam, "center": 0.5})
    other_X, other_y = X.copy(), y.copy()
    other_X[2720:], other_y[2720:] = 40 * X[2720:], 1 - y[2720:]
    evidences = [clone(model).fit(*rows).evidence_ for rows in [(other_X, other_y), (X, y)]]
    (other, _), (coef, _) = (item.fit_first_rows(2720, [item])[0] for item in evidences)
    np.testing.assert_array_equal(coef, other)

    kernel = rbf_kernel(X, gamma=2.0)
    exact = KernelRidge(lam * 2720, kernel="precomputed").fit(kernel[:2720, :2720], y[:2720] - 0.5)
    whole = evidences[1].fit.coef[:, 0]
    changes = [whole - np.pad(first, (0, 480)) for first in (coef[:, 0], exact.dual_coef_)]
    norm, exact_norm = (np.sqrt(change @ kernel @ change) for change in changes)
    assert norm == pytest.approx(exact_norm, rel=1e-3)
    # The certificate measures the reference that it really has.
    used = model.fit(X, y).certificate(0.05, IID(), **TRANSFER).parameters["norms"][-1]
    assert norm <= used <= norm * (1 + 1e-3)
