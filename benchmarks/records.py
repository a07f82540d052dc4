"""Gains, limits and alarms on real records of forecasts."""

import numpy as np
import pandas as pd
from _series import parser

from sklearn_stability import Monitor, TrackRecord
from sklearn_stability.bounds import window_limits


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
    print("\narea | alarm on the real errors | days to the alarm once they double")
    for area, rows in table.groupby("area"):
        errors = (rows["actual"] - rows["forecast"]).abs()
        daily = errors.groupby(rows["issued"]).mean().dropna().to_numpy()
        third = len(daily) // 3
        settings = {"limit": 1.25 * daily[:third].mean(), "lag": 2}
        real = Monitor(**settings).update(daily[third:])
        doubled = (
            Monitor(**settings).update(daily[third : 2 * third]).update(2 * daily[2 * third :])
        )
        print(f"{area} | {real.alarm_step} | {doubled.alarm and doubled.alarm_step - third}")


def drift(_):
    shares = []
    for seed in range(200):
        scores = np.linspace(1, 3, 200) * np.random.default_rng(seed).lognormal(0, 0.05, 200)
        found = window_limits(scores, 0.1)
        limits = np.array([found.limits, found.order_statistics])[:, 19:-1]
        shares.append(np.mean(scores[19:] > limits, axis=1))
    (mean, plain), worst = np.mean(shares, axis=0), np.max(shares, axis=0)[0]
    print(f"breached: {mean:.1%} on average and {worst:.1%} at worst; without the debt {plain:.1%}")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (eia, drift)}
    arguments = parser(__doc__)
    arguments.add_argument("study", choices=studies)
    options = arguments.parse_args()
    studies[options.study](options.data)
