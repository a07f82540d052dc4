"""Measure how stability depends on λ and the number of rows.

Replacing one of m rows should change the loss by about 1/(λm). The free intercept of scikit-learn's
SVR breaks that law.

Half of the targets are near 0 and half near 1, whatever x is. A free intercept follows their
median, so replacing one row can carry every prediction across the gap. A penalised one cannot.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.svm import SVR

from sklearn_stability import CertifiedKernelRidge, CertifiedSVR, measure_stability

N_TEST = 50


def make_rows(n_rows):
    """Return an odd number of training rows with one more low than high, then high test rows."""
    random = np.random.default_rng(0)
    high = np.r_[np.arange(n_rows) % 2, np.ones(N_TEST)]
    return random.uniform(size=(len(high), 1)), 0.9 * high + random.uniform(0, 0.1, len(high))


def make_models(lam, n_rows):
    shared = {"kernel": "rbf", "gamma": 1.0, "lam": lam, "y_range": (0, 1)}
    return {
        "CertifiedKernelRidge": CertifiedKernelRidge(**shared),
        "CertifiedSVR": CertifiedSVR(epsilon=0, tol=1e-6, **shared),
        "sklearn.svm.SVR": SVR(gamma=1.0, epsilon=0, C=1 / (2 * lam * n_rows)),
    }


def measure(settings, n_refits):
    """Return, for each model, its measured stability at each (λ, m)."""
    results = {}
    options = {"perturbation": "replace", "test_size": N_TEST, "loss": "absolute_error"}
    for lam, n_rows in settings:
        for name, model in make_models(lam, n_rows).items():
            lows = 2 * np.arange(n_refits)
            measured = measure_stability(model, *make_rows(n_rows), starts=lows, **options)
            results.setdefault(name, []).append(measured)
    return results


def show(axes, symbol, values, results):
    for name, series in results.items():
        changes = [measured.uniform for measured in series]
        slope = np.polyfit(np.log(values), np.log(changes), 1)[0]
        print(f"  {name:<21} {changes[0]:.2g} -> {changes[-1]:.2g}, like {symbol}^{slope:+.2f}")
        (line,) = axes.loglog(values, changes, "o", label=name)
        if series[0].limit is not None:
            limits = [measured.limit for measured in series]
            axes.loglog(values, limits, "--", color=line.get_color(), label="its proved β̂")
    axes.set_xlabel(symbol)


def main():
    count, n_refits = (5, 5)
    sizes, lams = 100 * 2 ** np.arange(count) + 1, 3.0 ** np.arange(count)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), sharey=True, layout="constrained")
    print("The largest change in loss from replacing one row. Each is a lower bound on the worst.")
    print(f"As m goes from {sizes[0]} to {sizes[-1]}, at lam = 1:")
    show(left, "m", sizes, measure([(1.0, m) for m in sizes], n_refits))
    print(f"As lam goes from 1 to {lams[-1]:g}, at m = 101:")
    show(right, "lam", lams, measure([(lam, 101) for lam in lams], n_refits))
    left.set(title="lam = 1", ylabel="largest change in absolute error")
    right.set(title="m = 101")
    figure.legend(*left.get_legend_handles_labels(), loc="outside right center")
    figure.savefig("stability_law.png")
    print("Saved stability_law.png")


if __name__ == "__main__":
    main()
