import json
import pickle

import numpy as np
import pandas as pd
import pytest

from sklearn_stability import Monitor, TrackRecord

DAYS = pd.bdate_range("2024-01-01", periods=82)


def table():
    rng = np.random.default_rng(0)
    y = rng.normal(size=82) * np.where(np.arange(82) < 40, 1, 8)
    rows = [(s, DAYS[i], DAYS[i + h], y[i + h]) for i in range(80) for s in "ab" for h in (1, 2)]
    frame = pd.DataFrame(rows, columns=["unique_id", "cutoff", "ds", "y"])
    return frame.assign(f=rng.normal(size=len(frame)) / 5)


def first_alarm(values, limit, lag, level):
    bets, wealth = np.array([0.9, 0.75, 0.5, 0.25, 0.125, 0.0625]), np.zeros(6)
    for step, value in enumerate(values, start=1):
        wealth = (wealth + 1) * (1 + bets * (value / limit - 1)) ** (1 / lag)
        if np.mean(wealth * (1 - bets) ** (1 - 1 / lag)) >= level:
            return step
    raise AssertionError("no alarm")


def restarted(monitor, way):
    if way == 0:
        return pickle.loads(pickle.dumps(monitor))
    return Monitor.from_dict(json.loads(json.dumps(monitor.to_dict(), allow_nan=False)))


@pytest.mark.parametrize("seed", range(6))
def test_any_batches_and_restarts_give_the_same_alarm(seed):
    rng = np.random.default_rng(seed)
    values = rng.exponential(size=300) * np.repeat([0.5, 4], 150)
    options = {"limit": 0.2, "threshold": 1.5} if seed % 2 else {"limit": 1}
    whole, monitor = Monitor(lag=2, **options).update(values), Monitor(lag=2, **options)
    for batch in np.split(values, np.sort(rng.integers(300, size=20))):
        monitor = restarted(monitor.update(batch), rng.integers(2))
    assert monitor.to_dict() == whole.to_dict()
    watched = values > 1.5 if seed % 2 else values
    assert whole.alarm_step == first_alarm(watched, options["limit"], 2, 7300)
    assert abs(whole.onset_step - 151) < 15


@pytest.mark.parametrize(("by", "label"), [(None, None), ("series", "b"), ("horizon", 2)])
@pytest.mark.parametrize("seed", range(2))
def test_tables_in_any_batches_give_the_alarm_of_the_whole_record(by, label, seed):
    rng, frame = np.random.default_rng(seed), table()

    def start(rows):
        found = TrackRecord(rows).monitor("f", 1.2, by=by)
        return found if by is None else found[label]

    whole, monitor = start(frame), start(frame[:61])
    for rows in np.split(np.arange(61, len(frame)), np.sort(rng.integers(1, 250, size=15))):
        if len(rows):
            monitor = restarted(monitor.update(frame.iloc[rows]), rng.integers(2))
    assert (str(monitor), monitor.evidence) == (str(whole), whole.evidence)
    own = {None: frame, "series": frame[frame.unique_id == "b"], "horizon": frame[1::2]}[by]
    losses = abs(own.y - own.f).groupby(own.cutoff).mean()
    step = first_alarm(losses, 1.2, 2, 261 / 0.05 * (2 if by else 1))
    assert (whole.alarm_step, whole.alarm_time) == (step, DAYS[step - 1])


def test_actuals_may_follow_their_forecasts_and_the_state_does_not_grow():
    frame = table()

    def as_of(day):
        issued = frame[frame.cutoff <= day]
        return issued.assign(y=issued.y.where(issued.ds <= day))

    monitor, sizes = TrackRecord(as_of(DAYS[15])).monitor("f", 1.2), []
    for day in DAYS[16:80]:
        known = as_of(day)
        monitor.update(known[(known.cutoff == day) | (known.ds == day)])
        sizes.append(len(pickle.dumps(monitor)))
    whole = TrackRecord(as_of(DAYS[79])).monitor("f", 1.2)
    assert (str(monitor), monitor.evidence, monitor.n_steps) == (str(whole), whole.evidence, 78)
    assert monitor.alarm
    assert max(sizes) < sizes[0] + 150


def test_late_rows_warn_and_a_longer_lag_is_refused_without_harm():
    frame = table()
    monitor = TrackRecord(frame[:80]).monitor("f", 1.2)
    before = monitor.to_dict()
    with pytest.warns(UserWarning, match="after their step was due"):
        monitor.update(frame[:4].assign(y=1e6))
    with pytest.raises(ValueError, match="lengthen the lag"):
        monitor.update(frame[80:].assign(ds=frame.ds[80:] + pd.Timedelta("7D")))
    assert monitor.to_dict() == before


@pytest.mark.parametrize(("freq", "steps"), [("D", 365), ("B", 261), ("MS", 12), ("60min", 8760)])
@pytest.mark.parametrize("n_rows", [14, 41])
def test_a_year_is_counted_on_the_calendar_of_the_steps(freq, steps, n_rows):
    frame = pd.DataFrame({"ds": pd.date_range("2024", periods=n_rows, freq=freq), "y": 1, "f": 0})
    assert TrackRecord(frame, horizon=1).monitor("f", 2).settings["per"] == steps


def test_a_limit_on_the_root_mean_squared_error_is_in_its_own_units():
    record, root = TrackRecord(table()), "root_mean_squared_error"
    squared = record.monitor("f", 4, loss="squared_error")
    assert record.monitor("f", 2, loss=root).evidence == squared.evidence
    with pytest.raises(ValueError, match="limit"):
        record.monitor("f", -2, loss=root)


@pytest.mark.parametrize(
    "edit", [{"evidence": 0.0}, {"alarm_step": None}, {"alarm_step": 79}, {"state": {"sums": [1]}}]
)
def test_an_edited_monitor_is_refused(edit):
    with pytest.raises(ValueError, match="contradict"):
        Monitor.from_dict(TrackRecord(table()).monitor("f", 1.2).to_dict() | edit)


@pytest.mark.parametrize("threshold", [None, 1])
@pytest.mark.parametrize("values", [[0.1, np.nan], [[0.1, 0.2]]])
def test_bad_values_leave_the_monitor_as_it_was(values, threshold):
    monitor = Monitor(0.5, 1, threshold=threshold)
    with pytest.raises(ValueError, match="values"):
        monitor.update(values)
    assert str(monitor).startswith("No alarm in 0 steps")


def two_areas(start, stop, error=1.0):
    days = pd.date_range("2022-01-01", periods=stop)[start:]
    areas = [pd.DataFrame({"ds": days, "y": 0.0, "unique_id": name}) for name in ("east", "west")]
    return pd.concat([areas[0].assign(model=error), areas[1].assign(model=10.0)])


def test_a_table_of_monitors_has_its_own_limits_and_is_updated_whole():
    record = TrackRecord(two_areas(0, 50), horizon=1)
    monitors = record.monitor("model", {"east": 2, "west": 20}, by="series")
    with pytest.raises(ValueError, match=r"ResultTable\.from_dict"):
        Monitor.from_dict(monitors.to_dict())
    monitors = type(monitors).from_dict(monitors.to_dict())
    monitors.update(TrackRecord(two_areas(50, 150, error=5.0), horizon=1))
    assert [monitor.alarm for monitor in monitors.values()] == [True, False]
    with pytest.raises(ValueError, match="'west': limit has no entry"):
        record.monitor("model", {"east": 2}, by="series")
    with pytest.raises(ValueError, match="append the rows"):
        record.error_limit("model", 1, by="series").update(two_areas(50, 60))


def test_a_monitor_says_when_other_series_join():
    record = TrackRecord(two_areas(0, 50).query("unique_id == 'east'"), horizon=1)
    with pytest.warns(UserWarning, match="add the series .*west"):
        record.monitor("model", 2).update(two_areas(50, 60))


def test_a_table_without_limits_says_why():
    table = TrackRecord(two_areas(0, 50), horizon=1).error_limit("model", "7D", by="series")
    assert "No limit can be given yet" in str(table)
