"""Choose lam for a Kp forecast by the bound and by gapped cross-validation; see what followed."""

import argparse

from _kp import load_kp
from sklearn.model_selection import GridSearchCV

from sklearn_stability import (
    CertifiedKernelRidge,
    GapTimeSeriesSplit,
    InSampleSplit,
    certify,
    make_bound_scorer,
    make_lagged,
    observed_losses,
)
from sklearn_stability.mixing import MDependent

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="use fewer rows")
n_rows = 5_000 if parser.parse_args().quick else 100_000

X, y = make_lagged(load_kp()[-n_rows:], lags=4)
cut = int(0.8 * len(y))
mixing = MDependent(216).windowed(lags=4)  # one solar rotation
loss = "absolute_error"
ridge = CertifiedKernelRidge(kernel="rbf", gamma=0.5 / 9**2, y_range=(0, 9), n_components=100)
criteria = {
    "the bound": (make_bound_scorer(0.05, mixing, loss=loss), InSampleSplit()),
    "gapped cross-validation": ("neg_mean_absolute_error", GapTimeSeriesSplit(3, mixing=mixing)),
}

print(f"{'chosen by':<24}{'lam':>8}{'bound':>8}{'later error':>13}")
for name, (scoring, cv) in criteria.items():
    search = GridSearchCV(ridge, {"lam": [1e-5, 1e-4, 1e-3, 1e-2, 1e-1]}, scoring=scoring, cv=cv)
    search.fit(X[:cut], y[:cut])
    # Either way the choice looked at these rows, and certify pays for it.
    bound = certify(search, 0.05, mixing, loss=loss).value
    later = observed_losses(search, X[cut:], y[cut:], loss=loss).mean()
    print(f"{name:<24}{search.best_params_['lam']:>8g}{bound:>8.3f}{later:>13.3f}")
