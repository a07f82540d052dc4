import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from sklearn_stability import Capped, Pinball, TrackRecord
from sklearn_stability.records import ErrorLimit

HOURS = pd.date_range("2024-01-01", periods=3000, freq="60min")
CLOCKS = {
    "hours": (HOURS[:300], "6h", 6),
    "local days": (pd.date_range("2024-01-01", periods=300, tz="Europe/Berlin"), "7D", 7),
    "weeks of weekdays": (pd.bdate_range("2024-01-01", periods=300), "7D", 5),
    "weekdays": (pd.bdate_range("2024-01-01", periods=300), "1D", 1),
    "office hours": (HOURS[(HOURS.day_of_week < 5) & HOURS.hour.isin(range(9, 13))][:300], "1D", 4),
    "months": (pd.date_range("2000-01-01", periods=300, freq="MS"), "90D", 3),
    "month ends": (
        pd.date_range("2000-01-01", periods=300, freq=pd.offsets.MonthEnd()),
        "365D",
        12,
    ),
    "numbers": (pd.Index(np.arange(300) * 5), 4, 4),
}


def table(times):
    return pd.DataFrame(
        {"ds": times, "y": np.random.default_rng(1).normal(9, 1, len(times)), "f": 9}
    )


def plain(time):
    return time.to_datetime64() if isinstance(time, pd.Timestamp) else time


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("n_rows", [280, 283])
@pytest.mark.parametrize("by_count", [False, True])
def test_windows_follow_the_calendar_across_holes(clock, n_rows, by_count):
    times, duration, length = CLOCKS[clock]
    frame = table(times[:n_rows]).drop([12, 13, 60])
    limit = TrackRecord(frame, horizon=1).error_limit("f", length if by_count else duration)
    n_whole = n_rows // length
    errors = abs(frame.y - 9).groupby(frame.index // length).mean().reindex(range(n_whole))
    assert limit.history["error"] == pytest.approx(errors.fillna(np.inf).to_numpy())
    assert list(limit.history["start"]) == [plain(t) for t in times[::length][:n_whole]]
    assert limit.start == plain(times[n_whole * length])
    assert limit.end == plain(times[(n_whole + 1) * length])
    assert limit.has_begun == bool(n_rows % length) == ("already observed" in str(limit))


@pytest.mark.parametrize(
    ("loss", "score"),
    [
        ("squared_error", lambda y: np.mean((y - 9) ** 2)),
        ("root_mean_squared_error", lambda y: np.mean((y - 9) ** 2) ** 0.5),
        ("absolute_percentage_error", lambda y: np.mean(abs(y - 9) / y)),
        (Pinball(0.9), lambda y: np.mean(np.maximum(0.9 * (y - 9), 0.1 * (9 - y)))),
        (Capped("absolute_error", 1), lambda y: np.mean(np.minimum(abs(y - 9), 1))),
    ],
)
def test_the_first_limit_is_the_worst_of_nineteen_windows(loss, score):
    frame = table(HOURS[:190])
    limit = TrackRecord(frame, horizon=1).error_limit("f", "10h", loss=loss)
    assert limit.value == pytest.approx(max(map(score, frame.y.to_numpy().reshape(19, 10))))


@pytest.mark.parametrize(("window", "memory"), [(6, 2), ("6h", "2h"), (6, "2h")])
def test_a_short_memory_is_left_between_windows(window, memory):
    frame = table(HOURS[:72])
    record = TrackRecord(frame, horizon=1)
    limit = record.error_limit("f", window, memory=memory)
    errors = abs(frame.y - 9).to_numpy().reshape(9, 8)[:, :6].mean(axis=1)
    assert (limit.value, limit.start, limit.end) == (pytest.approx(errors.max()), *HOURS[[72, 78]])
    assert record.error_limit("f", window, memory="13h").dependence == 3


@pytest.mark.parametrize(("delay", "unscored"), [(0, 0), (1, 1), ("6h", 1), ("7h", 2)])
def test_a_delay_moves_the_limit_past_the_unscored_windows(delay, unscored):
    limit = TrackRecord(table(HOURS[:300]), horizon=1, delay=delay).error_limit("f", "6h")
    assert (limit.n_unscored, limit.start) == (unscored, HOURS[300 + 6 * unscored])
    assert np.isnan(limit.history["limit"]).sum() == 19 + 10 * unscored


@pytest.mark.parametrize("empty", [["y"], ["y", "f"]])
def test_a_window_waits_for_pending_actuals_but_not_for_overdue_ones(empty):
    frame = table(HOURS[:300]).astype({"f": float})
    frame.loc[[7, 298, 299], empty] = np.nan
    limit = TrackRecord(frame, horizon="3h").error_limit("f", "6h")
    assert (limit.start, limit.has_begun) == (HOURS[294], True)
    assert limit.history["error"][1] == pytest.approx(abs(frame.y - 9)[6:12].mean())


@pytest.mark.parametrize("options", [{}, {"memory": "30h"}, {"memory": "2h"}, {"by": "series"}])
@pytest.mark.parametrize("delay", [0, "5h"])
def test_advice_on_too_few_windows_works_when_followed(options, delay):
    frame = pd.concat([table(HOURS[:600]).assign(unique_id=name) for name in "abc"])
    record = TrackRecord(frame, horizon=1, delay=delay)

    def limit(window="30h", delta=0.05):
        found = record.error_limit("f", window, delta, **options)
        return found["a"] if "by" in options else found

    ways = re.findall(r"for (delta|window)=([\d.]*\d)", str(limit(delta=0.03)))
    assert ways
    for name, value in ways:
        assert np.isfinite(limit(**{"delta": 0.03, name: json.loads(value)}).value)


def test_no_shorter_window_is_advised_where_there_is_none():
    text = str(TrackRecord(table(HOURS[:9]), horizon=1).error_limit("f", 1))
    assert text.endswith("the record has 9; it has enough for delta=0.2.")


def test_a_table_pays_for_its_rows():
    frame = pd.concat([table(HOURS[:190]).assign(unique_id=name) for name in "abc"])
    found = TrackRecord(frame, horizon=1).error_limit("f", 10, 0.3, by="series")
    assert found["b"].value == TrackRecord(frame[:190], horizon=1).error_limit("f", 10, 0.1).value


def test_an_infinite_limit_says_why():
    rising = table(HOURS[:23]).assign(y=10 * 2.0 ** np.arange(23))
    assert "too often" in str(TrackRecord(rising, horizon=1).error_limit("f", 1))
    holed = table(HOURS[:20]).drop(3)
    assert "no actuals" in str(TrackRecord(holed, horizon=1).error_limit("f", 1))


@pytest.mark.parametrize("n_rows", [3, 30, 300])
def test_limits_print_one_sentence_and_are_stored_whole(n_rows):
    frame = table(HOURS[:n_rows]).drop(range(10, 15), errors="ignore")
    limit = TrackRecord(frame, horizon=1).error_limit("f", 5)
    data = json.loads(json.dumps(limit.to_dict(), allow_nan=False))
    assert ErrorLimit.from_dict(data) == limit == pickle.loads(pickle.dumps(limit))
    assert str(limit).isascii()
    assert ". " not in str(limit)
    with pytest.raises(ValueError, match="contradict"):
        ErrorLimit.from_dict(data | {"value": 0.1})


def test_on_irregular_times_a_delay_covers_the_densest_burst():
    seconds = np.cumsum(np.random.default_rng(0).integers(3000, 9000, size=200))
    seconds[100:108] = seconds[99] + np.arange(1, 9)
    frame = table(pd.to_datetime(seconds, unit="s"))
    assert TrackRecord(frame, horizon=1, delay="1min").error_limit("f", 3).n_unscored == 3


def test_a_memory_shorter_than_the_horizon_is_questioned():
    errors = np.random.default_rng(0).normal(size=400)
    record = TrackRecord.from_arrays(errors, {"model": np.zeros(400)}, horizon=6)
    with pytest.warns(UserWarning, match="Pass memory=5"):
        record.error_limit("model", 1)
    assert record.error_limit("model", 1, memory=5).dependence == 5
    assert record.error_limit("model", 5).dependence == 1


def test_windows_of_unequal_length_are_refused():
    days = np.datetime64("2020-01-01") + np.arange(300)
    record = TrackRecord.from_arrays(np.ones(300), {"model": np.zeros(300)}, horizon=1, times=days)
    with pytest.raises(ValueError, match="such as window=2"):
        record.error_limit("model", "36h")
    assert record.error_limit("model", 2).value == 1
    months = TrackRecord(table(CLOCKS["months"][0]), horizon=1)
    with pytest.raises(ValueError, match="window=3"):
        months.error_limit("f", "100D")
    with pytest.raises(ValueError, match="window=1"):
        months.error_limit("f", "7D")
