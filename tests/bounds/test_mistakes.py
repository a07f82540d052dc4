"""The perceptron's mistake bound, against a plain perceptron and a dense search of margins."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_stability.bounds import perceptron_mistake_bound

SCORES = st.lists(st.integers(-250, 1000).map(lambda k: k / 1000), min_size=1, max_size=60)


def exact(scores, kappa, margin):
    with mpmath.workdps(50):
        margin = mpmath.mpf(margin)
        deviation = mpmath.sqrt(sum(max(margin - score, 0) ** 2 for score in scores))
        return ((kappa + deviation) / margin) ** 2


@given(SCORES, st.floats(1, 5), st.floats(1e-3, 10))
def test_formula_is_rounded_up(scores, kappa, margin):
    bound = perceptron_mistake_bound(scores, kappa, margin=margin)
    truth = exact(scores, kappa, margin)
    assert truth <= bound.value <= truth * (1 + 1e-12)
    assert float(bound) == pytest.approx(((kappa + bound.deviation) / margin) ** 2)


@given(SCORES)
def test_no_margin_does_better(scores):
    margins = np.geomspace(1e-3, 1e4, 3000)
    deviations = np.linalg.norm(np.maximum(margins[:, None] - scores, 0), axis=1)
    bound = perceptron_mistake_bound(scores, 1.0)
    assert bound.value <= np.min(((1 + deviations) / margins) ** 2) * (1 + 1e-9)
    assert bound.value >= (len(scores) if bound.vacuous else exact(scores, 1, bound.margin))


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0.0, 0.05, 0.5]))
def test_holds_for_a_plain_perceptron(seed, passes, noise):
    random = np.random.default_rng(seed)
    X, direction = random.normal(size=(80, 2)), random.normal(size=2)
    y = np.sign(X @ direction) * np.where(random.random(80) < noise, -1, 1)
    weights, mistakes = np.zeros(2), 0
    for row in np.tile(y[:, None] * X, (passes, 1)):
        if weights @ row <= 0:
            weights, mistakes = weights + row, mistakes + 1
    scores, radius = y * (X @ direction) / math.hypot(*direction), np.linalg.norm(X, axis=1).max()
    assert mistakes <= perceptron_mistake_bound(scores, radius, visits=[passes] * 80).value


@pytest.mark.parametrize("size", [2, 3, 7, 49])
def test_is_attained_by_orthogonal_rows(size):
    # Each row is a mistake when first met, and never again.
    bound = perceptron_mistake_bound([size**-0.5 * (1 - 1e-15)] * size, 1, visits=[5] * size)
    assert size <= bound.value <= size + 1e-9


def test_visits_count_as_repeats():
    scores, visits = np.array([0.9, 0.5, -0.1]), [70, 20, 2]
    repeated = perceptron_mistake_bound(np.repeat(scores, visits), 1)
    weighted = perceptron_mistake_bound(scores, 1, visits=visits)
    assert weighted.value == pytest.approx(repeated.value)
    assert weighted.n_rounds == 92


@pytest.mark.parametrize(("scores", "kappa"), [([-0.5, 0.1, 0.2], 1), ([0, 0, 0], 0)])
def test_a_useless_comparator_allows_every_round(scores, kappa):
    bound = perceptron_mistake_bound(scores, kappa)
    assert (bound.value, bound.margin, bound.vacuous) == (3, math.inf, True)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(scale):
    scores = np.linspace(-0.1, 1, 200)
    scaled = perceptron_mistake_bound(scale * scores, scale)
    assert scaled.value == pytest.approx(perceptron_mistake_bound(scores, 1).value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scores", [np.nan]),
        ("scores", [2.0]),
        ("scores", []),
        ("kappa", -1),
        ("margin", 0),
        ("visits", [0.5]),
        ("visits", [1, 1]),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        perceptron_mistake_bound(**{"scores": [0.5], "kappa": 1, name: value})
