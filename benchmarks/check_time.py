"""The share of a `CertifiedRegressor` fit that goes into checking the wrapped model's behaviour.

python benchmarks/check_time.py
"""

import cProfile
import pstats

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_stability import CertifiedKernelRidge, CertifiedRegressor, make_lagged

CHECKS = (
    "recheck",
    "cycle",
    "trend_assumptions",
    "list_contents",
    "add_choices",
    "longest_overlap",
    "order_assumptions",
    "side_channels",
    "rounding_assumption",
    "schema_assumptions",
    "pairing_assumptions",
    "cut_assumptions",
    "_warn_if_stale",
)
WITH_MEAN = FunctionTransformer(lambda X: X.assign(mean=X.mean(axis=1)))
JOBS = [
    ("boosting", HistGradientBoostingRegressor(), 20_000),
    (
        "a function, then boosting",
        make_pipeline(WITH_MEAN, HistGradientBoostingRegressor()),
        20_000,
    ),
    ("random forest", RandomForestRegressor(20), 5_000),
    ("nearest neighbours", KNeighborsRegressor(), 20_000),
    ("kernel ridge", CertifiedKernelRidge(kernel="rbf"), 5_000),
    ("a scaler, then ridge", make_pipeline(StandardScaler(), Ridge()), 200_000),
    ("a function, then ridge", make_pipeline(WITH_MEAN, Ridge()), 200_000),
    ("a scaler, then ridge", make_pipeline(StandardScaler(), Ridge()), 2_000),
    ("a function, then ridge", make_pipeline(WITH_MEAN, Ridge()), 2_000),
]


def seconds(estimator, X, y):
    """Return the time of the whole fit, and of the checks inside it."""
    with cProfile.Profile() as profile:
        CertifiedRegressor(estimator, y_range=(0, 1)).fit(X, y)
    stats = pstats.Stats(profile)
    checks = sum(row[3] for (_, _, name), row in stats.stats.items() if name in CHECKS)
    return stats.total_tt, checks


if __name__ == "__main__":
    print("| model | rows | fit, s | checks |\n|---|---|---|---|")
    for name, estimator, n_rows in JOBS:
        noise = np.random.default_rng(0).uniform(size=n_rows + 10)
        X, y = make_lagged(pd.Series(np.convolve(noise, np.ones(3) / 3, "valid")), 8)
        whole, checks = min(seconds(estimator, X, y) for _ in range(3))
        print(f"| {name} | {n_rows:,} | {whole:.2f} | {checks / whole:.1%} |")
