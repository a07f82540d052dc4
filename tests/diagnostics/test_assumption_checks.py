import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    check_assumptions,
    check_series,
    estimate_mixing,
    make_lagged,
)
from sklearn_stability.diagnostics._variance import variance_inflation
from sklearn_stability.mixing import IID, GaussianARMixing, MarkovMixing, MDependent


def flips(random, n, q, chance=0.5):
    return (random.random(n // q + 2) < chance).repeat(q)[random.integers(q) :][:n].astype(float)


def chain(random, n, switch):
    return (random.integers(2) + np.cumsum(random.random(n) < switch)) % 2.0


def autoregression(random, n, a):
    return lfilter([1], [1, -a], random.normal(size=n + 200))[200:]


def checks_of(X, y, mixing, model=None, **options):
    model = CertifiedRegressor(Ridge()) if model is None else model
    return check_assumptions(model.fit(X, y), X, y, 0.05, mixing, **options)


@pytest.mark.parametrize(
    ("process", "arguments", "mixing"),
    [
        (autoregression, [0.0], IID()),
        (autoregression, [0.8], GaussianARMixing([0.8])),
        (flips, [5], MDependent(4)),
        (flips, [20], MDependent(19)),
        (flips, [3, 0.05], MDependent(2)),
        (chain, [0.05], MarkovMixing([[0.95, 0.05], [0.05, 0.95]])),
    ],
)
def test_false_alarms_are_rare(process, arguments, mixing):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(10):
        series = process(random, 1500, *arguments)
        model = CertifiedRegressor(Ridge(), cv=2)
        alarms += checks_of(*make_lagged(series, 1), mixing.windowed(1), model).refuted
        alarms += check_series(series, mixing).refuted
    assert alarms <= 2


@pytest.mark.parametrize("q", [2, 5, 16, 24])
def test_errors_that_bunch_where_a_held_value_changes_raise_no_alarm(q):
    X, y = make_lagged(flips(np.random.default_rng(0), 15_000, q), 1)
    assert not checks_of(X, y, MDependent(q - 1).windowed(1)).refuted


def test_rounding_among_tied_losses_is_not_drift():
    X, y = make_lagged(flips(np.random.default_rng(0), 3000, 1, 0.01), 1)
    model = CertifiedKernelRidge(x_norm_max=1, intercept="penalized", y_range=(0, 1))
    assert not checks_of(X, y, IID().windowed(1), model, method="stability").refuted


def test_a_model_that_learns_from_fold_to_fold_is_not_drift():
    X = np.random.default_rng(0).uniform(size=(4000, 1))
    assert not checks_of(X, X[:, 0], IID(), CertifiedRegressor(DecisionTreeRegressor())).refuted


@settings(derandomize=True, max_examples=30, deadline=None)
@given(q=st.integers(1, 60), stay=st.floats(0.01, 0.99))
def test_the_variance_limit_covers_processes_whose_covariance_is_known(q, stay):
    lags = np.arange(1, 151)
    assert variance_inflation(MDependent(q - 1).beta(lags), 0.25) == q
    betas = MarkovMixing([[stay, 1 - stay], [1 - stay, stay]]).beta(lags)
    worst = np.linalg.eigvalsh(toeplitz((2 * stay - 1) ** (lags - 1))).max()
    assert variance_inflation(betas, 0.25) >= worst - 1e-9


def test_the_lower_limit_is_below_the_true_coefficient_and_near_it():
    finding = check_series(chain(np.random.default_rng(0), 50_000, 0.1), IID())[
        "dependence", "series"
    ]
    lags, at_least = np.array(finding.details["lags"]), np.array(finding.details["at_least"])
    assert finding.refuted and at_least[0] > 0.37
    assert np.all(at_least <= 0.5 * 0.8**lags)


def test_excess_dependence_is_set_beside_the_slack():
    X, y = make_lagged(flips(np.random.default_rng(0), 6000, 30), 1)
    checks = checks_of(X, y, MDependent(3))
    finding = checks["dependence", "target"]
    # At lag 4, the true β of the target's pairs is (1 − 4/30) / 2, and the cap is 1.
    assert 0.3 < finding.effect < 0.5 * (1 - 4 / 30)
    assert f"margin is {checks.slack:.2g}" in str(finding)


def test_drift_is_found_dated_and_allows_for_the_declared_dependence():
    values = np.random.default_rng(0).normal(size=3000) + 0.5 * (np.arange(3000) >= 2000)
    series = pd.Series(values, pd.date_range("2020-01-01", periods=3000, freq="D"))
    finding = check_series(series, IID())["drift", "series"]
    assert abs(pd.Timestamp(finding.details["change_at"]) - series.index[2000]).days < 60
    assert finding.details["means"] == pytest.approx([0, 0.5], abs=0.1)
    assert check_series(series, MDependent(100))["drift", "series"].verdict == "not refuted"


def test_a_changed_relation_shows_in_the_losses_alone():
    X = np.random.default_rng(0).normal(size=(3000, 1))
    y = np.where(X[:, 0] * np.sign(2199.5 - np.arange(3000)) > 0, "up", "down")
    checks = checks_of(X, y, IID(), CertifiedClassifier(LogisticRegression()))
    assert checks["drift", "losses"].effect == pytest.approx(1, abs=0.05)
    assert not checks["drift", "target"].refuted


def test_a_cycle_is_found_across_holes():
    random, hours = np.random.default_rng(0), np.arange(4800)
    values = np.sin(2 * np.pi * hours / 24) + random.normal(size=4800)
    series = pd.Series(values, pd.date_range("2024-01-01", periods=4800, freq="h"))
    finding = check_series(series[random.random(4800) < 0.7], MDependent(5))[
        "seasonality", "series"
    ]
    assert "about 24 hours" in finding.message
    assert finding.details["amplitude"] == pytest.approx(1, abs=0.1)


def test_slow_dependence_is_not_called_a_cycle():
    checks = check_series(autoregression(np.random.default_rng(0), 5000, 0.9), IID())
    assert checks["dependence", "series"].refuted and not checks["seasonality", "series"].refuted


def test_one_drifting_output_among_several():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    y = X + np.outer(np.linspace(0, 2, 2000), [0, 1])
    assert "in output 1" in checks_of(X, y, IID())["drift", "target"].message


def test_later_rows_are_judged_by_the_deployed_model():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    model = CertifiedRegressor(Ridge()).fit(X[:400], X[:400, 0])
    checks = check_assumptions(model, X[400:], X[400:, 0] + (np.arange(600) > 300), 0.05, IID())
    assert "treated as new" in checks.notes[0] and checks["drift", "losses"].refuted


@pytest.mark.parametrize(
    ("series", "mixing"),
    [([1.0], IID()), ([1, 2, 3], IID()), (np.ones(500), IID()), (np.arange(99), MDependent(50))],
)
def test_too_little_data_is_not_tested(series, mixing):
    assert {item.verdict for item in check_series(series, mixing).findings} == {"not tested"}


def test_it_never_claims_more_than_not_refuted():
    series = np.random.default_rng(0).choice(["a", "b", "c"], 1000)
    checks = check_series(series, estimate_mixing(series, "markov"))
    assert {finding.verdict for finding in checks.findings} == {"not refuted"}
    assert "confirm" not in str(checks) and "estimated from data" in str(checks)
    assert pickle.loads(pickle.dumps(checks)) == checks


def test_bad_input():
    for series, options, message in [
        ([1.0, np.nan], {}, "series holds NaN"),
        ([], {}, "series must"),
        ([1, 2], {"level": 1}, "level must"),
        ([1, 2], {"times": [2, 1]}, "time order"),
    ]:
        with pytest.raises(ValueError, match=message):
            check_series(series, IID(), **options)
    with pytest.raises(ValueError, match="mixing must"):
        check_series([1, 2], 3)
    with pytest.raises(KeyError, match="Use one of"):
        check_series([1, 2], IID())["drift", "target"]
