"""The evidence behind the monitor."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest

from sklearn_stability.bounds import alarm_evidence

BETS = (0.9, 0.75, 0.5, 0.25, 0.125, 0.0625)


def alarm_step(values, limit, lag):
    return int(np.argmax(alarm_evidence(values, limit, lag)[0] >= 365 / 0.05)) + 1


@pytest.mark.parametrize(
    ("value", "limit", "lag", "step"),
    [(2, 1, 1, 15), (2, 1, 2, 32), (1, 0.1, 1, 5), (1, 0.1, 2, 10)],
)
def test_worked_values(value, limit, lag, step):
    assert alarm_step([value] * 40, limit, lag) == step


@pytest.mark.parametrize("lag", [1, 3, 10**9])
@pytest.mark.parametrize("scale", [1e-300, 1.0, 1e300])
def test_it_is_the_sum_of_the_wealths_from_every_start(lag, scale):
    ratios, power = np.random.default_rng(0).pareto(1.5, 25), mp.mpf(1) / lag
    expected = mp.fsum(
        (1 - bet) ** (1 - power) * mp.fprod(1 + bet * (v - 1) for v in ratios[start:]) ** power
        for bet in BETS
        for start in range(25)
    )
    evidence, _ = alarm_evidence(ratios * scale, scale, lag)
    assert evidence[-1] == pytest.approx(float(expected) / 6, rel=1e-12)


@pytest.mark.parametrize("lag", [1, 3])
def test_the_mean_evidence_at_a_stop_is_at_most_the_number_of_steps(lag):
    stopped = []
    for flips in product((0, 2), repeat=8):
        evidence, _ = alarm_evidence(np.repeat(flips, lag), 1, lag)
        stopped.append(evidence[np.argmax(np.append(evidence[:-1] > 12 * lag, True))])
    assert 3 * lag < np.mean(stopped) <= 8 * lag


def test_batches_do_not_change_the_evidence():
    values = np.random.default_rng(1).exponential(size=60)
    whole, end = alarm_evidence(values, 0.8, 2)
    _, state = alarm_evidence(values[:17], 0.8, 2)
    rest, state = alarm_evidence(values[17:], 0.8, 2, state)
    assert (rest.tolist(), state) == (whole[17:].tolist(), end)


def test_enormous_values_alarm_and_do_not_overflow():
    evidence, _ = alarm_evidence([1e308, np.inf, 1e308, 0], 1e-300, 1)
    assert np.all(np.isfinite(evidence) & (evidence > 1e100))


def test_a_long_calm_does_not_delay_the_alarm():
    assert 2000 < alarm_step([0.1] * 2000 + [2] * 40, 1, 1) <= 2015
