"""Folds, paths and Nyström chunks on a real Dask cluster give the local results."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_stability import CertifiedKernelRidge, CertifiedKernelRidgeCV, CertifiedRegressor
from sklearn_stability.mixing import IID

distributed = pytest.importorskip("distributed")

OPTIONS = {"kernel": "rbf", "gamma": 0.5, "y_range": (0, 1)}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def nystrom_chunks(X, y, n_jobs):
    model = CertifiedKernelRidge(lam=1e-4, n_components=30, n_jobs=n_jobs, **OPTIONS)
    return model.fit(X, y).predict(X[:100])


def paths_in_folds(X, y, n_jobs):
    model = CertifiedKernelRidgeCV([1e-4, 1e-2, 1.0], cv=3, n_jobs=n_jobs, **OPTIONS)
    return model.fit(X[:400], y[:400]).cv_results_["mean_test_score"]


def sequential_folds(X, y, n_jobs):
    model = CertifiedRegressor(CertifiedKernelRidge(**OPTIONS), y_range=(0, 1), n_jobs=n_jobs)
    return model.fit(X[:400], y[:400]).certificate(0.05, IID()).value


@pytest.mark.parametrize("job", [nystrom_chunks, paths_in_folds, sequential_folds])
def test_the_cluster_matches_one_process(client, job):
    random = np.random.default_rng(0)
    X = random.normal(size=(70_000, 2))
    y = 0.5 + 0.3 * np.sin(X[:, 0]) + random.uniform(-0.1, 0.1, len(X))
    before = tasks_run(client)
    with joblib.parallel_config(backend="dask"):
        remote = job(X, y, n_jobs=-1)
    assert tasks_run(client) > before
    assert_allclose(remote, job(X, y, n_jobs=None), rtol=1e-10)
