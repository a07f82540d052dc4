import dataclasses
import io
import json
import pickle
import sys

import numpy as np
import pandas as pd
import pytest

from sklearn_stability import Capped, EpsilonInsensitive, Pinball, TrackRecord
from sklearn_stability.bounds import gain_bound
from sklearn_stability.records import Gain, ResultTable

CLOCKS = {
    "hours": pd.date_range("2024-03-01", periods=60, freq="60min"),
    "weekdays": pd.bdate_range("2024-03-01", periods=60),
    "local weekdays": pd.bdate_range("2024-03-01", periods=60, tz="Europe/Berlin"),
    "months": pd.date_range("2019-01-01", periods=60, freq="MS"),
    "numbers": pd.Index(np.arange(60) * 5),
}


def table(clock=CLOCKS["hours"], leads=(1, 2, 3), every=1, holes=()):
    rng = np.random.default_rng(0)
    y = rng.uniform(2, 8, size=(2, len(clock)))
    rows = [
        (name, clock[i], clock[i + h], h, y[s, i + h])
        for s, name in enumerate("ab")
        for i in range(0, len(clock) - max(leads), every)
        for h in leads
        if i not in holes
    ]
    frame = pd.DataFrame(rows, columns=["unique_id", "cutoff", "ds", "h", "y"])
    noise = rng.uniform(-1, 1, size=(2, len(frame)))
    return frame.assign(new=frame.y + noise[0] / 2, old=frame.y + 2 * noise[1])


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize(("every", "holes"), [(1, ()), (2, ()), (1, (4, 5, 20))])
@pytest.mark.parametrize("delayed", [False, True])
def test_the_lag_is_the_longest_wait_for_an_actual(clock, every, holes, delayed):
    frame = table(CLOCKS[clock], every=every, holes=holes)
    delay = {"hours": "2h", "months": "45D", "numbers": 7}.get(clock, "2D") if delayed else 0
    span = pd.Timedelta(delay) if clock != "numbers" else delay
    last = frame.groupby("cutoff").ds.max()
    waits = [
        sum(issue <= other < end + span for other in last.index) for issue, end in last.items()
    ]
    assert TrackRecord(frame, delay=delay).gain("new", "old").lag == max(waits)


@pytest.mark.parametrize(("horizon", "delay", "lag"), [(1, 0, 1), (3, 2, 5), ("3h", "90min", 5)])
def test_a_horizon_and_a_delay_add_up(horizon, delay, lag):
    frame = table(leads=(1,)).drop(columns="cutoff")
    assert TrackRecord(frame, horizon=horizon, delay=delay).lag == lag


@pytest.mark.parametrize(
    ("loss", "formula"),
    [
        ("absolute_error", lambda y, f: abs(y - f)),
        ("squared_error", lambda y, f: (y - f) ** 2),
        ("absolute_percentage_error", lambda y, f: abs(y - f) / y),
        ("zero_one", lambda y, f: 1.0 * (y != f)),
        (Pinball(0.9), lambda y, f: np.maximum(0.9 * (y - f), 0.1 * (f - y))),
        (EpsilonInsensitive(0.3), lambda y, f: np.maximum(abs(y - f) - 0.3, 0)),
        (Capped("squared_error", 1), lambda y, f: np.minimum((y - f) ** 2, 1)),
    ],
)
def test_every_loss_has_its_gain_and_a_floor_that_no_actual_breaks(loss, formula):
    frame = table().round({"y": 0, "new": 0, "old": 0})
    gain = TrackRecord(frame).gain("new", "old", loss=loss, y_range=(2, 8))
    each = formula(frame.y, frame.old) - formula(frame.y, frame.new)
    assert gain.gains == pytest.approx(each.groupby(frame.cutoff).mean().to_numpy())
    assert gain.baseline_loss == pytest.approx(formula(frame.y, frame.old).mean())
    possible = pd.DataFrame(
        {y: formula(y, frame.old) - formula(y, frame.new) for y in np.arange(2, 8.1, 0.25)}
    )
    assert np.all(gain.floors <= possible.min(axis=1).groupby(frame.cutoff).mean() + 1e-12)
    assert gain.interval[0] < gain.value < gain.observed < gain.interval[1]


def test_overdue_actuals_count_as_no_gain_and_pending_ones_wait():
    frame = table()
    issues = frame.cutoff.unique()
    frame.loc[(frame.cutoff == issues[10]) & (frame.h == 1), "y"] = np.nan
    frame.loc[frame.ds > issues[-1], "y"] = np.nan
    frame.loc[(frame.cutoff == issues[5]) | (frame.index == 0), "new"] = np.nan
    gain = TrackRecord(frame).gain("new", "old")
    due = frame[frame.cutoff <= issues[-4]].dropna(subset="new")
    each = (abs(due.y - due.old) - abs(due.y - due.new)).fillna(0).groupby(due.cutoff).mean()
    room = abs(due.new - due.old).groupby(due.cutoff).mean()
    assert (gain.n_missing, gain.n_steps) == (2, len(issues) - 4)
    assert gain.value == pytest.approx(gain_bound(each, -room, room, 0.05, 3))
    assert gain.path[-1] == pytest.approx(gain.value)
    assert "2 missing actuals counted as no gain" in str(gain)


def test_rows_that_would_lengthen_the_lag_are_refused_unless_room_was_left():
    short, long = table(leads=(1,)), table()
    cut = CLOCKS["hours"][30]
    first, later = short[short.cutoff < cut], long[long.cutoff >= cut]
    with pytest.raises(ValueError, match="lag=3"):
        TrackRecord(first).append(later)
    assert TrackRecord(first, lag=3).append(later).gain("new", "old").lag == 3


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize(("by", "column"), [("series", "unique_id"), ("horizon", "h")])
def test_a_table_pays_for_its_rows(clock, by, column):
    frame = table(CLOCKS[clock])
    found = TrackRecord(frame).gain("new", "old", 0.06, by=by)
    assert list(found) == sorted(frame[column].unique())
    for label, part in frame.groupby(column):
        alone = TrackRecord(part).gain("new", "old", 0.06 / len(found))
        assert found[label].value == pytest.approx(alone.value)


def test_horizons_stay_apart_when_forecasts_are_issued_between_targets():
    frame = table(pd.date_range("2024-01-01", periods=40))
    frame["cutoff"] += pd.Timedelta("12h")
    assert list(TrackRecord(frame).gain("new", "old", by="horizon")) == [1, 2, 3]


@pytest.mark.parametrize("clock", CLOCKS)
def test_an_integer_season_counts_across_holes(clock):
    frame = pd.DataFrame({"ds": CLOCKS[clock], "y": np.arange(60.0), "f": 0.0}).drop([20, 21, 33])
    naive = TrackRecord(frame, horizon=1).with_naive(4).to_columns()["naive"]
    np.testing.assert_array_equal(naive, (frame.y - 4).where((frame.y - 4).isin(frame.y)))


def test_losses_without_a_floor_name_the_way_out():
    record = TrackRecord(table())
    with pytest.raises(ValueError, match="y_range"):
        record.gain("new", "old", loss="squared_error")
    with pytest.raises(ValueError, match="loss='squared_error'"):
        record.gain("new", "old", loss="root_mean_squared_error")
    with pytest.raises(ValueError, match="outside"):
        record.gain("new", "old", loss="squared_error", y_range=(3, 8))


def test_a_gain_prints_one_sentence_on_any_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    record = TrackRecord(table(leads=(1,)).rename(columns={"new": "新"}))
    better = str(record.gain("新", "old", loss=EpsilonInsensitive(0.1)))
    worse = str(record.gain("old", "新"))
    assert "beat 'old' by at least" in better
    assert "not proved better" in worse
    for text in (better, worse):
        assert text.encode("cp1252").startswith(b"Over the period observed")
        assert ". " not in text


def test_gains_are_frozen_and_stored_whole():
    found = TrackRecord(table()).gain("new", "old", by="series")
    gain = found["a"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        gain.delta = 0.5
    for result, kind in [(gain, Gain), (found, ResultTable)]:
        data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert kind.from_dict(data) == result == pickle.loads(pickle.dumps(result))
    for edit in ({"value": 9.0}, {"lag": 1}, {"delta": 0.5}, {"gains": []}, {"format_version": 9}):
        with pytest.raises(ValueError, match=r"contradict|gains|upgrade"):
            Gain.from_dict(gain.to_dict() | edit)


def test_steps_that_are_counted_take_no_further_forecasts():
    def table(steps):
        return {"ds": steps, "y": steps * 0.0, "model": steps * 0.0, "old": steps * 0.0 + 1}

    record = TrackRecord(table(np.arange(100, 200)), horizon=1)
    with pytest.raises(ValueError, match="100 of the new rows were issued before"):
        record.append(table(np.arange(100)))
    assert TrackRecord(table(np.arange(200)), horizon=1).n_steps == 200
