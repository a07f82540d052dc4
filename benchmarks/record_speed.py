"""Time a record on a lazy frame against its engine's plain group-by.

    python benchmarks/record_speed.py --engine polars --rows 10000000

The log has 1,000 series of hourly forecasts in a Parquet file. The plain group-by is the mean of
the actual and the two forecasts for each issue. Each figure is the best of `--repeats` runs.
"""

import argparse
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl

from sklearn_stability.records import TrackRecord

N_SERIES, VALUES = 1000, ["y", "model", "old"]
SCANS = {
    "polars": pl.scan_parquet,
    "duckdb": duckdb.read_parquet,
    "dask": lambda path: dd.read_parquet(path, split_row_groups=True),
    "memory": pl.read_parquet,
}
GROUP_BYS = {
    "polars": lambda log: log.group_by("cutoff").agg(pl.col(VALUES).mean()).collect(),
    "duckdb": lambda log: log.aggregate("cutoff, avg(y), avg(model), avg(old)").fetchnumpy(),
    "dask": lambda log: log.groupby("cutoff")[VALUES].mean().compute(),
    "memory": lambda log: log.group_by("cutoff").agg(pl.col(VALUES).mean()),
}


def write_log(path, n_rows):
    random, rows = np.random.default_rng(0), np.arange(n_rows)
    cutoff = (rows // N_SERIES).astype("M8[h]").astype("M8[us]")
    keys = {"unique_id": rows % N_SERIES, "cutoff": cutoff, "ds": cutoff + np.timedelta64(1, "h")}
    values = {name: random.normal(size=n_rows) for name in VALUES}
    pl.DataFrame(keys | values).write_parquet(path, compression="snappy", row_group_size=10**6)


def timed(job, repeats):
    """Return the job's result, and its least wall and CPU seconds."""
    seconds = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = job()
        seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result, np.min(seconds, axis=0)


def measure(engine, path, repeats):
    log = SCANS[engine](path)
    plain = timed(lambda: GROUP_BYS[engine](log), repeats)[1]
    record, building = timed(lambda: TrackRecord(log), repeats)
    gain = timed(lambda: record.gain("model", over="old"), repeats)[1]
    for job, seconds in {"group-by": plain, "building": building, "gain": gain}.items():
        (wall, cpu), ratio = seconds, seconds / plain
        wall_text = f"wall {wall:5.2f} s ({ratio[0]:4.1f}x)"
        print(f"{engine:7} {job:9} {wall_text}   CPU {cpu:5.2f} s ({ratio[1]:4.1f}x)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", nargs="+", choices=SCANS, default=["polars", "duckdb", "dask"])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_log(file := str(Path(folder, "log.parquet")), arguments.rows)
        for name in arguments.engine:
            measure(name, file, arguments.repeats)
