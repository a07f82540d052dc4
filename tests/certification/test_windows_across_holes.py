"""A window that is a stretch of the clock needs a rate that counts the clock's steps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

from sklearn_stability import (
    IID,
    CertificateWarning,
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    ExponentialMixing,
    MDependent,
    backtest,
    certify,
    make_lagged,
    model_report,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_stability.IncompleteWindowWarning")


@pytest.fixture(scope="module")
def series():
    random = np.random.default_rng(0)
    hours = pd.date_range("2024-01-01", periods=3000, freq="h")
    return pd.Series(random.uniform(size=3000), hours, name="y")[random.uniform(size=3000) > 0.1]


def fitted(rows):
    return CertifiedRegressor(Ridge(), y_range=(0, 1), cv=1).fit(*rows)


@pytest.mark.parametrize(
    ("rate", "window", "status"),
    [
        (MDependent(4), "4D", "indicative"),
        (MDependent(4).periodic("1D"), 96, "indicative"),
        (MDependent("4h").windowed(lags=1), "4D", "indicative"),
        (MDependent(4).windowed(lags="1h"), "4D", "indicative"),
        (MDependent("4h").windowed(lags="1h", horizon=2), "4D", "indicative"),
        (ExponentialMixing(1, 0.1), "4D", "indicative"),
        (MDependent(4), 96, "certified"),
        (MDependent(4).periodic("1D"), None, "certified"),
        (MDependent("4h").windowed(lags="1h"), "4D", "certified"),
        (MDependent("4h").periodic(24).windowed(lags="1h").slowed(2), 96, "certified"),
        (IID().windowed(lags="1h"), "4D", "certified"),
    ],
)
def test_a_rate_that_may_count_rows_does_not_cover_a_stretch_of_the_clock(
    series, rate, window, status
):
    rows = make_lagged(series, 1)
    kernel_model = CertifiedKernelRidge(kernel="rbf", gamma=1, y_range=(0, 1)).fit(*rows)
    for model in fitted(rows), kernel_model:
        assert certify(model, 0.05, rate, window=window).status == status


def test_without_holes_rows_are_steps(series):
    rows = make_lagged(series.asfreq("h", fill_value=0.5), 1)
    found = certify(fitted(rows), 0.05, MDependent(4), window="4D")
    assert found.status == "certified"
    assert "over the next 96 rows" in found.claim


@pytest.mark.parametrize("rate", [MDependent(4), ExponentialMixing(1, 0.1).periodic(24)])
@pytest.mark.parametrize(("step", "status"), [(None, "certified"), ("rows", "indicative")])
def test_the_rate_of_lagged_rows_serves_if_their_lags_count_the_clock(series, rate, step, status):
    rows = make_lagged(series, 1, step=step)
    found = certify(fitted(rows), 0.05, rows.rate(rate), window="4D")
    assert found.status == status
    assert "over the next 96 steps, recorded or not" in found.claim
    assert ("counts every step of 1h" in found.claim) == (status == "certified")


@pytest.mark.parametrize(
    ("freq", "step", "status"),
    [
        ("h", None, "certified"),
        ("D", None, "certified"),
        ("B", None, "certified"),
        ("h", "rows", "indicative"),
        (pd.offsets.CustomBusinessDay(holidays=["2024-05-01", "2024-12-25"]), None, "indicative"),
    ],
)
def test_a_blank_under_a_freq_is_a_hole_on_its_clock(freq, step, status):
    times = pd.date_range("2024-01-01", periods=1000, freq=freq)
    values = pd.Series(np.random.default_rng(0).uniform(size=1000), times)
    values.iloc[500] = np.nan
    rows = make_lagged(values, 2, step=step)
    assert certify(fitted(rows), 0.05, rows.rate(MDependent(2)), window="7D").status == status


def test_an_uneven_time_after_the_training_rows_does_not_hide_their_holes(series):
    times = series.index[:-1].append(series.index[-1:] + pd.Timedelta("437ms"))
    rows = make_lagged(series.set_axis(times), 1, step="rows")
    model = fitted((rows.X[:2000], rows.y[:2000]))
    assert certify(model, 0.05, rows.rate(MDependent(4)), window="4D").status == "indicative"


def test_lags_by_position_do_not_count_times_that_come_later(series):
    rows = make_lagged(series.to_numpy(), 1)
    model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(*rows, groups=series.index[1:])
    assert certify(model, 0.05, rows.rate(MDependent(4)), window="4D").status == "indicative"


@pytest.mark.parametrize(("step", "status"), [(None, "certified"), ("rows", "indicative")])
def test_a_panel_follows_the_same_rule(series, step, status):
    table = pd.concat(
        {"a": series, "b": series.sample(frac=1, random_state=0).set_axis(series.index)}
    )
    table = table.rename_axis(["id", "time"]).reset_index()
    rows = make_lagged(table, 1, times="time", ids="id", step=step)
    model, rate = fitted(rows), rows.rate(MDependent(4))
    assert certify(model, 0.05, rate, window="4D").status == status
    counted = certify(model, 0.05, rate, window=20)
    assert counted.status == "certified"
    assert "the steps of the window are those that the declared dependence counts" in counted.claim


@pytest.mark.parametrize(
    ("rate", "status"), [(MDependent("5h"), "certified"), (MDependent(5), "indicative")]
)
def test_reports_and_backtests_agree_with_certify(series, rate, status):
    rows = make_lagged(series, 1)
    model = fitted(rows)
    report = model_report(model, *rows, 0.05, rate, window="4D")
    assert report.certificate == certify(model, 0.05, rate, window="4D")
    assert {item.status for item in (report.certificate, *report.by_slowdown)} == {status}
    origins = backtest(model, *rows, 0.05, rate, window="4D", cv=2).origins
    assert {origin.certificate.status for origin in origins} == {status}


def test_only_the_rate_in_hours_covers_a_fault_that_outlasts_the_window():
    # A fault flips the label for 48 hours. Two readings a day or so make that 6 rows at most.
    random = np.random.default_rng(0)
    hours = (np.cumsum(random.integers(20, 25, 1500))[:, None] + np.arange(2)).ravel()
    assert (hours[7:] - hours[:-7]).min() >= 48
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h")
    starts, failures = 0.006, {MDependent(6): 0, MDependent("48h"): 0}
    for _ in range(100):
        begun = np.cumsum(random.uniform(size=hours[-1] + 49) < starts)
        is_faulty = begun[hours + 48] > begun[hours]
        x = random.integers(0, 2, len(hours))
        model = CertifiedClassifier(DecisionTreeClassifier())
        model.fit(pd.DataFrame({"x": x}, times), x ^ is_faulty)
        # A fault that began after the last sound reading surely lasts until 48 hours after that.
        sure = max(hours[~is_faulty][-1] + 48 - hours[-1], 0) * is_faulty[-1]
        for rate in failures:
            found = model.certificate(0.01, rate, window="24h")
            assert (found.status == "certified") == (rate.k == "48h")
            failures[rate] += found.value < min(sure / 24, 1)
    assert failures[MDependent("48h")] == 0
    assert failures[MDependent(6)] >= 5  # the negative control: δ allows 1 in 100


def test_pooled_series_that_lack_rows_do_not_fill_the_window():
    random, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=400)
    index = pd.MultiIndex.from_product([days, list("abcd")], names=["time", "id"])
    X = pd.DataFrame({"x": random.uniform(size=1600)}, index)
    ragged = X[np.tile([1, 1, 1, 0, 1, 1, 1, 1], 200) == 1]
    with pytest.warns(CertificateWarning, match="counts rows"):
        found = [
            certify(fitted((rows, rows["x"])), 0.05, MDependent(11), window="2D").status
            for rows in (X, ragged)
        ]
    assert found == ["certified", "indicative"]
    assert (
        certify(fitted((ragged, ragged["x"])), 0.05, MDependent("2D"), window="2D").status
        == "certified"
    )


@pytest.mark.parametrize(
    ("window", "status"),
    [("2D", "indicative"), (2, "certified"), ("1D", "certified"), ("14D", "certified")],
)
def test_a_duration_that_may_reach_into_a_weekend_holds_fewer_steps(window, status):
    days = pd.bdate_range("2020-01-01", periods=400)
    X = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=400)}, days)
    found = certify(fitted((X, X["x"])), 0.05, MDependent(1), window=window)
    assert found.status == status
    assert ("window=2." in str(found)) == (status == "indicative")


@pytest.mark.parametrize(
    "is_open",
    [lambda t: (t.hour >= 9) & (t.hour < 17), lambda t: t.day_of_week < 6],
    ids=["daily opening hours", "six-day week"],
)
def test_closed_times_on_other_calendars_do_not_fill_the_window(is_open):
    hours = pd.date_range("2024-01-01", periods=3000, freq="h")
    X = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=3000)}, hours)[is_open(hours)]
    model = fitted((X, X["x"]))
    by_clock, by_rows = (certify(model, 0.05, MDependent("6h"), window=w) for w in ("1D", 8))
    assert (by_clock.status, by_rows.status) == ("indicative", "certified")
    assert "the number of rows that will follow" in str(by_clock)
    assert by_clock.value < by_rows.value


def test_a_report_that_counts_the_duration_itself_applies_the_same_rule(series):
    rows = make_lagged(series, 1)
    X, y = rows.X.to_numpy(), rows.y.to_numpy()
    model, options = fitted((X, y)), {"window": "4D", "times": rows.times}
    with pytest.raises(ValueError, match="Give the rate and its lags as durations"):
        model_report(model, X, y, 0.05, MDependent(5), **options)
    report = model_report(model, X, y, 0.05, MDependent("5h"), **options)
    assert report.certificate.status == "certified"


def test_a_window_names_what_the_weights_must_not_know(series):
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(*make_lagged(series, 1))
    for window in None, 5:
        claim = model.certificate(0.05, MDependent(1), window=window).claim
        assert ("computed from the rows to be forecast" in claim) == bool(window)
