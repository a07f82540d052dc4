"""CertifiedPerceptron, against a textbook loop, scikit-learn's Perceptron and cvxpy."""

import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_stability import CertificateError, CertifiedSVC
from sklearn_stability.estimators import CertifiedPerceptron

KERNELS = {
    "linear": {},
    "rbf": {"gamma": 0.7},
    "laplacian": {"gamma": 0.7},
    "poly": {"gamma": 0.5, "degree": 2, "coef0": 1.0},
}
SEQUENCES = st.lists(
    st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.sampled_from([-1, 1])),
    min_size=1,
    max_size=40,
).map(np.array)


def sample(n_rows=300, noise=0.03, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, size=(n_rows, 2))
    y = np.where(X[:, 0] + X[:, 1] ** 2 > 0.3, 1, -1)
    X[:, 0] += 0.3 * y
    return X, y * np.where(random.random(n_rows) < noise, -1, 1)


def textbook(matrix, y, passes=1):
    coef = np.zeros(len(y))
    for row in np.tile(np.arange(len(y)), passes):
        if y[row] * (matrix[row] @ coef) <= 0:
            coef[row] += y[row]
    return coef


@parametrize_with_checks([CertifiedPerceptron(), CertifiedPerceptron(kernel="linear", max_iter=5)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("passes", [1, 3])
def test_matches_the_textbook_loop(kernel, passes):
    X, y = sample(600)
    matrix = pairwise_kernels(X, metric=kernel, **KERNELS[kernel]) + 1
    coef = textbook(matrix, y, passes)
    model = CertifiedPerceptron(kernel=kernel, max_iter=passes, **KERNELS[kernel]).fit(X, y)
    assert model.n_mistakes_ == np.abs(coef).sum()
    np.testing.assert_array_equal(model.support_, np.flatnonzero(coef))
    np.testing.assert_allclose(model.decision_function(X), matrix @ coef, atol=1e-9)
    assert model.kappa_ == pytest.approx(np.sqrt(matrix.diagonal().max()))


def test_linear_kernel_is_scikit_learns_perceptron():
    X, y = sample()
    theirs = Perceptron(shuffle=False).partial_fit(X, y, classes=[-1, 1])
    ours = CertifiedPerceptron(kernel="linear").fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_)


@given(SEQUENCES, st.sampled_from(sorted(KERNELS)), st.integers(1, 9))
def test_pieces_equal_one_pass_even_at_ties(sequence, kernel, size):
    X, y = sequence[:, :2], sequence[:, 2]
    whole, pieces = (CertifiedPerceptron(kernel=kernel, **KERNELS[kernel]) for _ in range(2))
    whole.partial_fit(X, y, classes=[-1, 1])
    for start in range(0, len(y), size):
        pieces.partial_fit(X[start : start + size], y[start : start + size], classes=[-1, 1])
    np.testing.assert_array_equal(pieces.support_, whole.support_)
    np.testing.assert_array_equal(pieces.dual_coef_, whole.dual_coef_)
    assert (pieces.n_mistakes_, pieces.n_samples_seen_) == (whole.n_mistakes_, len(y))


def test_pieces_survive_pickling_reused_buffers_and_mixed_containers():
    X, y = sample(600)
    model, buffer = CertifiedPerceptron(), np.empty((200, 2))
    for piece, container in enumerate([np.asarray, np.asarray, sparse.csr_array]):
        buffer[:] = X[200 * piece : 200 * piece + 200]
        model.partial_fit(container(buffer), y[200 * piece : 200 * piece + 200])
        if piece == 0:
            model = pickle.loads(pickle.dumps(model))
    whole = CertifiedPerceptron().fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-9)
    comparator = SVC(gamma="auto").fit(X, y)
    assert model.mistake_bound(comparator) == pytest.approx(whole.mistake_bound(comparator))


@given(
    SEQUENCES,
    st.sampled_from(sorted(KERNELS)),
    st.sampled_from(["none", "penalized"]),
    st.sampled_from([1e-4, 1.0, 1e4]),
    st.integers(1, 5),
)
def test_bound_holds_on_any_sequence(sequence, kernel, intercept, scale, passes):
    X, y = scale * np.vstack([sequence[:, :2], np.eye(2)]), np.append(sequence[:, 2], [-1, 1])
    model = CertifiedPerceptron(kernel=kernel, intercept=intercept, max_iter=passes)
    model.set_params(**KERNELS[kernel]).fit(X, y)
    for comparator in (None, model, (X, y)):
        assert model.n_mistakes_ <= model.mistake_bound(comparator) <= model.n_iter_ * len(y)


def test_bound_holds_in_every_order():
    X, y = sample()
    bound = CertifiedPerceptron().fit(X, y).mistake_bound()
    assert bound < len(y) / 2
    for order in (np.argsort(y), np.argsort(X[:, 1]), np.argsort(np.abs(X[:, 0]))):
        assert CertifiedPerceptron().fit(X[order], y[order]).n_mistakes_ <= bound


def test_bound_is_attained_and_not_undercut():
    X, y = np.eye(7), np.resize([1, -1], 7)
    model = CertifiedPerceptron(kernel="linear", intercept="none", max_iter=9).fit(X, y)
    assert (model.n_mistakes_, model.n_iter_) == (7, 2)
    assert 7 <= model.mistake_bound(y) < 7 + 1e-6


def test_every_pass_is_counted():
    X, y = sample(100, noise=0.1)
    once = CertifiedPerceptron(kernel="linear").fit(X, y)
    often = CertifiedPerceptron(kernel="linear", max_iter=40).fit(X, y).partial_fit(X[:5], y[:5])
    assert once.mistake_bound() < often.n_mistakes_ <= often.mistake_bound()
    assert often.mistake_certificate([1, 0]).n_rounds == 4005


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("noise", [0.0, 0.03, 0.2])
@pytest.mark.parametrize("margin", [None, 0.3])
def test_fitted_comparator_is_nearly_the_best(kernel, noise, margin):
    X, y = sample(120, noise)
    matrix = pairwise_kernels(X, metric=kernel, **KERNELS[kernel]) + 1
    values, vectors = np.linalg.eigh(matrix)
    features = vectors[:, values > 1e-9] * np.sqrt(values[values > 1e-9])
    v, kappa = cp.Variable(features.shape[1]), np.sqrt(matrix.diagonal().max())
    length = cp.Variable() if margin is None else 1 / margin
    root = kappa * length + cp.norm(cp.pos(1 - cp.multiply(y, features @ v)))
    best = cp.Problem(cp.Minimize(root), [cp.norm(v) <= length]).solve(cp.CLARABEL) ** 2
    model = CertifiedPerceptron(kernel=kernel, **KERNELS[kernel]).fit(X, y)
    assert best * (1 - 1e-5) <= model.mistake_bound(margin=margin) <= best * 1.02


def test_few_centres_still_give_a_useful_bound():
    model = CertifiedPerceptron().fit(*sample())
    assert model.n_mistakes_ <= model.mistake_bound(n_components=20) < 1.1 * model.mistake_bound()


@pytest.mark.parametrize("rival", [SVC(gamma=0.7), CertifiedSVC(gamma=0.7)])
def test_a_model_as_comparator_is_its_decision_function(rival):
    X, y = sample()
    rival.fit(X, y)
    coef = rival.dual_coef_[0]
    squared = coef @ rbf_kernel(rival.support_vectors_, gamma=0.7) @ coef + rival.intercept_[0] ** 2
    shortfalls = np.maximum(0.2 - y * rival.decision_function(X) / np.sqrt(squared), 0)
    expected = ((np.sqrt(2) + np.linalg.norm(shortfalls)) / 0.2) ** 2
    bound = CertifiedPerceptron(gamma=0.7).fit(X, y).mistake_bound(rival, margin=0.2)
    assert expected <= bound <= expected * (1 + 1e-6)


def test_a_linear_model_as_comparator_is_its_weights():
    X, y = sample()
    rival = LogisticRegression().fit(X, y)
    padded = CertifiedPerceptron(kernel="linear", intercept="none").fit(np.c_[X, np.ones(300)], y)
    expected = padded.mistake_bound(1e-200 * np.append(rival.coef_, rival.intercept_))
    model = CertifiedPerceptron(kernel="linear").fit(X, y)
    assert model.mistake_bound(rival) == pytest.approx(expected)


def test_a_comparator_that_cancels_is_not_trusted():
    X, y = sample()
    model = CertifiedPerceptron(kernel="linear", intercept="none").fit(X, y)
    for size in (1e6, 1e8, 1e9):
        points = [[size + 1, size], [size, size]]  # their difference is (1, 0)
        assert model.mistake_bound((points, [1, -1])) >= model.mistake_bound([1, 0])


def test_precomputed_and_callable_kernels_match_the_named_one():
    X, y = sample(150)
    named, matrix = CertifiedPerceptron(gamma=0.5).fit(X, y), rbf_kernel(X)
    for kernel, features in (("precomputed", matrix), (rbf_kernel, X)):
        model = CertifiedPerceptron(kernel=kernel).fit(features, y)
        np.testing.assert_allclose(model.decision_function(features), named.decision_function(X))
        assert model.mistake_bound() == pytest.approx(named.mistake_bound(), rel=1e-3)
        assert model.mistake_bound(model) == pytest.approx(named.mistake_bound(named))
        assert hasattr(model, "partial_fit") == callable(kernel)


@pytest.mark.parametrize(
    "parameters",
    [
        {"kernel": "sigmoid"},
        {"kernel": "poly", "coef0": -1.0},
        {"kernel": lambda A, B: A @ np.diag([1.0, -1.0]) @ B.T},
    ],
)
def test_indefinite_kernels_fit_and_are_refused(parameters):
    model = CertifiedPerceptron(**parameters).fit(*sample(50))
    with pytest.raises(CertificateError, match="not positive semi-definite"):
        model.mistake_bound()


def test_an_offset_in_the_features_changes_nothing():
    X, y = np.arange(200.0)[:, None], np.arange(200) // 50 % 2
    plain, shifted = (CertifiedPerceptron(gamma=0.01).fit(X + t, y) for t in (0, 1.7e9))
    assert shifted.n_mistakes_ == plain.n_mistakes_
    assert shifted.mistake_bound() == pytest.approx(plain.mistake_bound(), rel=1e-3)


def test_a_bad_piece_leaves_the_model_whole():
    X, y = sample()
    frame, words = pd.DataFrame(X, columns=["a", "b"]), np.where(y > 0, "up", "down")
    model = CertifiedPerceptron().fit(frame, words)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="'flat', which is not in classes"):
        model.partial_fit(frame[:2], ["up", "flat"])
    with pytest.raises(ValueError, match="differs from the earlier"):
        model.partial_fit(frame, words, classes=["up", "flat"])
    del model._last_fit_failed
    assert pickle.dumps(model) == before


def test_bad_arguments_are_named():
    X, y = sample(30)
    with pytest.raises(NotFittedError):
        CertifiedPerceptron().mistake_bound()
    with pytest.raises(ValueError, match="both labels in classes"):
        CertifiedPerceptron().partial_fit(X[:1], y[:1])
    with pytest.raises(ValueError, match="gamma='scale'"):
        CertifiedPerceptron(gamma="scale").partial_fit(X, y)
    with pytest.raises(ValueError, match="max_iter"):
        CertifiedPerceptron(max_iter=0).fit(X, y)
    model, tree = CertifiedPerceptron().fit(X, y), DecisionTreeClassifier().fit(X, y)
    for comparator in ([1, 0], tree, (X, y[:3]), (X[:, :1], y), (X, y * np.nan)):
        with pytest.raises(ValueError, match="comparator"):
            model.mistake_bound(comparator)
