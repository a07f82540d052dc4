"""Targets and ids that do not belong to the rows with which they are passed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_stability import (
    IID,
    CertificateError,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    EarlyFit,
    certify,
    make_lagged,
)

DAYS = pd.date_range("2020", periods=300)
SALES = np.random.default_rng(0).uniform(0, 0.1, (300, 3)) + np.array([0.1, 0.5, 0.8])
TABLE = pd.DataFrame({"shop": ["north", "south", "east"] * 300, "day": DAYS.repeat(3)})
ROWS = make_lagged(TABLE.assign(y=SALES.ravel()), 2, target="y", times="day", ids="shop")


def wrapper():
    return CertifiedRegressor(Ridge(), y_range=(0, 1))


def ridge():
    return CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))


@pytest.mark.parametrize(
    "model", [wrapper(), ridge(), make_pipeline(EarlyFit(StandardScaler()), ridge())]
)
@pytest.mark.parametrize("swap_levels", [False, True])
def test_series_in_another_order_are_indicative_and_the_remedy_works(model, swap_levels):
    X, y = ROWS.X, ROWS.y.sort_index(level=1)
    found = certify(model.fit(X, y.swaplevel() if swap_levels else y), 0.05, ROWS.rate(IID()))
    assert found.status == "indicative"
    assert "row 0 is north in X, and east in y" in str(found)
    assert certify(model.fit(X, y.loc[X.index]), 0.05, ROWS.rate(IID())).status == "certified"


def test_groups_from_before_a_sort_are_indicative_and_the_remedy_works():
    kept = np.arange(len(ROWS.y)) % 9 != 0
    X, y = (part[kept].sort_index(level=1) for part in ROWS)
    for groups, status in (ROWS.groups[kept], "indicative"), (None, "certified"):
        assert certify(wrapper().fit(X, y, groups=groups), 0.05, ROWS.rate(IID())).status == status


@pytest.mark.filterwarnings("ignore:The index")
@pytest.mark.parametrize(
    ("of_x", "of_y", "status"),
    [
        (DAYS, DAYS[::-1], "indicative"),
        (np.arange(300) + 5, np.arange(300)[::-1] + 5, "indicative"),
        (np.arange(300), np.arange(300)[::-1], "certified"),
        (DAYS, DAYS.shift(1), "certified"),
        (DAYS.as_unit("s"), DAYS.as_unit("ns"), "certified"),
    ],
)
def test_only_the_same_labels_in_another_order_count(of_x, of_y, status):
    model = ridge().fit(pd.DataFrame(SALES[:, 1:], of_x), pd.Series(SALES[:, 0], of_y))
    assert certify(model, 0.05, IID(), method="pac_bayes").status == status


def test_an_earlier_target_is_refused_in_any_unit():
    X, y = pd.DataFrame(SALES, DAYS.as_unit("s")), pd.Series(0.5, DAYS.shift(-1).as_unit("ns"))
    with pytest.raises(ValueError, match="is earlier than the features"):
        wrapper().fit(X, y)


@pytest.mark.parametrize("model", [wrapper(), ridge()])
def test_placeholders_are_named_in_the_claim_and_never_advised(model):
    X, y = SALES[:, 1:], SALES[:, 0]
    assert (
        "not masked or filled in, even at weight 0" in certify(model.fit(X, y), 0.05, IID()).claim
    )
    with pytest.raises(ValueError, match=r"masked entries\. Drop their rows"):
        model.fit(X, np.ma.masked_greater(y, 0.19))


def test_a_missing_weight_does_not_hide_that_weights_were_given():
    weights = np.append(SALES[1:, 0], np.nan)
    model = wrapper().fit(SALES[:, 1:], SALES[:, 0], sample_weight=weights)
    assert "no row's weight was computed from later rows" in certify(model, 0.05, IID()).claim


def test_a_search_that_no_longer_refits_is_refused():
    search = GridSearchCV(ridge(), {"lam": [0.1, 1]}, cv=2).fit(SALES[:, 1:], SALES[:, 0])
    search.set_params(refit=False).fit(SALES[:, 1:], SALES[:, 0])
    with pytest.raises(CertificateError, match="was not refitted"):
        certify(search, 0.05, IID())


def test_groups_do_not_hide_a_mismatch_from_a_search_for_lambda():
    model = CertifiedKernelRidgeCV([0.1, 1], kernel="rbf", y_range=(0, 1))
    model.fit(ROWS.X, ROWS.y.sort_index(level=1), groups=ROWS.groups)
    assert "same labels in different orders" in str(certify(model, 0.05, ROWS.rate(IID())))
