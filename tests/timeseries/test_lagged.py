"""make_lagged: the values, the containers and the errors."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_stability.model_selection import IncompleteWindowWarning, make_lagged

pytestmark = pytest.mark.filterwarnings("error")
VALUES = np.arange(10.0)
HOURS = pd.date_range("2020", periods=10, freq="h", name="time")
lag_sets = st.sets(st.integers(1, 6), min_size=1, max_size=3)
rows = st.sets(st.integers(0, 59), max_size=3)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(lag_sets, lag_sets, st.integers(1, 4), rows, rows, rows)
def test_against_a_lookup_by_time(lags, other_lags, horizon, holes, no_value, no_covariate):
    times = [t for t in range(60) if t not in holes]
    value = {t: t for t in times if t not in no_value}
    covariate = {t: -t for t in times if t not in no_covariate}
    windows = [
        [value.get(t - horizon - k + 1) for k in sorted(lags)]
        + [covariate.get(t - horizon - k + 1) for k in sorted(other_lags)]
        + [value.get(t)]
        for t in times
        if t - horizon - max(lags | other_lags) + 1 >= times[0]
    ]
    complete = [window for window in windows if None not in window]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        X, y, kept = make_lagged(
            [value.get(t) for t in times],
            lags,
            horizon=horizon,
            covariates=[covariate.get(t) for t in times],
            covariate_lags=other_lags,
            times=times,
            return_times=True,
        )
    assert np.column_stack([X, y]).tolist() == complete
    assert_array_equal(kept, y)
    dropped = len(windows) - len(complete)
    said = [str(warning.message).split(" rows")[0] for warning in caught]
    assert said == [f"Dropped {dropped} of {len(windows)}"] * (dropped > 0)


def test_pandas_keeps_names_and_the_index():
    frame = pd.DataFrame({"load": VALUES, "temp": VALUES**2}, index=HOURS.tz_localize("Asia/Tokyo"))
    X, y = make_lagged(
        frame["load"], [3, 1], horizon=2, covariates=frame[["temp"]].tz_convert("UTC")
    )
    shifted = {f"{name}_lag{k}": frame[name].shift(k + 1) for name in frame for k in (1, 3)}
    pd.testing.assert_frame_equal(X, pd.DataFrame(shifted).dropna())
    pd.testing.assert_series_equal(y, frame["load"].iloc[4:])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_container_is_kept(frame):
    table = frame({"a": np.arange(10), "b": -VALUES.astype(np.float32)})
    X, y = make_lagged(table["a"], 1, covariates=-VALUES)
    assert (type(X), type(y)) == (type(table), type(table["a"]))
    assert_array_equal(np.asarray(X["x_lag1"]), -VALUES[:-1], strict=True)
    assert_array_equal(np.asarray(y), VALUES[1:], strict=True)
    X, y = make_lagged(table, 2)
    assert type(X) is type(y) is type(table)
    assert X.shape == (8, 4)
    assert_array_equal(np.asarray(X["b_lag2"]), -VALUES[:-2], strict=True)
    assert_array_equal(np.asarray(y["b"]), -VALUES[2:], strict=True)


def test_two_columns_stay_two_columns_when_the_result_is_square():
    X, _ = make_lagged(pl.Series("a", [1, 2, 3, 4]), 2)
    assert X.to_dict(as_series=False) == {"a_lag1": [2, 3], "a_lag2": [1, 2]}


@pytest.mark.parametrize(
    "series",
    [
        *(VALUES.astype(dtype) for dtype in (np.float32, np.uint8, object, ">f8")),
        range(10),
        np.broadcast_to(VALUES, (2, 10))[0],
        np.repeat(VALUES, 2)[::2],
        sparse.csr_matrix(VALUES[:, None]),
        pd.Series(VALUES, dtype="category"),
        pd.Series(VALUES, dtype="Sparse[float]"),
        pl.Series(VALUES).cast(pl.Decimal(5, 2)),
    ],
)
def test_any_dtype_or_layout_gives_float64(series):
    X, y = make_lagged(series, 1)
    assert_array_equal(np.asarray(X), VALUES[:-1, None], strict=True)
    assert_array_equal(np.asarray(y).ravel(), VALUES[1:], strict=True)


@pytest.mark.parametrize(
    "series",
    [
        np.ma.masked_equal([1, 0, 9, 1, 0], 9),
        *(
            pd.Series([1, 0, pd.NA, 1, 0], dtype=dtype)
            for dtype in ("Int64", "boolean", object, "float64[pyarrow]")
        ),
        pl.Series([1, 0, None, 1, 0]),
        pl.Series([True, False, None, True, False]),
        pa.chunked_array([[1, 0, None, 1, 0]]),
    ],
)
def test_every_kind_of_missing_value_is_dropped(series):
    with pytest.warns(IncompleteWindowWarning, match="Dropped 2 of 4") as caught:
        X, y = make_lagged(series, 1)
    assert caught[0].filename == __file__
    assert np.column_stack([X, y]).tolist() == [[1, 0], [1, 0]]


def test_results_are_never_views():
    values, times = VALUES.copy(), HOURS.to_numpy().copy()
    for series in (values, pd.Series(values, copy=False)):
        for result in make_lagged(series, 1, times=times, return_times=True):
            assert not np.shares_memory(result, values)
            assert not np.shares_memory(result, times)
    assert_array_equal(values, VALUES)


def test_covariates_alone():
    X, y, positions = make_lagged(
        VALUES, 0, covariates=-VALUES, covariate_lags=1, return_times=True
    )
    assert_array_equal(X[:, 0], 1 - y)
    assert_array_equal(positions, range(1, 10))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lags": 0}, "lags must give at least one lag"),
        ({"lags": []}, "lags must give at least one lag"),
        ({"lags": [0, 1]}, "1 is the latest value"),
        ({"lags": -1}, "lags must be an integer"),
        ({"lags": 2.5}, "lags must be an integer"),
        ({"lags": [2, 2]}, "lags lists a lag twice"),
        ({"lags": 10}, "spans 11 steps .* only 10"),
        ({"lags": 10**30}, "Shorten lags"),
        ({"horizon": 0}, "horizon must be"),
        ({"covariate_lags": 2}, "without covariates"),
        ({"covariates": VALUES[1:]}, "covariates has 9 rows"),
        ({"series": []}, "has no rows"),
        ({"series": [], "times": [], "step": 1}, "has no rows"),
        ({"series": [1, np.inf, 2]}, "series is infinite in row 1"),
        ({"series": VALUES * np.nan}, "No window is complete"),
        ({"series": pd.Series(["1", None, "#N/A"])}, "got '#N/A' in row 2"),
        ({"series": pl.Series(["1", "2", "1,5"])}, "got '1,5' in row 2"),
        ({"series": VALUES * 1j}, "real numbers"),
        ({"series": np.zeros((5, 2, 2))}, "one or two dimensions"),
        ({"series": pl.LazyFrame({"a": VALUES})}, "Collect"),
        ({"series": pd.DataFrame({"time": HOURS, "a": VALUES})}, "Column 'time' of series"),
        ({"covariates": pl.DataFrame({"site": ["a"] * 10})}, "Column 'site' of covariates"),
        ({"series": pl.Series("a", VALUES), "covariates": pl.Series("a", VALUES)}, "named 'a'"),
        (
            {"series": pd.Series(VALUES, HOURS), "covariates": pd.Series(VALUES, HOURS.shift(1))},
            "different indexes",
        ),
        ({"step": "1h"}, "needs a clock"),
        ({"times": HOURS[1:]}, "one time per row"),
        ({"times": HOURS[::-1]}, "row 1 .* is earlier"),
        ({"times": HOURS, "step": 1}, "step must be"),
        ({"times": HOURS, "step": "0h"}, "step must be"),
        ({"times": VALUES, "step": "1h"}, "step must be a number"),
        ({"times": HOURS, "step": "2h"}, "not a whole number of steps"),
        ({"times": HOURS, "step": "30min"}, "No window is complete: with a step of '30min'"),
    ],
)
def test_errors_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        make_lagged(**{"series": VALUES, "lags": 2} | arguments)
