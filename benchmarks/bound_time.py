"""Seconds for the φ and β stability bounds at a million rows, each with its searches."""

import sys
import timeit
from functools import partial

from sklearn_stability.bounds import beta_mixing_bound, phi_mixing_bound
from sklearn_stability.mixing import (
    IID,
    AlgebraicMixing,
    ExponentialMixing,
    GaussianARMixing,
    MarkovMixing,
    MDependent,
)

RATES = {
    "independent": IID(),
    "216-dependent": MDependent(216),
    "exp(−k/2)": ExponentialMixing(1, 0.5, kind="phi"),
    "1/k²": AlgebraicMixing(1, 2, kind="phi"),
    "1/√k": AlgebraicMixing(1, 0.5, kind="phi"),
    "a chain that stays with probability 0.999": MarkovMixing([[0.999, 0.001], [0.001, 0.999]]),
    "AR(1), 0.99": GaussianARMixing([0.99]),
    "AR(24), 0.5 at lag 1 and 0.45 at lag 24": GaussianARMixing([0.5, *[0] * 22, 0.45]),
}

sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
for name, rate in RATES.items():
    seconds = [
        min(timeit.repeat(partial(bound, 0.0, 1e-6, 1.0, 10**6, 0.05, rate), number=1, repeat=5))
        for bound in (phi_mixing_bound, beta_mixing_bound)
    ]
    print(f"| {name} | {seconds[0]:.3f} | {seconds[1]:.3f} |")
