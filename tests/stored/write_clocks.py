"""Write what keeps notes on the rows' clock, from a series with holes, into a folder of `write`.

Run it like `write_results`: python -m tests.stored.write_clocks v2
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import skops.io

import sklearn_stability as ss
from sklearn_stability.timeseries import Clock, rate_in_steps


def make_objects():
    hours = np.flatnonzero(np.arange(400) % 53 != 52)
    times = np.datetime64("2020-01-01T00") + hours.astype("m8[h]")
    rows = ss.make_lagged(hours * 37 % 101 / 101, 2, times=times)
    rate = rows.rate(ss.MDependent("3h").periodic(2))
    ridge = ss.CertifiedKernelRidge(lam=0.01, kernel="rbf", gamma=0.5, y_range=(0, 1))
    model = ss.CertifiedRegressor(ridge, cv=1, y_range=(0, 1)).fit(*rows, groups=rows.groups)
    return {
        "rows": rows,
        "rate": rate,
        "counted_rate": rate_in_steps(
            rows.rate(ss.MDependent("3h").periodic("2h")), Clock.read(len(times), times)
        ),
        "model": model,
        "certificate": ss.certify(model, 0.05, rate),
        "scorer": ss.make_bound_scorer(0.05, rate, window="1D"),
    }


def write(folder):
    folder = folder / "clocks"
    folder.mkdir()  # never overwrite what an earlier release wrote
    for name, value in make_objects().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
        if name in ("rate", "counted_rate", "scorer"):
            skops.io.dump(value, folder / f"{name}.skops", compression=8)


if __name__ == "__main__":
    write(Path(__file__).parent / sys.argv[1])
