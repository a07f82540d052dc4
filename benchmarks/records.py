"""Gains, limits and alarms on real records of forecasts."""

import numpy as np
import pandas as pd
from _series import SOURCES, load_rows, parser
from sklearn.base import BaseEstimator, RegressorMixin
from tightness import RIDGE

from sklearn_stability import Monitor, TrackRecord, walk_forward


def load_eia(folder):
    """A UTC day's forecasts count as issued at the start of the day before."""
    table = pd.read_csv(folder / "eia_day_ahead.csv.gz", parse_dates=["time"])
    table["issued"] = table["time"].dt.floor("D") - pd.Timedelta("1D")
    return table


def eia_record(table):
    columns = {"actual": "actual", "time": "time", "issued": "issued", "series": "area"}
    return TrackRecord(table, forecasts="forecast", **columns).with_naive("48h")


def eia(folder):
    table = load_eia(folder)
    print("area | observed gain | proved | share | limits | breached | median limit / mean error")
    for area, rows in [*table.groupby("area"), ("panel", table)]:
        record = eia_record(rows)
        gain, limit = record.gain("forecast", over="naive"), record.error_limit("forecast", "7D")
        mean_error = (rows["actual"] - rows["forecast"]).abs().mean()
        print(
            f"{area} | {gain.observed:.1f} | {gain.value:.1f} | {gain.value / gain.observed:.1%} | "
            f"{limit.n_windows} | {limit.n_breaches / limit.n_windows:.1%} | "
            f"{np.nanmedian(limit.history['limit']) / mean_error:.2f}"
        )


def monitor(folder):
    """Double the errors from each seventh monitored day on, while a year of them is left."""
    print("area | alarm on the real errors | dates | days to the alarm: median | worst | within 90")
    for area, rows in load_eia(folder).groupby("area"):
        errors = (rows["actual"] - rows["forecast"]).abs()
        daily = errors.groupby(rows["issued"]).mean().dropna().to_numpy()
        before, watched = np.split(daily, [len(daily) // 3])
        settings = {"limit": 1.25 * before.mean(), "lag": 2}
        if (real := Monitor(**settings).update(watched)).alarm:
            print(f"{area} | day {real.alarm_step}")
            continue
        waits = []
        for day in range(0, len(watched) - 365, 7):
            doubled = Monitor(**settings).update(np.append(watched[:day], 2 * watched[day:]))
            waits.append(doubled.alarm_step - day if doubled.alarm else np.inf)
        print(
            f"{area} | none | {len(waits)} | {np.median(waits):g} | {max(waits):g} | "
            f"{np.mean(np.array(waits) <= 90):.0%}"
        )


class LastValue(RegressorMixin, BaseEstimator):
    """Repeats lag 1. After a hole, that is newer than the record's own last actual."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0]


def standard_error(values, memory):
    """Newey and West's estimate for the mean, with Bartlett weights up to the lag `memory`."""
    window = np.ones(memory + 1)
    sums = np.convolve(values - values.mean(), window)
    return np.sqrt(np.sum(sums**2) / len(window)) / len(values)


def ridge(folder):
    print("series | steps | last value's error | observed gain | share | bound | proved | distance")
    for name in ("kp", "jfk_humidity", "wind"):
        X, y, _ = load_rows(folder, name)
        first = len(y) // 4
        record = walk_forward(
            {"ridge": RIDGE, "last": LastValue()},
            X,
            y,
            start=y.index[first],
            refit=(y.index[-1] - y.index[first]) / 5 + pd.Timedelta("1h"),
            horizon=1,
            max_train_size=8000,
        )
        gain = record.gain("ridge", over="last")
        distances = [
            (gain.observed - gain.value) / standard_error(np.array(gain.gains), memory)
            for memory in (0, SOURCES[name].memory)
        ]
        print(
            f"{name} | {gain.n_steps} | {gain.baseline_loss:.4f} | {gain.observed:.5f} | "
            f"{gain.observed / gain.baseline_loss:.1%} | {gain.value:.5f} | {gain.proved} | "
            f"{distances[0]:.2f} plain, {distances[1]:.2f} Newey-West"
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (eia, ridge, monitor)}
    arguments = parser(__doc__)
    arguments.add_argument("study", choices=studies)
    options = arguments.parse_args()
    studies[options.study](options.data)
