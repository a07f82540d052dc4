import numpy as np
import pandas as pd
import pytest
from sklearn.base import TransformerMixin, clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
)
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    MinMaxScaler,
    Normalizer,
    PolynomialFeatures,
    QuantileTransformer,
    StandardScaler,
)

from sklearn_stability import (
    CertificateError,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVR,
    InSampleSplit,
    certify,
    observed_losses,
)
from sklearn_stability.losses import EpsilonInsensitive
from sklearn_stability.mixing import IID

RIDGE = CertifiedKernelRidge(lam=0.01, kernel="rbf", y_range=(0, 1))


def pipeline(*steps, model=RIDGE):
    return Pipeline([*((f"s{i}", step) for i, step in enumerate(steps)), ("model", clone(model))])


def search(model, grid, kind=GridSearchCV, **params):
    return kind(model, grid, **{"cv": InSampleSplit()} | params)


def affine(model, scale, shift):
    return TransformedTargetRegressor(
        model, func=lambda y: (y - shift) / scale, inverse_func=lambda z: z * scale + shift
    )


def assert_charged(certificate, model, n_fits, n_kernels, **options):
    """Compare with the winner's own bounds, at the shares of δ that the search leaves it."""

    def alone(method, share, count):
        return model.certificate(0.05 * share / count, IID(), method=method, **options).value

    assert certificate.methods["stability"] == pytest.approx(alone("stability", 0.1, n_fits))
    assert certificate.methods["pac_bayes"] == pytest.approx(alone("pac_bayes", 0.1, n_kernels))
    # The references are paid for by the fit, and the movement by the kernel.
    low, high = (alone("transfer", 0.8, count) for count in (n_kernels, n_fits))
    assert low * (1 - 1e-9) <= certificate.methods["transfer"] <= high * (1 + 1e-9)


@pytest.mark.parametrize(
    "step",
    [
        "passthrough",
        Normalizer(),
        FunctionTransformer(np.sqrt),
        PolynomialFeatures(),
        RBFSampler(n_components=5),
        FrozenEstimator(StandardScaler().fit(np.eye(3))),
        make_union(Normalizer(), make_pipeline(PolynomialFeatures())),
        ColumnTransformer([("a", Normalizer(), [0, 1])], remainder="passthrough"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_stateless_and_frozen_steps_pass(rows, step):
    model = pipeline(step).fit(*rows)
    certificate = certify(model, 0.05, IID())
    assert certificate.status == "certified"
    assert certificate.value == model[-1].generalization_bound(0.05, IID())


@pytest.mark.filterwarnings("ignore:Currently, when `keep_empty_features=False`")
@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, "certified"),
        ({"add_indicator": True}, "indicative"),
        ({"keep_empty_features": False}, "indicative"),
        ({"strategy": "mean"}, "indicative"),
    ],
)
def test_an_imputer_may_fill_in_a_constant(rows, options, status):
    step = SimpleImputer(strategy="constant", keep_empty_features=True).set_params(**options)
    assert certify(pipeline(step).fit(*rows), 0.05, IID()).status == status


class SecretlyFitted(Normalizer):
    def fit(self, X, y=None):
        self.mean_ = X.mean()
        return super().fit(X)


class PrivatelyFitted(Normalizer):
    def fit(self, X, y=None):
        self._mean = X.mean(axis=0)
        return super().fit(X)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (StandardScaler(), "'s0' (StandardScaler)"),
        (SelectKBest(f_regression, k=1), "'s0' (SelectKBest)"),
        (RBFSampler(gamma="scale"), "'s0' (RBFSampler)"),
        (SecretlyFitted(), "'s0' (SecretlyFitted)"),
        (PrivatelyFitted(), "'s0' (PrivatelyFitted)"),
        (make_union(Normalizer(), make_pipeline(PCA())), "'s0__pipeline__pca' (PCA)"),
        (ColumnTransformer([("a", "drop", [0])], remainder=PCA()), "'s0__remainder' (PCA)"),
    ],
)
def test_a_fitted_step_is_named_with_both_remedies(rows, step, name):
    certificate = certify(pipeline(step).fit(*rows), 0.05, IID())
    assert certificate.status == "indicative"
    for words in (name, "FrozenEstimator", "CertifiedRegressor"):
        assert words in str(certificate)


@pytest.mark.parametrize(
    ("columns", "status"), [(lambda X: X.std(0) > 0, "indicative"), ([0, 1], "certified")]
)
def test_columns_that_a_function_picks_are_named_and_the_remedy_works(rows, columns, status):
    step = ColumnTransformer([("a", "passthrough", columns)])
    certificate = certify(pipeline(step).fit(*rows), 0.05, IID())
    assert certificate.status == status
    assert ("List the columns" in str(certificate)) == callable(columns)


@pytest.mark.parametrize("function", [lambda X: X - X.mean(), lambda X: X.cumsum(axis=0)])
@pytest.mark.parametrize("container", [np.asarray, lambda X: pd.DataFrame(X, columns=list("abc"))])
def test_a_function_that_mixes_rows_is_caught(rows, function, container):
    model = pipeline(FunctionTransformer(function)).fit(container(rows[0]), rows[1])
    assert "one row affect" in str(certify(model, 0.05, IID()))


@pytest.mark.parametrize(
    "function",
    [
        lambda d: d.shift(-2).fillna(0),
        lambda d: d.diff(168).fillna(0),
        lambda d: d.rolling("24h").mean(),
        lambda d: d.ewm(10, min_periods=30).mean().fillna(0),
        lambda d: d.fillna(d.mean()),
        lambda d: d.ffill(),
    ],
)
def test_time_series_functions_are_caught(rows, function):
    X = pd.DataFrame(rows[0], pd.date_range("2020", periods=300, freq="h"))
    model = pipeline(FunctionTransformer(function)).fit(X, rows[1])
    assert certify(model, 0.05, IID()).status == "indicative"


def test_a_function_that_cannot_be_tried_joins_the_claim(rows):
    X = pd.DataFrame({"time": pd.date_range("2020", periods=300, freq="h")})
    model = pipeline(FunctionTransformer(lambda d: d["time"].dt.hour.to_frame())).fit(X, rows[1])
    assert "the step 's0' acts on each row alone" in certify(model, 0.05, IID()).claim


def test_a_frozen_model_behind_a_transform_is_refused(rows):
    frozen = FrozenEstimator(clone(RIDGE).fit(*rows))
    for model in (make_pipeline(Normalizer(), frozen), affine(frozen, 2, 0)):
        with pytest.raises(CertificateError, match="comes after a transform"):
            certify(model.fit(*rows), 0.05, IID())


def test_wrapping_the_pipeline_restores_the_guarantee(rows):
    tuned = search(pipeline(StandardScaler()), {"model__lam": [1e-3, 1]}, cv=2)
    model = CertifiedRegressor(tuned, y_range=(0, 1)).fit(*rows)
    certificate = certify(model, 0.05, IID())
    assert (certificate.status, certificate.parameters["n_candidates"]) == ("certified", 1)


@pytest.mark.parametrize(("loss", "factor"), [("absolute_error", 40), ("squared_error", 1600)])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_affine_target_is_converted(rows, loss, factor, sign):
    X, y = rows
    inner = clone(RIDGE).fit(X, y).certificate(0.05, IID(), loss=loss)
    target = sign * 40 * y + 7
    model = affine(affine(RIDGE, 4, 1), sign * 10, 7 - sign * 10).fit(X, target)
    certificate = certify(model, 0.05, IID(), loss=loss)
    assert certificate.status == "certified"
    assert (certificate.value, certificate.cap) == pytest.approx((factor * inner.value, factor))
    observed = observed_losses(model, X, target, loss=loss).mean()
    in_sample = certify(model, 0.05, IID(), loss=loss, method="pac_bayes")
    assert in_sample.empirical_risk == pytest.approx(observed)


@pytest.mark.parametrize(
    ("loss", "epsilon"), [("epsilon_insensitive", 1), (EpsilonInsensitive(2), 2)]
)
def test_epsilon_is_in_the_target_s_units(rows, loss, epsilon):
    X, y = rows[0], 10 * rows[1]
    model = affine(CertifiedSVR(gamma=1.0, y_range=(0, 1)), 10, 0).fit(X, y)
    certificate = certify(model, 0.05, IID(), loss=loss, method="pac_bayes")
    expected = np.maximum(np.abs(model.predict(X) - y) - epsilon, 0).mean()
    assert (certificate.empirical_risk, certificate.cap) == pytest.approx((expected, 10 - epsilon))
    assert f"epsilon = {epsilon} " in str(certificate)


def test_a_fitted_target_scaler_is_converted_for_each_output_but_indicative(rows):
    X, y = rows[0], np.column_stack([rows[1], 100 * rows[0][:, 0]])
    ridge = clone(RIDGE).set_params(y_range=(-9, 9))
    model = TransformedTargetRegressor(ridge, transformer=StandardScaler()).fit(X, y)
    certificate = certify(model, 0.05, IID(), method="pac_bayes")
    assert certificate.empirical_risk == pytest.approx(np.mean((model.predict(X) - y) ** 2))
    assert "target transform 'transformer' (StandardScaler) was fitted" in str(certificate)


@pytest.mark.parametrize(
    "params",
    [
        {"func": np.log1p, "inverse_func": np.expm1},
        {"func": np.sqrt, "inverse_func": np.square},
        {"func": lambda y: np.clip(y, 0, 1), "inverse_func": lambda y: y},
        {"transformer": MinMaxScaler(clip=True)},
        {"transformer": QuantileTransformer(n_quantiles=2)},
    ],
)
def test_other_target_transforms_are_refused(rows, params):
    with pytest.raises(CertificateError, match="not affine"):
        certify(TransformedTargetRegressor(RIDGE, **params).fit(*rows), 0.05, IID())


@pytest.mark.parametrize(
    ("grid", "n_candidates", "n_kernels"),
    [
        ({"model__lam": [1e-3, 1e-2, 1]}, 3, 1),
        ({"model__lam": [1e-3, 1], "model__gamma": [0.5, 1, 2]}, 6, 3),
        ([{"model__lam": [1e-3, 1]}, {"model__lam": [0.1], "model__kernel": ["laplacian"]}], 3, 2),
        ({"model__intercept": ["none", "penalized"], "model__y_range": [(0, 1), (0, 2)]}, 4, 4),
        ({"model__lam": [1e-3, 1], "s0": ["passthrough", Normalizer()]}, 4, 2),
    ],
)
def test_a_search_pays_for_its_whole_grid_by_method(rows, grid, n_candidates, n_kernels):
    fitted = search(pipeline("passthrough"), grid).fit(*rows)
    winner = fitted.best_estimator_[-1]
    assert_charged(certify(fitted, 0.05, IID()), winner, n_candidates, n_kernels)
    assert_charged(
        certify(fitted, 0.05, IID(), n_candidates=7), winner, 7 * n_candidates, 7 * n_kernels
    )


@pytest.mark.parametrize(("loss", "n_kernels"), [("absolute_error", 1), ("epsilon_insensitive", 2)])
def test_epsilon_counts_only_when_it_is_certified(rows, loss, n_kernels):
    svr = CertifiedSVR(gamma=1.0, y_range=(0, 1))
    fitted = search(svr, {"C": [0.1, 1], "epsilon": [0.01, 0.1]}).fit(*rows)
    certificate = certify(fitted, 0.05, IID(), loss=loss)
    assert_charged(certificate, fitted.best_estimator_, 4, n_kernels, loss=loss)


def test_a_winner_without_stability_still_leaves_its_rivals_their_share(rows):
    grid = [{"n_components": [50], "lam": [1e-4]}, {"lam": [10]}]
    fitted = search(RIDGE, grid).fit(*rows)
    tenth = fitted.best_estimator_.certificate(0.005, IID(), method="pac_bayes").value
    assert certify(fitted, 0.05, IID()).methods["pac_bayes"] == pytest.approx(tenth)


def test_wrappers_nest_in_any_order(rows):
    X, y = rows
    inner = search(pipeline(Normalizer()), {"model__lam": [1e-3, 1]})
    middle = make_pipeline(FunctionTransformer(np.sqrt), affine(inner, 1, 0))
    path = "transformedtargetregressor__regressor__estimator__model__"
    outer = search(middle, {f"{path}gamma": [1, 2, 3], f"{path}kappa": [1, 2]}).fit(X, y)
    winner = outer.best_estimator_[-1].regressor_.best_estimator_[-1]
    assert_charged(certify(FrozenEstimator(outer), 0.05, IID()), winner, 12, 3)


def test_a_search_over_sequential_models_pays_for_every_candidate(rows):
    model = CertifiedRegressor(RIDGE, y_range=(0, 1))
    fitted = search(model, {"estimator__lam": [1e-3, 1e-2, 1]}).fit(*rows)
    assert certify(fitted, 0.05, IID()).parameters["n_candidates"] == 3


def test_random_and_halving_searches_pay_for_all_that_they_drew(rows):
    grid = {"gamma": [0.5, 1, 2, 3, 4, 5]}
    random = search(RIDGE, grid, RandomizedSearchCV, n_iter=4, random_state=0).fit(*rows)
    halving = search(RIDGE, grid, HalvingGridSearchCV, cv=2).fit(*rows)
    assert_charged(certify(random, 0.05, IID()), random.best_estimator_, 4, 4)
    assert_charged(certify(halving, 0.05, IID()), halving.best_estimator_, 6, 6)


class AdaptiveSearch(GridSearchCV):
    pass


def test_what_cannot_be_certified(rows):
    grid = {"lam": [0.1, 1]}
    for model, cause in [
        (search(RIDGE, grid, refit=False), "not refitted"),
        (search(RIDGE, grid, AdaptiveSearch), "looking at the data"),
        (pipeline(model=Ridge()), "Ridge is not a certified estimator"),
    ]:
        with pytest.raises(CertificateError, match=cause):
            certify(model.fit(*rows), 0.05, IID())
    for model in (search(RIDGE, grid), pipeline(Normalizer()), affine(RIDGE, 1, 0)):
        with pytest.raises(NotFittedError):
            certify(model, 0.05, IID())


@pytest.mark.parametrize(
    "function",
    [
        lambda d: d.assign(m=d.groupby("a")["b"].transform("mean")),
        lambda d: d / d.max(),
        lambda d: d - d.min(),
    ],
)
@pytest.mark.parametrize("n_columns", [2, 3, 4, 5])
@pytest.mark.parametrize("frozen", [False, True])
def test_statistics_of_the_batch_are_caught(function, n_columns, frozen):
    values = np.random.default_rng(0).integers(1, 9, size=(100, n_columns))
    X, step = pd.DataFrame(values, columns=list("abcde"[:n_columns])), FunctionTransformer(function)
    model = pipeline(FrozenEstimator(step.fit(X)) if frozen else step).fit(X, X["a"] / 9)
    assert certify(model, 0.05, IID()).status == "indicative"


def test_a_function_that_passes_the_test_is_still_named_as_unverified(rows):
    def leaks_only_on_real_rows(X):
        return X - X.mean() if len(X) == 300 else X

    certificate = certify(
        pipeline(FunctionTransformer(leaks_only_on_real_rows)).fit(*rows), 0.05, IID()
    )
    assert "leaks_only_on_real_rows, is unverified" in certificate.claim
    assert [a.standing for a in certificate.assumptions if a.name == "step:s0"] == ["declared"]
    elementwise = certify(pipeline(FunctionTransformer(np.sqrt)).fit(*rows), 0.05, IID())
    assert "unverified" not in elementwise.claim
    assert "changed, replaced or refitted" in elementwise.claim


def test_the_remedies_for_a_target_scaler_run(rows):
    X, y = rows
    ridge = clone(RIDGE).set_params(y_range=(-9, 9))
    fitted = TransformedTargetRegressor(ridge, transformer=StandardScaler())
    assert "func=scaler.transform" in str(certify(clone(fitted).fit(X, y), 0.05, IID()))
    scaler = StandardScaler().fit(y[:50, None])
    early = TransformedTargetRegressor(
        ridge, func=scaler.transform, inverse_func=scaler.inverse_transform
    )
    certificate = certify(early.fit(X[50:], y[50:]), 0.05, IID())
    assert (certificate.status, "frozen steps" in certificate.claim) == ("certified", True)
    wrapped = CertifiedRegressor(fitted, y_range=(0, 1)).fit(X, y)
    assert certify(wrapped, 0.05, IID()).status == "certified"


class RoundingRidge(TransformerMixin, CertifiedKernelRidge):
    def predict(self, X):
        return super().predict(X).round()


class RoundingPipeline(Pipeline):
    def predict(self, X):
        return super().predict(X).round()


class RenamedRidge(CertifiedKernelRidge):
    pass


def test_a_subclass_that_predicts_otherwise_is_indicative(rows):
    own = RoundingRidge(**RIDGE.get_params()).fit(*rows)
    assert own.certificate(0.05, IID()).status == "indicative"
    for model in (own, RoundingPipeline([("model", clone(RIDGE))]).fit(*rows)):
        assert certify(model, 0.05, IID()).status == "indicative"
        wrapped = CertifiedRegressor(model, y_range=(0, 1)).fit(*rows).certificate(0.05, IID())
        assert (wrapped.status, wrapped.value > 0.3) == ("certified", True)
    renamed = RenamedRidge(**RIDGE.get_params()).fit(*rows).certificate(0.05, IID())
    assert (renamed.status, "RenamedRidge" in renamed.claim) == ("certified", True)


def test_a_kernel_that_has_learned_from_the_rows_is_not_certified(rows):
    def certificate(kernel):
        return (
            CertifiedSVR(kernel=kernel, kappa=9, y_range=(0, 1)).fit(*rows).certificate(0.05, IID())
        )

    with pytest.raises(CertificateError, match="other rows"):
        certificate(lambda A, B: rbf_kernel(A, B, 1 / (1 + A.mean() + B.mean())))
    assert "unverified kernel" in certificate(lambda A, B: rbf_kernel(A, B, 1.0)).claim
    pca = PCA(2).fit(rows[0])
    assert certificate(lambda A, B: pca.transform(A) @ pca.transform(B).T).status == "indicative"
    pca = FrozenEstimator(pca)
    assert certificate(lambda A, B: pca.transform(A) @ pca.transform(B).T).status == "certified"


@pytest.mark.parametrize("kind", [HalvingGridSearchCV, HalvingRandomSearchCV])
def test_a_halving_search_pays_for_its_first_round(rows, kind):
    count = {"n_candidates": 27} if kind is HalvingRandomSearchCV else {}
    fitted = search(
        RIDGE, {"gamma": np.linspace(0.1, 3, 27)}, kind, cv=2, min_resources=10, **count
    )
    assert certify(fitted.fit(*rows), 0.05, IID()).parameters["n_candidates"] == 27


def test_a_target_transform_with_no_inverse_is_refused():
    X = np.random.default_rng(0).uniform(size=(100, 1))
    inner = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    model = TransformedTargetRegressor(inner, transformer=Binarizer(), check_inverse=False)
    with pytest.raises(CertificateError, match="its inverse does not undo it"):
        certify(model.fit(X, X[:, 0]), 0.05, IID())


def limited(**limits):
    return CertifiedKernelRidge(kernel="linear", **{"y_range": (0, 1), "x_norm_max": 9} | limits)


@pytest.mark.parametrize("winner", [0, 1])
@pytest.mark.parametrize(
    "grid",
    [
        {"model__y_range": [(0, 1), (0, 1000)]},
        {"model__y_range": [(0, 1), (-1, 1)]},
        {"model__x_norm_max": [2, 9]},
        {"model": [limited(), limited(y_range=(0, 5))]},
        [{"model__x_norm_max": [2]}, {"model__lam": [1]}],
    ],
)
def test_a_search_cannot_pick_a_narrower_limit(grid, winner):
    X = np.random.default_rng(0).uniform(size=(100, 1))
    model = GridSearchCV(Pipeline([("model", limited())]), grid, cv=2, refit=lambda _: winner)
    found = certify(model.fit(X, X[:, 0]), 0.05, IID())
    assert found.status == ["indicative", "certified"][winner]
    low, high = model.best_estimator_[-1].y_range
    assert f"within its declared range, [{low}, {high}]" in found.claim
    assert certify(model.best_estimator_, 0.05, IID(), n_candidates=2).status == "certified"
