"""Rows whose times or index mean something other than the user expects."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.model_selection import HalvingGridSearchCV, TimeSeriesSplit

from sklearn_stability import (
    IID,
    CertificateWarning,
    CertifiedKernelRidge,
    CertifiedRegressor,
    certify,
    make_lagged,
)

DAYS = pd.date_range("2020-01-06", periods=1400)
HOURS = pd.date_range("2020-01-06", periods=168 * 30, freq="h")
WEEKDAYS = DAYS[DAYS.day_of_week < 5]
OFFICE_HOURS = HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 8) & (HOURS.hour < 18)]


def rows_at(index):
    values = np.random.default_rng(0).uniform(size=(len(index), 2))
    return pd.DataFrame({"x": values[:, 0]}, index), values[:, 1]


def wrapper():
    return CertifiedRegressor(Ridge(), y_range=(0, 1))


@pytest.mark.parametrize("model", [wrapper(), CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))])
@pytest.mark.parametrize(
    ("index", "period", "week"),
    [
        (WEEKDAYS, 7, 5),
        (WEEKDAYS.delete([7, 40, 41]), 7, 5),
        (pd.MultiIndex.from_product([WEEKDAYS, ["a", "b"]]), 7, 5),
        (OFFICE_HOURS, 168, 50),
        (OFFICE_HOURS, 24, 50),
    ],
)
def test_a_period_that_counts_skipped_times_is_refused(model, index, period, week):
    model.fit(*rows_at(index))
    with pytest.raises(ValueError, match=f"a week has {week} steps. Give the period as a duration"):
        certify(model, 0.05, IID().periodic(period))
    followed = certify(model, 0.05, IID().periodic("7D"))
    assert followed.value == certify(model, 0.05, IID().periodic(week)).value
    assert f"the same calendar of {week} steps a week" in followed.claim


@pytest.mark.parametrize(
    ("index", "period"),
    [
        (DAYS.delete([3, 9]), 7),
        (DAYS.tz_localize("Europe/Paris"), 10),
        (HOURS, 24),
        (pd.date_range("1950", periods=600, freq="MS"), 12),
    ],
)
def test_a_calendar_that_skips_nothing_takes_any_period(index, period):
    found = certify(wrapper().fit(*rows_at(index)), 0.05, IID().periodic(period))
    assert found.parameters["period"] == period
    assert "calendar" not in found.claim


def test_the_claim_rules_out_holes_that_depend_on_the_values():
    claim = certify(wrapper().fit(*rows_at(DAYS)), 0.05, IID()).claim
    assert "which rows are missing does not depend on the values" in claim


@pytest.mark.parametrize("n_series", [1, 3])
def test_a_label_in_the_index_that_is_read_as_an_id_gives_a_warning(n_series):
    rng, ids = np.random.default_rng(0), list("abc")[:n_series]
    table = pd.MultiIndex.from_product([DAYS, ids], names=["t", "id"]).to_frame(index=False)
    rows = make_lagged(table.assign(v=rng.random(len(table))), 1, target="v", times="t", ids="id")
    X = rows.X.set_index(pd.Index(rng.random(len(rows.X)) < 0.7, name="promo"), append=True)
    with pytest.warns(CertificateWarning, match=f"make {2 * n_series}, .* droplevel"):
        certify(wrapper().fit(X, rows.y.to_numpy()), 0.05, rows.rate(IID()))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        certify(wrapper().fit(X.droplevel("promo"), rows.y.to_numpy()), 0.05, rows.rate(IID()))


@pytest.mark.parametrize(
    ("groups", "is_doubted"),
    [(np.arange(8).repeat(175), True), (np.arange(1400), False), (DAYS[:700].repeat(2), False)],
)
def test_the_claim_doubts_groups_that_may_be_ids(groups, is_doubted):
    X, y = rows_at(DAYS)
    claim = certify(wrapper().fit(X.to_numpy(), y, groups=groups), 0.05, IID()).claim
    assert ("not the ids of series" in claim) == is_doubted


def test_the_advice_for_a_halving_search_works():
    grid, options = {"estimator__alpha": [0.1, 1]}, {"cv": TimeSeriesSplit(2), "random_state": 0}
    with pytest.raises(ValueError, match="make its resource a parameter"):
        HalvingGridSearchCV(wrapper(), grid, min_resources=400, **options).fit(*rows_at(DAYS))
    options |= {"resource": "estimator__max_iter", "min_resources": 10, "max_resources": 30}
    search = HalvingGridSearchCV(wrapper(), grid, **options).fit(*rows_at(DAYS))
    assert certify(search, 0.05, IID()).status == "certified"
