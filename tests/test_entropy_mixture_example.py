"""The stability of examples/entropy_mixture.py, as docs/proofs/entropy-mixture.md proves it."""

import itertools

import numpy as np
import pytest

from examples.entropy_mixture import EntropyMixture, bound, simulate, true_error

POINTS = np.linspace(0, 1, 5)[:, None]
CORNERS = list(itertools.product([0.0, 1.0], repeat=2))


def largest_change(before, after):
    """The change in the absolute error at target 0, which no other target exceeds."""
    return np.abs(before.predict(POINTS) - after.predict(POINTS)).max()


@pytest.mark.parametrize("lam", [0.01, 0.3, 10])
@pytest.mark.parametrize("m", [2, 7, 60])
def test_replacing_or_removing_a_row_stays_within_beta_hat(lam, m):
    random = np.random.default_rng(m)
    for shape in [0.05, 1] * 5:
        X, y = random.beta(shape, shape, (m, 1)), random.beta(shape, shape, m)
        model = EntropyMixture(lam).fit(X, y)
        # Keeping the factor 1/m on fewer rows is the same as raising λ.
        removed = EntropyMixture(lam * m / (m - 1)).fit(X[1:], y[1:])
        assert largest_change(model, removed) <= model.beta_hat_ / 2
        for X[0, 0], y[0] in [*CORNERS, random.random(2)]:
            assert largest_change(model, EntropyMixture(lam).fit(X, y)) <= model.beta_hat_


def test_a_balanced_sample_nearly_reaches_beta_hat():
    table = np.array(CORNERS * 25)
    X, y = table[:, :1], table[:, 1]
    model = EntropyMixture(1).fit(X, y)
    y[0] = 1
    change = largest_change(model, EntropyMixture(1).fit(X, y))
    assert 0.999 * model.beta_hat_ < change <= model.beta_hat_


def test_the_true_error_is_what_a_long_run_shows():
    X, y, _ = simulate(200_000, np.random.default_rng(0))
    model = EntropyMixture(0.3).fit(X[:100], y[:100])
    assert np.abs(model.predict(X) - y).mean() == pytest.approx(true_error(model), abs=0.003)


def test_the_bound_covers_the_true_error_where_the_training_error_does_not():
    random, training_too_low = np.random.default_rng(0), 0
    for _ in range(20):
        X, y, mixing = simulate(100_000, random)
        model = EntropyMixture(0.2).fit(X, y)
        assert true_error(model) <= bound(model, X, y, mixing) < 0.5
        training_too_low += np.abs(model.predict(X) - y).mean() < true_error(model)
    assert training_too_low >= 5


@pytest.mark.parametrize(("lam", "target"), [(0, 1), (1, 1.5), (1, np.nan)])
def test_input_outside_the_proof_is_refused(lam, target):
    with pytest.raises(ValueError, match="The proof needs"):
        EntropyMixture(lam).fit([[0]], [target])
