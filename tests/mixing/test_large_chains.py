import tracemalloc

import numpy as np
import pytest

from sklearn_stability.mixing import ExponentialMixing, MarkovMixing


def test_too_many_states_are_refused_with_a_way_out():
    with pytest.raises(ValueError, match=r"3,000 states.*above 2,000.*ExponentialMixing"):
        MarkovMixing(np.full((3000, 3000), 1 / 3000))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("j", [1, 3])
def test_the_rate_offered_for_large_chains_is_never_below_the_exact_one(seed, j):
    matrix = np.random.default_rng(seed).dirichlet(np.full(6, 0.5), size=6)
    c = np.linalg.matrix_power(matrix, j).min(axis=0).sum()
    offered = ExponentialMixing(1, -np.log1p(-c), kind="phi").slowed(j)
    lags = np.arange(1, 20)
    assert np.all(offered.phi(lags) >= MarkovMixing(matrix).phi(lags))


def test_a_large_chain_is_exact_in_little_memory():
    # It stays put with probability 1/2, and otherwise draws afresh from `law`.
    law = np.random.default_rng(0).dirichlet(np.ones(400))
    rate, lags = MarkovMixing((np.eye(400) + law) / 2), np.arange(1, 131)
    tracemalloc.start()
    try:
        betas = rate.beta(lags)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_allclose(betas, 0.5**lags * (1 - law @ law), rtol=1e-9)
    assert peak < 50 * law.size**2 * 8
