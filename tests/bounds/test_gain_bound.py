"""The bound on the gain of one forecaster over another."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest

from sklearn_stability.bounds import gain_bound, gain_path

CYCLE, HALF = np.array([0.3, -0.1, 0.2, 0.0] * 250), np.full(1000, 0.5)


@mp.workdps(60)
def by_the_formula(gains, floors, ceilings, delta, lag):
    d, low = [mp.mpf(x) for x in gains], [mp.mpf(x) for x in floors]
    first = next(s for s in range(len(d)) if ceilings[s] > floors[s])
    r = (ceilings[first] - low[first]) / 2
    terms = []
    for j in range(-30, 51):
        bet, total = mp.mpf(2) ** -j / r, 0
        for s in range(first, len(d)):
            known = max(s + 1 - lag, 0)
            a = min(mp.fsum(d[:known]) / (known + 1), low[s] + 1 / (2 * bet))
            total += bet * a + mp.log(1 + min(bet * (d[s] - a), 1))
        terms.append((1 / (1 + mp.mpf(j - 3) ** 2 / 16), bet, total))
    level = mp.mpf(4) ** (1 - mp.mpf(1) / lag) / delta * mp.fsum(w for w, _, _ in terms)
    left, right = mp.mpf(-1e5), mp.mpf(1e5)
    for _ in range(62):
        u = (left + right) / 2
        wealth = mp.fsum(w * mp.exp((g - bet * len(d) * u) / lag) for w, bet, g in terms)
        left, right = (u, right) if wealth > level else (left, u)
    return float(left)


@pytest.mark.parametrize(("lag", "expected"), [(1, 0.0830914), (3, 0.0657043)])
def test_worked_values(lag, expected):
    assert gain_bound(CYCLE, -HALF, HALF, 0.05, lag) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("lag", "first_reach"), [(1, 1), (3, 1), (10**6, 1), (2, 0), (2, 1e-12), (1, 1e-37), (1, 1e6)]
)
def test_it_agrees_with_the_formula_in_high_precision(lag, first_reach):
    rng = np.random.default_rng(0)
    reach = np.append(first_reach, 1 + rng.pareto(1.5, 39))
    gains = np.append(0, (reach * rng.uniform(-0.3, 1, 40))[1:])
    expected = by_the_formula(gains, -reach, reach, 0.05, lag)
    assert gain_bound(gains, -reach, reach, 0.05, lag) == pytest.approx(expected, rel=1e-9)


def test_the_path_is_the_bound_of_each_beginning():
    gains = np.random.default_rng(1).uniform(-0.5, 1, 4200)
    gains[:3] = 0
    reach = 1.0 * (gains != 0)
    path = gain_path(gains, -reach, reach, 0.05, 2)
    assert not path[:3].any()
    for n in (2, 4, 100, 4099, 4100, 4200):
        assert path[n - 1] == pytest.approx(gain_bound(gains[:n], -reach[:n], reach[:n], 0.05, 2))


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1e20, 1e308])
def test_the_units_do_not_matter(scale):
    bound = gain_bound(2 * CYCLE * scale, -2 * HALF * scale, 2 * HALF * scale, 0.05, 1)
    assert bound / scale == pytest.approx(2 * 0.0830914, rel=1e-6)


def test_no_fair_coin_is_proved_to_gain_more_often_than_delta():
    ones = np.ones(9)
    paths = [gain_path(flips, -ones, ones, 0.4, 1) for flips in product((-1, 1), repeat=9)]
    assert 0 < np.mean(np.max(paths, axis=1) > 0) <= 0.4


@pytest.mark.parametrize("first_reach", [1e-15, 1e-10, 1e6])
def test_an_odd_first_step_costs_little(first_reach):
    reach = np.append(first_reach, HALF)
    gains = np.append(first_reach * 1e-9, CYCLE)
    floors = np.append(-min(first_reach, 0.5), -HALF)
    assert 0.074 < gain_bound(gains, floors, reach, 0.05, 1) < 0.1


def test_it_is_within_four_standard_errors_of_the_mean():
    gains = np.random.default_rng(2).uniform(-0.8, 1, 5000)
    gap = gains.mean() - gain_bound(gains, -np.ones(5000), np.ones(5000), 0.05, 1)
    assert 1.645 < gap / (gains.std() / np.sqrt(5000)) < 4


def test_a_loose_ceiling_does_not_excuse_a_gain_below_its_floor():
    with pytest.raises(ValueError, match="below its floor"):
        gain_bound([1, -500], [-1, -1], [1, 1e12], 0.05, 1)


@pytest.mark.parametrize("first_reach", [1e-300, 5e-324])
def test_a_first_step_beyond_float64_is_refused_with_a_way_out(first_reach):
    gains, reach = np.append(0, CYCLE), np.append(first_reach, HALF)
    with pytest.raises(ValueError, match="Start the record after that step"):
        gain_bound(gains, -reach, reach, 0.05, 1)
    assert gain_bound(gains[1:], -reach[1:], reach[1:], 0.05, 1) > 0
