"""Write records, their answers, panels and the newer losses into a folder of `write`.

Run it like `write_results`: python -m tests.stored.write_records v2
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import skops.io
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_stability as ss
from sklearn_stability.losses import make_loss

CAPPED = ss.Capped(ss.Pinball(0.9), 0.8)


def table(start, stop):
    """Return two series of daily forecasts, the same in every release of NumPy."""
    days, series = np.divmod(np.arange(2 * start, 2 * stop), 2)
    actual = (days * 37 + series * 11) % 101 / 101
    return {
        "unique_id": np.array(["north", "south"])[series],
        "ds": np.datetime64("2020-01-01") + days.astype("m8[D]"),
        "y": actual,
        "model": 0.7 * actual + 0.1,
    }


def issued(start, stop):
    columns = table(start, stop)
    return columns | {"cutoff": columns["ds"] - np.timedelta64(1, "D")}


def lagged_rows():
    columns = table(0, 150)
    return ss.make_lagged(columns["y"], 2, times=columns["ds"], ids=columns["unique_id"])


def make_objects():
    """Return one of everything that format 2 added."""
    record = ss.TrackRecord(table(0, 200), horizon=1).with_naive("7D")
    rows = lagged_rows()
    rate = rows.rate(ss.MDependent("1D").periodic(2))
    ridge = ss.CertifiedKernelRidge(lam=0.01, kernel="rbf", gamma=0.5, y_range=(0, 1))
    panel = ss.CertifiedRegressor(ridge, cv=2, y_range=(0, 1)).fit(*rows, groups=rows.groups)
    return {
        "record": record,
        "gain": record.gain("model", "naive"),
        "error_limit": record.error_limit("model", "7D"),
        "long_run": record.certificate("model", 0.05, ss.MDependent("2D"), loss=CAPPED),
        "table": record.gain("model", "naive", by="series"),
        "record_monitor": record.monitor("model", 0.2),
        "monitors": ss.TrackRecord(issued(0, 200)).monitor("model", 0.2, by="horizon"),
        "monitor": ss.Monitor(limit=1.0, lag=2).update([0.5] * 20),
        "record_report": record.report("model", "naive", "7D", limit=0.2),
        "rows": rows,
        "panel_rate": rate,
        "panel_model": panel,
        "panel_certificate": ss.certify(panel, 0.05, rate, loss="root_mean_squared_error"),
        "early_fit": make_pipeline(ss.EarlyFit(StandardScaler()), ridge).fit(*rows),
        "losses": [
            CAPPED,
            *map(make_loss, ["root_mean_squared_error", "absolute_percentage_error"]),
        ],
    }


def write(folder):
    folder = folder / "records"
    folder.mkdir()  # never overwrite what an earlier release wrote
    for name, value in make_objects().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
        if hasattr(value, "from_dict"):
            (folder / f"{name}.json").write_text(json.dumps(value.to_dict(), allow_nan=False))
        if name in ("panel_rate", "panel_model", "early_fit"):
            skops.io.dump(value, folder / f"{name}.skops", compression=8)


if __name__ == "__main__":
    write(Path(__file__).parent / sys.argv[1])
