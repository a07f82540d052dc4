"""The timed jobs. Each runs in a new process and imports only the library that it measures."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import numpy as np

RBF = {"kernel": "rbf", "gamma": 1 / 8}
OURS = {**RBF, "y_range": (0, 1)}
CENTRE = 0.5
EPSILON = 0.02
CENTRES = 1000
PROBES = 500


def run(job, *arguments):
    """Run a job in its own process."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def resident(field):
    """Return this process's current (VmRSS) or peak (VmHWM) memory in MB. Linux only."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def measure(call, repeats=5):
    """Return the result, the best time of up to `repeats` calls, and the first one's memory.

    A first call also loads code and touches fresh memory, so only a very long one is not repeated.
    """
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, peak = resident("VmRSS"), [], None
    while len(times) < repeats and sum(times) < (20 if len(times) == 1 else 10):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        peak = peak or resident("VmHWM")
    return result, SimpleNamespace(seconds=min(times), peak=peak, added=peak - before)


def ridge(library, X, y, lam, tol=None):
    if library == "ours":
        from sklearn_stability import CertifiedKernelRidge

        model, figures = measure(lambda: CertifiedKernelRidge(lam=lam, **OURS).fit(X, y))
        figures.predictions, figures.gap = model.predict(X[:PROBES]), model.duality_gap_
        return figures
    if library == "himalaya":
        from himalaya.kernel_ridge import KernelRidge

        options = {"solver": "conjugate_gradient", "solver_params": {"tol": tol, "max_iter": 1000}}
        model = KernelRidge(lam * len(y), "rbf", {"gamma": RBF["gamma"]}, **options)
    else:
        from sklearn.kernel_ridge import KernelRidge

        model = KernelRidge(alpha=lam * len(y), **RBF)
    _, figures = measure(lambda: model.fit(X, y - CENTRE))
    figures.predictions = np.clip(model.predict(X[:PROBES]) + CENTRE, 0, 1)
    return figures


def certified_ridge(X, y, lam):
    """Return the figures of a fit together with its default certificate."""
    from sklearn_stability import CertifiedKernelRidge
    from sklearn_stability.mixing import MDependent

    model, mixing = CertifiedKernelRidge(lam=lam, **OURS), MDependent(24).windowed(8)
    return measure(lambda: model.fit(X, y).certificate(0.05, mixing))[1]


def ridge_in_passes(X, y, lam):
    """Return the figures of an exact fit, and of one product with the whole kernel matrix."""
    from sklearn_stability import CertifiedKernelRidge
    from sklearn_stability.kernels import Gram, Kernel

    gamma = 1 / X.shape[1]
    model = CertifiedKernelRidge(lam=lam, **{**OURS, "gamma": gamma})
    model.fit(X[:8000], y[:8000])  # loads the compiled code, which is not working memory
    _, fit = measure(lambda: model.fit(X, y))
    # The pass evaluates each pair of rows once, repeated or not, and so also checks the solution.
    h, one_pass = measure(lambda: Gram(Kernel("rbf", gamma), X).dot(model.dual_coef_))
    fit.gap = np.mean(np.square(y - model.center_ - h - lam * len(y) * model.dual_coef_))
    return fit, one_pass


def search(library, X, y, lams):
    from sklearn.model_selection import GridSearchCV, KFold

    if library == "ours":
        from sklearn_stability import CertifiedKernelRidgeCV

        model = CertifiedKernelRidgeCV(lams, criterion="cv", cv=KFold(5), **OURS)
        _, figures = measure(lambda: model.fit(X, y))
    else:
        from sklearn.kernel_ridge import KernelRidge

        grid = {"alpha": lams * (len(y) * 4 // 5)}
        model = GridSearchCV(KernelRidge(**RBF), grid, cv=KFold(5), scoring=clipped_score)
        _, figures = measure(lambda: model.fit(X, y - CENTRE))
    figures.scores = model.cv_results_["mean_test_score"]
    return figures


def clipped_score(model, X, y):
    return -np.mean((np.clip(model.predict(X), -CENTRE, CENTRE) - y) ** 2)


def make_svr(library, C, tol):
    if library == "ours":
        from sklearn_stability import CertifiedSVR

        return CertifiedSVR(C=C, epsilon=EPSILON, **OURS)
    from sklearnex.svm import SVR

    return SVR(C=C, epsilon=EPSILON, tol=tol, **RBF)


def svr_fit(library, X, y, C, tol=None):
    model = make_svr(library, C, tol)
    _, figures = measure(lambda: model.fit(X, y))
    figures.gap = relative_gap(model, X, y, C, penalised_intercept=library == "ours")
    return figures


def small_fits(X, y, epsilon):
    """Return each C, with our figures and scikit-learn's. An `epsilon` of None means SVC."""
    from sklearn.svm import SVC, SVR

    from sklearn_stability import CertifiedSVC, CertifiedSVR

    if epsilon is None:
        models, y = (CertifiedSVC(**RBF), SVC(**RBF)), y > np.median(y)
    else:
        models = CertifiedSVR(epsilon=epsilon, **OURS), SVR(epsilon=epsilon, **RBF)

    def figures(model, C):
        model.set_params(C=C).fit(X, y)  # loads the compiled code
        return measure(lambda: model.fit(X, y), repeats=10)[1]

    return [(C, *(figures(model, C) for model in models)) for C in (0.1, 1, 10)]


def relative_gap(model, X, y, C, penalised_intercept):
    """Return an SVR's duality gap over its objective, from its coefficients and scikit-learn."""
    from sklearn.metrics.pairwise import rbf_kernel

    coef, vectors = model.dual_coef_[0], X[model.support_]
    blocks = np.array_split(X, len(X) // 200)
    h = np.concatenate([rbf_kernel(block, vectors, RBF["gamma"]) @ coef for block in blocks])
    residual = y - h - model.intercept_[0]
    norm = coef @ h[model.support_] + penalised_intercept * coef.sum() ** 2
    cost = C * np.maximum(np.abs(residual) - EPSILON, 0).sum()
    gap = cost + EPSILON * np.abs(coef).sum() - coef @ residual[model.support_]
    return gap / (cost + norm / 2)


def svr_predict(library, X, y, X_new):
    model = make_svr(library, 1.0, 1e-3).fit(X, y)
    return measure(lambda: model.predict(X_new))[1]


def make_pair(model_name, gamma):
    """Return our model and scikit-learn's."""
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.svm import SVR

    from sklearn_stability import CertifiedKernelRidge, CertifiedSVR

    kernel = {"kernel": "rbf", "gamma": gamma}
    if model_name == "ridge":
        return CertifiedKernelRidge(y_range=(0, 1), **kernel), KernelRidge(**kernel)
    return CertifiedSVR(epsilon=EPSILON, y_range=(0, 1), **kernel), SVR(epsilon=EPSILON, **kernel)


def one_row(model_name, X, y):
    """Return the seconds that we and scikit-learn take to predict one row."""
    rows = np.split(X[:20], 20)
    models = [model.fit(X, y) for model in make_pair(model_name, 1 / X.shape[1])]
    return [measure(lambda m=m: [m.predict(x) for x in rows])[1].seconds / 20 for m in models]


def fit_and_predict(model_name, X, y, gamma):
    """Return the seconds of a fit and of a prediction: ours, then scikit-learn's."""
    return [
        [measure(call)[1].seconds for call in (partial(model.fit, X, y), partial(model.predict, X))]
        for model in make_pair(model_name, gamma)
    ]


def dsyrk_alone(n_rows):
    from scipy.linalg.blas import dsyrk

    block = np.asfortranarray(np.random.default_rng(0).random((CENTRES, 4000)))
    total = np.zeros((CENTRES, CENTRES), order="F")

    def accumulate():
        for start in range(0, n_rows, 4000):
            dsyrk(1.0, block[:, : n_rows - start], 1.0, total, overwrite_c=1)

    return measure(accumulate)[1]


def nystrom(model_name, X, y, lam, memory):
    """Return the figures of the fit, of its PAC-Bayes certificate, and of a sequential one."""
    from sklearn_stability import CertifiedKernelRidge, CertifiedRegressor, CertifiedSVR
    from sklearn_stability.mixing import MDependent

    options = {"lam": lam, "n_components": CENTRES, **OURS}
    is_ridge = model_name == "ridge"
    model = (
        CertifiedKernelRidge(**options) if is_ridge else CertifiedSVR(epsilon=EPSILON, **options)
    )
    request = {"delta": 0.05, "mixing": MDependent(memory).windowed(8), "loss": "absolute_error"}
    _, fit = measure(lambda: model.fit(X, y))
    # Only once, since the model keeps the work for later certificates.
    certificate, pac_bayes = measure(lambda: model.certificate(method="pac_bayes", **request), 1)
    fit.error, pac_bayes.bound = certificate.empirical_risk, certificate.value
    if not is_ridge:
        return fit, pac_bayes, None
    wrapper = CertifiedRegressor(model, y_range=(0, 1))
    certificate, sequential = measure(lambda: wrapper.fit(X, y).certificate(**request))
    sequential.bound = certificate.value
    return fit, pac_bayes, sequential


def certificate(model_name, X, y, lam):
    """Return the figures of scikit-learn's fit and of the PAC-Bayes certificate of our model."""
    from copy import deepcopy

    from sklearn.kernel_ridge import KernelRidge
    from sklearn.svm import SVR

    from sklearn_stability import CertifiedKernelRidge, CertifiedSVR
    from sklearn_stability.mixing import MDependent

    if model_name == "ridge":
        model, peer = CertifiedKernelRidge(lam=lam, **OURS), KernelRidge(lam * len(y), **RBF)
    else:
        model = CertifiedSVR(lam=lam, epsilon=EPSILON, **OURS)
        peer = SVR(C=1 / (2 * lam * len(y)), epsilon=EPSILON, **RBF)
    model.fit(X, y)
    mixing = MDependent(24).windowed(8)
    # A copy for each call, so that none can reuse the work of the one before.
    _, ours = measure(lambda: deepcopy(model).certificate(0.05, mixing, method="pac_bayes"))
    return measure(lambda: peer.fit(X, y - CENTRE))[1], ours
