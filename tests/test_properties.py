"""What must hold of every certificate, whatever the data, the model and the rate."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from sklearn_stability import CertifiedKernelRidge, CertifiedRegressor, CertifiedSVR
from sklearn_stability.bounds import HeldOutFold, Posterior, pac_bayes_bound, sequential_bound
from sklearn_stability.mixing import (
    IID,
    AlgebraicMixing,
    ExponentialMixing,
    GaussianARMixing,
    MDependent,
    TabulatedMixing,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    # The properties hold for every delta, also those that look like a confidence level.
    pytest.mark.filterwarnings("ignore:delta=.* is the probability"),
]

seeds = st.integers(0, 1000)
losses = st.sampled_from(["absolute_error", "squared_error", "epsilon_insensitive"])
cases = st.sampled_from(
    [
        *((model, method) for model in ("ridge", "svr") for method in ("stability", "pac_bayes")),
        ("ridge", "leave_block_out"),
        ("ridge", "best"),
        ("free", "best"),
        ("any", "sequential"),
    ]
)
# With these, the lag that a certificate picks does not depend on δ.
fixed_lag_rates = [IID(), MDependent(3), ExponentialMixing(1, 0.7, kind="phi")]
rates = st.sampled_from(
    [*fixed_lag_rates, GaussianARMixing(0.3), AlgebraicMixing(0.01, 2), TabulatedMixing([0.01, 0])]
)
deltas = st.tuples(st.floats(1e-9, 0.99), st.floats(1e-9, 0.99)).map(sorted)
horizons = st.tuples(st.integers(1, 5000), st.integers(1, 5000)).map(sorted)


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def fit(name, seed, lam=0.05, n_rows=60, unit=1.0, origin=0.0):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(n_rows, 2))
    y = origin + unit * (0.7 * X[:, 0] + 0.3 * random.uniform(size=n_rows))
    shared = {"kernel": "rbf", "gamma": 1.0, "y_range": (origin, origin + unit)}
    if name == "any":
        model = CertifiedRegressor(LinearRegression(), cv=2, y_range=shared["y_range"])
    elif name == "ridge":
        model = CertifiedKernelRidge(lam=lam, **shared)
    else:
        intercept = "free" if name == "free" else "penalized"
        model = CertifiedSVR(lam=lam / unit, epsilon=0.05 * unit, intercept=intercept, **shared)
        model.set_params(tol=1e-7 * unit if name == "free" else 1e-9)
    return model.fit(X, y)


@given(cases, seeds, losses, st.sampled_from(fixed_lag_rates), deltas, horizons)
def test_more_confidence_or_a_shorter_horizon_never_costs_less(case, seed, loss, rate, delta, T):
    model = fit(case[0], seed)

    def bound(delta, horizon):
        return model.certificate(delta, rate, loss=loss, method=case[1], horizon=horizon).value

    assert bound(delta[0], T[1]) >= bound(delta[1], T[1]) >= bound(delta[1], None)
    assert bound(delta[1], T[0]) >= bound(delta[1], T[1]) * (1 - 1e-12)


@given(rates, st.integers(1, 30), deltas, horizons)
def test_the_same_holds_for_any_rate_at_a_fixed_lag(rate, lag, delta, T):
    fold = HeldOutFold(np.linspace(0, 0.4, 500), np.arange(1, 501))
    posteriors = [Posterior(0.25, 1, 20, 0.05, 0.004), Posterior(1, 1, 5, 0.1, 0.02)]
    for bound in (
        lambda d, t: sequential_bound([fold], 1, d, rate, horizon=t, lag=lag).value,
        lambda d, t: pac_bayes_bound(0.09, posteriors, 1, 5000, d, rate, horizon=t, lag=lag).value,
    ):
        assert bound(delta[0], T[1]) >= bound(delta[1], T[1]) >= bound(delta[1], None)
        assert bound(delta[1], T[0]) >= bound(delta[1], T[1]) * (1 - 1e-12)


@given(cases, seeds, losses, rates, powers_of_ten(-6, 6), st.floats(-100, 100))
def test_other_units_give_the_same_bound_in_those_units(case, seed, loss, rate, unit, offset):
    here, there = (
        fit(case[0], seed, **units).certificate(0.05, rate, loss=loss, method=case[1]).value
        for units in ({}, {"unit": unit, "origin": offset * unit})
    )
    assert there / unit ** (2 if loss == "squared_error" else 1) == pytest.approx(here, rel=1e-4)


@settings(max_examples=150)
@given(
    cases,
    losses,
    rates,
    powers_of_ten(-30, 30) | powers_of_ten(-200, 200),
    powers_of_ten(-320, -1e-9),
    powers_of_ten(-9, 9) | powers_of_ten(-200, 200),
    st.sampled_from([1, 2, 3, 25]),
    st.none() | st.sampled_from([1, 10**12]),
)
def test_extremes_give_a_number_or_a_clear_error(case, loss, rate, lam, delta, unit, n_rows, T):
    try:
        model = fit(case[0], 0, lam, n_rows, unit)
        certificate = model.certificate(delta, rate, loss=loss, method=case[1], horizon=T)
    except ValueError as error:
        assert any(word in str(error) for word in ("lam", "delta", "y_range", "rows")), error
    else:
        assert certificate.value >= certificate.empirical_risk >= 0
        assert all(term >= 0 for term in certificate.terms.values())
        total = certificate.empirical_risk + sum(certificate.terms.values())
        assert math.isclose(total, certificate.value)
