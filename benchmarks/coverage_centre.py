"""How often a bound misses when the centre is picked by looking at y, beside a control.

The targets are fair coins, and the model is all but constant, so only its centre adapts to the
rows. The control adds the midpoint's margin to the training error at the centre that was picked.
A second comparison declares that centre with `center=`, which skips only its share of δ.
"""

import argparse
import sys

import numpy as np
from coverage_study import DELTA, misses_too_often
from sklearn.base import clone

from sklearn_stability import CertifiedKernelRidge, CertifiedSVR
from sklearn_stability.mixing import IID

SHARED = {"kernel": "rbf", "gamma": 1.0, "lam": 1e6, "y_range": (0, 1)}
CASES = {"SVR": CertifiedSVR(epsilon=0, **SHARED), "ridge": CertifiedKernelRidge(**SHARED)}
#: The mean absolute error of any constant in [0, 1].
RISK = 0.5


def run_once(model, seed, n_rows=101):
    """Return the bound, the bound at the full δ, and the control's bound."""
    X, y = np.zeros((n_rows, 1)), np.random.default_rng(seed).integers(2, size=n_rows)

    def certificate(center):
        fitted = clone(model).set_params(center=center).fit(X, y)
        return fitted.certificate(DELTA, IID(), loss="absolute_error", method="stability")

    chosen, midpoint = certificate(None), certificate(0.5)
    control = chosen.empirical_risk + midpoint.value - midpoint.empirical_risk
    return chosen.value, certificate(chosen.parameters["centre"]).value, control


def run(model, runs):
    """Return an array of shape (3, runs), as `run_once` lays it out."""
    return np.transpose([run_once(model, seed) for seed in range(runs)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print("| model | risk | median bound | misses | misses at the full δ | control's misses |")
    print("|---|---|---|---|---|---|")
    failed = False
    for name, model in CASES.items():
        bounds = run(model, runs)
        failed |= misses_too_often(bounds[0] < RISK)
        rates = " | ".join(f"{rate:.1%}" for rate in (bounds < RISK).mean(axis=1))
        print(f"| {name} | {RISK:.3f} | {np.median(bounds[0]):.3f} | {rates} |", flush=True)
    raise SystemExit("A miss rate is significantly above δ." if failed else 0)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
    main()
