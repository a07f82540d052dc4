"""A quick, seeded version of benchmarks/coverage_study.py."""

from dataclasses import replace

import numpy as np
import pytest
from _processes import PROCESSES, CycleWithHoles, RepeatedCoin, StickyChain
from coverage_study import CASES, DELTA, misses_too_often, perceptron_once, run
from sklearn.dummy import DummyRegressor

from sklearn_stability import CertifiedRegressor
from sklearn_stability.losses import AbsoluteError

pytestmark = pytest.mark.filterwarnings("ignore:The rows before row")


@pytest.mark.parametrize("name", PROCESSES)
def test_the_processes_have_the_laws_they_claim(name):
    process = PROCESSES[name]
    X, y = process.sample(np.random.default_rng(0), 400_000)
    model = CertifiedRegressor(DummyRegressor(strategy="constant", constant=0.4)).fit(X[:9], y[:9])
    assert process.law().risk(model, AbsoluteError()) == pytest.approx(np.abs(y - 0.4).mean(), 0.02)
    law = process.law()
    assert np.sum(law.mass * law.x[:, None] * law.y) == pytest.approx(np.mean(X[:, 0] * y), 0.03)


def test_the_cycle_has_its_law_over_whole_periods_but_not_over_the_recorded_rows():
    process = CycleWithHoles()
    _, y = process.sample(np.random.default_rng(0), 40_000)
    law, errors = process.law(), (y - 0.5).abs()
    assert errors.groupby(y.index.hour % 4).mean().mean() == np.sum(law.mass * np.abs(law.y - 0.5))
    assert y[y != 0.5].mean() == pytest.approx(0.5, abs=0.03)
    assert errors.mean() == pytest.approx(0.1, abs=0.01)


# Each row has a limit on median bound minus median risk, since a loose bound always covers.
@pytest.mark.parametrize(
    ("case", "process", "loss", "slack"),
    [
        ("stability, SVR", "repeated coin", "absolute_error", 0.28),
        ("stability, SVR", "sticky chain", "epsilon_insensitive", 0.22),
        ("leave_block_out, ridge", "repeated coin", "absolute_error", 0.42),
        ("pac_bayes, ridge", "repeated coin", "squared_error", 0.4),
        ("pac_bayes, ridge", "memorised noise", "absolute_error", 0.75),
        ("sequential, neighbours", "repeated coin", "absolute_error", 0.07),
        ("sequential, neighbours", "sticky chain", "epsilon_insensitive", 0.15),
        ("sequential, neighbours", "squashed AR(1)", "squared_error", 0.25),
        ("sequential, neighbours", "memorised noise", "absolute_error", 0.2),
        ("sequential, classifier", "repeated coin", None, 0.22),
        ("sequential, vote of 3", "sticky chain", None, 0.8),
    ],
)
def test_bounds_cover_and_are_not_loose(case, process, loss, slack):
    results = run(CASES[case], PROCESSES[process], 20, loss)
    for risk, bound, _ in results:
        assert not misses_too_often(bound < risk)
    risk, bound, _ = results[0]
    assert np.median(bound) - np.median(risk) < slack


@pytest.mark.parametrize(
    ("case", "process"),
    [
        ("stability, SVR", RepeatedCoin(100)),
        ("leave_block_out, ridge", RepeatedCoin(50)),
        ("pac_bayes, ridge", PROCESSES["memorised noise"]),
        ("sequential, neighbours", PROCESSES["memorised noise"]),
        ("sequential, classifier", RepeatedCoin(100)),
        ("transfer, SVR, free intercept", RepeatedCoin(100)),
    ],
)
def test_wrongly_declaring_independence_misses_far_more_often(case, process):
    risk, bound, control_missed = run(CASES[case], process, 30)[0]
    assert np.mean(control_missed) > 4 * DELTA
    assert not misses_too_often(bound < risk)


@pytest.mark.parametrize(
    ("case", "process", "slack"),
    [
        ("transfer, ridge", "coin repeated 50 times", 0.34),
        ("transfer, ridge, squared error", "coin repeated 50 times", 0.4),
        ("transfer, SVR", "coin repeated 50 times", 0.34),
        ("transfer, SVR, free intercept", "coin repeated 50 times", 0.34),
        ("transfer, SVC", "repeated coin", 0.29),
        ("transfer, Nyström ridge", "sticky chain", 0.11),
    ],
)
def test_the_transfer_bound_covers_and_is_not_loose(case, process, slack):
    results = run(CASES[case], CASES[case].processes[process], 8)
    for risk, bound, _ in results:
        assert np.all(bound > risk)
    risk, bound, _ = results[0]
    assert np.median(bound) - np.median(risk) < slack


@pytest.mark.parametrize(
    ("case", "slack"),
    [
        ("transfer, memorising ridge", 1.9),
        ("transfer, weighted ridge", 0.26),
        ("transfer, weighted ridge, squared error", 0.24),
        ("early fit, transfer", 0.04),
        ("early fit, pac_bayes", 0.07),
        ("early fit, sequential", 0.017),
        ("periodic, transfer", 0.05),
        ("periodic, pac_bayes", 0.072),
        ("periodic, sequential", 0.07),
    ],
)
def test_a_bound_covers_where_one_mistake_in_its_method_always_misses(case, slack):
    (process,) = CASES[case].processes.values()
    risk, bound, control_missed = run(CASES[case], process, 6)[0]
    assert np.all(bound > risk)
    assert np.all(control_missed)
    assert np.median(bound) - np.median(risk) < slack


def test_the_classifier_s_stability_bound_and_its_control():
    case = CASES["stability, SVC"]
    risk, bound, _ = run(case, case.processes["coin repeated twice"], 3)[0]
    assert np.all((risk < bound) & (bound < 0.85))
    risk, bound, control_missed = run(case, case.processes["noise repeated 800 times"], 4)[0]
    assert np.all(bound > risk)
    assert np.any(control_missed)


def test_the_next_rows_need_the_horizon_term():
    case = replace(CASES["sequential, neighbours"], n_rows=8000)
    risk, bound, missed_without_horizon = run(case, StickyChain(), 20)[1]
    assert not misses_too_often(bound < risk)
    assert np.mean(missed_without_horizon) > 4 * DELTA
    assert np.median(bound) < risk.max() + 0.25


@pytest.mark.parametrize("name", PROCESSES)
def test_the_perceptron_never_exceeds_its_bound(name):
    mistakes, bound = np.transpose([perceptron_once(PROCESSES[name], seed) for seed in range(3)])
    assert np.all(mistakes <= bound)
    assert np.median(bound) < 250
