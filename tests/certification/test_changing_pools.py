"""Pooled series are tested in the mix in which they came, which later rows may not keep."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from sklearn_stability import IID, CertifiedKernelRidge, CertifiedRegressor, MDependent, certify

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_stability.CertificateWarning")


def shops(opens, seed=0, kept=1.0):
    """Twelve shops over 600 days, of which the last eight open on day `opens`."""
    random, days = np.random.default_rng(seed), pd.date_range("2020-01-01", periods=600)
    day, shop = np.divmod(np.arange(7200), 12)
    index = pd.MultiIndex.from_arrays([days[day], shop.astype(str)], names=["time", "id"])
    X = pd.DataFrame({"is_new": shop >= 4, "x": random.uniform(size=7200)}, index, dtype=float)
    X = X[((shop < 4) | (day >= opens)) & (random.uniform(size=7200) < kept)]
    return X, X["is_new"] * random.integers(2, size=len(X))


def bound(X, y, mixing=None):
    model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, y)
    return certify(model, 0.05, mixing or IID(), loss="absolute_error")


def doubts(certificate):
    return "changing_pool" in [item.name for item in certificate.assumptions]


@pytest.mark.parametrize("has_ids", [True, False])
def test_shops_that_open_late_are_not_pooled_with_the_old_ones(has_ids):
    X, y = shops(opens=590)
    found = bound(X, y) if has_ids else bound(X.droplevel("id"), y.droplevel("id"))
    risk = 8 / 12 * 0.5  # no prediction in [0, 1] does better on a fair coin
    assert found.value < risk
    assert found.status == "indicative"
    assert doubts(found)
    advised = bound(X, y, MDependent("1D"))
    assert advised.status == "certified"
    assert advised.value >= risk


@pytest.mark.parametrize("has_ids", [True, False])
def test_shops_that_close_are_seen_too(has_ids):
    X, y = shops(opens=0)
    is_open = (X["is_new"] == 0) | (X.index.get_level_values("time") < "2020-09-01")
    rows = [item[is_open] if has_ids else item[is_open].droplevel("id") for item in (X, y)]
    assert doubts(bound(*rows))


@pytest.mark.parametrize("kept", [1.0, 0.9, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_missing_at_random_raise_no_doubt(kept, seed):
    X, y = shops(opens=0, seed=seed, kept=kept)
    for found in (bound(X, y), bound(X.droplevel("id"), y.droplevel("id"))):
        assert not doubts(found)
        assert "neither in level or noise" in found.claim


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_few_irregular_days_do_not_hide_a_late_opening(has_ids):
    X, y = shops(opens=0, kept=0.97)
    day = (X.index.get_level_values("time") - X.index[0][0]).days
    is_open = (X["is_new"] == 0) | ((day >= 540) & (day != 595)) | (day == 3)
    rows = [item[is_open] if has_ids else item[is_open].droplevel("id") for item in (X, y)]
    assert doubts(bound(*rows))


@pytest.mark.parametrize("old_ones_close", [False, True])
def test_many_shops_that_opened_days_ago_are_seen_together(old_ones_close):
    day, shop = np.divmod(np.arange(90 * 180), 180)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    index = pd.MultiIndex.from_arrays([days, shop.astype(str)], names=["time", "id"])
    X = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=len(day))}, index)
    has_closed = old_ones_close & (shop < 80) & (day >= 86)
    X = X[((shop < 100) | (day >= 86)) & ~has_closed]
    assert doubts(bound(X, X["x"]))


@pytest.mark.parametrize("opens", [0, 590])
@pytest.mark.parametrize("order", ["by shop", "shuffled"])
def test_a_kernel_model_looks_for_late_shops_in_any_order_of_rows(opens, order):
    X, y = (item.iloc[-2400:] for item in shops(opens))
    rows = np.random.default_rng(0).permutation(len(X))
    if order == "by shop":
        rows = np.argsort(X.index.get_level_values("id"), kind="stable")
    model = CertifiedKernelRidge(kernel="rbf", gamma=1.0, y_range=(0, 1))
    found = certify(model.fit(X.iloc[rows], y.iloc[rows]), 0.05, IID())
    assert doubts(found) == bool(opens)
    assert found.status == ("indicative" if opens else "certified")


def test_items_that_come_and_go_at_a_steady_pace_raise_no_doubt():
    item, age = np.divmod(np.arange(3000), 10)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(item + age, "D")
    index = pd.MultiIndex.from_arrays([days, item.astype(str)], names=["time", "id"])
    X = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=3000)}, index).sort_index()
    X = X.loc["2020-01-10":"2020-10-20"]
    assert bound(X, X["x"]).status == "certified"
