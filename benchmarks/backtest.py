"""Back-test two kinds of certificate on every real series, and count the breaches.

python benchmarks/backtest.py --data DIR
"""

import warnings

import pandas as pd
from _series import LAGS, SOURCES, load_rows, parser

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedRegressor,
    IncompleteWindowWarning,
    backtest,
    make_lagged,
)

DELTA = 0.05


def all_series(folder):
    """Yield the name, X, y and declared rate of each series, with all three New York stations."""
    for name in SOURCES:
        X, y, mixing = load_rows(folder, name)
        yield name, X, y, mixing
        if name == "jfk_humidity":
            for station in ("EWR", "LGA"):
                yield f"{station.lower()}_humidity", *station_rows(folder, station), mixing


def station_rows(folder, station):
    source = SOURCES["jfk_humidity"]
    table = pd.read_csv(folder / source.file, parse_dates=["time"], index_col="time")
    series = table.loc[table["origin"] == station, source.column].dropna()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", IncompleteWindowWarning)
        return make_lagged(series[~series.index.duplicated()] / source.ceiling, LAGS)


def models():
    ridge = {"kernel": "rbf", "gamma": 0.5, "y_range": (0, 1), "n_components": 50}
    return {
        "sequential": CertifiedRegressor(CertifiedKernelRidge(lam=1e-5, **ridge), y_range=(0, 1)),
        "pac_bayes": CertifiedKernelRidge(lam=1e-3, **ridge),
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=1)
    options = arguments.parse_args()
    print("| series | rows | method | breaches | clear | vacuous | mean bound | mean error |")
    for name, X, y, mixing in all_series(options.data):
        for method, model in models().items():
            result = backtest(
                model, X, y, DELTA, mixing, loss="absolute_error", n_jobs=options.jobs
            )
            print(
                f"| {name} | {len(y):,} | {method} | {result.n_breaches} | "
                f"{result.n_clear_breaches} | {result.n_vacuous} | {result.bounds.mean():.3f} | "
                f"{result.errors.mean():.3f} |",
                flush=True,
            )
