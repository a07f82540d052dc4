"""Time and memory against scikit-learn, himalaya and scikit-learn-intelex, as Markdown tables.

Run `python benchmarks/speed all`, or name some tables, on Linux and with the `bench` extra.
"""

import argparse
import sys

import jobs
import numpy as np
from jobs import run
from workloads import LAGS, NAMES, kp_series, load, load_sparse

AGREEMENT = 1e-6
GAP = 1e-4


def difference(ours, peer):
    return np.abs(ours.predictions - peer.predictions).max()


def ridge(workload):
    X, y = load(workload, 10_000)
    ours, peer = (run(jobs.ridge, library, X, y, 1e-4) for library in ("ours", "sklearn"))
    # himalaya gets the loosest tolerance at which it agrees with KernelRidge.
    for tol in 10.0 ** -np.arange(3, 12):
        himalaya = run(jobs.ridge, "himalaya", X, y, 1e-4, tol)
        if difference(himalaya, peer) <= AGREEMENT:
            break
    certified = run(jobs.certified_ridge, X, y, 1e-4)
    yield {
        "ours, s": ours.seconds,
        "KernelRidge, s": peer.seconds,
        "speed-up": peer.seconds / ours.seconds,
        "with certificate, s": certified.seconds,
        "its speed-up": peer.seconds / certified.seconds,
        "himalaya, s": himalaya.seconds,
        "speed-up on it": himalaya.seconds / ours.seconds,
        "peak, MB": round(ours.peak),
        "KernelRidge's, MB": round(peer.peak),
        "difference": difference(ours, peer),
    }


def any_lambda(workload):
    for n_rows in 2000, 4000, 10_000:
        X, y = load(workload, n_rows)
        for lam in (1e-2, 1e-6, 1e-9) if n_rows < 10_000 else (1e-6, 1e-9):
            ours, peer = (run(jobs.ridge, library, X, y, lam) for library in ("ours", "sklearn"))
            yield {
                "rows": n_rows,
                "λ": lam,
                "ours, s": ours.seconds,
                "KernelRidge, s": peer.seconds,
                "speed-up": peer.seconds / ours.seconds,
                "difference": difference(ours, peer),
            }


def large(workload):
    for n_rows in 20_000, 50_000:
        ours = run(jobs.ridge, "ours", *load(workload, n_rows), 1e-4)
        yield {"rows": n_rows, "s": ours.seconds, "peak, MB": round(ours.peak), "gap": ours.gap}


def whole_series(workload):
    X, y = load(workload, len(kp_series()) - 4, lags=4)
    fit, one_pass = run(jobs.ridge_in_passes, X, y, 1e-4)
    yield {
        "rows": len(X),
        "distinct": len(np.unique(X, axis=0)),
        "fit, s": fit.seconds,
        "one pass, s": one_pass.seconds,
        "passes": fit.seconds / one_pass.seconds,
        "added, MB": round(fit.added),
        "gap": fit.gap,
    }


def search(workload):
    X, y = load(workload, 3000)
    lams = np.logspace(-6, 0, 20)
    ours, peer = (run(jobs.search, library, X, y, lams) for library in ("ours", "sklearn"))
    yield {
        "ours, s": ours.seconds,
        "GridSearchCV, s": peer.seconds,
        "speed-up": peer.seconds / ours.seconds,
        "difference in scores": np.abs(ours.scores - peer.scores).max(),
    }


def intelex_at_equal_gap(X, y, C):
    """Return its fit at the loosest tolerance, in steps of two, that reaches our gap."""
    tol = 2e-3 if C < 1 else 1e-3 if C < 10 else 5e-4
    while (peer := run(jobs.svr_fit, "intelex", X, y, C, tol)).gap > GAP:
        tol /= 2
    # The gap is about proportional to the tolerance.
    while (
        peer.gap < GAP / 2 and (looser := run(jobs.svr_fit, "intelex", X, y, C, 2 * tol)).gap <= GAP
    ):
        peer, tol = looser, 2 * tol
    return peer


def svr(workload):
    for n_rows in 5000, 20_000:
        X, y = load(workload, n_rows)
        for C in 0.1, 1, 10:
            ours, peer = run(jobs.svr_fit, "ours", X, y, C), intelex_at_equal_gap(X, y, C)
            yield {
                "rows": n_rows,
                "C": C,
                "ours, s": ours.seconds,
                "intelex, s": peer.seconds,
                "speed-up": peer.seconds / ours.seconds,
                "gap": ours.gap,
                "its gap": peer.gap,
                "peak, MB": round(ours.peak),
                "its peak, MB": round(peer.peak),
            }


def small(workload):
    for n_rows in 300, 1000:
        X, y = load(workload, n_rows)
        for epsilon in jobs.EPSILON, 0.1, None:
            for C, ours, peer in run(jobs.small_fits, X, y, epsilon):
                yield {
                    "model": "SVC" if epsilon is None else f"SVR, ε = {epsilon}",
                    "rows": n_rows,
                    "C": C,
                    "ours, ms": 1000 * ours.seconds,
                    "scikit-learn, ms": 1000 * peer.seconds,
                    "speed-up": peer.seconds / ours.seconds,
                }


def predict(workload):
    X, y = load(workload, 40_000)
    data = X[:20_000], y[:20_000], X[20_000:]
    ours, peer = (run(jobs.svr_predict, library, *data) for library in ("ours", "intelex"))
    yield {
        "ours, s": ours.seconds,
        "intelex, s": peer.seconds,
        "speed-up": peer.seconds / ours.seconds,
        "added, MB": round(ours.added),
    }


def one_row(workload):
    for features in LAGS, 1000:
        for model in "svr", "ridge":
            ours, peer = run(jobs.one_row, model, *load(workload, 2000, features))
            yield {
                "model": model,
                "features": features,
                "ours, µs": round(ours * 1e6),
                "scikit-learn, µs": round(peer * 1e6),
                "speed-up": peer / ours,
            }


def sparse(workload):
    for columns in 200, 20_000:
        for model in "svr", "ridge":
            data = load_sparse(workload, 3000, columns)
            ours, peer = run(jobs.fit_and_predict, model, *data, 1 / LAGS)
            yield {
                "model": model,
                "columns": columns,
                "fit, s": ours[0],
                "speed-up": peer[0] / ours[0],
                "predict, s": ours[1],
                "its speed-up": peer[1] / ours[1],
            }


def nystrom(workload):
    if workload == "kp":
        all_rows = len(kp_series()) - LAGS
        cases, memory = [("ridge", all_rows), ("svr", all_rows)], 216
    else:
        cases, memory = [("ridge", n_rows) for n_rows in (100_000, 300_000, 1_000_000)], 24
    for model, n_rows in cases:
        fit, pac_bayes, sequential = run(jobs.nystrom, model, *load(workload, n_rows), 1e-4, memory)
        floor = run(jobs.dsyrk_alone, n_rows).seconds if model == "ridge" else None
        yield {
            "model": model,
            "rows": n_rows,
            "fit, s": fit.seconds,
            "÷ dsyrk": floor and fit.seconds / floor,
            "added, MB": round(fit.added),
            "training error": fit.error,
            "PAC-Bayes": pac_bayes.bound,
            "its s": pac_bayes.seconds,
            "its MB": round(pac_bayes.added),
            "sequential": sequential and sequential.bound,
            "s with fits": sequential and sequential.seconds,
            "MB with fits": sequential and round(sequential.added),
        }


def certificate(workload):
    for model in "ridge", "svr":
        for n_rows in 2000, 5000:
            peer, ours = run(jobs.certificate, model, *load(workload, n_rows), 1e-4)
            yield {
                "model": model,
                "rows": n_rows,
                "certificate, s": ours.seconds,
                "scikit-learn's fit, s": peer.seconds,
                "ratio": ours.seconds / peer.seconds,
            }


TABLES = {
    table.__name__.replace("_", "-"): table
    for table in (
        ridge,
        any_lambda,
        large,
        whole_series,
        search,
        svr,
        small,
        predict,
        one_row,
        sparse,
        nystrom,
        certificate,
    )
}


def cell(value):
    if isinstance(value, float):
        return f"{value:.0e}" if abs(value) < 1e-3 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else value or "–"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=[*TABLES, "all"])
    parser.add_argument("--workload", choices=NAMES, help="default: both")
    arguments = parser.parse_args()
    for name in TABLES if "all" in arguments.tables else arguments.tables:
        print(f"\n## {name}\n")
        workloads = [arguments.workload] if arguments.workload else NAMES
        rows = ({"workload": w, **row} for w in workloads for row in TABLES[name](w))
        for index, row in enumerate(rows):
            if index == 0:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            print(f"| {' | '.join(map(cell, row.values()))} |", flush=True)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
    main()
