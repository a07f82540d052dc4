"""How far above the later error each certificate lies, on real series."""

import sys

import numpy as np
from _series import SOURCES, load_rows, parser
from sklearn.base import clone
from sklearn.svm import SVR

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    bound_path,
    observed_losses,
)
from sklearn_stability.mixing import IID

DELTA, LOSS = 0.05, "absolute_error"
RIDGE = CertifiedKernelRidge(lam=1e-5, kernel="rbf", gamma=0.5, y_range=(0, 1))
TRANSFER_CASES = [
    ("kp", "ridge", 1e-3, LOSS),
    ("wind", "ridge", 1e-3, LOSS),
    ("wind", "SVR", 1e-2, LOSS),
    ("bike_humidity", "ridge", 3e-4, LOSS),
    ("bike_humidity", "SVR", 3e-3, LOSS),
    ("jfk_humidity", "ridge", 1e-3, LOSS),
    ("jfk_humidity", "SVR", 1e-2, LOSS),
    ("wind", "ridge", 1e-3, "squared_error"),
]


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


def split(folder, name):
    """Return the rows to fit, the later rows and the declared rate."""
    X, y, mixing = load_rows(folder, name, step="rows" if name == "bike_humidity" else None)
    cut = 14_000 if name == "bike_humidity" else int(0.8 * len(y))
    return (X[:cut], y[:cut]), (X[cut:], y[cut:]), mixing


def kernel_model(name, kind):
    if kind == "SVR":
        return CertifiedSVR(gamma=0.5, epsilon=0.02, y_range=(0, 1))
    return clone(RIDGE).set_params(n_components=100 if name == "kp" else None)


def transfer(folder):
    print("series | model | loss | later error | bound | ratio | PAC-Bayes alone")
    for name, kind, lam, loss in TRANSFER_CASES:
        fit, later, mixing = split(folder, name)
        model = kernel_model(name, kind).set_params(lam=lam).fit(*fit)
        error = observed_losses(model, *later, loss=loss).mean()
        best, alone = (
            model.generalization_bound(DELTA, mixing, loss=loss, method=method)
            for method in ("best", "pac_bayes")
        )
        figures = f"{error:.4f} | {best:.4f} | {best / error:.3f} | {alone / error:.2f}"
        print(f"{name} | {kind}, λ = {lam:g} | {loss} | {figures}", flush=True)
    (X, y), later, mixing = split(folder, "bike_humidity")
    model = CertifiedSVC(gamma=5, lam=1e-2).fit(X[:10_000], y[:10_000] > 0.63)
    error = observed_losses(model, later[0], later[1] > 0.63).mean()
    print(f"SVC: later error {error:.3f}, {dict(model.certificate(DELTA, mixing).methods)}")


def choice(folder):
    print("series | model | λ by the bound | best λ | later error over the best")
    for name, kind in dict.fromkeys(case[:2] for case in TRANSFER_CASES):
        fit, later, mixing = split(folder, name)
        lams = np.logspace(-5, -1, 9) if kind == "ridge" else np.logspace(-4, -1, 7)
        model = kernel_model(name, kind)
        path = bound_path(model, *fit, lams, DELTA, mixing, loss=LOSS, test=later)
        excess = path.test_error[path.best_index] / path.test_error.min()
        best = lams[path.test_error.argmin()]
        print(f"{name} | {kind} | {path.best_lam:.1e} | {best:.1e} | {excess:.3f}", flush=True)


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
    studies = {study.__name__: study for study in (transfer, choice, sequential, in_sample, svr)}
    arguments = parser(__doc__)
    arguments.add_argument("study", choices=studies)
    options = arguments.parse_args()
    studies[options.study](options.data)
