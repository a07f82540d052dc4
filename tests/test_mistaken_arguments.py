"""Likely slips and absurd sizes get a short answer that can be acted on."""

import warnings

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV

import sklearn_stability as ss
from sklearn_stability import bounds
from sklearn_stability.bounds import published
from sklearn_stability.mixing import IID, GaussianARMixing, MDependent, TabulatedMixing

X = np.random.default_rng(0).uniform(size=(200, 1))
y = X[:, 0]


def ridge(**options):
    return ss.CertifiedKernelRidge(**{"kernel": "rbf", "lam": 0.01, "y_range": (0, 1)} | options)


def search(delta):
    scorer = ss.make_bound_scorer(delta, IID())
    GridSearchCV(ridge(), {"lam": [0.1, 1]}, scoring=scorer, cv=ss.InSampleSplit()).fit(X, y)


def path_on_threads(delta):
    with parallel_config("threading"):
        ss.bound_path(ridge(), X, y, [0.1, 1], delta, IID(), n_jobs=2)


CALLS = {
    "certificate": lambda delta: ridge().fit(X, y).certificate(delta, IID()),
    "bare number": lambda delta: ridge().fit(X, y).generalization_bound(delta, IID()),
    "certify": lambda delta: ss.certify(ridge().fit(X, y), delta, IID()),
    "report": lambda delta: ss.model_report(ridge().fit(X, y), X, y, delta, IID(), limit=0.01),
    "backtest": lambda delta: ss.backtest(ridge(), X, y, delta, IID(), cv=2),
    "ridge search": lambda delta: ss.CertifiedKernelRidgeCV(
        lams=[0.1, 1], kernel="rbf", y_range=(0, 1), criterion="bound", delta=delta, mixing=IID()
    ).fit(X, y),
    "theorem": lambda delta: bounds.stability_bound(0, 1e-3, 1, 1000, delta, IID()),
    "search": search,
    "path on threads": path_on_threads,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(("delta", "count"), [(0.95, 1), (0.05, 0)])
def test_a_confidence_level_given_as_delta_warns_once_at_the_caller(call, delta, count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(delta)
    found = [item for item in caught if "confidence, pass delta=" in str(item.message)]
    assert [item.filename for item in found] == [__file__] * count
    assert all("For 95% confidence, pass delta=0.05." in str(item.message) for item in found)


def test_every_call_with_a_confidence_level_warns():
    model = ridge().fit(X, y)
    for _ in range(2):
        with pytest.warns(ss.CertificateWarning, match="pass delta=0.1"):
            assert model.certificate(0.9, IID()).delta == 0.9


@pytest.mark.parametrize("y_range", [(0, np.inf), (-np.inf, 1), (0, None), np.array([0, np.inf])])
@pytest.mark.parametrize("model", [ridge(), ss.CertifiedSVR(), ss.CertifiedRegressor(Ridge())])
def test_an_open_range_names_what_needs_none(model, y_range):
    with pytest.raises(ValueError, match=r"open end.*Leave y_range out.*CertifiedClassifier"):
        model.set_params(y_range=y_range).fit(X, y)


def test_the_ways_round_an_open_range_work():
    assert ridge().fit(X, np.clip(3 * y, 0, 1)).certificate(0.05, IID()).status == "certified"
    assert ridge(y_range=None).fit(X, y).certificate(0.05, IID()).status == "indicative"
    classifier = ss.CertifiedClassifier(LogisticRegression()).fit(X, y > 0.5)
    assert classifier.certificate(0.05, IID()).status == "certified"


LONG = list(range(10_000))
REFUSED = [
    ("tolerance", lambda: ss.estimate_mixing(np.arange(12_000) % 7, "histogram").gap(0.01)),
    ("tolerance", lambda: TabulatedMixing(np.linspace(1, 0.5, 5000)).windowed(3).gap()),
    ("tolerance", lambda: MDependent(10**30).gap()),
    ("coefficients", lambda: GaussianARMixing(np.full(500, 1.5))),
    ("k must", lambda: IID().beta([*LONG, -1])),
    ("k must", lambda: IID().beta(-(10**400))),
    ("k must", lambda: MDependent(10**5000)),
    ("factor", lambda: IID().slowed(10**400)),
    ("values", lambda: TabulatedMixing([10**400])),
    ("mixing", lambda: ridge().fit(X, y).certificate(0.05, LONG)),
    ("delta", lambda: ridge().fit(X, y).certificate(LONG, IID())),
    ("y_range", lambda: ridge(y_range=LONG).fit(X, y)),
    ("y_range", lambda: ridge(y_range=(0, 10**400)).fit(X, y)),
    ("lam", lambda: ridge(lam=10**400).fit(X, y)),
    ("alpha", lambda: ridge(lam=None, alpha=10**400).fit(X, y)),
    ("alpha", lambda: ridge(lam=None, alpha=LONG).fit(X, y)),
    ("horizon.*Leave it out", lambda: ridge().fit(X, y).certificate(0.05, IID(), horizon=10**30)),
    ("horizon", lambda: ss.make_bound_scorer(0.05, IID(), horizon=2**63 - 1)),
    ("horizon", lambda: bounds.stability_bound(0, 0, 1, 10, 0.05, IID(), horizon=10**30)),
    ("n_candidates", lambda: ridge().fit(X, y).certificate(0.05, IID(), n_candidates=10**400)),
    ("n_candidates", lambda: ridge().fit(X, y).certificate(0.05, IID(), n_candidates=10**305)),
    ("n_rows", lambda: bounds.stability_bound(0, 0, 1, 10**30, 0.05, IID())),
    ("n_rows", lambda: published.mr_theorem_1(1, lipschitz=1, n_rows=10**12, mixing=IID())),
    ("max_lag", lambda: ss.MixingDisplay.from_series(y, IID(), max_lag=10**30)),
]


@pytest.mark.parametrize(("name", "call"), REFUSED, ids=[name for name, _ in REFUSED])
def test_a_refusal_names_the_argument_in_a_few_lines(name, call):
    with pytest.raises(ValueError, match=name) as caught:
        call()
    assert len(str(caught.value)) < 400


def test_a_long_range_of_lags_is_read_from_its_ends():
    for lags in range(1, 10**9), range(10**9 - 1, 0, -1):
        assert MDependent(2).windowed(lags).gap() == 10**9 + 1
    with pytest.raises(ValueError, match="empty"):
        IID().windowed(range(0))
    with pytest.raises(ValueError, match="lags"):
        IID().windowed(range(-1, 10**9))


@pytest.mark.parametrize(
    "rate", [MDependent(10**30), IID().windowed(4, horizon=10**30), IID().windowed(10**30)], ids=str
)
def test_dependence_that_outlasts_the_rows_certifies_nothing(rate):
    assert rate.beta([1, 10**15, 10**29]).tolist() == [1, 1, 1]
    for model in ridge(), ss.CertifiedRegressor(Ridge(), y_range=(0, 1)):
        assert model.fit(X, y).certificate(0.05, rate, horizon=10**18).vacuous


@pytest.mark.parametrize(
    "huge", [{"max_iter": 10**30}, {"memory_budget": 10**400}, {"degree": 10**30}]
)
def test_a_huge_limit_or_unused_parameter_changes_nothing(huge):
    options = {"intercept": "free", "y_range": (0, 1)}
    limited = ss.CertifiedSVR(**huge, **options).fit(X, y)
    assert np.array_equal(limited.predict(X), ss.CertifiedSVR(**options).fit(X, y).predict(X))
