"""Tasks through joblib: their order, their share of the cores, and progress."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

from sklearn_stability._utils._parallel import run_parallel
from sklearn_stability.kernels import Gram, Kernel
from sklearn_stability.solvers import Resources, solve_ridge, solve_svr


def blas_threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_threads_do_not_oversubscribe_blas():
    before = blas_threads()
    with joblib.parallel_config("threading", n_jobs=2):
        assert run_parallel(blas_threads, [()] * 4, n_jobs=None) == [1] * 4
    assert run_parallel(blas_threads, [()], n_jobs=None) == [before]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_nystrom_chunks_do_not_depend_on_workers(backend):
    X = np.random.default_rng(0).normal(size=(70_000, 2))
    gram, y = Gram(Kernel("rbf", 0.5), X), np.sin(X[:, 0])
    alone = solve_ridge(gram, y, 1.0, n_components=20)
    with joblib.parallel_config(backend):
        shared = solve_ridge(gram, y, 1.0, n_components=20, resources=Resources(n_jobs=2))
    assert_allclose(shared.fitted, alone.fitted, atol=1e-12)


@pytest.mark.parametrize("verbose", [False, True])
def test_progress_is_shown_only_on_request(verbose, capsys):
    X = np.random.default_rng(0).normal(size=(30, 2))
    gram, resources = Gram(Kernel("rbf", 0.5), X), Resources(verbose=verbose)
    assert run_parallel(pow, [(2, 3), (3, 2)], n_jobs=1, verbose=verbose, description="Folds") == [
        8,
        9,
    ]
    solve_ridge(gram, X[:, 0], 1.0, resources=resources)
    solve_svr(gram, X[:, 0], 1.0, 0.1, resources=resources)
    shown = capsys.readouterr().err
    assert [label in shown for label in ("Folds", "Cholesky", "Working sets")] == [verbose] * 3
