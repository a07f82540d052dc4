"""The long-run mean of a series of losses."""

import mpmath as mp
import numpy as np
import pytest

from sklearn_stability.bounds import long_run_bound
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.mixing import IID, MDependent

BETS = [1 - 2.0**-k for k in (10, 8, 6, 5, 4, 3, 2)] + [2.0**-k for k in range(1, 10)]


def by_the_formula(losses, cap, delta, lag):
    logs = [mp.fsum(mp.log(1 - bet * loss / cap) for loss in losses) for bet in BETS]
    low, high = 0.0, 1.0
    for _ in range(45):
        u = (low + high) / 2
        wealth = mp.fsum(
            mp.exp((total - len(losses) * mp.log(1 - bet * u)) / lag)
            for bet, total in zip(BETS, logs, strict=True)
        )
        low, high = (u, high) if wealth / 16 < 1 / delta else (low, u)
    return cap * high


@pytest.mark.parametrize(("mixing", "expected"), [(IID(), 0.157934), (MDependent(4), 0.165403)])
def test_worked_values(mixing, expected):
    bound = long_run_bound([0, 0.1, 0.2, 0.3] * 500, 1, 0.05, mixing)
    assert bound.value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("memory", "n_candidates", "cap"), [(0, 1, 1), (3, 4, 1e-200), (7, 1, 1e200)]
)
def test_it_agrees_with_the_formula(memory, n_candidates, cap):
    losses = cap * np.random.default_rng(0).random(200) ** 3
    bound = long_run_bound(losses, cap, 0.05, MDependent(memory), n_candidates=n_candidates)
    expected = by_the_formula(losses, cap, 0.05 / n_candidates, memory + 1)
    assert bound.value / expected == pytest.approx(1, rel=1e-9)


def test_it_is_near_the_least_that_any_valid_bound_can_be():
    least = 1 - 0.05 ** (10 / 1000)
    assert least < long_run_bound(np.zeros(1000), 1, 0.05, MDependent(9)).value < 1.35 * least


@pytest.mark.parametrize("memory", [49, 70, 10**6])
def test_a_memory_as_long_as_the_record_proves_next_to_nothing(memory):
    assert long_run_bound(np.zeros(50), 1, 0.05, MDependent(memory)).value >= 0.95


def test_each_phase_weighs_the_same_however_often_it_was_seen():
    phases = np.array([0, 0, 0, 1] * 100)
    bound = long_run_bound(phases, 1, 0.05, IID().periodic(2), phases=phases)
    assert bound.empirical_risk == 0.5


def test_a_missing_phase_is_refused_until_the_record_is_longer():
    with pytest.raises(CertificateError, match="longer record"):
        long_run_bound(np.zeros(5), 1, 0.05, IID().periodic(7))
    assert long_run_bound(np.zeros(70), 1, 0.05, IID().periodic(7)).value < 0.5


def test_losses_above_the_cap_are_refused_until_they_are_clipped():
    losses = np.array([0, 0, 0, 5] * 50)
    with pytest.raises(ValueError, match=r"losses must lie.*clip them"):
        long_run_bound(losses, 1, 0.05, IID())
    assert 0.25 < long_run_bound(losses.clip(0, 1), 1, 0.05, IID()).value < 0.4
