"""False alarms and power of the assumption checks, and the accuracy of the estimated rates.

python benchmarks/diagnostics.py [--runs 150] [--only TEXT] [--data DIR]
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from _series import SOURCES, load_rows
from scipy.signal import lfilter
from scipy.special import ndtr
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    check_assumptions,
    estimate_mixing,
    make_lagged,
)
from sklearn_stability.mixing import IID, GaussianARMixing, MarkovMixing, MDependent


def repeated_flips(random, n, q, chance=0.5):
    """Its mean has the largest variance that MDependent(q - 1) allows."""
    flips = (random.random(n // q + 2) < chance).repeat(q)
    return flips[random.integers(q) :][:n].astype(float)


def moving_average(random, n, q):
    return ndtr(np.convolve(random.normal(size=n + q - 1), np.ones(q), "valid") / np.sqrt(q))


def autoregression(random, n, a):
    return ndtr(lfilter([np.sqrt(1 - a * a)], [1, -a], random.normal(size=n + 1000))[1000:])


def chain(random, n, up, down):
    """Two states. Its covariances equal β/2 exactly, so it sits on the edge of its rate."""
    first = int(random.random() < up / (up + down))
    states = (first + np.arange(n)) % 2
    stays = np.minimum(random.geometric(np.where(states, down, up)), n)
    needed = np.searchsorted(np.cumsum(stays), n) + 1
    return states[:needed].repeat(stays[:needed])[:n].astype(float)


def chain_case(up, down):
    return partial(chain, up=up, down=down), MarkovMixing([[1 - up, up], [down, 1 - down]])


def distorted(random, n, shift=0.0, swing=0.0, period=24):
    t = np.arange(n)
    extra = shift * (t > 0.6 * n) + swing * np.sin(2 * np.pi * t / period)
    return 0.2 + 0.6 * moving_average(random, n, 5) + extra


def seasonal(random, n, process, period=24):
    """Its mean and its spread both follow the period."""
    wave = np.sin(2 * np.pi * np.arange(n) / period)
    return 0.5 + 0.25 * wave + (0.3 + 0.15 * wave) * (process(random, n) - 0.5)


def seasonal_events(random, n):
    """Nearly all of the variance lies in one phase."""
    return (random.random(n) < np.where(np.arange(n) % 24, 0.01, 0.5)).astype(float)


def seasonal_case(process, mixing, period=24):
    return partial(seasonal, process=process, period=period), mixing.periodic(period)


TRUE = {
    "independent": (partial(moving_average, q=1), IID()),
    "rare events, 1%": (partial(repeated_flips, q=1, chance=0.01), IID()),
    "flips repeated 5 times": (partial(repeated_flips, q=5), MDependent(4)),
    "flips repeated 24 times": (partial(repeated_flips, q=24), MDependent(23)),
    "5% events repeated 10 times": (partial(repeated_flips, q=10, chance=0.05), MDependent(9)),
    "moving average of 10": (partial(moving_average, q=10), MDependent(9)),
    "AR(1), 0.9": (partial(autoregression, a=0.9), GaussianARMixing([0.9])),
    "chain that stays, 0.95": chain_case(0.05, 0.05),
    "chain that alternates, 0.9": chain_case(0.9, 0.9),
    "chain with a rare state": chain_case(0.005, 0.1),
    "period 24, independent": seasonal_case(partial(moving_average, q=1), IID()),
    "period 60, independent": seasonal_case(partial(moving_average, q=1), IID(), 60),
    "period 24, flips repeated 5 times": seasonal_case(partial(repeated_flips, q=5), MDependent(4)),
    "period 7, flips repeated 24 times": seasonal_case(
        partial(repeated_flips, q=24), MDependent(23), 7
    ),
    "period 24, events mostly in one phase": (seasonal_events, IID().periodic(24)),
}
FALSE = {
    "AR(1), 0.3, declared independent": (partial(autoregression, a=0.3), IID()),
    "flips repeated 24 times, declared 5": (partial(repeated_flips, q=24), MDependent(4)),
    "shift of 0.6 standard deviations": (partial(distorted, shift=0.1), MDependent(4)),
    "cycle of 0.6 standard deviations": (partial(distorted, swing=0.1), MDependent(4)),
    "period 24, AR(1), 0.3, declared independent": seasonal_case(
        partial(autoregression, a=0.3), IID()
    ),
    "period 24, with that shift": seasonal_case(partial(distorted, shift=0.1), MDependent(4)),
    "period 24, with that cycle every 168": seasonal_case(
        partial(distorted, swing=0.1, period=168), MDependent(4)
    ),
}


def alarm_rate(process, mixing, n, runs, with_lags):
    """Take the three kinds of model in turn."""
    random, alarms = np.random.default_rng(n), 0
    for run in range(runs):
        X, y = make_lagged(process(random, n + 1), 1)
        model = CertifiedRegressor(Ridge(), y_range=(0, 1))
        if run % 3 == 1:
            model = CertifiedKernelRidge(x_norm_max=1, intercept="penalized", y_range=(0, 1))
        elif run % 3 == 2 and np.ptp(y[: n // 4] // 0.5):
            model, y = CertifiedClassifier(DecisionTreeClassifier(max_depth=2)), y > 0.5
        # With a feature of pure noise, no window loosens the rate.
        unrelated = run % 2 == 0 or not with_lags
        X, rate = (random.random(X.shape), mixing) if unrelated else (X, mixing.windowed(1))
        method = "best"
        if isinstance(model, CertifiedKernelRidge):
            method = "stability" if mixing.period == 1 else "pac_bayes"
        alarms += check_assumptions(model.fit(X, y), X, y, 0.05, rate, method=method).refuted
    return alarms / runs


def study_alarms(runs, only, sizes=(500, 5000)):
    print(f"Share of {runs} runs with any alarm, at {sizes} rows")
    for name, (process, mixing) in (TRUE | FALSE).items():
        if only not in name:
            continue
        rates = " | ".join(
            f"{alarm_rate(process, mixing, n, runs, name in TRUE):.1%}" for n in sizes
        )
        print(f"| {name} | {'yes' if name in TRUE else 'no'} | {rates} |", flush=True)


def study_estimates(n=20_000, lags=(1, 5, 20)):
    print(f"β at lags {lags}, from {n} values: known, gaussian_ar, markov, histogram")
    for name in ("AR(1), 0.9", "chain that stays, 0.95", "independent"):
        process, mixing = TRUE[name]
        series = process(np.random.default_rng(0), n)
        rates = [estimate_mixing(series, m) for m in ("gaussian_ar", "markov", "histogram")]
        cells = [", ".join(f"{b:.3f}" for b in rate.beta(lags)) for rate in [mixing, *rates]]
        print(f"| {name} | {' | '.join(cells)} |")


def study_real(folder):
    for name in SOURCES:
        X, y, mixing = load_rows(folder, name)
        model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, y)
        rates = [mixing, IID()] if name == "kp" else [mixing]
        if name in ("ewr_humidity", "bike_humidity", "bike_counts", "traffic"):
            rates += [mixing.periodic("1D"), mixing.periodic("7D")]
        for rate in rates:
            print(f"\n{name}, {rate}\n{check_assumptions(model, X, y, 0.05, rate)}")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would refuse the Greek letters
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--runs", type=int, default=150)
    arguments.add_argument("--data", type=Path, help="folder with the CSV files of the real series")
    arguments.add_argument(
        "--only", default="", help="simulate the processes with this in their name"
    )
    options = arguments.parse_args()
    if options.data:
        study_real(options.data)
    study_estimates()
    study_alarms(options.runs, options.only)
