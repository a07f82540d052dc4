"""Choose λ by the bound, or by cross-validation.

Two searches pick λ for the same forecast. The table shows the bound of each winner, and the error
that followed on later rows.

The data is the Kp index of GFZ Potsdam (Matzka et al., 2021, doi:10.5880/Kp.0001, CC BY 4.0).
"""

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

X, y = rows = make_lagged(load_kp()[-50_000:], lags=4)
cut = int(0.8 * len(y))
mixing = rows.rate(MDependent("27D"))  # one turn of the Sun
loss = "absolute_error"
ridge = CertifiedKernelRidge(kernel="rbf", gamma=0.5 / 9**2, y_range=(0, 9), n_components=50)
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
