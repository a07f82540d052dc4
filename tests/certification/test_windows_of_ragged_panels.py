"""A panel's window holds every series at every step, though one series may fill all the times."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from sklearn_stability import CertifiedRegressor, MDependent, certify, make_lagged

HOURS = pd.date_range("2024-01-01", periods=2401, freq="h")


def table_of(places, values):
    parts = [
        pd.DataFrame({"id": name, "time": HOURS[at], "y": values[at]})
        for name, at in enumerate(places)
    ]
    return pd.concat(parts).sort_values(["time", "id"])


def fitted(table):
    y = table.set_index(["id", "time"])["y"]
    model = CertifiedRegressor(DummyRegressor(strategy="constant", constant=0), y_range=(0, 1))
    return model.fit(pd.DataFrame({"x": 0.0}, y.index), y)


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(0).uniform(size=len(HOURS))


@pytest.fixture(scope="module")
def hourly_and_daily(noise):
    return table_of([np.arange(2401), np.arange(0, 2401, 24)], noise)


@pytest.mark.parametrize(
    ("window", "clause"),
    [
        ("8h", "counts every step of 1h, recorded or not, and holds for them all in every series"),
        (16, "it holds for every series at each of them, recorded or not"),
    ],
)
def test_the_claim_asks_for_the_rate_of_values_that_were_not_recorded(
    hourly_and_daily, window, clause
):
    model = fitted(hourly_and_daily)
    found = certify(model, 0.05, MDependent("1h"), window=window)
    assert found.status == "certified"
    assert "over the next 8 steps, recorded or not" in found.claim
    assert clause in found.claim
    assert "recorded or not" not in certify(model, 0.05, MDependent("1h")).claim


def test_a_rate_that_may_count_each_series_own_rows_is_doubted(hourly_and_daily):
    found = certify(fitted(hourly_and_daily), 0.05, MDependent(1).windowed(lags=1), window="8h")
    assert found.status == "indicative"
    assert "as durations" in str(found)


@pytest.mark.filterwarnings("ignore::sklearn_stability.IncompleteWindowWarning")
@pytest.mark.parametrize(("step", "status"), [(None, "certified"), ("rows", "indicative")])
def test_the_rate_of_lagged_rows_serves_if_their_lags_count_the_clock(noise, step, status):
    table = table_of([np.arange(2401), np.arange(100, 2401)], noise)
    rows = make_lagged(table, 1, times="time", ids="id", step=step)
    model = CertifiedRegressor(DummyRegressor(), y_range=(0, 1)).fit(*rows)
    assert certify(model, 0.05, rows.rate(MDependent(4)), window="8h").status == status


def test_one_extra_reading_does_not_hide_that_meters_take_turns():
    # Each meter is read every 6 hours, and all share a fault of 24 hours, or 4 of their own steps.
    # It began with the last hour, so the forecast 0 is wrong by 1 in 23 of the next 24 hours.
    places = [np.arange(meter % 6, 2401, 6) for meter in range(12)]
    places[0] = np.append(places[0], 601)
    model = fitted(table_of(places, (np.arange(2401) == 2400).astype(float)))
    in_own_steps, in_hours = (
        certify(model, 0.05, rate, window="24h", loss="absolute_error")
        for rate in (MDependent(4).windowed(lags=1), MDependent("24h"))
    )
    assert (in_own_steps.status, in_hours.status) == ("indicative", "certified")
    assert in_own_steps.value < 23 / 24 <= in_hours.value  # the first is the negative control
