import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

from sklearn_stability import CertifiedKernelRidge, CertifiedRegressor, rows_needed, slowest_mixing
from sklearn_stability.mixing import IID, ExponentialMixing, MDependent, TabulatedMixing

SEQUENTIAL = CertifiedRegressor(DummyRegressor(), y_range=(0, 1))
RIDGE = CertifiedKernelRidge(lam=1.0, kernel="rbf", y_range=(0, 1))
LOSS = {"loss": "absolute_error"}


def fit(model, n_rows):
    """The same errors at any size, so that a projection can be checked against the real thing."""
    return model.fit(np.zeros((n_rows, 1)), np.resize([0.4, 0.6], n_rows))


@pytest.mark.parametrize(
    ("model", "method", "limit"),
    [(SEQUENTIAL, "best", 0.12), (RIDGE, "pac_bayes", 0.2), (RIDGE, "stability", 0.7)],
)
def test_the_projected_rows_really_reach_the_limit(model, method, limit):
    options = {"method": method, **LOSS}
    projection = rows_needed(fit(model, 200), limit, 0.05, MDependent(2), **options)
    assert projection.current_bound > limit >= projection.projected_bound
    assert "projection, not a guarantee" in str(projection)
    real = fit(model, projection.n_rows).generalization_bound(0.05, MDependent(2), **options)
    assert real == pytest.approx(limit, rel=0.02)


def test_projection_from_folds_that_are_still_too_short():
    assert fit(SEQUENTIAL, 100).certificate(0.05, MDependent(50)).vacuous
    needed = rows_needed(SEQUENTIAL, 0.2, 0.05, MDependent(50)).n_rows
    assert fit(SEQUENTIAL, needed).certificate(0.05, MDependent(50)).value == pytest.approx(
        0.2, 0.02
    )


def test_limits_that_are_met_already_or_never():
    model = fit(SEQUENTIAL, 200)
    assert rows_needed(model, 0.9, 0.05, IID()).n_rows == 200
    for limit, rate in [(0.09, IID()), (0.3, TabulatedMixing([0.5], kind="phi"))]:
        projection = rows_needed(model, limit, 0.05, rate)
        assert projection.n_rows is None
        assert "no number of rows" in str(projection)


@pytest.mark.parametrize("model", [SEQUENTIAL, RIDGE])
@pytest.mark.parametrize(
    "rate", [ExponentialMixing(1, 2), ExponentialMixing(1, 0.01), MDependent(1)]
)
def test_slowest_mixing_sits_on_the_edge(model, rate):
    def passes(mixing):
        return model.certificate(0.05, mixing, **LOSS).value <= 0.3

    margin = slowest_mixing(fit(model, 1000), 0.3, 0.05, rate, **LOSS)
    assert passes(margin.mixing)
    assert not passes(rate.slowed(margin.slowdown * 1.01))
    assert (margin.slowdown >= 1) == passes(rate)
    assert margin.max_dependence == max(k for k in range(100) if passes(MDependent(k)))
    assert f"{margin.max_dependence} apart" in str(margin)


def test_margins_at_the_extremes():
    model = fit(SEQUENTIAL, 200)
    hopeless = slowest_mixing(model, 0.05, 0.05, MDependent(3))
    assert (hopeless.slowdown, hopeless.max_dependence) == (None, None)
    assert "even for independent rows" in str(hopeless)
    assert slowest_mixing(model, 5, 0.05, MDependent(3)).slowdown == np.inf
    with pytest.raises(ValueError, match="limit must"):
        slowest_mixing(model, -1, 0.05, IID())


def test_the_windows_overlap_however_fast_the_series_mixes():
    model = fit(SEQUENTIAL, 1000)
    limit = model.certificate(0.05, MDependent(20)).value
    assert slowest_mixing(model, limit, 0.05, MDependent(10).windowed(24)).slowdown is None


def test_an_indicative_bound_gives_indicative_answers():
    model = fit(CertifiedRegressor(DummyRegressor()), 200)
    for question in (rows_needed, slowest_mixing):
        assert "only indicative" in str(question(model, 0.5, 0.05, IID()))
