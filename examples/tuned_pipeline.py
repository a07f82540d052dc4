"""Certify a tuned pipeline.

A scaler that learns from all the training rows makes a bound indicative, which means that it is not
proved. Wrapping the whole search in `CertifiedRegressor` gives a proved one.

The data is the Kp index of GFZ Potsdam (Matzka et al., 2021, doi:10.5880/Kp.0001, CC BY 4.0).
"""

from _kp import load_kp
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedRegressor,
    GapTimeSeriesSplit,
    certify,
    make_lagged,
    observed_losses,
)
from sklearn_stability.mixing import MDependent

X, y = rows = make_lagged(load_kp()[-50_000:], lags=4)
cut = int(0.8 * len(y))
mixing = rows.rate(MDependent("27D"))  # one turn of the Sun
ridge = CertifiedKernelRidge(kernel="rbf", y_range=(0, 9), n_components=50)
search = GridSearchCV(
    Pipeline([("scaler", StandardScaler()), ("ridge", ridge)]),
    {"ridge__lam": [1e-5, 1e-3], "ridge__gamma": [0.02, 0.2]},
    scoring="neg_mean_absolute_error",
    cv=GapTimeSeriesSplit(2, gap="27D"),
)

# Inside the wrapper, the scaler and the search see only rows before each test block.
for title, model in [("As it is", search), ("Wrapped", CertifiedRegressor(search, y_range=(0, 9)))]:
    certificate = certify(model.fit(X[:cut], y[:cut]), 0.05, mixing, loss="absolute_error")
    later = observed_losses(model, X[cut:], y[cut:], loss="absolute_error").mean()
    print(f"{title}: {certificate.status}\n{certificate}")
    print(f"Error then observed on later rows: {later:.4f}\n")
assert certificate.status == "certified"
