import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge

from sklearn_stability import (
    BacktestDisplay,
    BoundPathDisplay,
    BoundTermsDisplay,
    CertifiedKernelRidge,
    CertifiedRegressor,
    DriftDisplay,
    FoldsDisplay,
    GapKFold,
    MixingDisplay,
    SensitivityDisplay,
    check_series,
)
from sklearn_stability.mixing import IID, MDependent

X = np.random.default_rng(0).uniform(size=(400, 1))
Y = X[:, 0]
FORWARD = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, Y)


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def curves(ax):
    return {line.get_label(): np.asarray(line.get_ydata()) for line in ax.lines}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_path_is_drawn_in_order_of_lambda(ax):
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    display = BoundPathDisplay.from_estimator(
        model, X, Y, [1, 1e-4, 0.01], 0.05, IID(), test=(X[:50], Y[:50]), ax=ax
    )
    assert curves(ax)["bound: pac_bayes"] == pytest.approx(
        display.path.bounds["pac_bayes"][[1, 2, 0]]
    )
    assert {"training error", "test error", "worst possible loss"} < set(legend(ax))
    assert (display.ax_, display.figure_) == (ax, ax.figure)


def test_the_terms_stack_up_to_the_bound(ax):
    certificate = BoundTermsDisplay.from_estimator(FORWARD, 0.05, MDependent(3), ax=ax).certificate
    *parts, whole = ax.patches
    assert sum(bar.get_width() for bar in parts) == pytest.approx(certificate.value)
    assert parts[-1].get_x() + parts[-1].get_width() == pytest.approx(whole.get_width())
    assert float(ax.texts[-1].get_text()) >= certificate.value


def test_sensitivity_matches_separate_certificates(ax):
    SensitivityDisplay.from_estimator(
        FORWARD, 0.05, MDependent(2), slowdowns=[3, 1], limit=1, ax=ax
    )
    expected = [FORWARD.certificate(0.05, MDependent(k)).value for k in (2, 8)]
    assert curves(ax)["bound"] == pytest.approx(expected)


def test_an_indicative_bound_is_labelled_so(ax):
    SensitivityDisplay.from_estimator(CertifiedRegressor(Ridge()).fit(X, Y), 0.05, IID(), ax=ax)
    assert "indicative bound" in legend(ax)


def test_declared_against_estimated_mixing(ax):
    MixingDisplay.from_series(Y.repeat(4), MDependent(3), methods="histogram", max_lag=5, ax=ax)
    assert curves(ax)["declared"].tolist() == [1, 1, 1, 0, 0]
    assert legend(ax) == ["declared", "histogram"]


@pytest.mark.parametrize(("mixing", "marked"), [(IID(), True), (MDependent(7), False)])
def test_refuted_lags_are_marked(ax, mixing, marked):
    MixingDisplay.from_checks(check_series(Y.repeat(8), mixing), ax=ax)
    assert any("refuted" in label for label in legend(ax)) == marked


def test_folds_and_gaps(ax):
    FoldsDisplay.from_splitter(GapKFold(3, gap=5), range(90), ax=ax)
    spans = [
        [tuple(p.get_extents().intervalx) for p in bars.get_paths()] for bars in ax.collections
    ]
    assert spans[3:6] == [[(0, 25), (65, 90)], [(30, 60)], [(25, 30), (60, 65)]]


def test_breaches_stand_out(ax):
    y = np.where(np.arange(400) < 300, Y, 1 - Y)
    result = BacktestDisplay.from_estimator(FORWARD, X, y, 0.05, IID(), cv=3, ax=ax).result
    assert curves(ax)["bound"] == pytest.approx(result.bounds)
    assert ax.containers[-1][0].get_xdata().tolist() == [2]


def test_drift_shows_block_means(ax):
    DriftDisplay.from_checks(check_series(np.arange(400), IID()), ax=ax)
    assert curves(ax)["mean of each block"] == pytest.approx(np.arange(40) * 10 + 4.5)


def test_nothing_to_draw():
    with pytest.raises(ValueError, match="too few rows"):
        MixingDisplay.from_checks(check_series([1, 2], IID()))
    with pytest.raises(ValueError, match="one column of numbers"):
        DriftDisplay.from_checks(check_series(["a", "b"], IID()))


def test_without_axes_a_figure_is_made():
    display = FoldsDisplay(FORWARD.folds_, len(Y)).plot()
    assert pyplot.fignum_exists(display.figure_.number)
    pyplot.close(display.figure_)
