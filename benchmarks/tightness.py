"""How far above the later error each certificate lies, on real series."""

import sys

import numpy as np
from _series import SOURCES, load_rows, parser
from sklearn.svm import SVR

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVR,
    bound_path,
    observed_losses,
)
from sklearn_stability.mixing import IID

DELTA, LOSS = 0.05, "absolute_error"
RIDGE = CertifiedKernelRidge(lam=1e-5, kernel="rbf", gamma=0.5, y_range=(0, 1))


def sequential(folder):
    print("series | rows fitted | bound | later error | ratio | best constant")
    for name in ("kp", "jfk_humidity", "wind"):
        X, y, mixing = load_rows(folder, name)
        cut = int(0.8 * len(y))
        model = CertifiedRegressor(RIDGE, y_range=(0, 1), max_train_size=8000)
        bound = model.fit(X[:cut], y[:cut]).generalization_bound(DELTA, mixing, loss=LOSS)
        later = observed_losses(model, X[cut:], y[cut:], loss=LOSS).mean()
        constant = np.abs(y[cut:] - np.median(y[cut:])).mean()
        print(f"{name} | {cut} | {bound:.4f} | {later:.4f} | {bound / later:.3f} | {constant:.4f}")


def in_sample(folder):
    X, y, declared = load_rows(folder, "bike_humidity", step="rows")
    fit, later = (X[:14_000], y[:14_000]), (X[14_000:], y[14_000:])
    lams = np.logspace(-6, 1, 8)
    lams = np.sort(np.append(lams, 3e-3))  # between the two decades where the bound is lowest
    for mixing in (IID(), declared):
        path = bound_path(RIDGE, *fit, lams, DELTA, mixing, loss=LOSS, test=later)
        print(f"{mixing}\nλ | later error | {' | '.join(path.bounds)}")
        for row in zip(lams, path.test_error, *path.bounds.values(), strict=True):
            print(" | ".join(f"{value:.4g}" for value in row))
        model = CertifiedRegressor(RIDGE, y_range=(0, 1)).fit(*fit)
        bound = model.generalization_bound(DELTA, mixing, loss=LOSS)
        error = observed_losses(model, *later, loss=LOSS).mean()
        print(f"sequential at λ = {RIDGE.lam:g}: later error {error:.4g}, bound {bound:.4g}\n")


def svr(folder):
    print("series | SVR's later error | CertifiedSVR's | ratio")
    shared = {"gamma": 0.5, "C": 1.0, "epsilon": 0.02}
    for name in SOURCES:
        X, y, _ = load_rows(folder, name)
        fit, later = slice(5000), slice(5000, 8000)
        theirs, ours = (
            np.abs(model.fit(X[fit], y[fit]).predict(X[later]) - y[later]).mean()
            for model in (SVR(**shared), CertifiedSVR(y_range=(0, 1), **shared))
        )
        print(f"{name} | {theirs:.5f} | {ours:.5f} | {ours / theirs:.4f}")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
    studies = {study.__name__: study for study in (sequential, in_sample, svr)}
    arguments = parser(__doc__)
    arguments.add_argument("study", choices=studies)
    options = arguments.parse_args()
    studies[options.study](options.data)
