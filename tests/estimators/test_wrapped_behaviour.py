"""A wrapped model may do anything. Whatever it does, it must not earn a false certificate."""

import copy
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    RandomizedSearchCV,
    TimeSeriesSplit,
    check_cv,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    QuantileTransformer,
    StandardScaler,
    minmax_scale,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_stability import (
    CertificateWarning,
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    EarlyFit,
    GapTimeSeriesSplit,
    backtest,
    bound_path,
    certify,
    make_lagged,
    measure_stability,
    observed_losses,
)
from sklearn_stability._utils import take_rows
from sklearn_stability.mixing import IID, MDependent

# Lags of uniform noise: no forecast has an expected absolute error below 0.25.
NOISE = pd.Series(
    np.random.default_rng(0).uniform(size=2002), pd.date_range("2020", periods=2002, freq="h")
)
LAGS, TARGET = make_lagged(NOISE, 2)
RATE = MDependent(0).windowed(2)


def wrap(*steps, **options):
    parts = [step if hasattr(step, "fit") else FunctionTransformer(step) for step in steps]
    estimator = make_pipeline(*parts) if len(parts) > 1 else parts[0]
    return CertifiedRegressor(estimator, y_range=(0, 1), **options)


def certificate_of(model, X=LAGS, y=TARGET, **params):
    return model.fit(X, y, **params).certificate(0.05, RATE)


def overwrite(frame):
    frame["a"] = 5 * frame["a"] + 3
    return frame


@pytest.mark.parametrize("step", [StandardScaler(copy=False), FunctionTransformer(overwrite)])
def test_a_step_that_writes_into_its_input_harms_nothing(rows, step):
    X, y = rows
    X = pd.DataFrame(X, columns=list("abc")) if hasattr(step, "func") else X
    before, model = X.copy(), wrap(step, LinearRegression()).fit(X, y)
    np.testing.assert_allclose(model.predict(X), wrap(LinearRegression()).fit(X, y).predict(X))
    assert model.certificate(0.05, IID()).status == "certified"
    ridge = make_pipeline(step, CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)))
    bound_path(ridge, X, y, [0.1], 0.05, IID(), test=(X, y))
    observed_losses(clone(ridge).fit(X.copy(), y), X, y)
    measure_stability(ridge, X, y, n_perturbations=2)
    np.testing.assert_array_equal(X, before)


def overwrite_the_buffer(frame):
    """Write past pandas' copy-on-write, as scalers with copy=False do before scikit-learn 1.10."""
    values = np.asarray(frame)
    values.flags.writeable = True
    values += 5
    return values


@pytest.mark.parametrize(
    "step", [StandardScaler(copy=False), FunctionTransformer(overwrite_the_buffer)]
)
@pytest.mark.parametrize("n_rows", [1, 2, 50])
def test_the_folds_do_not_share_the_memory_of_a_pandas_table(rows, step, n_rows):
    X, y = pd.DataFrame(rows[0], pd.date_range("2020", periods=len(rows[0])), copy=True), rows[1]
    later, model = X[:n_rows].copy(), wrap(step, LinearRegression()).fit(X, y)
    expected = wrap(LinearRegression()).fit(X, y).predict(later)
    np.testing.assert_allclose(model.predict(later), expected)
    pd.testing.assert_frame_equal(later, X[:n_rows])
    pd.testing.assert_frame_equal(take_rows(later, np.arange(n_rows)), later)


def test_large_labels_are_never_merged(rows):
    labels = pd.Series(10**17 + np.random.default_rng(0).integers(4, size=len(rows[1])))
    model = CertifiedClassifier(DummyClassifier())
    with pytest.raises(ValueError, match="labels may have become one"):
        model.fit(rows[0], labels.astype("Int64"))
    assert model.fit(rows[0], labels.astype("int64")).certificate(0.05, IID()).value > 0.75


def test_rows_that_are_dicts_are_not_shared(rows):
    def drain(records):
        return [[record.pop("a")] for record in records]

    records = [{"a": value} for value in rows[0][:, 0]]
    before = copy.deepcopy(records)
    wrap(drain, Ridge()).fit(records, rows[1]).predict(records)
    assert records == before


@pytest.mark.parametrize(
    "function",
    [
        lambda d: d.shift(-1).fillna(0.5),
        lambda d: d.assign(m=d["y_lag1"].rolling(3, center=True, min_periods=1).mean()),
        lambda d: d.assign(m=d.groupby(d.index.date)["y_lag1"].transform("mean")),
        lambda d: d.rolling("3h").mean(),
        lambda d: d / d.max(),
        lambda d: (d * 3).round() / (d * 3).round().max().clip(lower=1),
        lambda d: np.gradient(d, axis=0),
        lambda d: d.sort_values("y_lag1"),
        minmax_scale,
    ],
)
@pytest.mark.parametrize("final", [LinearRegression(), DecisionTreeRegressor(max_depth=6)])
def test_a_step_that_looks_at_other_rows_is_indicative(function, final):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CertificateWarning)
        certificate = certificate_of(wrap(function, final))
    assert certificate.status == "indicative"
    assert "without the other rows" in str(certificate)


def test_the_look_ahead_is_worth_catching_and_its_remedy_works():
    assert certificate_of(wrap(lambda d: d.shift(-1).fillna(0.5), LinearRegression())).value < 0.05
    honest = certificate_of(wrap(lambda d: d.assign(m=d.mean(axis=1)), Ridge()))
    assert (honest.status, honest.value > 0.25) == ("certified", True)
    assert "unverified code (a lambda)" in honest.claim


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_filling_a_few_holes_from_later_rows_is_caught(library):
    X = LAGS.reset_index(drop=True)
    X.iloc[100::211, 1] = np.nan
    if library == "pandas":
        model = wrap(lambda d: d.bfill().fillna(0.5), Ridge())
    else:
        X = pl.from_pandas(X)
        model = wrap(lambda d: d.fill_null(strategy="backward").fill_null(0.5), Ridge())
    assert certificate_of(model, X, TARGET.to_numpy()).status == "indicative"


def test_a_classifier_that_looks_ahead_is_indicative():
    ahead = FunctionTransformer(lambda d: d.shift(-1).fillna(0.5))
    model = CertifiedClassifier(make_pipeline(ahead, DecisionTreeClassifier()))
    assert certificate_of(model, y=np.where(TARGET > 0.5, "up", "down")).status == "indicative"


class SharesItsTree(RegressorMixin, BaseEstimator):
    tree = DecisionTreeRegressor()

    def fit(self, X, y):
        self.tree.fit(X, y)
        return self

    def predict(self, X):
        return self.tree.predict(X)


class Continues(RegressorMixin, BaseEstimator):
    """Like a booster, it can start from another model."""

    def __init__(self, start=None):
        self.start = start

    def fit(self, X, y, init_model=None, **params):
        self.model_ = init_model if hasattr(init_model, "predict") else Ridge().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


MEMORISED = DecisionTreeRegressor().fit(LAGS, TARGET)


class Booster:
    def predict(self, X):
        return MEMORISED.predict(X)


def test_state_shared_between_folds_is_caught():
    assert certificate_of(wrap(SharesItsTree())).status == "indicative"


@pytest.mark.parametrize(
    "params",
    [
        {"init_model": MEMORISED},
        {"init_model": Booster()},
        {"init_model": "model.txt"},
        {"callbacks": [lambda env: None]},
        {"extra": {"X_val": LAGS}},
        {"coef_init": [0.1, 0.2]},
        {"init_score": TARGET},
        {"X_val": ["a later document", "and another"]},
        {"y_val": [0, 1, 1]},
    ],
    ids=lambda params: next(iter(params)),
)
def test_only_fit_parameters_known_to_be_harmless_pass(params):
    certificate = certificate_of(wrap(Continues()), **params)
    assert certificate.status == "indicative"
    assert repr(next(iter(params))) in str(certificate)


def test_harmless_fit_parameters_pass():
    params = {"sample_weight": TARGET, "verbose": False, "categorical_feature": "auto"}
    assert certificate_of(wrap(Continues()), **params, cat_features=["a"]).status == "certified"


@pytest.mark.parametrize(
    "model",
    [
        wrap(lambda d: MEMORISED.predict(d)[:, None], Ridge()),
        wrap(StandardScaler().fit(LAGS).transform, Ridge()),
        wrap(Continues(start=Booster())),
        wrap(lambda d: d.assign(leak=TARGET.loc[d.index]), Ridge()),
        wrap(
            FunctionTransformer(lambda d, t: d.join(t), kw_args={"t": TARGET.rename("t")}), Ridge()
        ),
    ],
)
def test_a_hidden_model_or_table_is_indicative(model):
    assert certificate_of(model).status == "indicative"


def test_the_remedies_for_a_hidden_model_or_table_work():
    frozen = FrozenEstimator(StandardScaler().fit(LAGS[:100]))
    later = certificate_of(wrap(frozen, Ridge()), LAGS[110:], TARGET[110:])
    assert (later.status, "no frozen part" in later.claim) == ("certified", True)
    assert certificate_of(wrap(StandardScaler(), Ridge())).status == "certified"
    joined = LAGS.assign(weekday=LAGS.index.day_of_week)
    assert certificate_of(wrap(Ridge()), joined).status == "certified"


@pytest.mark.parametrize("search", [GridSearchCV, RandomizedSearchCV])
@pytest.mark.filterwarnings("ignore:The total space")
def test_a_frozen_model_in_a_grid_is_named_in_the_claim(search):
    grid = [{"m": [Ridge()]}, {"m": [FrozenEstimator(MEMORISED)]}]
    model = wrap(search(Pipeline([("m", Ridge())]), grid, cv=TimeSeriesSplit(2)))
    assert "no frozen part" in certificate_of(model).claim


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        DummyRegressor(),
        KNeighborsRegressor(),
        KNeighborsRegressor(algorithm="brute"),
        MLPRegressor(max_iter=5),
        RandomForestRegressor(5, n_jobs=2),
        HistGradientBoostingRegressor(max_iter=5),
        CertifiedKernelRidge(kernel="rbf", alpha=1e-6),
        make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), Ridge()),
        GridSearchCV(Ridge(), {"alpha": np.logspace(-1, 1, 3)}, cv=TimeSeriesSplit(2)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_ordinary_models_raise_no_false_alarm(estimator, dtype):
    X = (LAGS * 9).round().to_numpy(dtype)  # ties, as in a series of counts
    with warnings.catch_warnings():
        warnings.simplefilter("error", CertificateWarning)
        certificate = certificate_of(wrap(estimator), X)
    assert certificate.status == "certified"
    assert "unverified" not in certificate.claim


def test_a_category_that_early_folds_never_saw_is_no_leak():
    X = pd.DataFrame({"shop": np.where(np.arange(2000) < 1200, "a", "b")})
    folds = [(range(500), range(500, 1000)), (range(1500), range(1500, 2000))]
    model = wrap(OneHotEncoder(), Ridge(), cv=folds)
    assert certificate_of(model, X, TARGET.to_numpy()).status == "certified"


def test_a_trend_that_spoils_the_average_is_reported_and_its_remedy_works():
    series = np.linspace(0, 10, 2000) + np.random.default_rng(0).normal(0, 0.1, 2000)
    tree = DecisionTreeRegressor(min_samples_leaf=20)
    with pytest.warns(CertificateWarning, match="seems to drift"):
        CertifiedRegressor(tree, cv=20, y_range=(-1, 11)).fit(*make_lagged(series, 2))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        CertifiedRegressor(tree, cv=20, y_range=(-1, 1)).fit(*make_lagged(np.diff(series), 2))


def test_a_model_that_is_still_learning_is_no_drift(rows):
    X = np.random.default_rng(0).uniform(size=(3000, 2))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for estimator in (Ridge(), DecisionTreeRegressor()):
            assert wrap(estimator).fit(X, X[:, 0]).empirical_risk_ < 0.01


@pytest.mark.parametrize("container", [pa.array, lambda v: pa.chunked_array([v]), pl.Series, range])
def test_weights_and_times_come_in_any_container(rows, container):
    X, y = rows
    values = np.arange(1, 301)
    given = range(1, 301) if container is range else container(values)
    search = GridSearchCV(Ridge(), {"alpha": [1, 99]}, cv=GapTimeSeriesSplit(2))
    found = wrap(search).fit(X, y, sample_weight=given, groups=given)
    expected = wrap(search).fit(X, y, sample_weight=values, groups=values)
    np.testing.assert_array_equal(found.predict(X), expected.predict(X))
    assert found.certificate(0.05, IID()).status == "certified"
    ridge = CertifiedKernelRidge()
    np.testing.assert_array_equal(
        clone(ridge).fit(X, y, given).predict(X), ridge.fit(X, y, values).predict(X)
    )


@pytest.mark.parametrize("unit", ["datetime64[s]", "timedelta64[s]", "datetime64[D]"])
def test_an_arrow_column_of_times_is_refused(rows, unit):
    times = pa.array(np.arange(300).astype(unit))
    with pytest.raises(ValueError, match="X holds times"):
        CertifiedKernelRidge().fit(pa.table({"a": rows[1], "t": times}), rows[1])
    with pytest.raises(ValueError, match="y holds times"):
        CertifiedKernelRidge().fit(rows[0], times)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("indexed", [False, True])
def test_the_clock_reaches_a_splitter_at_any_depth(routing, indexed):
    X, y = (LAGS, TARGET) if indexed else (LAGS.to_numpy(), TARGET.to_numpy())
    times = None if indexed else LAGS.index

    def model(gap):
        search = GridSearchCV(Ridge(), {"alpha": [1, 99]}, cv=GapTimeSeriesSplit(2, gap=gap))
        inner = make_pipeline(StandardScaler(), search)
        return wrap(inner if routing else TransformedTargetRegressor(inner), cv=2)

    with config_context(enable_metadata_routing=routing):
        scores = []
        for gap in ("3D", 72, 0):
            inner = model(gap).fit(X, y, groups=times).estimators_[0]
            scores.append((inner if routing else inner.regressor_)[-1].best_score_)
        assert scores[0] == scores[1] != scores[2]
        by_clock = backtest(model("1D"), X, y, 0.05, RATE, cv=2, times=times)
        by_rows = backtest(model(24), X, y, 0.05, RATE, cv=2, times=times)
    np.testing.assert_array_equal(by_clock.bounds, by_rows.bounds)
    assert by_clock.origins[0].certificate.status == "certified"


def test_errors_name_the_user_s_own_lengths_and_rows():
    with pytest.raises(ValueError, match="2,002 entries, but X has 2,000 rows"):
        wrap(Ridge()).fit(LAGS, TARGET, sample_weight=NOISE)
    holed = LAGS.copy()
    holed.iloc[1500, 0] = np.nan
    with pytest.raises(ValueError, match=r"(?s)NaN.*tests on rows 1,400 to 1,699"):
        wrap(Ridge()).fit(holed, TARGET)


def test_many_folds_cost_in_proportion_to_their_rows():
    X = np.random.default_rng(0).uniform(size=(100_000, 1))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="smaller cv"):
            wrap(Ridge(), cv=10**9).fit(X, X[:, 0])
        for cv in (100, TimeSeriesSplit(100)):
            wrap(DummyRegressor(), cv=cv, max_train_size=50).fit(X, X[:, 0])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 25 * X.nbytes


def test_a_local_index_may_repeat_the_hour_when_summer_time_ends(rows):
    times = pd.date_range("2021-10-30", periods=300, freq="15min", tz="Europe/Paris")
    X = pd.DataFrame(rows[0], index=times.tz_localize(None))
    assert certificate_of(wrap(Ridge()), X, rows[1], groups=times).status == "certified"
    with pytest.raises(ValueError, match="time order"):
        wrap(Ridge()).fit(X, rows[1])


def test_refitting_a_frozen_part_later_does_not_change_the_model():
    scaler = StandardScaler().fit(LAGS[:100])
    model = wrap(FrozenEstimator(scaler), Ridge()).fit(LAGS[110:], TARGET[110:])
    before = model.predict(LAGS)
    scaler.fit(LAGS + 10)
    np.testing.assert_array_equal(model.predict(LAGS), before)


@pytest.mark.parametrize(
    ("cv", "is_named"),
    [
        (check_cv([(np.arange(500), np.arange(500, 2000))]), True),
        (PredefinedSplit([-1] * 500 + [0] * 1500), True),
        (TimeSeriesSplit(3), False),
    ],
)
def test_folds_that_a_splitter_only_holds_are_named_in_the_claim(cv, is_named):
    assert ("unverified folds" in certificate_of(wrap(Ridge(), cv=cv)).claim) == is_named


def test_weights_and_folds_of_the_user_s_own_are_named_in_the_claim():
    plain = certificate_of(wrap(Ridge()), sample_weight=np.ones(2000)).claim
    own = wrap(Ridge(), cv=[(range(500), range(500, 2000))])
    claim = certificate_of(own, sample_weight=TARGET).claim
    for words in ("weight was computed from later rows", "unverified folds"):
        assert words in claim
        assert words not in plain
    assert "chosen by looking at these rows" in plain


def test_ordinary_settings_and_idioms_are_no_leak():
    with config_context(enable_metadata_routing=True):
        used_before = Ridge().set_fit_request(sample_weight=True).fit(LAGS, TARGET)
        assert certificate_of(wrap(used_before), sample_weight=TARGET).status == "certified"
    search = RandomizedSearchCV(Continues(), {"start": np.arange(1500)}, n_iter=2, cv=2)
    relabel = wrap(np.asarray, lambda A: pd.DataFrame(A, columns=LAGS.columns), Ridge())
    for model in (wrap(search), relabel):
        assert certificate_of(model).status == "certified"
    words = np.where(LAGS[["y_lag1"]] > 0.5, "high", "low")
    squeezed = wrap(np.squeeze, CountVectorizer(), Ridge())
    assert certificate_of(squeezed, words).status == "certified"
    encoded = wrap(OneHotEncoder(sparse_output=False), Continues())
    assert certificate_of(encoded, pa.table({"c": words[:, 0]})).status == "certified"


def test_a_fit_parameter_is_not_overwritten_and_dropped_rows_are_named():
    start = np.zeros(2)
    wrap(SGDRegressor()).fit(LAGS, TARGET, coef_init=start)
    assert not start.any()
    holed = LAGS.copy()
    holed.iloc[-1, 0] = np.nan
    with pytest.raises(ValueError, match="299 predictions for 300 rows"):
        wrap(lambda d: d.dropna(), Ridge()).fit(holed, TARGET)
    assert certificate_of(wrap(SimpleImputer(), Ridge()), holed).status == "certified"


def test_a_kernel_model_notices_rows_that_are_newest_first():
    ridge = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    newest_first = NOISE[:300][::-1]
    backwards = certificate_of(ridge, newest_first.shift(1)[1:].to_frame(), newest_first[1:])
    assert certificate_of(ridge, LAGS[:300][::-1], TARGET[:300][::-1]).status == "certified"
    assert (backwards.status, "Sort the table" in str(backwards)) == ("indicative", True)
    assert "earlier values" not in certificate_of(ridge, LAGS[:300], TARGET[:300]).claim
    order = np.random.default_rng(0).permutation(300)
    shuffled = certificate_of(ridge, LAGS.iloc[order], TARGET.iloc[order])
    assert (shuffled.status, "only earlier values" in shuffled.claim) == ("certified", True)
    search = CertifiedKernelRidgeCV(criterion="bound", mixing=RATE, y_range=(0, 1))
    with pytest.raises(ValueError, match="time order"):
        search.fit(LAGS[:99].to_numpy(), TARGET[:99].to_numpy(), groups=LAGS.index[:99][::-1])


def test_the_claim_says_what_the_clock_could_not_settle():
    assert "unchecked" not in certificate_of(wrap(Ridge())).claim
    X, y = LAGS.to_numpy(), TARGET.to_numpy()
    assert "unchecked, as no times" in certificate_of(wrap(Ridge()), X, y).claim
    panel = certificate_of(wrap(Ridge()), X, y, groups=np.arange(2000) // 4)
    assert "up to 4 share one time" in panel.claim


@pytest.mark.parametrize("form", ["%Y-%m-%d %H", "%Y%m%d%H%M", "%H:%M %d/%m/%Y", "%c", "%d%b%Y:%X"])
def test_dates_that_cannot_be_read_are_not_passed_over(form):
    with pytest.warns(UserWarning, match="may hold times"):
        make_lagged(NOISE.set_axis(NOISE.index.strftime(form))[::-1], 2)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_step_that_reads_columns_by_position_gets_them_as_in_the_fit(library):
    values = np.random.default_rng(0).uniform(size=(200, 3))
    table = library.DataFrame(dict(zip("abc", values.T, strict=True)))
    steps = make_pipeline(ByPosition(), LinearRegression())
    model = CertifiedRegressor(steps, y_range=(0, 1)).fit(table[["a", "b"]], values[:, 0])
    for columns in ["b", "a"], ["c", "b", "a"]:
        np.testing.assert_allclose(model.predict(table[columns]), values[:, 0])


class ByPosition(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        return np.asarray(X)[:, :1]


def test_a_frozen_classifier_is_kept_for_a_fold_of_one_class():
    X = np.linspace(-1, 1, 200)[:, None]
    frozen = FrozenEstimator(LogisticRegression().fit([[-1], [1]], [False, True]))
    assert CertifiedClassifier(frozen).fit(X, X[:, 0] > 0).empirical_risk_ == 0


def test_labels_that_are_not_text_keep_their_columns_too():
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(200, 2)))
    table.columns = pd.MultiIndex.from_tuples([("wind", 1), ("heat", 1)])
    model = CertifiedRegressor(LinearRegression(), y_range=(0, 1)).fit(table, table.iloc[:, 0])
    np.testing.assert_allclose(model.predict(table.iloc[:, ::-1]), table.iloc[:, 0])


@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize("forms", [(csr_matrix, np.array), (np.array, csr_matrix)])
def test_a_step_that_tells_sparse_from_dense_gets_the_format_of_the_fit(forms, is_early):
    X = np.maximum(np.random.default_rng(0).uniform(-1, 1, size=(400, 2)), 0)
    step = QuantileTransformer(n_quantiles=20, output_distribution="normal")
    model = CertifiedRegressor(make_pipeline(step, Ridge()), y_range=(0, 1))
    if is_early:
        model = make_pipeline(EarlyFit(step), Ridge())
    model.fit(forms[0](X), X[:, 0])
    np.testing.assert_allclose(*(model.predict(form(X)) for form in forms))


def test_the_claim_names_the_form_of_new_rows_and_weights_that_lead_the_series():
    X = np.random.default_rng(0).uniform(size=(200, 1))
    folds = [(np.arange(100), np.arange(100, 200))]
    for cv, weights in (None, None), (None, X[:, 0]), (folds, None):
        model = CertifiedRegressor(Ridge(), y_range=(0, 1), cv=cv)
        claim = model.fit(X, X[:, 0], sample_weight=weights).certificate(0.05, IID()).claim
        assert "the same columns in the same order" in claim
        assert ("as bookings and plans are" in claim) == (cv is not None or weights is not None)


def test_a_part_that_cloning_unfits_points_to_freezing():
    X = np.random.default_rng(0).uniform(size=(200, 2))
    earlier = LinearRegression().fit(X[:50], X[:50, 0])

    def fit(part):
        steps = make_pipeline(SelectFromModel(part, prefit=True), Ridge())
        return CertifiedRegressor(steps, y_range=(0, 1)).fit(X[50:], X[50:, 0])

    with pytest.raises(NotFittedError, match="inside FrozenEstimator"):
        fit(earlier)
    assert fit(FrozenEstimator(earlier)).certificate(0.05, IID()).status == "certified"


def test_a_feature_that_caps_the_target_is_no_shuffled_lag():
    stock, demand = np.random.default_rng(0).uniform(size=(2, 500))
    model = make_pipeline(EarlyFit(StandardScaler()), CertifiedRegressor(Ridge(), y_range=(0, 1)))
    model.fit(stock[:, None], np.minimum(stock, demand))
    assert certify(model, 0.05, IID()).status == "certified"


@pytest.mark.parametrize(
    ("step", "status"),
    [
        (CountVectorizer(vocabulary=["rain", "sun"]), "certified"),
        (CountVectorizer(), "indicative"),
        (MissingIndicator(features="all"), "certified"),
        (MissingIndicator(), "indicative"),
    ],
)
def test_a_step_whose_output_is_fixed_in_advance_learns_nothing(step, status):
    y = np.random.default_rng(0).integers(2, size=200)
    X = (
        np.where(y, "rain", "sun")
        if isinstance(step, CountVectorizer)
        else np.where(y, np.nan, 0)[:, None]
    )
    model = make_pipeline(step, CertifiedRegressor(DecisionTreeRegressor(), y_range=(0, 1))).fit(
        X, y
    )
    assert certify(model, 0.05, IID()).status == status


def test_numbered_columns_are_taken_by_position_as_in_scikit_learn():
    values = np.random.default_rng(0).uniform(size=(200, 2))
    model = CertifiedRegressor(LinearRegression(), y_range=(0, 1))
    model.fit(pd.DataFrame(values, columns=[1, 0]), values[:, 0])
    np.testing.assert_allclose(model.predict(pd.DataFrame(values)), values[:, 0])
