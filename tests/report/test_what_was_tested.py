"""A report, a check or a certificate says no more than was tested."""

import html
import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
from report_cases import MIXING, fitted
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from sklearn_stability import (
    CertifiedRegressor,
    ModelReport,
    backtest,
    check_assumptions,
    check_series,
    make_lagged,
    measure_stability,
    model_report,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.mixing import IID, MDependent, TabulatedMixing


def forward(inner=None, **options):
    return CertifiedRegressor(inner or LinearRegression(), **{"y_range": (0, 1)} | options)


def headline(report):
    return re.search(r"> \*\*(.*)\*\*", report.to_markdown())[1]


def uniform(n):
    return np.random.default_rng(0).uniform(size=n)


def test_a_straight_line_does_not_pass():
    X, y = make_lagged(np.linspace(0, 1, 400), 13)
    report = model_report(forward().fit(X, y), X, y, 0.05, MDependent(12).windowed(13), limit=0.99)
    assert report.verdict == "inconclusive"


@pytest.mark.parametrize("limit", [None, 0.99])
@pytest.mark.parametrize(
    ("y", "k", "words"),
    [
        (np.linspace(0, 1, 400), 25, "No assumption could be tested: the rows are too few"),
        (np.full(400, 0.5), 0, "No assumption could be tested: the values do not vary"),
        (uniform(400), 15, "The declared rate could not be tested: the rows are too few"),
    ],
)
def test_what_could_not_be_tested_is_inconclusive(y, k, words, limit):
    X = (y + 0.02 * uniform(len(y)))[:, None]  # a straight line would count as a trend
    model = forward(DummyRegressor() if k == 0 else None, cv=1).fit(X, y)
    report = model_report(model, X, y, 0.05, MDependent(k), limit=limit)
    assert not report.doubts and not report.certificate.vacuous
    assert report.verdict == (limit and "inconclusive")
    assert re.match("Inconclusive.*could not be tested", headline(report))
    assert words in report.to_markdown() and str(report.checks).startswith(words)
    if limit:
        as_first_released = report.to_dict() | {"verdict": "pass"}
        assert ModelReport.from_dict(as_first_released).verdict == "inconclusive"


def test_a_perfect_model_passes_on_the_tests_of_its_target():
    y = (uniform(2000) > 0.5) * 1.0
    X = y[:, None]
    report = model_report(forward(DecisionTreeRegressor()).fit(X, y), X, y, 0.05, IID(), limit=0.1)
    assert report.checks["drift", "losses"].verdict == "not tested"
    assert report.verdict == "pass"


def test_a_long_window_does_not_hide_a_cycle_in_the_series():
    n, rate = 6000, MDependent(48)
    series = 0.4 + 0.3 * np.sin(2 * np.pi * np.arange(n) / 48) + 0.2 * uniform(n)
    X, y = make_lagged(series, [1, 289])
    report = model_report(forward(cv=1).fit(X, y), X, y, 0.05, rate.windowed(289), limit=0.9)
    assert not report.checks["seasonality", "target"].refuted
    assert report.checks["seasonality", "series"].refuted
    assert report.verdict == "inconclusive"


def test_nine_tests_share_the_level():
    X, y = make_lagged(uniform(3000) + 0.06 * (np.arange(3000) > 1500), 2)
    checks = check_assumptions(forward(y_range=(0, 2)).fit(X, y), X, y, 0.05, IID().windowed(2))
    alone = check_series(y, IID())["drift", "series"].p_value
    assert len(checks.findings) == 9 and 0 < alone < 0.3
    assert checks["drift", "series"].p_value == pytest.approx(3 * alone)


@pytest.mark.parametrize(("n_fit", "refuted"), [(20_000, True), (1500, False)])
def test_a_jump_on_too_few_new_rows_is_not_a_clean_result(n_fit, refuted):
    X, noise = uniform((n_fit + 40, 1)), np.random.default_rng(1).uniform(-1, 1, n_fit + 40)
    y = 0.45 + 0.1 * X[:, 0] + 0.02 * noise
    model = forward().fit(X[:n_fit], y[:n_fit])
    new, rate = slice(n_fit, None), MDependent(50)
    checks = check_assumptions(model, X[new], y[new] + 0.24 * noise[new], 0.05, rate)
    assert checks.untested == ("stationarity", "mixing")
    assert "No assumption could be tested" in str(checks) and "error jumped" in str(checks)
    # With few rows in the fit, the bound is loose enough to cover the jump.
    assert checks.refuted == refuted
    calm = check_assumptions(model, X[new], y[new], 0.05, rate)
    assert not calm.refuted and "jumped" not in str(calm)


@pytest.mark.parametrize("name", ["forward", "scaled"])
@pytest.mark.parametrize("limit", [None, 1, 1000])
def test_a_vacuous_bound_opens_by_saying_that_it_says_nothing(name, limit):
    report = model_report(*fitted(name), 0.05, MDependent(500), limit=limit)
    shown = html.unescape(re.sub("<.*?>", "", report.certificate._repr_html_())).strip()
    for text in str(report.certificate), shown, headline(report):
        assert text.startswith("This bound says nothing") and "Certified." not in text
        assert ("indicative" in text.lower()) == (name == "scaled")


def last_value(X, y):
    y = y.astype(float)
    model = forward(Ridge(), y_range=None).fit(X, y)
    return model_report(model, X, y, 0.05, IID()).baselines["last_value"], model.oof_indices_


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("zeros", [0, 0.95])
@pytest.mark.parametrize(
    "change", [np.log1p, lambda y: y > 0.5, lambda y: 2 * y, lambda y: y.clip(upper=8)]
)
def test_a_changed_target_gets_no_last_value_from_a_name(change, zeros, timed):
    counts = np.random.default_rng(1).poisson(5, 2000) * (uniform(2000) >= zeros)
    index = pd.date_range("2024", periods=2000, freq="h") if timed else None
    X, y = make_lagged(pd.Series(counts, index, name="load"), 2)
    assert last_value(X, change(y))[0] is None


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize("horizon", [1, 7])
@pytest.mark.parametrize("kind", ["plain", "holes", "float32", "mostly zero"])
def test_a_true_last_value_is_kept(kind, horizon):
    series = pd.Series(uniform(900), pd.date_range("2024", periods=900, freq="h"), name="load")
    series = {"holes": series[series > 0.2], "mostly zero": series * (series > 0.9)}.get(
        kind, series
    )
    X, y = make_lagged(series, 2, horizon=horizon)
    found, rows = last_value(X.astype("float32") if kind == "float32" else X, y)
    assert found == pytest.approx((y - X["load_lag1"]).abs().iloc[rows].mean())


def test_everything_prints_in_a_windows_code_page(monkeypatch):
    model, X, y = fitted("svr")
    options = {"loss": "epsilon_insensitive", "n_candidates": 3}
    report = model_report(model, X, y, 0.05, IID(), limit=0.01, title="δ 負荷", **options)
    table = TabulatedMixing(np.linspace(0.5, 0, 50))
    results = [
        report,
        report.certificate,
        report.certificate.claim,
        *report.certificate.assumptions,
        report.checks,
        *report.checks.findings,
        *report.advice,
        *report.doubts,
        model.certificate(0.05, table),
        fitted("no range")[0].certificate(0.05, MIXING, method="stability"),
        rows_needed(model, 1, 0.05, table),
        slowest_mixing(model, 9, 0.05, table),
        measure_stability(model, X[:60], y[:60]),
        measure_stability(Ridge(), X[:60], y[:60]),
        backtest(model, X, y, 0.05, MIXING, cv=1, **options),
    ]
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    for result in results:
        print(result, repr(result))
    printed = output.buffer.getvalue().decode("cp1252")
    assert "beyond epsilon = 0.3" in printed and "beta_hat" in printed
    assert re.findall(r"\\u\w{4}", printed) == [r"\u8ca0", r"\u8377"] * 2
