"""A window follows the last row, and series that come one after another each have their own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability import CertifiedKernelRidge, MDependent, certify

N_SHOPS, N_DAYS, CHANCE = 20, 200, 0.15


def stacked_shops():
    """Return today's and yesterday's promotions, by shop. All shops have one on the last day."""
    flags = 1.0 * (np.random.default_rng(0).random((N_SHOPS, N_DAYS + 1)) < CHANCE)
    flags[:, -1] = 1
    days = pd.date_range("2020-01-01", periods=N_DAYS)
    index = pd.MultiIndex.from_product([range(N_SHOPS), days], names=["shop", "day"])
    X = pd.DataFrame({"today": flags[:, 1:].ravel()}, index)
    return X, pd.Series(flags[:, :-1].ravel(), index)


def ridge():
    return CertifiedKernelRidge(kernel="linear", x_norm_max=1, y_range=(0, 1))


def tomorrows_risk(model):
    forecasts = model.predict(pd.DataFrame({"today": [0.0, 1.0]}))
    return np.dot([1 - CHANCE, CHANCE], (1 - forecasts) ** 2)


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: ridge().fit(X, y),
        lambda X, y: make_pipeline(FunctionTransformer(np.sqrt), ridge()).fit(X, y),
        lambda X, y: GridSearchCV(ridge(), {"alpha": [1, 2]}, cv=2).fit(X, y),
        lambda X, y: FrozenEstimator(ridge().fit(X, y)),
    ],
)
def test_a_window_after_a_table_sorted_by_id_is_indicative(fit):
    model = fit(*stacked_shops())
    found = certify(model, 0.05, MDependent(1), window=N_SHOPS)
    assert found.value < tomorrows_risk(model)
    assert found.status == "indicative"
    assert "Sort the rows by time" in str(found)
    assert certify(model, 0.05, MDependent(1)).status == "certified"


def test_sorting_by_time_gives_a_true_bound():
    X, y = stacked_shops()
    with pytest.raises(ValueError, match="sorted by time, and not by series"):
        certify(ridge().fit(X, y), 0.05, MDependent("1D"), window="1D")
    model = ridge().fit(X.sort_index(level="day"), y.sort_index(level="day"))
    found = certify(model, 0.05, MDependent("1D"), window="1D")
    assert found.status == "certified"
    assert found.value >= tomorrows_risk(model)
    assert "one series after another" not in found.claim


@pytest.mark.parametrize("method", ["pac_bayes", "stability", "transfer"])
def test_without_times_only_a_window_names_the_order_of_the_series(method):
    model = ridge().fit(*(item.to_numpy() for item in stacked_shops()))
    for window in (None, N_SHOPS):
        claim = certify(model, 0.05, MDependent(1), method=method, window=window).claim
        assert ("not one series after another" in claim) == bool(window)
