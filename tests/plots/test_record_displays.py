import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import sklearn_stability as ss

Y = np.random.default_rng(0).normal(size=600) * np.repeat([1, 3], [450, 150])
DAYS = pd.date_range("2024", periods=600)


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def record(y=Y, times=DAYS):
    return ss.TrackRecord.from_arrays(y, {"f": np.zeros(600)}, horizon=1, times=times).with_naive()


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


@pytest.mark.parametrize("times", [DAYS, None])
def test_the_first_bounds_do_not_set_the_scale_of_a_gain(ax, times):
    gain = ss.GainDisplay.from_record(record(times=times), "f", "naive", ax=ax).gain
    assert lines(ax)["proved gain"].get_ydata() == pytest.approx(gain.path)
    low, high = ax.get_ylim()
    assert gain.path[0] < low < gain.value < gain.observed < high < low + 3 * gain.observed


def test_breaches_and_the_next_limit_are_marked_whatever_one_window_does(ax):
    y = np.where(np.arange(600) == 300, 1e9, Y / np.repeat([1, 3], [450, 150]))
    limit = ss.ErrorLimitDisplay.from_record(record(y), "f", "7D", ax=ax).limit
    assert len(lines(ax)["breach"].get_xdata()) == limit.n_breaches > 0
    assert lines(ax)["next limit"].get_ydata() == [limit.value]
    assert limit.value < ax.get_ylim()[1] < 10


@pytest.mark.parametrize("window", [100, 1000])
def test_too_few_windows_draw_no_limit(ax, window):
    ss.ErrorLimitDisplay.from_record(record(), "f", window, ax=ax)
    assert not {"limit", "next limit"} & set(lines(ax))


def test_the_alarm_and_its_onset_are_drawn_at_their_times(ax):
    monitor = ss.MonitorDisplay.from_record(record(), "f", 1.0, ax=ax).monitor
    assert lines(ax)["alarm"].get_xdata()[0] == monitor.alarm_time
    assert lines(ax)["estimated onset"].get_xdata()[0] == monitor.onset_time
    assert ax.get_ylim()[1] < 100 * monitor.alarm_level < monitor.evidence


def test_plain_values_without_an_alarm_show_the_level_only(ax):
    ss.MonitorDisplay.from_values(abs(Y), 5, 1, per=10, ax=ax)
    assert set(lines(ax)) == {"evidence", "alarm level"}
    assert lines(ax)["alarm level"].get_ydata()[0] == 200


def test_the_terms_of_a_long_run_certificate_add_up(ax):
    found = record().certificate("f", 0.05, ss.MDependent(2), loss=ss.Capped("absolute_error", 4))
    ss.BoundTermsDisplay(found).plot(ax)
    assert sum(bar.get_width() for bar in ax.patches[:-1]) == pytest.approx(found.value)


def test_a_table_is_refused_with_the_way_out(ax):
    gains = record().gain("f", "naive")
    table = ss.records.ResultTable("series", ("a",), (gains,))
    with pytest.raises(ValueError, match=r"table\[label\]"):
        ss.GainDisplay(table)
    assert ss.GainDisplay(table["a"]).plot(ax).ax_ is ax
