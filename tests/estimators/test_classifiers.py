import cvxpy as cp
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_stability import (
    CertificateError,
    CertifiedClassifier,
    CertifiedSVC,
    InSampleSplit,
    certify,
    make_bound_scorer,
)
from sklearn_stability.bounds import betting_upper_bound
from sklearn_stability.mixing import IID, MDependent


@pytest.fixture
def labelled(rows):
    return rows[0], np.where(rows[1] > 0.55, "storm", "calm")


def test_svc_matches_a_convex_solver(labelled):
    X, y = labelled[0][:120], labelled[1][:120]
    model = CertifiedSVC(lam=1e-3, gamma=2.0, tol=1e-7).fit(X, y)
    values, vectors = np.linalg.eigh(rbf_kernel(X, gamma=2.0) + 1)
    features, h = vectors * np.sqrt(np.maximum(values, 0)), cp.Variable(120)
    hinge = cp.pos(1 - cp.multiply(np.where(y == "storm", 1, -1), features @ h))
    cp.Problem(cp.Minimize(cp.sum(hinge) / 120 + 1e-3 * cp.sum_squares(h))).solve(cp.CLARABEL)
    np.testing.assert_allclose(model.decision_function(X), features @ h.value, atol=5e-3)
    expansion = rbf_kernel(X, model.support_vectors_, gamma=2.0) @ model.dual_coef_[0]
    np.testing.assert_allclose(expansion + model.intercept_, model.decision_function(X))
    assert list(y[model.support_]) == list(np.repeat(model.classes_, model.n_support_))


def test_svc_certificate_is_the_stability_bound_of_the_ramp_loss(labelled):
    X, y = labelled
    model = CertifiedSVC(lam=0.5, gamma=2.0, margin=0.25, tol=1e-10).fit(X, y)
    ramp = np.clip(1 - np.where(y == "storm", 1, -1) * model.decision_function(X) / 0.25, 0, 1)
    beta_hat = 2 / (0.25 * 0.5 * 300)
    expected = ramp.mean() + beta_hat + (600 * beta_hat + 1) * np.sqrt(np.log(20) / 600)
    certificate = model.certificate(0.05, IID(), method="stability")
    assert expected <= certificate.value < expected + 1e-3
    assert certificate.empirical_risk >= 1 - model.score(X, y)
    assert (certificate.loss, certificate.status, certificate.cap) == ("zero_one", "certified", 1)
    assert "error rate" in str(certificate)


@pytest.mark.parametrize(
    ("params", "options", "cause"),
    [
        ({"class_weight": "balanced"}, {"method": "stability"}, "depends on the training labels"),
        ({"class_weight": {"storm": 3}}, {"method": "stability"}, "unequal weights"),
        ({"kernel": "sigmoid"}, {}, "positive semi-definite"),
        ({}, {"method": "pac_bayes"}, "does not apply"),
        ({}, {"loss": "squared_error"}, "does not apply"),
    ],
)
def test_svc_refusals(labelled, params, options, cause):
    with pytest.raises(CertificateError, match=cause):
        CertifiedSVC(**params).fit(*labelled).certificate(0.05, IID(), **options)


def test_one_fold_is_the_gapped_hold_out(labelled):
    X, y = labelled
    model = CertifiedClassifier(LogisticRegression()).fit(X, y)
    alone = LogisticRegression().fit(X[:75], y[:75])
    np.testing.assert_array_equal(model.predict(X), alone.predict(X))
    mistakes = (alone.predict(X) != y)[77:]
    assert model.generalization_bound(0.05, MDependent(2)) == pytest.approx(
        betting_upper_bound(mistakes, 0.05, lag=3)
    )


def test_several_folds_vote_at_twice_the_bound(rows):
    X, y = rows[0], np.digitize(rows[1], [0.5, 0.6])
    model = CertifiedClassifier(DecisionTreeClassifier(random_state=0), cv=3).fit(X, y)
    votes = np.array([tree.predict(1 - X) for tree in model.estimators_])
    majority = [np.bincount(column).argmax() for column in votes.T]
    np.testing.assert_array_equal(model.predict(1 - X), majority)
    mistakes = model.oof_predictions_ != y[model.oof_indices_]
    assert model.certificate(0.05, IID()).value == pytest.approx(
        2 * betting_upper_bound(mistakes, 0.05)
    )


def test_a_fold_that_saw_one_class_predicts_it(rows):
    y = np.arange(300) >= 100
    with pytest.warns(UserWarning, match="one class only"):
        model = CertifiedClassifier(LogisticRegression()).fit(rows[0], y)
    assert model.empirical_risk_ == pytest.approx(200 / 225)


@pytest.mark.filterwarnings("ignore::sklearn_stability.VacuousBoundWarning")
@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (CertifiedSVC(gamma=1.0), {"certifiedsvc__lam": [1e-3, 10]}),
        (
            CertifiedClassifier(LinearSVC()),
            {"certifiedclassifier__estimator__C": [1e-3, 10]},
        ),
    ],
)
def test_certify_and_the_scorer_work_with_classifiers(labelled, model, grid):
    scorer = make_bound_scorer(0.05, IID())
    search = GridSearchCV(
        make_pipeline(Normalizer(), model), grid, scoring=scorer, cv=InSampleSplit()
    )
    search.fit(*labelled)
    assert list(search.best_params_.values()) == [10]
    expected = search.best_estimator_[-1].certificate(0.025, IID()).value
    # The transfer method pays for part of its δ by the kernel, and not by the candidate.
    assert certify(search, 0.05, IID()).value == pytest.approx(expected, rel=1e-4)
