"""The error of the default regressors on later rows, over that of scikit-learn's, for any range."""

import argparse
import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVR

from sklearn_stability import CertifiedKernelRidge, CertifiedSVR


def _autoregression(random, n):
    return lfilter([0.6], [1, -0.8], random.normal(size=n))


SERIES = {
    "counts, 92% zero": lambda r, n: (r.random(n) < 0.08) * (1.0 + r.poisson(1, n)),
    "lognormal": lambda r, n: np.exp(_autoregression(r, n)),
    "negative lognormal": lambda r, n: -np.exp(_autoregression(r, n)),
    "Student's t, 2 degrees": lambda r, n: lfilter([1], [1, -0.5], r.standard_t(2, n)),
    "normal around 50": lambda r, n: 50 + _autoregression(r, n),
    "proportion": lambda r, n: 1 / (1 + np.exp(-_autoregression(r, n))),
}
MODELS = {
    "linear ridge": (CertifiedKernelRidge, KernelRidge, {}),
    "cubic ridge": (CertifiedKernelRidge, KernelRidge, {"kernel": "poly"}),
    "RBF ridge": (CertifiedKernelRidge, KernelRidge, {"kernel": "rbf"}),
    "linear SVR": (CertifiedSVR, SVR, {"kernel": "linear"}),
    "RBF SVR": (CertifiedSVR, SVR, {}),
}


def lagged(name, seed=0, n_train=600, n_test=3000, lags=7):
    """Return the training rows and the later rows of a series."""
    series = SERIES[name](np.random.default_rng(seed), n_train + n_test + lags)
    rows = sliding_window_view(series, lags + 1)
    X, y = rows[:, :-1], rows[:, -1]
    return X[:n_train], y[:n_train], X[n_train:], y[n_train:]


def ranges(y):
    """Return no range, the tightest one, and ranges 10 and a million times too wide."""
    low, high, width = y.min(), y.max(), np.ptp(y)
    upwards = [(low, high + extra * width) for extra in (0, 9, 1e6)]
    return [None, *upwards, (high - 1e6 * width, high), (low - 1e6 * width, high + 2e6 * width)]


def error_ratios(series, model, seed=0):
    """Return the ratio of mean absolute errors for each range, and the same at the midpoint."""
    ours, theirs, parameters = MODELS[model]
    X, y, X_later, y_later = lagged(series, seed)

    def error(estimator):
        return np.abs(estimator.fit(X, y).predict(X_later) - y_later).mean()

    declared = ranges(np.r_[y, y_later])
    chosen = [error(ours(y_range=ends, **parameters)) for ends in declared]
    midpoint = error(ours(y_range=declared[2], center=np.mean(declared[2]), **parameters))
    reference = error(theirs(**parameters))
    return np.array(chosen) / reference, midpoint / reference


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore")
    print(f"| series | {' | '.join(MODELS)} |\n|---|{'---|' * len(MODELS)}")
    for series in SERIES:
        cells = []
        for model in MODELS:
            chosen, midpoint = zip(*(error_ratios(series, model, s) for s in seeds), strict=True)
            cells.append(f"{np.max(chosen):.3f} ({np.max(midpoint):.1f})")
        print(f"| {series} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
