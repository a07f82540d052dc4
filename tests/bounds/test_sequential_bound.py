import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from sklearn_stability.bounds import HeldOutFold, betting_upper_bound, sequential_bound
from sklearn_stability.mixing import IID, ExponentialMixing, MDependent

BETS = [1 - 2.0**-k for k in (10, 8, 6, 5, 4, 3, 2)] + [2.0**-k for k in range(1, 10)]


@pytest.mark.parametrize(
    ("losses", "lag", "expected"),
    [
        ([0] * 1000, 1, 0.00398689),
        ([0] * 1000, 10, 0.0391969),
        ([0, 0.1, 0.2, 0.3] * 500, 1, 0.157934),
        ([0, 0.1, 0.2, 0.3] * 500, 5, 0.165403),
    ],
)
def test_worked_values(losses, lag, expected):
    assert betting_upper_bound(losses, 0.05, lag) == pytest.approx(expected, rel=5e-6)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.integers(1, 4), st.floats(1e-6, 0.9))
@pytest.mark.filterwarnings("ignore:delta=.* is the probability")
def test_root_makes_the_wealth_one_over_delta(losses, lag, delta):
    root = betting_upper_bound(losses, delta, lag)
    with mpmath.workdps(40):
        u = mpmath.mpf(root)
        payoffs = [
            mpmath.fprod((1 - mpmath.mpf(v) * x) / (1 - v * u) for x in losses) for v in BETS
        ]
        wealth = float(mpmath.fsum(mpmath.root(payoff, lag) for payoff in payoffs) / 16)
    assert wealth * delta == pytest.approx(1, rel=1e-9) or (root == 1 and wealth * delta < 1)
    assert root >= 1 - delta ** (lag / len(losses))  # no valid method can go below this


@pytest.mark.parametrize("repeats", [1, 10])
def test_exact_miss_probability_on_repeated_coin_flips(repeats):
    flips, heads = 60, np.arange(61)

    def worst_miss_probability(lag):
        samples = [np.repeat(np.arange(flips) < k, repeats) for k in heads]
        bounds = np.array([betting_upper_bound(sample, 0.05, lag) for sample in samples])
        return max(binom.pmf(heads, flips, p)[bounds < p].sum() for p in bounds[bounds < 1] + 1e-12)

    assert 0.01 < worst_miss_probability(repeats) <= 0.05
    if repeats > 1:
        assert worst_miss_probability(1) > 0.3


def test_unequal_folds_are_charged_for_their_imbalance():
    losses = np.random.default_rng(0).uniform(0, 2, size=500)
    folds = [
        HeldOutFold(losses[:100], np.arange(1, 101)),
        HeldOutFold(losses[100:], np.arange(21, 421)),
    ]
    rate = ExponentialMixing(1, 0.5, kind="phi")
    bound = sequential_bound(folds, 2.0, 0.05, rate, lag=11)
    imbalance = (100 / 500) / (90 / 490)
    inner = 2 * betting_upper_bound(losses[10:] / 2, 0.05, 11) + 2 * np.exp(-5.5)
    assert bound.value == pytest.approx(imbalance * inner)
    assert bound.empirical_risk == pytest.approx(losses[10:].mean())
    vote = sequential_bound(folds, 2.0, 0.05, rate, lag=11, majority_vote=True)
    assert vote.value == pytest.approx(2 * bound.value)


def test_beta_mixing_pays_half_of_delta():
    losses = np.full(2000, 0.1)
    fold = HeldOutFold(losses, np.arange(100, 2100))
    bound = sequential_bound([fold], 1.0, 0.05, ExponentialMixing(1, 0.5))
    lags = np.arange(1, 100)
    lag = lags[np.argmin(6 * lags / 2000 + np.exp(-lags / 2) / 0.025)]
    expected = betting_upper_bound(losses, 0.025, lag) + np.exp(-lag / 2) / 0.025
    assert bound.value == pytest.approx(expected)


def test_a_fold_shorter_than_the_dependence_certifies_nothing():
    folds = [HeldOutFold(np.zeros(n), np.arange(1, n + 1)) for n in (5, 10_000)]
    assert sequential_bound(folds, 1.0, 0.05, MDependent(5)).value >= 1
    assert sequential_bound(folds, 1.0, 0.05, MDependent(4)).value < 0.02


def test_bad_folds_are_refused():
    with pytest.raises(ValueError, match="lags"):
        HeldOutFold([0.1, 0.2], [0, 1])
    with pytest.raises(ValueError, match="cap"):
        sequential_bound([HeldOutFold([1.5], [1])], 1.0, 0.05, IID())
    with pytest.raises(ValueError, match="lag=3"):
        sequential_bound([HeldOutFold([0.5], [2])], 1.0, 0.05, IID(), lag=3)
    with pytest.raises(ValueError, match="losses"):
        betting_upper_bound([1.2], 0.05)
