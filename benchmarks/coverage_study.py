"""How often each certificate falls below the true risk, beside a control that must fail.

The control certifies the same fits while wrongly declaring IID(). For the horizon, it certifies the
stationary risk instead of that of the next rows.
"""

import argparse
import sys
from dataclasses import dataclass, field

import numpy as np
from _processes import PROCESSES, RepeatedCoin, RepeatedNoise
from joblib import Parallel, delayed
from scipy.stats import binomtest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedPerceptron,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
)
from sklearn_stability.losses import make_loss
from sklearn_stability.mixing import IID

DELTA, EPSILON, THRESHOLD, HORIZON = 0.05, 0.05, 0.55, 10
SHARED = {"kernel": "rbf", "y_range": (0, 1)}


@dataclass(frozen=True)
class Case:
    method: str
    n_rows: int
    build: object
    classifier: bool = False
    processes: dict = field(default_factory=lambda: PROCESSES)


def _sequential(gamma):
    # On a continuous feature, one neighbour memorises. On a constant one, it is a constant.
    return CertifiedRegressor(KNeighborsRegressor(1 if gamma > 1 else 100), y_range=(0, 1))


# The stability methods get a large λ, since only there are they tight enough to be at risk.
CASES = {
    "stability, SVR": Case(
        "stability", 1000, lambda g: CertifiedSVR(lam=20, gamma=g, epsilon=EPSILON, **SHARED)
    ),
    "leave_block_out, ridge": Case(
        "leave_block_out", 300, lambda g: CertifiedKernelRidge(lam=20, gamma=g, **SHARED)
    ),
    "pac_bayes, ridge": Case(
        "pac_bayes", 1000, lambda g: CertifiedKernelRidge(lam=1e-3, gamma=g, **SHARED)
    ),
    # With more rows the bound is far below the cap, so that covering means something.
    "pac_bayes, Nyström ridge": Case(
        "pac_bayes",
        8000,
        lambda g: CertifiedKernelRidge(lam=1e-3, gamma=g, n_components=10, **SHARED),
        processes={
            "coin repeated 50 times": RepeatedCoin(50),
            "sticky chain": PROCESSES["sticky chain"],
        },
    ),
    "sequential, neighbours": Case("sequential", 2000, _sequential),
    "stability, SVC": Case(
        "stability",
        4000,
        lambda g: CertifiedSVC(lam=1, gamma=g, margin=0.1 if g > 1 else 0.2, intercept="none"),
        True,
        # On the usual processes this bound is above 1, where coverage would test nothing.
        {"coin repeated twice": RepeatedCoin(2), "noise repeated 800 times": RepeatedNoise(800)},
    ),
    "sequential, classifier": Case(
        "sequential", 2000, lambda g: CertifiedClassifier(KNeighborsClassifier(1)), True
    ),
    "sequential, vote of 3": Case(
        "sequential", 2000, lambda g: CertifiedClassifier(KNeighborsClassifier(1), cv=3), True
    ),
}


def run_once(case, process, seed, loss="absolute_error"):
    """Return rows of (true risk, bound, control's bound): stationary, then for the horizon."""
    X, y = process.sample(np.random.default_rng(seed), case.n_rows)
    if case.method == "stability" and case.classifier and np.ptp(y) == 0:
        return None  # with one class there is no fit, and so no claim
    model = case.build(process.gamma).fit(X, y > THRESHOLD if case.classifier else y)
    cost = None if case.classifier else make_loss(loss, EPSILON)

    def risk(law):
        return law.error_rate(model, THRESHOLD) if case.classifier else law.risk(model, cost)

    def bound(mixing, horizon=None):
        options = {"loss": cost, "method": case.method, "horizon": horizon}
        return model.certificate(DELTA, mixing, **options).value

    declared = bound(process.mixing)
    rows = [(risk(process.law()), declared, bound(IID()))]
    if hasattr(process, "law_of_next"):
        rows.append(
            (risk(process.law_of_next(X, HORIZON)), bound(process.mixing, HORIZON), declared)
        )
    return rows


def run(case, process, runs, loss="absolute_error", n_jobs=None):
    """Return an array of shape (1 or 2, 3, runs), as `run_once` lays it out."""
    tasks = (delayed(run_once)(case, process, seed, loss) for seed in range(runs))
    return np.array([rows for rows in Parallel(n_jobs)(tasks) if rows]).transpose(1, 2, 0)


def perceptron_once(process, seed, n_rows=200):
    """Return the mistakes and their bound, which holds for every sequence and needs no rate."""
    X, y = process.sample(np.random.default_rng(seed), n_rows)
    model = CertifiedPerceptron(gamma=process.gamma)
    model.partial_fit(X, y > THRESHOLD, classes=[False, True])
    return model.n_mistakes_, model.mistake_bound()


def misses_too_often(missed, level=0.01):
    return binomtest(int(missed.sum()), len(missed), DELTA, alternative="greater").pvalue < level


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--loss", default="absolute_error")
    parser.add_argument("--jobs", type=int, default=None)
    options = parser.parse_args()
    print("| method, model | process | median risk | median bound | misses | control's misses |")
    print("|---|---|---|---|---|---|")
    failed = False
    for case_name, case in CASES.items():
        for name, process in case.processes.items():
            results = run(case, process, options.runs, options.loss, options.jobs)
            for label, (risk, bound, control) in zip(
                (name, f"{name}, next {HORIZON} rows"), results, strict=False
            ):
                failed |= misses_too_often(bound < risk)
                print(
                    f"| {case_name} | {label} | {np.median(risk):.3f} | {np.median(bound):.3f} "
                    f"| {np.mean(bound < risk):.1%} | {np.mean(control < risk):.1%} |",
                    flush=True,
                )
    for name, process in PROCESSES.items():
        mistakes, bound = np.transpose([perceptron_once(process, s) for s in range(options.runs)])
        failed |= np.any(bound < mistakes)
        print(
            f"| mistakes, perceptron | {name} | {np.median(mistakes):.0f} | {np.median(bound):.0f} "
            f"| {np.mean(bound < mistakes):.1%} | |"
        )
    raise SystemExit("A miss rate is significantly above δ." if failed else 0)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
    main()
