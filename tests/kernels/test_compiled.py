"""The compiled exponential against mpmath, and the switch between the two paths."""

import subprocess
import sys

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_stability._utils import compiled, use_compiled
from sklearn_stability.kernels import Gram, Kernel, _loops

pytest.importorskip("numba")
U = 2.0**-53


def exp(t):
    values = t.copy()
    _loops.exp_in_place(values)
    return values


def exponents(lowest):
    random = np.random.default_rng(0)
    ties = -np.log(2) * np.arange(0.5, 40)
    spread = [lowest * random.random(500), -2 * random.random(2000), -np.logspace(-30, 0, 50)]
    return np.concatenate([[1e-9, lowest], ties, np.nextafter(ties, 0), *spread])


@pytest.mark.parametrize(("dtype", "lowest", "u"), [("f8", -708, U), ("f4", -87, 2.0**-24)])
def test_the_exponential_is_within_its_derived_error(dtype, lowest, u):
    t = exponents(lowest).astype(dtype)
    with mpmath.workdps(40):
        for x, value in zip(t.tolist(), exp(t).tolist(), strict=True):
            exact = mpmath.exp(x)
            assert abs(value - exact) <= u * min(5, (6 + 2 * abs(x)) * exact)


def test_the_polynomial_is_the_one_of_the_derivation():
    with mpmath.workdps(50):
        points = [mpmath.cospi(mpmath.mpf(2 * i + 1) / 22) / 2 for i in range(11)]
        values = [mpmath.expm1(f * mpmath.ln2) / f if f else +mpmath.ln2 for f in points]
        exact = mpmath.lu_solve([[f**p for p in range(11)] for f in points], values)
        assert tuple(map(float, exact)) == _loops._POLYNOMIAL


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_the_exponential_at_the_ends_of_its_range(dtype):
    # Repeated, so that both the vectorised loop and its remainder meet each value.
    t = np.tile(np.array([0, -0.0, -1e-40, -709, -746, -1e30, -np.inf, np.nan, 0], dtype), 31)
    assert_array_equal(exp(t), np.tile([1, 1, 1, 0, 0, 0, 0, np.nan, 1], 31))
    tiny = np.finfo(dtype).tiny
    edge = (np.log(tiny) + np.linspace(-3, 0, 200)).astype(dtype)
    assert_allclose(exp(edge), np.exp(edge), rtol=0, atol=tiny)


def test_both_paths_agree_and_share_one_allowance(monkeypatch):
    X, results = np.random.default_rng(0).normal(size=(300, 5)), {}
    for setting in "01":
        monkeypatch.setenv("SKLEARN_STABILITY_COMPILED", setting)
        gram = Gram(Kernel("rbf", 0.3), X)
        results[use_compiled()] = gram.block(slice(None), slice(None)), gram.entry_error
    assert results[True][1] == results[False][1]
    assert 0 < np.abs(results[True][0] - results[False][0]).max() < 1e-14


def test_a_function_compiles_where_nothing_can_be_cached():
    assert compiled(eval("lambda x: 2 * x"))(21) == 42


def test_numba_is_imported_late_and_may_be_missing():
    script = """
import sys
from sklearn_stability import CertifiedSVR
assert "numba" not in sys.modules
sys.modules["numba"] = None
low, high = CertifiedSVR().fit([[0.0], [1.0]], [0.0, 1.0]).predict([[0.0], [1.0]])
assert low < high
"""
    subprocess.run([sys.executable, "-c", script], check=True)
