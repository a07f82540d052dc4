"""What differs on Windows, and what a fit leaves behind in the process."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import sklearn_stability as ss
from sklearn_stability import bounds
from sklearn_stability._utils._rows import spread_rows
from sklearn_stability.mixing import AlgebraicMixing, MDependent
from sklearn_stability.solvers._triangle import Triangle


class NumpyOnWindows:
    """NumPy 1 as on Windows, which makes int32 arrays of Python integers that fit in them."""

    def __getattr__(self, name):
        function = getattr(np, name)
        if name not in {"arange", "array", "asarray", "cumsum", "full", "prod", "sum"}:
            return function

        def narrowed(*arguments, **options):
            result = function(*arguments, **options)
            given = [np.asarray(item).dtype for item in arguments if hasattr(item, "dtype")]
            if result.dtype != np.int64 or "dtype" in options or np.dtype(np.int64) in given:
                return result
            # Integers that are too large get int64, but sums and products wrap round.
            accumulates = name in {"cumsum", "prod", "sum"}
            fits = np.abs(result).max(initial=0) < 2**31
            return result.astype(np.int32) if accumulates or fits else result

        return narrowed


@pytest.fixture
def use_32_bits(monkeypatch):
    monkeypatch.setenv("SKLEARN_STABILITY_COMPILED", "0")  # Numba cannot compile the imitation

    def switch():
        for name, module in list(sys.modules.items()):
            if name.startswith("sklearn_stability.") and getattr(module, "np", None) is np:
                monkeypatch.setattr(module, "np", NumpyOnWindows())

    return switch


def test_the_imitation_of_windows_overflows():
    assert (NumpyOnWindows().arange(70_000) * 70_000).min() < 0
    assert NumpyOnWindows().cumsum([2**30] * 2)[-1] < 0


def stored_floats():
    triangle = Triangle(SimpleNamespace(n_rows=70_000), np.ones(70_000), floats=1e6)
    return sum(panel.size for panel in triangle.panels)


def long_horizon():
    rate = AlgebraicMixing(1, 0.5, kind="phi")
    return bounds.stability_bound(0, 1e-10, 1, 10**10, 0.05, rate, horizon=10**12).value


def whole_job(model):
    series = np.random.default_rng(0).uniform(size=70_002)
    X, y = ss.make_lagged(series, lags=2)
    report = ss.model_report(model.fit(X, y), X, y, 0.05, MDependent(0).windowed(2), limit=0.3)
    return report.certificate.value, str(report.checks)


JOBS = {
    "stored kernel": stored_floats,
    "spread rows": lambda: spread_rows(70_000, 35_000).tolist(),
    "long horizon": long_horizon,
    "wrapper": lambda: whole_job(ss.CertifiedRegressor(Ridge(), y_range=(0, 1))),
    "nystrom": lambda: whole_job(
        ss.CertifiedKernelRidge(kernel="rbf", lam=0.01, n_components=10, y_range=(0, 1))
    ),
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_32_bit_default_integers_change_no_result(job, use_32_bits):
    expected = job()
    use_32_bits()
    assert job() == expected


def test_a_fit_leaves_the_start_method_free():
    script = """
import multiprocessing
import numpy as np
from sklearn.linear_model import Ridge
import sklearn_stability as ss
from sklearn_stability._utils._rows import spread_rows

X = np.random.default_rng(0).uniform(size=(100, 1))
for verbose, n_jobs in (False, None), (True, None), (True, 2):
    options = {"verbose": verbose, "n_jobs": n_jobs, "y_range": (0, 1)}
    for model in (
        ss.CertifiedKernelRidge(**options),
        ss.CertifiedKernelRidge(n_components=5, **options),
        ss.CertifiedSVR(**options),
        ss.CertifiedRegressor(Ridge(), **options),
    ):
        model.fit(X, X[:, 0])
        assert multiprocessing.get_start_method(allow_none=True) is None, model
multiprocessing.set_start_method("spawn")
"""
    root = Path(__file__).parent.parent
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Working sets" in done.stderr
