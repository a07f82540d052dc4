"""Go from a file of weather stations to one model, a gain for each, and tomorrow's forecast.

Run it with ``python benchmarks/panel_forecast.py FILE``. The file is the hourly `weather` table of
nycflights13 as CSV, with the columns time, origin, humid, temp and dewp.
"""

import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sklearn_stability import make_lagged, walk_forward

hours = range(1, 25)
X, y = rows = make_lagged(
    pd.read_csv(sys.argv[1]),
    lags=24,
    horizon=hours,
    target="humid",
    covariates=["temp", "dewp"],
    covariate_lags=1,
    static="origin",
    times="time",
    ids="origin",
)
stations = make_column_transformer((OneHotEncoder(), ["origin"]), remainder="passthrough")
model = make_pipeline(stations, Ridge())

record = walk_forward(model, X, y, start="2013-04-01", refit="1mo", horizon=hours)
gains = record.with_naive("1D", name="yesterday").gain("model", over="yesterday", by="series")
print(gains)

tomorrow = pd.DataFrame(model.fit(X, y).predict(rows.next_X), rows.next_X.index, y.columns)
print(tomorrow.T.round(1).to_string())
