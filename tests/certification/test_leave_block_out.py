import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge

from sklearn_stability import (
    CertificateError,
    CertifiedKernelRidge,
    CertifiedSVC,
    CertifiedSVR,
    MemoryBudgetError,
)
from sklearn_stability.mixing import IID, MDependent

METHOD = {"method": "leave_block_out"}


def refits(model, X, y, gap, output="predict"):
    kept = np.abs(np.arange(len(y))[:, None] - np.arange(len(y))) > gap
    fits = (clone(model).fit(X[others], y[others]) for others in kept)
    return np.array([getattr(fit, output)(X[[row]])[0] for row, fit in enumerate(fits)])


@pytest.mark.parametrize("gap", [0, 3])
def test_ridge_s_closed_form_matches_refits(rows, gap):
    X, y = rows[0][:50], rows[1][:50]
    params = {"alpha": 10.0, "kernel": "rbf", "gamma": 3.0}
    model = CertifiedKernelRidge(y_range=(0, 1), **params).fit(X, y)
    certificate = model.certificate(0.05, MDependent(gap), loss="absolute_error", **METHOD)
    held_out = 0.5 + refits(KernelRidge(**params), X, y - 0.5, gap)
    assert certificate.parameters["gap"] == gap
    assert certificate.empirical_risk == pytest.approx(np.abs(held_out - y).mean(), rel=1e-10)
    assert certificate.terms["solver"] < 1e-9


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_svr_s_warm_refits_match_cold_ones(rows, n_jobs):
    X, y = rows[0][:40], rows[1][:40]
    model = CertifiedSVR(C=0.05, gamma=3.0, epsilon=0.01, y_range=(0, 1), tol=1e-8, n_jobs=n_jobs)
    certificate = model.fit(X, y).certificate(0.05, MDependent(2), **METHOD)
    assert certificate.parameters["gap"] == 2
    assert certificate.empirical_risk == pytest.approx(
        np.abs(refits(model, X, y, 2) - y).mean(), abs=1e-4
    )
    assert certificate.empirical_risk > model.empirical_risk_


def test_svc_s_warm_refits_match_cold_ones(rows):
    X, y = rows[0][:40], np.where(rows[1][:40] > 0.55, 1, -1)
    model = CertifiedSVC(C=0.2, gamma=3.0, tol=1e-8)
    ramps = np.clip(1 - y * refits(model, X, y, 0, "decision_function"), 0, 1)
    certificate = model.fit(X, y).certificate(0.05, IID(), **METHOD)
    assert certificate.empirical_risk == pytest.approx(ramps.mean(), abs=1e-3)


def test_slack_is_the_classical_one_and_best_does_not_refit(rows):
    model = CertifiedKernelRidge(lam=10, kernel="rbf", y_range=(0, 1), center=0.5).fit(*rows)
    beta_hat, M = model.beta_hat_, model.loss_bound_
    certificate = model.certificate(0.05, IID(), **METHOD)
    slack = beta_hat / 2 + (600 * beta_hat + M) * np.sqrt(np.log(20) / 600)
    assert certificate.value - certificate.empirical_risk == pytest.approx(slack)
    assert "leave_block_out" not in model.certificate(0.05, IID()).methods


def test_the_inverse_respects_the_memory_budget(rows):
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1), memory_budget=2.5).fit(*rows)
    with pytest.raises(MemoryBudgetError, match="Leave-block-out"):
        model.certificate(0.05, IID(), **METHOD)


def test_only_this_method_needs_time_order(rows):
    X = pd.DataFrame(rows[0], pd.date_range("2020", periods=300)[::-1])
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(X, rows[1])
    assert model.certificate(0.05, IID()).status == "certified"
    with pytest.raises(CertificateError, match="time order"):
        model.certificate(0.05, IID(), **METHOD)
