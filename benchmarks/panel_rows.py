"""Time make_lagged on a long table against pandas' groupby().shift() of the same lags.

Run it with ``python benchmarks/panel_rows.py [n_rows]``. Each figure is the best of three.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd

from sklearn_stability import IncompleteWindowWarning, make_lagged

N_SERIES, LAGS = 1000, [1, 2, 3, 24]


def tables(n_rows):
    rng = np.random.default_rng(0)
    n_steps = n_rows // N_SERIES
    names = pd.Series([f"store {number}" for number in range(N_SERIES)])
    table = pd.DataFrame(
        {
            "store": names.repeat(n_steps).array,
            "time": np.tile(pd.date_range("2020-01-01", periods=n_steps, freq="h"), N_SERIES),
            "sales": rng.normal(size=n_steps * N_SERIES),
        }
    )
    yield "series by series", table
    yield "time by time", table.sort_values("time", kind="stable", ignore_index=True)
    yield "1% of rows missing", table[rng.random(len(table)) > 0.01].reset_index(drop=True)


def ours(table):
    return make_lagged(table, LAGS, times="time", ids="store")


def shifted(table):
    groups = table.groupby("store", sort=False)["sales"]
    return pd.DataFrame({f"sales_lag{lag}": groups.shift(lag) for lag in LAGS})


def seconds(job, table):
    start = time.process_time()
    job(table)
    return time.process_time() - start


def main(n_rows=10_000_000):
    warnings.simplefilter("ignore", IncompleteWindowWarning)
    print("| table | make_lagged, s | groupby().shift(), s | ratio |\n|---|---|---|---|")
    for name, table in tables(n_rows):
        runs = [(seconds(ours, table), seconds(shifted, table)) for _ in range(3)]
        mine, peer = np.min(runs, axis=0)
        print(f"| {name} | {mine:.2f} | {peer:.2f} | {mine / peer:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
