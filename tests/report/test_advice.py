"""Each piece of advice is followed, and the bound must fall."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVR,
    make_lagged,
    model_report,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.mixing import (
    IID,
    AlgebraicMixing,
    ExponentialMixing,
    MDependent,
    TabulatedMixing,
)
from sklearn_stability.mixing._base import EstimatedMixing

FORWARD = CertifiedRegressor(DummyRegressor(), y_range=(0, 1))
KERNEL = {"kernel": "rbf", "gamma": 1.0, "y_range": (0, 1)}
RIDGE = CertifiedKernelRidge(lam=0.01, **KERNEL)
WRAPPED = CertifiedRegressor(RIDGE, y_range=(0, 1))
STABILITY = {"method": "stability"}


def changed(model, **settings):
    return clone(model).set_params(**settings)


def report(model=FORWARD, n=600, mixing=MDependent(2), **options):  # noqa: B008
    X = np.random.default_rng(0).uniform(size=(n, 1))
    y = X[:, 0] > 0.5 if is_classifier(model) else 0.48 + 0.04 * X[:, 0]
    model = clone(model).fit(X, y)
    limit = 1.01 * model.certificate(0.05, mixing, **options).empirical_risk + 1e-6
    return model_report(model, X, y, 0.05, mixing, limit=limit, **options)


def uneven(*ends):
    return changed(FORWARD, cv=[(np.arange(a), np.arange(a, b)) for a, b in ends])


VOTE = CertifiedClassifier(LogisticRegression(), cv=3)
STOPPED = CertifiedSVR(lam=10.0, epsilon=0.0, max_iter=0, **KERNEL)
OVERFLOWING = changed(RIDGE, kernel="poly", x_norm_max=1e60)
CASES = {
    "deviation": ({}, "more rows, or with shorter", [{"n": 2400}, {"mixing": IID()}]),
    "dependence": (
        {"mixing": AlgebraicMixing(0.5, 0.3, kind="phi")},
        "more rows, or with a faster rate",
        [{"n": 6000}, {"mixing": AlgebraicMixing(1, 1, kind="phi")}],
    ),
    "a rate that never fades": (
        {"mixing": TabulatedMixing([0.5], kind="phi")},
        "Declare a rate that fades",
        [{"mixing": TabulatedMixing([0.5, 0], kind="phi")}],
    ),
    "a beta rate that never fades": (
        {"mixing": TabulatedMixing([0.5, 0.1])},
        "Declare a rate that fades",
        [{"mixing": TabulatedMixing([0.5, 0.1, 0])}],
    ),
    "stability": (
        {"model": RIDGE, **STABILITY},
        "more rows at the same lam, or with a larger lam",
        [{"model": changed(RIDGE, lam=0.1)}, {"n": 1200}, {"model": WRAPPED, "method": "best"}],
    ),
    "complexity": (
        {"model": RIDGE, "method": "pac_bayes"},
        "complexity",
        [{"n": 1200}, {"model": WRAPPED, "method": "best"}],
    ),
    "solver": (
        {"model": STOPPED, "mixing": IID(), **STABILITY},
        "raise max_iter",
        [{"model": changed(STOPPED, max_iter=-1, tol=1e-6)}, {"model": changed(STOPPED, lam=100)}],
    ),
    "an infinite term": (
        {"model": OVERFLOWING, **STABILITY},
        "Wrap the model",
        [{"model": changed(WRAPPED, estimator=OVERFLOWING), "method": "best"}],
    ),
    "horizon": ({"horizon": 2}, "longer window", [{"horizon": 200}]),
    "majority vote": ({"model": VOTE}, "cv=1", [{"model": changed(VOTE, cv=1)}]),
    "uneven folds": (
        {"model": uneven((100, 110), (110, 600)), "mixing": MDependent(5)},
        "folds of equal size",
        [{"model": uneven((100, 350), (350, 600))}],
    ),
    "one short fold among long ones": (
        {"model": uneven((100, 110), (110, 600)), "mixing": MDependent(9)},
        "longer folds",
        [{"model": uneven((100, 350), (350, 600))}],
    ),
    "folds shorter than the dependence": (
        {"model": changed(FORWARD, cv=30), "mixing": MDependent(20)},
        "fewer, longer folds; cv=1",
        [{"model": changed(FORWARD, cv=1)}, {"model": changed(FORWARD, cv=3)}],
    ),
    "folds hardly longer than the dependence": (
        {"model": changed(FORWARD, cv=20), "mixing": MDependent(20)},
        "fewer, longer folds",
        [{"model": changed(FORWARD, cv=1)}],
    ),
    "folds shorter than a beta rate": (
        {"model": changed(FORWARD, cv=30), "mixing": ExponentialMixing(1, 0.2)},
        "fewer, longer folds",
        [{"model": changed(FORWARD, cv=1)}],
    ),
    "one short fold": (
        {"model": uneven((590, 600)), "mixing": MDependent(20)},
        "start it earlier",
        [{"model": uneven((100, 600))}],
    ),
    "too few rows for any fold": ({"mixing": MDependent(500)}, "so more rows", [{"n": 20_000}]),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("case", CASES)
def test_following_the_advice_lowers_the_bound(case):
    start, words, remedies = CASES[case]
    before = report(**start)
    assert words in before.advice[0]
    for remedy in remedies:
        assert report(**start | remedy).certificate.value < 0.9 * before.certificate.value


def test_a_larger_lam_or_more_rows_lower_both_pac_bayes_terms():
    def certificate(n, lam):
        X = np.random.default_rng(0).uniform(size=(n, 1))
        model = changed(RIDGE, lam=lam, gamma=1000).fit(X, 0.5 + 0.4 * np.sin(12 * X[:, 0]))
        return model.certificate(0.05, MDependent(2), method="pac_bayes")

    before = certificate(600, 1e-5)
    for after in certificate(600, 1.0), certificate(1500, 1e-5):
        assert after.value < 0.9 * before.value
        assert all(after.terms[k] < before.terms[k] for k in ("complexity", "posterior_noise"))


def test_a_loss_above_the_limit_takes_a_better_model():
    X = np.random.default_rng(0).uniform(size=(2000, 1))
    poor, better = (
        model_report(clone(model).fit(X, X[:, 0]), X, X[:, 0], 0.05, IID(), limit=0.1)
        for model in (FORWARD, WRAPPED)
    )
    assert "a better model is needed" in poor.advice[0] and better.verdict == "pass"


def test_short_folds_are_named_by_the_certificate_and_the_projection():
    X, y, rate = np.zeros((2000, 1)), np.resize([0.4, 0.6], 2000), MDependent(60)
    model = changed(FORWARD, cv=30).fit(X, y)
    assert "longer folds" in model.certificate(0.05, rate).caveats[-1]
    assert str(rows_needed(model, 0.5, 0.05, rate)).startswith("The shortest of the 30 test folds")
    longer = changed(FORWARD, cv=1).fit(X, y)
    assert longer.certificate(0.05, rate).value < 0.5
    assert "fold" not in str(rows_needed(longer, 0.2, 0.05, rate))


@pytest.mark.parametrize(
    ("container", "rate"),
    [
        (np.asarray, MDependent(48).windowed(336)),
        (np.asarray, IID().windowed(300, horizon=37)),
        (np.asarray, EstimatedMixing(MDependent(48).windowed(336), "by hand")),
        (pd.Series, MDependent(400)),
    ],
)
def test_no_dependence_is_offered_that_the_lags_rule_out(container, rate):
    X, y = make_lagged(container(np.resize([0.4, 0.6], 20_000)), [1, 336])
    model = FORWARD.fit(X, y)
    tight, loose = (model.certificate(0.05, MDependent(k)).value for k in (134, 360))
    margin = slowest_mixing(model, tight, 0.05, rate)
    assert (margin.max_dependence, margin.slowdown, margin.overlap) == (None, None, 336)
    assert "These lags make it impossible" in str(margin)
    margin = slowest_mixing(model, loose, 0.05, rate)
    assert margin.max_dependence >= 360
    assert margin.mixing is None or margin.mixing.beta(336) == 1
