"""How often each certificate falls below the true risk, beside a control that must fail.

Unless a case names another mistake, the control certifies the same fits while wrongly declaring
IID(). For the horizon, it certifies the stationary risk instead of that of the next rows.
"""

import argparse
import sys
from dataclasses import dataclass, field

import numpy as np
from _controls import (
    early_step_sees_all_rows,
    false_independence,
    no_transfer_term,
    references_see_later_rows,
    unbalanced_phases,
)
from _processes import PROCESSES, CycleWithHoles, RepeatedCoin, RepeatedNoise
from joblib import Parallel, delayed
from scipy.stats import binomtest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import DecisionTreeRegressor

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedPerceptron,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    EarlyFit,
    certify,
)
from sklearn_stability.losses import make_loss

DELTA, EPSILON, THRESHOLD, HORIZON = 0.05, 0.05, 0.55, 10
PERCEPTRON = "mistakes, perceptron"
# The choice of the centre has a study of its own, in coverage_centre.py.
SHARED = {"kernel": "rbf", "y_range": (0, 1), "center": 0.5}


@dataclass(frozen=True)
class Case:
    method: str
    n_rows: int
    build: object
    classifier: bool = False
    processes: dict = field(default_factory=lambda: PROCESSES)
    control: object = false_independence
    loss: str = "absolute_error"
    #: A function from the targets to sample weights.
    weigh: object = None


def _sequential(gamma):
    # On a continuous feature, one neighbour memorises. On a constant one, it is a constant.
    return CertifiedRegressor(KNeighborsRegressor(1 if gamma > 1 else 100), y_range=(0, 1))


def _ridge(gamma, **options):
    return CertifiedKernelRidge(lam=1e-3, gamma=gamma, **SHARED, **options)


def _nystrom(gamma):
    return _ridge(gamma, n_components=10)


def _svr(gamma, **options):
    return CertifiedSVR(lam=1e-2, gamma=gamma, epsilon=EPSILON, **SHARED, **options)


def _tree(gamma):
    return CertifiedRegressor(DecisionTreeRegressor(max_depth=1), y_range=(0, 1))


def _behind_encoder(build):
    # The encoder replaces each value of the feature that it has seen by that row's target.
    encoder = TargetEncoder(target_type="continuous", smooth=0.0)
    return lambda gamma: make_pipeline(EarlyFit(encoder, train_size=0.15), build(1.0))


_COIN = {"coin repeated 50 times": RepeatedCoin(50)}
_SHORT_COIN = {"repeated coin": PROCESSES["repeated coin"]}
_NOISE = {"noise repeated twice": RepeatedNoise(2)}
_EARLY = {"processes": _NOISE, "control": early_step_sees_all_rows}
# The references ignore the weights, so they do well while the model is pulled far away.
_WEIGHTED = {"processes": _SHORT_COIN, "control": no_transfer_term, "weigh": lambda y: y**8}
_SEASONS = {"processes": {"cycle with holes": CycleWithHoles()}, "control": unbalanced_phases}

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
    "transfer, ridge": Case("transfer", 1000, _ridge, processes=_COIN),
    "transfer, ridge, squared error": Case(
        "transfer", 1000, _ridge, processes=_COIN, loss="squared_error"
    ),
    "transfer, SVR": Case("transfer", 1000, _svr, processes=_COIN),
    "transfer, SVR, free intercept": Case(
        "transfer", 1000, lambda g: _svr(g, intercept="free"), processes=_COIN
    ),
    "transfer, SVC": Case(
        "transfer", 1000, lambda g: CertifiedSVC(lam=1e-2, gamma=g), True, _SHORT_COIN
    ),
    "transfer, Nyström ridge": Case(
        "transfer",
        4000,
        _nystrom,
        processes=_COIN | {name: PROCESSES[name] for name in ("sticky chain", "squashed AR(1)")},
    ),
    "transfer, memorising ridge": Case(
        "transfer", 300, _ridge, processes=_NOISE, control=references_see_later_rows
    ),
    "transfer, weighted ridge": Case("transfer", 4000, _nystrom, **_WEIGHTED),
    "transfer, weighted ridge, squared error": Case(
        "transfer", 4000, _nystrom, loss="squared_error", **_WEIGHTED
    ),
    "early fit, transfer": Case("transfer", 2000, _behind_encoder(_nystrom), **_EARLY),
    "early fit, pac_bayes": Case("pac_bayes", 2000, _behind_encoder(_nystrom), **_EARLY),
    "early fit, sequential": Case("sequential", 2000, _behind_encoder(_tree), **_EARLY),
    "periodic, transfer": Case("transfer", 4000, _nystrom, **_SEASONS),
    "periodic, pac_bayes": Case("pac_bayes", 4000, _nystrom, **_SEASONS),
    "periodic, sequential": Case("sequential", 4000, _tree, **_SEASONS),
}


def run_once(case, process, seed, loss=None):
    """Return rows of (true risk, bound, whether the control missed): long run, then horizon."""
    X, y = process.sample(np.random.default_rng(seed), case.n_rows)
    if case.method != "sequential" and case.classifier and np.ptp(y) == 0:
        return None  # with one class there is no fit, and so no claim
    y = y > THRESHOLD if case.classifier else y
    weights = {"sample_weight": case.weigh(y)} if case.weigh else {}
    model = case.build(process.gamma).fit(X, y, **weights)
    cost = None if case.classifier else make_loss(loss or case.loss, EPSILON)

    def risk(model, law):
        return law.error_rate(model, THRESHOLD) if case.classifier else law.risk(model, cost)

    def certified(model, mixing, window=None):
        return certify(model, DELTA, mixing, loss=cost, method=case.method, window=window)

    law, declared = process.law(), certified(model, process.mixing).value
    control, claimed = case.control(model, X, y, process.mixing, certified)
    rows = [(risk(model, law), declared, claimed < risk(control, law))]
    if hasattr(process, "law_of_next"):
        soon = risk(model, process.law_of_next(X, HORIZON))
        rows.append((soon, certified(model, process.mixing, HORIZON).value, declared < soon))
    return rows


def run(case, process, runs, loss=None, n_jobs=None):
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
    parser.add_argument("--loss", help="replaces each regression case's own loss")
    parser.add_argument(
        "--cases", nargs="+", default=[""], metavar="START", help="how their names start"
    )
    parser.add_argument("--jobs", type=int, default=None)
    options = parser.parse_args()
    starts = tuple(options.cases)
    for start in starts:
        if not any(name.startswith(start) for name in (*CASES, PERCEPTRON)):
            parser.error(
                f"No case starts with {start!r}. They are: {'; '.join([*CASES, PERCEPTRON])}."
            )
    print("| method, model | process | median risk | median bound | misses | control's misses |")
    print("|---|---|---|---|---|---|")
    failed = False
    for case_name, case in CASES.items():
        if not case_name.startswith(starts):
            continue
        for name, process in case.processes.items():
            results = run(case, process, options.runs, options.loss, options.jobs)
            for label, (risk, bound, control_missed) in zip(
                (name, f"{name}, next {HORIZON} rows"), results, strict=False
            ):
                failed |= misses_too_often(bound < risk)
                print(
                    f"| {case_name} | {label} | {np.median(risk):.3f} | {np.median(bound):.3f} "
                    f"| {np.mean(bound < risk):.1%} | {np.mean(control_missed):.1%} |",
                    flush=True,
                )
    for name, process in PROCESSES.items() if PERCEPTRON.startswith(starts) else ():
        mistakes, bound = np.transpose([perceptron_once(process, s) for s in range(options.runs)])
        failed |= np.any(bound < mistakes)
        print(
            f"| {PERCEPTRON} | {name} | {np.median(mistakes):.0f} | {np.median(bound):.0f} "
            f"| {np.mean(bound < mistakes):.1%} | |"
        )
    raise SystemExit("A miss rate is significantly above δ." if failed else 0)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
    main()
