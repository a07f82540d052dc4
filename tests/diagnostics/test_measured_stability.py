"""measure_stability, against refits written out by hand and against closed forms."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from sklearn_stability import CertifiedKernelRidge, CertifiedSVC, CertifiedSVR, measure_stability

RANGED = {"kernel": "rbf", "gamma": 1.0, "y_range": (0, 1)}


def figures(measured):
    return [measured.hypothesis, measured.pointwise_hypothesis, measured.error, measured.uniform]


@pytest.mark.parametrize("size", [1, 7])
def test_definitions_against_refits(rows, size):
    X, y = rows
    base, shifts, worst = Ridge().fit(X[:225], y[:225]).predict(X), [], 0
    starts = [0, 100, 225 - size]
    for start in starts:
        kept = np.r_[:start, start + size : 225]
        other = Ridge().fit(X[kept], y[kept]).predict(X)
        shifts.append((other - y) ** 2 - (base - y) ** 2)
        for target in np.linspace(y.min(), y.max(), 9):
            worst = max(worst, np.abs((other - target) ** 2 - (base - target) ** 2).max())
    shifts = np.array(shifts)
    expected = [
        np.abs(shifts[:, 225:]).mean(),
        np.mean([np.abs(s[i : i + size]) for s, i in zip(shifts, starts, strict=True)]),
        np.abs(shifts[:, 225:].mean(axis=1)).max(),
        worst,
    ]
    options = {"starts": starts, "block_size": size, "loss": "squared_error"}
    measured = measure_stability(Ridge(), X, y, **options)
    np.testing.assert_allclose(figures(measured), expected)
    assert measured.classification is measured.limit is None
    assert "do not cover Ridge" in str(measured)


def test_replacing_moves_a_mean_by_the_blocks_share():
    y = np.r_[np.zeros(40), np.ones(10)]
    options = {"perturbation": "replace", "block_size": 3, "test_size": 10}
    measured = measure_stability(DummyRegressor(), y[:, None], y, n_perturbations=99, **options)
    np.testing.assert_allclose(figures(measured), 3 / 40)
    np.testing.assert_array_equal(measured.starts, np.arange(38))


def test_a_replacement_does_not_count_as_fresh():
    X, y = np.r_[np.zeros(8), 10, 20, 30, 40][:, None], np.r_[np.zeros(8), 1, 2, 3, 4]
    options = {"perturbation": "replace", "test_size": 4}
    measured = measure_stability(KNeighborsClassifier(1), X, y, **options)
    assert (measured.hypothesis, measured.uniform) == (0, 1)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
@pytest.mark.parametrize(
    ("kind", "penalty"),
    [(CertifiedKernelRidge, {"alpha": 22.5}), (CertifiedSVR, {"C": 1 / 45})],
)
def test_removal_keeps_alpha_and_c_fixed(rows, kind, penalty, wrap):
    options = {"block_size": 40, "n_perturbations": 2}
    given_lam = kind(lam=0.1, **RANGED)
    by_lam = measure_stability(wrap(given_lam), *rows, **options)
    by_penalty = measure_stability(kind(**penalty, **RANGED), *rows, **options)
    np.testing.assert_allclose(figures(by_lam), figures(by_penalty), rtol=1e-6)
    assert by_lam.limit == pytest.approx(20 * by_lam.beta_hat)
    assert given_lam.lam == 0.1
    assert not hasattr(given_lam, "lam_")


@pytest.mark.parametrize(("perturbation", "expected"), [("remove", 0.005), ("replace", 0.01)])
def test_svr_attains_its_limit(perturbation, expected):
    X, y = np.zeros((110, 1)), np.r_[np.full(100, 4.0), np.zeros(10)]
    model = CertifiedSVR(lam=1, epsilon=0, gamma=1.0, y_range=(0, 4), intercept="none", tol=1e-9)
    model.set_params(center=2)
    measured = measure_stability(model, X, y, perturbation=perturbation, test_size=10, starts=[3])
    assert measured.uniform == pytest.approx(expected)
    assert measured.limit == pytest.approx(expected)
    assert "proved limit" in str(measured)


@settings(max_examples=20)
@given(
    st.integers(0, 1000),
    st.sampled_from([CertifiedKernelRidge, CertifiedSVR, CertifiedSVC]),
    st.sampled_from([0.03, 0.3, 3.0]),
    st.sampled_from(["remove", "replace"]),
    st.integers(1, 4),
)
def test_proved_limits_are_never_passed(seed, kind, lam, perturbation, size):
    X, y = np.random.default_rng(seed).normal(size=(60, 2)), np.arange(60) % 2
    own = {"gamma": 1.0, "margin": 0.5} if kind is CertifiedSVC else RANGED
    options = {"perturbation": perturbation, "block_size": size, "n_perturbations": 3}
    measured = measure_stability(kind(lam=lam, **own), X, y, **options)
    assert max(figures(measured)) == measured.uniform
    assert measured.uniform <= measured.limit + measured.solver_allowance + 1e-12


def test_classification_stability_of_the_support_vector_classifier(rows):
    X, y = rows[0], np.where(rows[1] > 0.55, "high", "low")
    model = CertifiedSVC(lam=0.5, gamma=1.0, margin=2.0, intercept="none", tol=1e-9)
    base = model.fit(X[:225], y[:225]).decision_function(X)
    other = CertifiedSVC(C=1 / 225, gamma=1.0, intercept="none", tol=1e-9).fit(X[1:225], y[1:225])
    measured = measure_stability(model, X, y, starts=[0])
    assert measured.classification == pytest.approx(np.abs(other.decision_function(X) - base).max())
    assert measured.classification_limit == pytest.approx(1 / 225)
    assert measured.uniform == pytest.approx(measured.classification / 2)
    assert (measured.loss, measured.beta_hat) == ("ramp", model.beta_hat_)
    assert measure_stability(model, X, y, starts=[0], loss="zero_one").limit is None


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (CertifiedSVR(gamma=1.0), "y_range"),
        (CertifiedSVR(y_range=(0, 1)), "gamma"),
        (CertifiedSVR(intercept="free", **RANGED), "free"),
        (CertifiedKernelRidge(y_range=(0, 1)), "x_norm_max"),
        (CertifiedKernelRidge(n_components=5, **RANGED), "Nyström"),
        (make_pipeline(StandardScaler(), CertifiedKernelRidge(**RANGED)), "StandardScaler"),
    ],
)
def test_no_limit_where_the_proof_does_not_apply(rows, model, cause):
    measured = measure_stability(model, *rows, starts=[0])
    assert measured.beta_hat is measured.limit is None
    assert cause in measured.no_limit_because


def test_a_frozen_model_is_refused_and_left_alone(rows):
    model = CertifiedKernelRidge(lam=0.1, **RANGED).fit(*rows)
    with pytest.raises(ValueError, match="frozen"):
        measure_stability(FrozenEstimator(model), *rows, starts=[0])
    assert model.lam == 0.1


def test_a_step_that_learns_nothing_keeps_the_limit(rows):
    model = make_pipeline(Normalizer(), CertifiedKernelRidge(**RANGED))
    assert measure_stability(model, *rows, starts=[0]).limit > 0


@pytest.mark.parametrize(
    ("features", "targets"),
    [
        (lambda X: pd.DataFrame(X, index=[7] * len(X)), pd.Series),
        (lambda X: pl.DataFrame(X, orient="row"), pl.Series),
        (lambda X: pa.table(dict(zip("abc", X.T, strict=True))), np.asarray),
        (sparse.coo_array, lambda y: y[:, None]),
        (np.ndarray.tolist, np.ndarray.tolist),
        (np.asarray, lambda y: np.c_[y, y]),
    ],
)
def test_containers_agree(rows, features, targets):
    X, y = rows
    options = {"perturbation": "replace", "n_perturbations": 2}
    expected = measure_stability(KernelRidge(), X, y, **options)
    measured = measure_stability(KernelRidge(), features(X), targets(y), **options)
    np.testing.assert_allclose(figures(measured), figures(expected), rtol=1e-6)


@pytest.mark.parametrize("perturbation", ["remove", "replace"])
def test_precomputed_kernel_is_cut_both_ways(rows, perturbation):
    X, y = rows
    options = {"perturbation": perturbation, "n_perturbations": 2}
    named = measure_stability(KernelRidge(kernel="rbf"), X, y, **options)
    matrix = measure_stability(KernelRidge(kernel="precomputed"), rbf_kernel(X), y, **options)
    np.testing.assert_allclose(figures(matrix), figures(named), rtol=1e-6)


def test_text_and_a_class_that_vanishes():
    texts, labels = ["odd"] + ["good day", "bad day"] * 10, ["?"] + ["+", "-"] * 10
    model = make_pipeline(CountVectorizer(), LogisticRegression(C=100))
    measured = measure_stability(model, texts, labels, starts=[0, 1])
    np.testing.assert_array_equal(measured.largest_changes, [1, 0])
    assert measured.classification > 0


def test_an_estimators_own_noise_is_not_measured():
    X, y = np.tile(np.random.default_rng(0).normal(size=(5, 2)), (8, 1)), np.tile(range(5), 8)
    X[-5:] += 0.5  # random trees disagree here, and dropping a repeated row changes no tree
    assert measure_stability(ExtraTreesRegressor(3), X, y, n_perturbations=3).uniform == 0


def test_workers_and_pickling_change_nothing(rows):
    options = {"perturbation": "replace", "n_perturbations": 4}
    serial = measure_stability(ExtraTreesRegressor(2), *rows, **options)
    with parallel_config(backend="threading"):
        parallel = measure_stability(ExtraTreesRegressor(2), *rows, n_jobs=2, **options)
    assert figures(pickle.loads(pickle.dumps(parallel))) == figures(serial)
    other = measure_stability(ExtraTreesRegressor(2), *rows, random_state=1, **options)
    assert set(other.starts) != set(serial.starts)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("perturbation", "swap"),
        ("block_size", 0),
        ("block_size", 225),
        ("n_perturbations", 0),
        ("starts", [225]),
        ("starts", [-1]),
        ("starts", [0.5]),
        ("test_size", 1.0),
        ("test_size", 299),
        ("loss", "zero_one"),
    ],
)
def test_bad_arguments_are_named(rows, name, value):
    with pytest.raises(ValueError, match=name):
        measure_stability(Ridge(), *rows, **{name: value})


def test_test_rows_must_keep_to_the_declared_range(rows):
    X, y = rows
    with pytest.raises(ValueError, match="outside y_range"):
        measure_stability(CertifiedKernelRidge(**RANGED), X, np.r_[y[:-1], 2], starts=[0])
