"""Pinball, capped, percentage and rooted losses, through every way to a certificate."""

import json
import math
import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability import (
    Certificate,
    CertificateError,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVR,
    ModelReport,
    TrackRecord,
    backtest,
    bound_floor,
    bound_path,
    certify,
    check_assumptions,
    make_bound_scorer,
    measure_stability,
    model_report,
    rows_needed,
)
from sklearn_stability.losses import Capped, Pinball
from sklearn_stability.mixing import IID, MDependent

RMSE, MAPE = "root_mean_squared_error", "absolute_percentage_error"
RANGE = {"y_range": (10, 20)}
ORACLES = {
    Pinball(0.9): lambda y, f: metrics.mean_pinball_loss(y, f, alpha=0.9),
    MAPE: metrics.mean_absolute_percentage_error,
    RMSE: metrics.root_mean_squared_error,
    Capped("absolute_error", 2): lambda y, f: np.minimum(abs(y - f), 2).mean(),
    Capped("squared_error", 4): lambda y, f: np.minimum((y - f) ** 2, 4).mean(),
    Capped(MAPE, 0.2): lambda y, f: np.minimum(abs(f / y - 1), 0.2).mean(),
}


def draw(n, seed=0):
    """Skewed noise, so that a quantile and its mirror image have different losses."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(n, 1))
    return X, 10 + 4 * X[:, 0] + 6 * random.uniform(size=n) ** 3


X, Y = draw(600)
FRESH = draw(10_000, seed=1)


def ridge(**options):
    return CertifiedKernelRidge(lam=0.05, kernel="rbf", **options)


def transformed(model, scale, shift=0.0):
    line = FunctionTransformer(lambda y: (y - shift) / scale, lambda y: y * scale + shift)
    return TransformedTargetRegressor(model, transformer=line).fit(X, Y)


def reopened(certificate):
    return Certificate.from_dict(json.loads(json.dumps(certificate.to_dict(), allow_nan=False)))


@pytest.fixture(scope="module")
def kernel():
    return ridge(**RANGE).fit(X, Y)


@pytest.fixture(scope="module")
def forward():
    return CertifiedRegressor(Ridge(), cv=1, **RANGE).fit(X, Y)


@pytest.mark.parametrize("loss", ORACLES, ids=repr)
@pytest.mark.parametrize("method", ["stability", "pac_bayes", "transfer", "sequential"])
def test_each_method_bounds_the_risk(kernel, forward, method, loss):
    model, oracle = forward if method == "sequential" else kernel, ORACLES[loss]
    if method == "pac_bayes" and loss in (MAPE, Capped(MAPE, 0.2)):
        with pytest.raises(CertificateError, match="Use method='transfer'"):
            model.certificate(0.05, IID(), loss=loss, method=method)
        return
    certificate = model.certificate(0.05, IID(), loss=loss, method=method)
    risk = oracle(FRESH[1], model.predict(FRESH[0]))
    assert risk < certificate.value < risk * (math.inf if method == "stability" else 2.5)
    assert certificate.status == "certified"
    assert reopened(certificate) == certificate == pickle.loads(pickle.dumps(certificate))
    if method in ("stability", "pac_bayes"):
        assert certificate.empirical_risk == pytest.approx(oracle(Y, model.predict(X)))


@pytest.mark.parametrize("loss", [Pinball(0.9), Capped("absolute_error", 1), MAPE, RMSE], ids=repr)
def test_coverage_of_a_known_risk_and_its_loss_under_an_understated_rate(loss):
    # The target is 10 or 20 with equal chances, each value lasts 40 rows, and the forecast is 10.
    risk = {Pinball(0.9): 4.5, MAPE: 0.25, RMSE: math.sqrt(50)}.get(loss, 0.5)
    random, misses = np.random.default_rng(0), np.zeros(2)
    for _ in range(40):
        y = random.choice([10.0, 20.0], 41).repeat(40)[random.integers(40) :][:1600]
        model = CertifiedRegressor(DummyRegressor(strategy="constant", constant=10), cv=1, **RANGE)
        model.fit(random.uniform(size=(1600, 1)), y)
        misses += [
            model.certificate(0.1, r, loss=loss).value < risk for r in (MDependent(39), IID())
        ]
    assert misses[0] <= 4
    assert misses[1] >= 8


@pytest.mark.parametrize("method", ["stability", "pac_bayes", "transfer"])
def test_a_negative_scale_keeps_the_user_s_quantile(kernel, method):
    mirrored = transformed(ridge(y_range=(-10, -5), center=-7.5), -2)
    plain = ridge(center=15, **RANGE).fit(X, Y)
    ours, theirs = (
        certify(model, 0.05, IID(), loss=Capped(Pinball(0.9), 3), method=method)
        for model in (mirrored, plain)
    )
    assert ours.empirical_risk == pytest.approx(theirs.empirical_risk)
    assert ours.value == pytest.approx(theirs.value, rel=1e-4)
    assert reopened(ours) == ours


def test_a_percentage_error_survives_a_scale_but_not_a_shift():
    scaled = transformed(ridge(y_range=(-20 / 3, -10 / 3)), -3)
    found = certify(scaled, 0.05, IID(), loss=MAPE, method="stability")
    assert found.empirical_risk == pytest.approx(ORACLES[MAPE](Y, scaled.predict(X)))
    assert "(as a fraction)" in found.claim
    with pytest.raises(CertificateError, match="Wrap the whole TransformedTargetRegressor"):
        certify(transformed(ridge(y_range=(5, 15)), 1, 5), 0.05, IID(), loss=MAPE)
    whole = CertifiedRegressor(transformed(Ridge(), 1, 5), **RANGE).fit(X, Y)
    assert certify(whole, 0.05, IID(), loss=MAPE).status == "certified"


def test_a_percentage_error_near_zero_needs_a_cap_and_one_fold():
    model = ridge(y_range=(0, 20)).fit(X, Y)
    for loss in (MAPE, Capped(MAPE, 1)):
        with pytest.raises(CertificateError, match="excludes 0"):
            model.certificate(0.05, IID(), loss=loss)
    assert "excludes 0" in measure_stability(model, X, Y, loss=MAPE, starts=[0]).no_limit_because
    single = CertifiedRegressor(Ridge(), cv=1).fit(X, np.round(Y - 10))
    certificate = single.certificate(0.05, IID(), loss=Capped(MAPE, 1))
    assert (certificate.status, certificate.vacuous) == ("certified", False)


def test_an_average_of_folds_is_refused_a_capped_loss():
    model = CertifiedRegressor(Ridge(), cv=3, **RANGE).fit(X, Y)
    with pytest.raises(CertificateError, match="Fit with cv=1"):
        model.certificate(0.05, IID(), loss=Capped("absolute_error", 2))


@pytest.mark.parametrize(
    ("model", "status"),
    [
        (CertifiedRegressor(Ridge(), cv=1), "certified"),
        (ridge(), "certified"),
        (CertifiedSVR(gamma=1.0, center=12), "certified"),
        (CertifiedSVR(gamma=1.0, intercept="free"), "certified"),
        (CertifiedSVR(gamma=1.0, intercept="penalized"), "indicative"),
    ],
)
def test_a_cap_replaces_the_range_unless_the_centre_came_from_the_rows(model, status):
    certificate = model.fit(X, Y).certificate(0.05, IID(), loss=Capped("absolute_error", 30))
    assert (certificate.status, certificate.cap) == (status, 30)
    assert ("y_range" in certificate.parameters) == (status == "indicative")
    assert "error (capped at 30 for each forecast) on new rows" in reopened(certificate).claim


def test_capped_losses_are_not_cut_at_the_observed_range():
    model = CertifiedRegressor(DummyRegressor(strategy="constant", constant=100), cv=1).fit(X, Y)
    certificate = model.certificate(0.05, IID(), loss=Capped("absolute_error", 50))
    assert certificate.empirical_risk == 50


@pytest.mark.parametrize("method", ["stability", "pac_bayes"])
def test_methods_that_use_the_range_stay_indicative_without_one(method):
    model, loss = ridge().fit(X, Y), Capped("absolute_error", 3)
    assert model.certificate(0.05, IID(), loss=loss, method=method).status == "indicative"


def test_the_rooted_bound_is_the_root_of_the_squared_one(kernel):
    root, square = (
        kernel.certificate(0.05, MDependent(2), loss=loss, window=50)
        for loss in (RMSE, "squared_error")
    )
    assert (root.value**2, root.cap) == pytest.approx((square.value, 10))
    assert root.empirical_risk + sum(root.terms.values()) == pytest.approx(root.value)
    assert "the root of this model's expected squared error" in root.claim
    assert "(in the target's units)" in root.claim
    with pytest.raises(ValueError, match="not the roots"):
        Certificate.from_dict(root.to_dict() | {"value": root.value / 2})


def test_an_infinite_rooted_bound_can_be_stored():
    model = CertifiedKernelRidge(lam=1e-150, x_norm_max=1e100, **RANGE).fit(X[:1], Y[:1])
    certificate = model.certificate(0.05, IID(), loss=RMSE, method="stability")
    assert certificate.value == math.inf
    assert reopened(certificate) == certificate


def test_every_figure_beside_a_rooted_bound_is_a_root(kernel, forward):
    record = TrackRecord.from_arrays(Y, {"model": kernel.predict(X)}, horizon=1)

    def figures(loss):
        path = bound_path(ridge(**RANGE), X, Y, [0.1], 0.05, IID(), loss=loss, test=draw(50, 2))
        replay = backtest(forward, X, Y, 0.05, IID(), cv=2, loss=loss)
        report = model_report(forward, X, Y, 0.05, IID(), loss=loss, last_value=np.roll(Y, 1))
        assert ModelReport.from_json(report.to_json()).certificate == report.certificate
        chosen = CertifiedKernelRidgeCV([0.1], cv=1, loss=loss, **RANGE).fit(X, Y)
        return np.array(
            [
                *path.training_error,
                *path.test_error,
                *path.bounds["transfer"],
                *replay.errors,
                *replay.bounds,
                *report.baselines.values(),
                -chosen.best_score_,
                -make_bound_scorer(0.05, IID(), loss=loss)(kernel),
                bound_floor(600, 0.05, IID(), loss=loss, **RANGE),
                reopened(record.certificate("model", 0.05, IID(), loss=loss, **RANGE)).value,
            ]
        )

    np.testing.assert_allclose(figures(RMSE) ** 2, figures("squared_error"))
    rows = [
        rows_needed(forward, limit, 0.05, IID(), loss=loss).n_rows
        for loss, limit in [(RMSE, 2), ("squared_error", 4)]
    ]
    assert rows[0] == rows[1]


def test_squared_errors_are_never_held_against_a_rooted_bound(forward):
    assert not check_assumptions(forward, *draw(3000, 2), 0.05, IID(), loss=RMSE).conflicts
    assert measure_stability(ridge(**RANGE), X, Y, loss=RMSE, starts=[0]).loss == "squared_error"


@pytest.mark.parametrize("loss", [loss for loss in ORACLES if loss != RMSE], ids=repr)
def test_refits_keep_to_the_proved_stability(loss):
    measured = measure_stability(ridge(**RANGE), X[:200], Y[:200], loss=loss, n_perturbations=4)
    assert measured.limit / 100 < measured.uniform <= measured.limit


@pytest.mark.parametrize("loss", [Pinball(0.9), MAPE, Capped("absolute_error", 2)], ids=repr)
def test_the_report_s_constant_is_the_best_one(loss):
    # The median lies in the middle cluster, and the largest cluster is the lowest.
    random = np.random.default_rng(0)
    y = random.choice([10.0, 15.0, 19.0], 600, p=[0.45, 0.2, 0.35]) + random.uniform(size=600)
    model = CertifiedRegressor(Ridge(), cv=1, **RANGE).fit(X, y)
    tested = y[model.oof_indices_]
    best = min(ORACLES[loss](tested, np.full_like(tested, level)) for level in tested)
    report = model_report(model, X, y, 0.05, IID(), loss=loss)
    assert report.baselines["constant"] == pytest.approx(best, rel=1e-6)


def test_the_floor_of_a_capped_loss_needs_no_range():
    capped = bound_floor(600, 0.05, IID(), loss=Capped("absolute_error", 10))
    assert capped == bound_floor(600, 0.05, IID(), **RANGE)
