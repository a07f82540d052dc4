"""The printed formulas, against a second transcription of the papers in mpmath."""

import ast
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import exp, findroot, log, mpf, sqrt

import sklearn_stability
from sklearn_stability.bounds import leave_block_out_bound, published, stability_bound
from sklearn_stability.mixing import IID, AlgebraicMixing, MarkovMixing

POSITIVE = st.floats(0.01, 10)
BETA_HAT = st.floats(1e-7, 1e-2)
DELTA = st.floats(1e-6, 0.5)
ROWS = st.integers(1, 10**7)
POWER = st.floats(1.05, 6)


def close(expected):
    return pytest.approx(float(expected), rel=1e-10, abs=1e-300)


@given(BETA_HAT, POSITIVE, ROWS, st.integers(1, 99), st.floats(0, 1))
def test_mr_lemmas(beta_hat, M, m, b, beta):
    shared = {"loss_bound": M, "coefficient": beta}
    assert published.mr_lemma_1(n_blocks=b, **shared) == close((b - 1) * mpf(M) * beta)
    shared |= {"beta_hat": beta_hat, "gap": b}
    beta_hat, M = mpf(beta_hat), mpf(M)
    assert published.mr_lemma_2(**shared) == close(b * beta_hat + beta * M)
    lemma_3 = (b + 1) * 2 * beta_hat + 2 * beta * M + M / m
    assert published.mr_lemma_3(n_rows=m, **shared) == close(lemma_3)
    assert published.mr_lemma_4(**shared) == close((6 * b + 1) * beta_hat + 3 * beta * M)


@given(POSITIVE, POSITIVE, st.integers(1, 50), POWER)
def test_mr_theorem_1(epsilon, lipschitz, m, r):
    norm = 1 + 2 * sum(mpf(k) ** -r / 2 for k in range(1, m + 1))
    expected = 2 * exp(-(epsilon**2) / (2 * m * lipschitz**2 * norm**2))
    mixing = AlgebraicMixing(0.5, r, kind="phi")
    tail = published.mr_theorem_1(epsilon, lipschitz=lipschitz, n_rows=m, mixing=mixing)
    assert tail == close(expected)


@given(BETA_HAT, POSITIVE, st.integers(9, 50), DELTA, POWER, st.integers(1, 9))
def test_mr_theorem_2_makes_the_printed_probability_delta(beta_hat, M, m, delta, r, b):
    setting = {"beta_hat": beta_hat, "loss_bound": M, "n_rows": m, "delta": delta}
    setting["mixing"] = AlgebraicMixing(0.5, r, kind="phi")
    phi = {k: mpf(k) ** -r / 2 for k in range(1, m + 1)}
    slacks = [published.mr_theorem_2(gap=gap, **setting) for gap in range(m + 1)]
    epsilon = slacks[b] - (6 * b + 1) * beta_hat - 6 * M * phi[b]
    below = 2 * m * ((b + 1) * 2 * beta_hat + 2 * M * phi[b] + mpf(M) / m) ** 2
    assert delta == close(2 * exp(-(epsilon**2) * (1 + 2 * sum(phi.values())) ** -2 / below))
    assert published.mr_theorem_2(**setting) == min(slacks)


def test_mr_theorem_2_needs_no_gap_for_independent_rows():
    slack = published.mr_theorem_2(beta_hat=1e-4, loss_bound=1, n_rows=100, delta=0.1, mixing=IID())
    assert slack == close(1e-4 + (2e-4 + 0.01) * sqrt(200 * log(20)))


@given(BETA_HAT, POSITIVE, ROWS, DELTA, POSITIVE, POWER)
def test_mr_theorem_3_makes_the_printed_probability_delta(beta_hat, M, m, delta, phi_0, r):
    setting = {"beta_hat": beta_hat, "loss_bound": M, "scale": phi_0, "power": r}
    ratio = mpf(beta_hat) / (r * phi_0 * M)
    phi = phi_0 * ratio ** (r / (r + 1))
    slack = published.mr_theorem_3(n_rows=m, delta=delta, **setting)
    epsilon = slack - beta_hat - (r + 1) * 6 * M * phi
    below = 2 * m * (2 * beta_hat + (r + 1) * 2 * M * phi + mpf(M) / m) ** 2
    assert delta == close(2 * exp(-(epsilon**2) * (4 + 2 / (r - 1)) ** -2 / below))
    assert published.mr_theorem_3_gap(**setting) == close(ratio ** (-1 / (r + 1)))


def test_mr_theorem_3_gap_is_the_minimiser():
    # The derivative of β̂b + M·φ₀·b⁻ʳ vanishes there.
    root = findroot(lambda b: 1e-4 - 2.5 * 3 * 0.7 * b**-3.5, (10, 30), solver="anderson")
    gap = published.mr_theorem_3_gap(beta_hat=1e-4, loss_bound=3, scale=0.7, power=2.5)
    assert gap == close(root)


@pytest.mark.parametrize("zero", ["beta_hat", "scale"])
def test_mr_theorem_3_is_continuous_at_zero(zero):
    setting = {"beta_hat": 1e-3, "loss_bound": 1, "n_rows": 99, "delta": 0.1, "scale": 1}
    at, near = (published.mr_theorem_3(power=2, **setting | {zero: x}) for x in (0, 1e-60))
    assert at == close(near)


@given(POSITIVE, POSITIVE, ROWS, POSITIVE, DELTA)
def test_mr_corollary_1(kappa, lam, m, B, delta):
    setting = {"kappa": kappa, "lam": lam, "n_rows": m, "width": B}
    k2, M, root = mpf(kappa) ** 2, kappa * sqrt(mpf(B) / lam), sqrt(2 * log(1 / mpf(delta)) / m)
    svr = 13 * k2 / (2 * lam * m) + 5 * (3 * k2 / lam + M) * root
    ridge = 26 * k2 * B**2 / (lam * m) + 5 * (12 * k2 * B**2 / lam + M) * root
    assert published.mr_corollary_1("svr", delta=delta, **setting) == close(svr)
    assert published.mr_corollary_1("ridge", delta=delta, **setting) == close(ridge)
    for model, beta_hat in (("svr", k2 / (2 * lam * m)), ("ridge", 2 * k2 * B**2 / (lam * m))):
        constants = published.mr_corollary_1_constants(model, **setting)
        assert (constants.beta_hat, constants.loss_bound) == (close(beta_hat), close(M))


@given(POSITIVE, POSITIVE, POSITIVE, ROWS)
def test_rh_theorems_1_to_3(sigma, kappa, lam, m):
    beta = published.rh_theorem_1(sigma=sigma, kappa=kappa, lam=lam, n_rows=m)
    assert beta == close((mpf(sigma) * kappa) ** 2 / (2 * lam * m))
    # The squared cost with targets in [0, 3].
    limits = published.rh_theorem_2(
        lambda y: (y + 3) ** 2, lambda y: 2 * y + 6, kappa=kappa, lam=lam
    )
    M = (kappa * sqrt(9 / mpf(lam)) + 3) ** 2
    assert limits == (close(9 / mpf(lam)), close(M), close(2 * M + 6))
    mistakes = published.rh_theorem_3(radius=kappa, deviation=sigma, margin=lam)
    assert mistakes == close(((mpf(kappa) + sigma) / lam) ** 2)


@given(BETA_HAT, POSITIVE, ROWS, DELTA)
def test_rh_theorem_4(beta, M, m, delta):
    setting = {"beta": beta, "loss_bound": M, "n_rows": m, "delta": delta}
    deviation = (4 * m * mpf(beta) + M) * sqrt(log(1 / mpf(delta)) / (2 * m))
    assert published.rh_theorem_4(**setting) == close(2 * beta + deviation)
    assert published.rh_theorem_4(leave_one_out=True, **setting) == close(beta + deviation)


def test_our_bounds_reduce_to_rh_theorem_4_on_independent_rows():
    setting = {"beta": 5e-5, "loss_bound": 1, "n_rows": 10_000, "delta": 0.05}
    ours = (0.0, 1e-4, 1.0, 10_000, 0.05, IID())
    assert stability_bound(*ours).value == close(published.rh_theorem_4(**setting))
    held_out = published.rh_theorem_4(leave_one_out=True, **setting)
    assert leave_block_out_bound(*ours, gap=0).value == close(held_out)


@given(POSITIVE, POSITIVE, ROWS, POSITIVE, DELTA)
def test_rh_equations_8_and_12(kappa, lam, m, B, delta):
    setting = {"kappa": kappa, "lam": lam, "n_rows": m, "width": B, "delta": delta}
    k2, root = mpf(kappa) ** 2, sqrt(log(1 / mpf(delta)) / (2 * m))
    svr = k2 / (lam * m) + (2 * k2 / lam + kappa * sqrt(mpf(B) / lam)) * root
    ridge = 4 * B**2 * k2 / (lam * m) + (8 * k2 * B**2 / lam + 2 * B) * root
    assert published.rh_equation_8(**setting) == close(svr)
    assert published.rh_equation_12(**setting) == close(ridge)


def test_mr_theorem_1_holds_for_the_mean_of_a_chain():
    m, chain = 400, np.array([[0.7, 0.3], [0.3, 0.7]])
    law = np.zeros((2, m + 1))  # of the state, and of the number of ones so far
    law[:, 0] = 0.5
    for _ in range(m):
        law = chain.T @ law
        law[1] = np.roll(law[1], 1)
    for epsilon in (0.1, 0.2, 0.3):
        tail = law[:, np.abs(np.arange(m + 1) / m - 0.5) > epsilon].sum()
        mixing = MarkovMixing(chain)
        assert tail <= published.mr_theorem_1(epsilon, lipschitz=1 / m, n_rows=m, mixing=mixing)


@pytest.mark.parametrize(
    ("name", "value"),
    [("beta_hat", -1), ("loss_bound", np.nan), ("n_rows", 0), ("delta", 1), ("power", 1)],
)
def test_bad_arguments_are_named(name, value):
    good = {"beta_hat": 0.1, "loss_bound": 1, "n_rows": 9, "delta": 0.1, "scale": 1, "power": 2}
    with pytest.raises(ValueError, match=name):
        published.mr_theorem_3(**good | {name: value})


def test_each_docstring_names_errata_that_the_docs_explain():
    page = (Path(__file__).parents[2] / "docs" / "errata.md").read_text(encoding="utf-8")
    for name in published.__all__:
        if inspect.isfunction(function := getattr(published, name)):
            text = " ".join(function.__doc__.split())
            numbers = re.findall(r"[Ee]rrat(?:um|a) (\d+)", text)
            assert numbers or "No erratum" in text, name
            assert all(f"\n### {number}. " in page for number in numbers), name


def test_nothing_in_the_package_imports_the_printed_formulas():
    for path in Path(sklearn_stability.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "published" not in ast.unparse(node), path
