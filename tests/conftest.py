import os

import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_core_for_each_worker():
    with threadpool_limits(1 if "PYTEST_XDIST_WORKER" in os.environ else None):
        yield


@pytest.fixture
def rows():
    """300 rows of a smooth target in [0, 1], with three features in [0, 1]."""
    random = np.random.default_rng(0)
    X = random.uniform(size=(300, 3))
    y = 0.5 + 0.3 * np.sin(4 * X[:, 0]) * X[:, 1] + 0.05 * random.normal(size=len(X))
    return X, np.clip(y, 0, 1)


@pytest.fixture(scope="module", params=["compiled", "numpy"])
def each_path(request):
    """Run with the compiled loops, if Numba is installed, and without them."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "compiled":
            pytest.importorskip("numba")
        patch.setenv("SKLEARN_STABILITY_COMPILED", str(int(request.param == "compiled")))
        yield
