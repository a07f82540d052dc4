import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_stability import (
    IID,
    CertificateError,
    CertifiedRegressor,
    CertifiedSVR,
    EarlyFit,
    InSampleSplit,
    MDependent,
    bound_path,
    certify,
    make_bound_scorer,
    make_lagged,
    model_report,
)

SVR = CertifiedSVR(gamma="auto", lam=0.01, epsilon=0.02, y_range=(0, 1))


@parametrize_with_checks([EarlyFit(StandardScaler(), train_size=0.9)])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def hourly(n_rows=1500):
    noise = np.convolve(np.random.default_rng(0).uniform(size=n_rows + 2), np.ones(3) / 3, "valid")
    values = 50 + 20 * np.sin(np.arange(n_rows) * np.pi / 12) + 20 * (noise - 0.5)
    return pd.Series(values, pd.date_range("2020", periods=n_rows, freq="h"))


def test_it_learns_from_the_first_rows_only(rows):
    X, y = pd.DataFrame(rows[0], columns=list("abc")), rows[1]
    step = EarlyFit(StandardScaler(copy=False)).set_output(transform="pandas").fit(X)
    np.testing.assert_array_equal(X, rows[0])
    expected = (X - X[:75].mean()) / X[:75].std(ddof=0)
    pd.testing.assert_frame_equal(step.transform(X.copy()), expected)
    selector = EarlyFit(SelectKBest(f_regression, k=1), 40).fit(X, y).transformer_
    np.testing.assert_allclose(selector.scores_, f_regression(X[:40], y[:40])[0])
    for size in (0, 1.0, 301, "a"):
        with pytest.raises(ValueError, match="train_size"):
            EarlyFit(StandardScaler(), size).fit(X)


@pytest.mark.parametrize("labelled_target", [True, False])
def test_a_seasonal_search_behind_a_scaler_is_certified(labelled_target):
    X, y = make_lagged(hourly(), 4)
    y = y if labelled_target else y.to_numpy()
    pipeline = make_pipeline(
        EarlyFit(StandardScaler()), CertifiedSVR(gamma="auto", y_range=(0, 100))
    )
    mixing = MDependent("3h").periodic("1D").windowed(lags=4)
    scorer, grid = make_bound_scorer(0.05, mixing), {"certifiedsvr__lam": [1e-3, 1e-2]}
    search = GridSearchCV(pipeline, grid, scoring=scorer, cv=InSampleSplit()).fit(X, y)
    certificate = certify(search, 0.05, mixing)
    assert (certificate.status, certificate.method) == ("certified", "transfer")
    assert certificate == certify(search, 0.05, MDependent(3).periodic(24).windowed(4))
    assert "periodic with a period of 24 steps" in certificate.claim
    assert all(count % 24 == 0 for count in certificate.parameters["reference_rows"])
    assert certificate.parameters["movement_rows"] % 24 == 0
    assert certify(search, 0.05, mixing, window="7D").parameters["horizon"] == 168
    with pytest.raises(ValueError, match="Use 48"):
        certify(search, 0.05, mixing, window=30)
    assert model_report(search, X, y, 0.05, mixing).certificate == certificate


@pytest.mark.parametrize("size", [75, 150])
def test_only_rows_well_after_the_early_ones_count(rows, size):
    model = make_pipeline(EarlyFit(StandardScaler(), size), clone(SVR)).fit(*rows)
    in_sample = certify(model, 0.05, MDependent(4), method="pac_bayes")
    assert (in_sample.parameters["lag"], in_sample.parameters["n_counted"]) == (5, 300 - size - 4)
    later = np.abs(model.predict(rows[0]) - rows[1])[size + 4 :]
    assert in_sample.empirical_risk == pytest.approx(later.mean())
    transfer = certify(model, 0.05, MDependent(4), method="transfer").parameters
    assert (transfer["n_counted"], transfer["movement_rows"]) == (300 - size - 20, 300 - size - 4)
    with pytest.raises(CertificateError, match="behind EarlyFit"):
        certify(model, 0.05, IID(), method="stability")
    assert certify(model, 0.05, MDependent(400)).vacuous


def test_each_message_offers_early_fit_and_following_it_works(rows):
    plain = make_pipeline(StandardScaler(), clone(SVR).set_params(gamma="scale")).fit(*rows)
    caveats = certify(plain, 0.05, IID()).caveats
    assert len(caveats) == 2 and all("EarlyFit(StandardScaler(" in text for text in caveats)
    early = EarlyFit(StandardScaler())
    wide = clone(SVR).set_params(y_range=(-20, 20))
    for model in (
        make_pipeline(early, SVR),
        make_pipeline(ColumnTransformer([("a", early, [0, 1])]), SVR),
        TransformedTargetRegressor(wide, transformer=early),
        make_pipeline(early, CertifiedRegressor(Ridge(), y_range=(0, 1))),
    ):
        assert certify(clone(model).fit(*rows), 0.05, IID()).status == "certified"
    path = bound_path(make_pipeline(early, SVR), *rows, [0.01, 0.1], 0.05, IID())
    assert (path.best_certificate.status, set(path.bounds)) == (
        "certified",
        {"pac_bayes", "transfer"},
    )


def test_what_early_fitting_does_not_cover(rows):
    X, _, y, _ = train_test_split(*make_lagged(hourly(400).to_numpy() / 100, 3), random_state=0)
    shuffled = certify(make_pipeline(EarlyFit(StandardScaler()), clone(SVR)).fit(X, y), 0.05, IID())
    assert (shuffled.status, "shuffle=False" in str(shuffled)) == ("indicative", True)
    mixes = EarlyFit(FunctionTransformer(lambda A: A - A.mean()))
    assert certify(make_pipeline(mixes, clone(SVR)).fit(*rows), 0.05, IID()).status == "indicative"
    wrapper = CertifiedRegressor(Ridge(), y_range=(0, 1))
    with pytest.raises(CertificateError, match="inside the wrapper"):
        certify(make_pipeline(EarlyFit(StandardScaler(), 0.5), wrapper).fit(*rows), 0.05, IID())
    apart = make_pipeline(EarlyFit(StandardScaler()).fit(rows[0][:99]), clone(SVR).fit(*rows))
    with pytest.raises(CertificateError, match="not fitted together"):
        certify(apart, 0.05, IID())


def test_a_target_step_cannot_hide_a_shuffle():
    X, _, y, _ = train_test_split(*make_lagged(hourly(400), 3), random_state=0)
    wide = clone(SVR).set_params(y_range=(-20, 20))
    model = TransformedTargetRegressor(wide, transformer=EarlyFit(StandardScaler())).fit(X, y)
    assert certify(model, 0.05, IID()).status == "indicative"


@pytest.mark.parametrize("model", [SVR, CertifiedRegressor(Ridge(), y_range=(0, 1))])
def test_dropped_rows_need_times_under_a_period(rows, model):
    X, y = pd.DataFrame(rows[0]).drop([5, 50]), np.delete(rows[1], [5, 50])
    with pytest.raises(CertificateError, match="time index"):
        certify(clone(model).fit(X, y), 0.05, IID().periodic(4))
    timed = clone(model).fit(X.set_axis(pd.to_datetime(X.index, unit="h")), y)
    assert (
        "next 8 steps, recorded or not" in certify(timed, 0.05, IID().periodic(4), window=8).claim
    )
