"""Limits on the next window's error."""

import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklearn_stability.bounds import window_limits, windows_needed


def by_the_rule(scores, one_in, dependence, unscored):
    """Work out each limit from the start, for δ = 1 / one_in, with the debt in whole numbers."""
    limits, spare = [], dependence + unscored
    for window in range(len(scores) + 1):
        known, debt = list(scores[: max(window - unscored, 0)]), 0
        for score, limit in zip(known, limits, strict=False):
            if not math.isnan(limit):
                debt = max(-2 * one_in, debt + one_in * (score > limit) - 1)
        past = sorted(known[-((5 + spare) * one_in - 1 - unscored) :], reverse=True)
        rank = (len(past) + unscored + 1) // one_in - spare
        if rank < 1:
            limits.append(math.nan)
        elif debt >= 3 * one_in:
            limits.append(math.inf)
        else:
            limits.append(past[rank - 1] * max(1, 2 / (3 - debt / one_in)) ** 0.25)
    return limits


def worst_excess(scores, delta, **options):
    """Return the most by which the breaches of any stretch pass their share."""
    limits = window_limits(scores, delta, **options).limits[:-1]
    breaches = np.where(np.isnan(scores), np.inf, scores) > limits
    running = np.append(0, np.cumsum((breaches - delta)[~np.isnan(limits)]))
    return np.max(running - np.minimum.accumulate(running))


def test_worked_values():
    limits = window_limits(range(1, 23), 0.1).limits
    assert np.isnan(limits[:19]).all()
    assert limits[19:] == pytest.approx([19, 20, 23.8606, 24.5016], abs=1e-4)


@pytest.mark.parametrize(("dependence", "unscored"), [(0, 0), (1, 0), (1, 2), (3, 1)])
def test_it_agrees_with_the_rule_worked_out_afresh(dependence, unscored):
    scores = np.random.default_rng(0).exponential(size=150) * 1.05 ** np.arange(150)
    limits = window_limits(scores, 0.1, dependence=dependence, unscored=unscored).limits
    np.testing.assert_allclose(limits, by_the_rule(scores, 10, dependence, unscored))
    assert np.isnan(limits).sum() == windows_needed(0.1, dependence, unscored) + unscored


def test_exchangeable_scores_breach_exactly_their_share():
    last = [
        order[-1] > window_limits(order[:-1], 0.34, dependence=0).order_statistics[-1]
        for order in permutations(range(6))
    ]
    assert np.mean(last) == pytest.approx(1 / 3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(0, 1e100) | st.sampled_from([math.nan, math.inf]), min_size=30, max_size=90),
    st.sampled_from([0.1, 0.25, 0.5]),
    st.integers(0, 2),
    st.integers(0, 3),
    st.booleans(),
)
def test_the_count_of_breaches_holds_for_any_scores(scores, delta, dependence, unscored, rising):
    scores = np.sort(scores) if rising else np.array(scores)
    assert worst_excess(scores, delta, dependence=dependence, unscored=unscored) < 6 + unscored


@pytest.mark.parametrize("unscored", [0, 1, 4])
def test_an_adversary_comes_close_to_the_count_but_cannot_reach_it(unscored):
    # It banks all the credit that it can, and then breaches every finite limit.
    scores = np.append(np.zeros(250), 10.0 ** np.arange(100))
    assert 4.5 + 0.9 * unscored < worst_excess(scores, 0.05, unscored=unscored) < 6 + unscored


def test_a_limit_does_not_read_the_unscored_windows():
    scores = np.random.default_rng(1).random(80)
    changed = np.append(scores[:-3], [1e9] * 3)
    before, after = (window_limits(s, 0.1, unscored=3).limits for s in (scores, changed))
    np.testing.assert_array_equal(before, after)


def test_on_steady_scores_the_limit_is_near_the_true_quantile():
    limits = window_limits(np.random.default_rng(2).random(2000), 0.1).limits
    assert 0.9 < np.nanmedian(limits) < 0.94


@pytest.mark.parametrize("name", ["dependence", "unscored"])
def test_negative_counts_are_refused(name):
    with pytest.raises(ValueError, match=name):
        windows_needed(0.1, **{name: -1})
