"""A tuned pipeline with a scaler is only indicative, until it is wrapped in CertifiedRegressor."""

import argparse
import textwrap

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

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="use fewer rows")
n_rows = 10_000 if parser.parse_args().quick else 100_000

X, y = make_lagged(load_kp()[-n_rows:], lags=4)
cut = int(0.8 * len(y))
mixing = MDependent(216).windowed(lags=4)  # one solar rotation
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
    print(f"{title}: {certificate.status}\n{textwrap.fill(str(certificate), 100)}")
    print(f"Error then observed on later rows: {later:.4f}\n")
