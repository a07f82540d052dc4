"""How often the answers from a record of forecasts are wrong, each beside a control that must fail.

The gain and the monitor are looked at after every step, and one wrong look makes a run a miss.
"""

import argparse
import sys

import numpy as np
from coverage_study import DELTA, misses_too_often
from scipy.stats import norm

from sklearn_stability.bounds import alarm_evidence, gain_path, long_run_bound, window_limits
from sklearn_stability.mixing import IID, MDependent

LAG, GAIN_STEPS, YEAR, LIMIT_DELTA = 10, 500, 365, 0.1


def repeated(draw, n_steps, times=LAG):
    """Return draws that are each repeated: the worst case for that lag."""
    return np.repeat(draw(size=n_steps // times + 1), times)[:n_steps]


def overlapping(rng, n_steps, horizon=LAG):
    """Return standard normal errors of a random walk's forecasts, `horizon` steps ahead."""
    shocks = rng.normal(size=n_steps + horizon - 1)
    return np.convolve(shocks, np.ones(horizon), "valid") / np.sqrt(horizon)


def drift(n_steps):
    """Return one slow wave between −1 and 1, which moves only between repeats."""
    return np.sin(2 * np.pi * (np.arange(n_steps) // LAG) * LAG / n_steps)


def mirrored(actuals, forecasts):
    """Return the gains of forecasts over their negatives, their reach, and their expectation.

    That is 0 for actuals that are symmetric about 0.
    """
    reach = 2 * np.abs(forecasts)
    gains = np.abs(actuals + forecasts) - np.abs(actuals - forecasts)
    return gains, reach, np.zeros(len(gains))


def drifting_gains(rng):
    means = 0.3 * drift(GAIN_STEPS)
    wins = repeated(rng.random, GAIN_STEPS) < (1 + means) / 2
    return 2.0 * wins - 1, np.ones(GAIN_STEPS), means


def heavy_gains(rng):
    return mirrored(repeated(rng.standard_cauchy, GAIN_STEPS), 1 + rng.pareto(1.5, GAIN_STEPS))


def overlapping_gains(rng):
    return mirrored(overlapping(rng, GAIN_STEPS), np.full(GAIN_STEPS, 0.5))


def gain_misses(process):
    def misses(rng):
        gains, reach, means = process(rng)
        truth = np.cumsum(means) / np.arange(1, len(means) + 1)
        return [np.any(gain_path(gains, -reach, reach, DELTA, lag) > truth) for lag in (LAG, 1)]

    return misses


def independent_gain_misses(rng):
    """The control is a one-sided t-test that is repeated after every step from the 30th."""
    gains, reach, _ = mirrored(rng.normal(size=GAIN_STEPS), np.full(GAIN_STEPS, 0.5))
    counts = np.arange(1, GAIN_STEPS + 1)
    mean, square = (np.cumsum(gains**power)[29:] / counts[29:] for power in (1, 2))
    tested = mean - norm.isf(DELTA) * np.sqrt((square - mean**2) / (counts[29:] - 1))
    return np.any(gain_path(gains, -reach, reach, DELTA, 1) > 0), np.any(tested > 0)


def drifting_losses(rng):
    return repeated(rng.exponential, YEAR) * (0.95 + 0.05 * drift(YEAR))


def heavy_losses(rng):
    return repeated(lambda size: rng.pareto(1.5, size) + 1, YEAR) / 3


def overlapping_losses(rng):
    return overlapping(rng, YEAR) ** 2


def false_alarms(process):
    """Each process has an expected loss of at most 1, given the steps LAG or more before."""

    def misses(rng):
        losses = process(rng)
        return [alarm_evidence(losses, 1, lag)[0].max() >= YEAR / DELTA for lag in (LAG, 1)]

    return misses


def breached(scores, limits):
    given = ~np.isnan(limits[:-1])
    return np.mean(scores[given] > limits[:-1][given])


def heavy_breaches(rng):
    """The control is the largest of the last four scores."""
    scores = rng.pareto(1.5, 200)
    hasty = np.lib.stride_tricks.sliding_window_view(scores, 4).max(axis=1)
    limits = window_limits(scores, LIMIT_DELTA, dependence=0).order_statistics
    return breached(scores, limits), breached(scores[4:], hasty)


def spell_breaches(rng):
    """Scores creep up through spells of 20 windows. The control declares them independent."""
    start = rng.integers(20)
    scores = (repeated(rng.random, 320, 20) + 1e-6 * (np.arange(320) % 20))[start : start + 300]
    return [
        breached(scores, window_limits(scores, LIMIT_DELTA, dependence=memory).order_statistics)
        for memory in (19, 0)
    ]


def rising_breaches(unscored):
    """The errors triple over 200 windows. The control has no debt."""

    def misses(rng):
        scores = np.linspace(1, 3, 200) * np.abs(rng.normal(size=(200, 168))).mean(axis=1)
        result = window_limits(scores, LIMIT_DELTA, unscored=unscored)
        return breached(scores, result.limits), breached(scores, result.order_statistics)

    return misses


def coin_misses(rng):
    losses = repeated(rng.random, 2000, 20) < 0.2
    return [long_run_bound(losses, 1, DELTA, rate).value < 0.2 for rate in (MDependent(19), IID())]


def capped_misses(rng):
    """Only forecasts that are too low cost anything, and at most 1."""
    losses = np.clip(overlapping(rng, 2000, 50), 0, 1)
    risk = norm.pdf(0) - norm.pdf(1) + norm.sf(1)
    rates = MDependent(49), IID()
    return [long_run_bound(losses, 1, DELTA, rate).value < risk for rate in rates]


def seasonal_misses(rng):
    """A calm and a wild step alternate, and three wild steps in four go unrecorded."""
    times = np.flatnonzero((np.arange(2000) % 2 == 0) | (rng.random(2000) < 0.25))
    losses = rng.random(len(times)) < np.where(times % 2, 0.5, 0.1)
    rates = IID().periodic(2), IID()
    return [long_run_bound(losses, 1, DELTA, rate, phases=times).value < 0.3 for rate in rates]


#: Each case gives whether, or for a limit how often, the answer and its control were wrong.
CASES = {
    ("gain", "drifting"): gain_misses(drifting_gains),
    ("gain", "heavy-tailed"): gain_misses(heavy_gains),
    ("gain", "overlapping"): gain_misses(overlapping_gains),
    ("gain", "independent"): independent_gain_misses,
    ("monitor", "drifting"): false_alarms(drifting_losses),
    ("monitor", "heavy-tailed"): false_alarms(heavy_losses),
    ("monitor", "overlapping"): false_alarms(overlapping_losses),
    ("limit", "heavy-tailed"): heavy_breaches,
    ("limit", "spells"): spell_breaches,
    ("limit", "tripling"): rising_breaches(0),
    ("limit", "tripling, 3 unscored"): rising_breaches(3),
    ("long run", "repeated coin"): coin_misses,
    ("long run", "overlapping, capped"): capped_misses,
    ("long run", "seasons with holes"): seasonal_misses,
}


def run(case, runs):
    """Return an array of shape (2, runs): the answer's misses, and the control's."""
    return np.transpose([CASES[case](np.random.default_rng(seed)) for seed in range(runs)])


def fails(case, misses):
    """Whether there are clearly more misses than the theorem allows."""
    if case[0] != "limit":
        return misses_too_often(misses)
    if case[1].startswith("tripling"):  # the count's bound, for at least 150 limits and 3 unscored
        return misses.max() >= LIMIT_DELTA + 9 / 150
    return misses.mean() > LIMIT_DELTA + 3 * misses.std() / np.sqrt(len(misses))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    print("| answer | process | misses | control's misses |")
    print("|---|---|---|---|")
    failed = False
    for case in CASES:
        misses, control = run(case, runs)
        print(f"| {' | '.join(case)} | {misses.mean():.1%} | {control.mean():.1%} |", flush=True)
        failed |= fails(case, misses) or not fails(case, control)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
