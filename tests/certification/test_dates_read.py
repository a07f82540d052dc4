"""A step may make a trend or a season from the dates, of which the declared rate knows nothing."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability import IID, CertifiedKernelRidge, CertifiedRegressor, certify, walk_forward

DAYS = pd.date_range("2020-01-01", periods=840)
HOURS = pd.date_range("2020-02-01", periods=2400, freq="h")
MONTHS = pd.period_range("1960-01", periods=600, freq="M")
LAYOUTS = {
    "kernel": lambda step: make_pipeline(step, CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))),
    "wrapped": lambda step: CertifiedRegressor(make_pipeline(step, Ridge()), y_range=(0, 1)),
}


def rows_at(index):
    values = np.random.default_rng(0).uniform(size=(len(index), 2))
    return pd.DataFrame({"x": values[:, 0]}, index), pd.Series(values[:, 1], index)


def adding(feature):
    return FunctionTransformer(lambda X: X.assign(new=np.asarray(feature(X.index), dtype=float)))


def fitted(layout, feature, index):
    return LAYOUTS[layout](adding(feature)).fit(*rows_at(index))


def test_a_trend_from_the_index_would_void_the_bound_and_the_remedies_work():
    X, y = rows_at(DAYS)
    trend = adding(lambda index: (index - pd.Timestamp("2020")).days / 100)
    model = CertifiedRegressor(make_pipeline(trend, Ridge()), y_range=(0, 1)).fit(X, y)
    found = certify(model, 0.05, IID())
    later, targets = rows_at(DAYS + pd.DateOffset(years=80))
    assert np.abs(model.predict(later) - targets).mean() > found.value
    assert found.status == "indicative"
    assert "Remove that step" in found.caveats[0]
    plain = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, y)
    assert certify(plain, 0.05, IID()).status == "certified"
    assert (
        len(
            walk_forward(
                {"trend": model.estimator}, X, y, start=DAYS[400], refit="100D", horizon=1
            ).to_columns()["y"]
        )
        > 0
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("feature", "index"),
    [
        (lambda index: index.year - 2020, DAYS),
        (lambda index: index.year - 1960, MONTHS),
        (lambda index: pd.to_datetime(index).year - 2020, DAYS.strftime("%Y-%m-%d")),
        (lambda index: index / 1000, pd.RangeIndex(800)),
        (lambda index: index.year - 2020 + index.hour / 24, DAYS.tz_localize("Europe/Paris")),
        (
            lambda index: index.get_level_values(-1).year - 2020,
            pd.MultiIndex.from_product([["a"], DAYS]),
        ),
    ],
)
def test_no_period_covers_a_trend(layout, feature, index):
    model = fitted(layout, feature, index)
    for rate in IID(), IID().periodic(12):
        found = certify(model, 0.05, rate)
        assert found.status == "indicative"
        assert "at a later date or row number" in str(found)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("feature", "index", "cycle", "too_short", "enough"),
    [
        (
            lambda t: t.minute / 60,
            pd.date_range("2020", periods=900, freq="10min"),
            "hour",
            4,
            "1h",
        ),
        (lambda t: t.hour / 24, HOURS, "day", 12, "1D"),
        (lambda t: t.hour / 24, HOURS.tz_localize("UTC").tz_convert("US/Eastern"), "day", 12, 48),
        (lambda t: t.hour / 24 + t.day_of_week / 7, HOURS, "week", 24, "7D"),
        (lambda t: t.day_of_week / 7, pd.bdate_range("2020", periods=800), "week", 1, "7D"),
        (lambda t: t.month / 12, MONTHS, "year", 6, 12),
        (lambda t: t.day_of_year / 365, pd.date_range("2010", periods=3000), "year", 7, 365),
    ],
)
def test_a_season_needs_its_period(layout, feature, index, cycle, too_short, enough):
    model = fitted(layout, feature, index)
    for rate in IID(), IID().periodic(too_short):
        found = certify(model, 0.05, rate)
        assert found.status == "indicative"
        assert f"repeats only every {cycle}," in found.caveats[0]
    assert certify(model, 0.05, IID().periodic(enough)).status == "certified"


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        MONTHS,
        DAYS.strftime("%d %b %Y"),
        pd.RangeIndex(800),
        pd.to_timedelta(np.arange(800), unit="h"),
        pd.date_range("2255", periods=800, unit="ns"),
    ],
)
def test_a_step_that_ignores_the_times_raises_no_alarm(layout, index):
    model = fitted(layout, lambda index: np.ones(len(index)), index)
    assert certify(model, 0.05, IID()).status == "certified"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_season_of_row_numbers_can_be_given_as_a_column(layout):
    season, rate = adding(lambda index: index % 17 / 17), IID().periodic(17)
    X, y = rows_at(pd.RangeIndex(800))
    assert (
        "give that as a column" in certify(LAYOUTS[layout](season).fit(X, y), 0.05, rate).caveats[0]
    )
    model = LAYOUTS[layout]("passthrough").fit(season.transform(X), y)
    assert certify(model, 0.05, rate).status == "certified"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_hour_of_daily_rows_is_no_season(layout):
    assert certify(fitted(layout, lambda t: t.hour, DAYS), 0.05, IID()).status == "certified"


def test_a_step_may_read_the_id_of_a_series():
    index = pd.MultiIndex.from_product([DAYS, [1, 2]], names=["day", "store"])
    model = fitted("wrapped", lambda index: index.get_level_values("store"), index)
    assert certify(model, 0.05, IID().windowed(1)).status == "certified"


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(("relative", "status"), [(False, "indicative"), (True, "certified")])
def test_dates_in_columns_are_moved_together(library, relative, status):
    ages = np.random.default_rng(1).integers(0, 9, len(DAYS)).astype("timedelta64[D]")
    X = library.DataFrame({"now": DAYS.to_numpy(), "born": DAYS.to_numpy() - ages})

    def days(table):
        start = table["born"].to_numpy() if relative else np.datetime64("2020")
        return ((table["now"].to_numpy() - start) / np.timedelta64(1, "D"))[:, None]

    model = LAYOUTS["wrapped"](FunctionTransformer(days)).fit(X, rows_at(DAYS)[1].to_numpy())
    assert certify(model, 0.05, IID()).status == status
    assert np.array_equal(X["now"].to_numpy(), DAYS.to_numpy())
