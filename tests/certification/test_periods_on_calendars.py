"""A period that is given as a number may count steps that the rows' calendar skips."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from sklearn_stability import IID, CertifiedRegressor, certify, make_lagged, model_report

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_stability.IncompleteWindowWarning")


def fitted(X, y):
    model = DummyRegressor(strategy="constant", constant=0)
    return CertifiedRegressor(model, y_range=(0, 1), cv=1).fit(X, y)


@pytest.fixture(scope="module")
def shop():
    """Ten readings a day, of which two have no lags. Only the last, often missing, is 1."""
    days = pd.bdate_range("2021-01-04", periods=2500).to_numpy()
    times = pd.DatetimeIndex((days[:, None] + np.arange(8, 18).astype("m8[h]")).ravel())
    values = pd.Series((times.hour == 17).astype(float), times)
    is_missing = np.random.default_rng(0).uniform(size=len(times)) < 0.7
    return make_lagged(values.mask(is_missing & (times.hour == 17)), lags=2)


@pytest.mark.parametrize(
    ("period", "status"), [(10, "indicative"), (8, "certified"), ("1D", "certified")]
)
def test_only_the_rows_own_day_weights_the_closing_hour_fully(shop, period, status):
    model, rate = fitted(*shop), shop.rate(IID().periodic(period))
    found = certify(model, 0.05, rate, loss="absolute_error")
    assert found.status == status
    assert (1 / 8 <= found.value < 0.2) == (status == "certified")  # 10 is the negative control
    assert ("the period of 8 steps is one day" in found.claim) == (period == 8)
    report = model_report(model, *shop, 0.05, rate)
    assert {item.status for item in (report.certificate, *report.by_slowdown)} == {status}


@pytest.fixture(scope="module")
def on_weekdays():
    days = pd.bdate_range("2000-01-03", periods=3000)
    X = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=3000)}, days)
    return fitted(X, X["x"])


@pytest.mark.parametrize(
    ("rate", "status"),
    [
        (IID().periodic(365), "indicative"),
        (IID().periodic(30).periodic("7D"), "indicative"),
        (IID().periodic(5), "certified"),
        (IID().periodic("364D").slowed(2), "certified"),
    ],
)
def test_calendar_days_are_not_taken_for_business_days(on_weekdays, rate, status):
    found = certify(on_weekdays, 0.05, rate)
    assert found.status == status
    assert ("'364D'" in str(found)) == (status == "indicative")


def test_a_year_of_business_days_is_not_sent_to_a_number(on_weekdays):
    with pytest.raises(ValueError, match="whole weeks, such as '364D'"):
        certify(on_weekdays, 0.05, IID().periodic("365D"))
