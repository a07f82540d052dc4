"""Pipelines whose `predict` may see other features than their fit did."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import AdaBoostRegressor, StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    KernelCenterer,
    MaxAbsScaler,
    Normalizer,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
)

from sklearn_stability import (
    IID,
    CertificateError,
    CertifiedKernelRidge,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
    EarlyFit,
    MDependent,
    bound_path,
    certify,
)


def ridge():
    return CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))


def early():
    return EarlyFit(StandardScaler())


def column(number):
    return make_column_transformer(("passthrough", [number]))


LAYOUTS = {
    "union": lambda a, b: make_pipeline(
        make_union(make_pipeline(column(0), a), make_pipeline(column(1), b)), ridge()
    ),
    "chain": lambda a, b: make_pipeline(a, FunctionTransformer(np.tanh), b, ridge()),
    "nested": lambda a, b: make_pipeline(a, make_pipeline(b, ridge())),
    "frozen": lambda a, b: make_pipeline(
        FrozenEstimator(a.fit([[0, 0], [30, 1000]] * 5)), FunctionTransformer(np.tanh), b, ridge()
    ),
    "method": lambda a, b: make_pipeline(
        FunctionTransformer(a.fit([[0, 0], [30, 1000]] * 5).transform), b, ridge()
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_object_in_two_places_is_indicative_and_the_remedy_works(layout):
    X = np.random.default_rng(0).uniform(size=(2000, 2)) * [30, 1000]
    y, step, found = X[:, 0] / 30, early(), {}
    for second in step, clone(step):
        model = LAYOUTS[layout](step, second).fit(X[:1000], y[:1000])
        certificate = certify(model, 0.05, IID(), loss="absolute_error")
        later_error = np.abs(model.predict(X[1000:]) - y[1000:]).mean()
        found[certificate.status] = later_error <= certificate.value
        assert ("is one object" in str(certificate)) == (second is step)
    assert found == {"indicative": False, "certified": True}


def test_a_step_may_be_used_twice_only_if_a_fit_leaves_it_as_it_is(rows):
    def status(step):
        return certify(make_pipeline(step, step, ridge()).fit(*rows), 0.05, IID()).status

    assert status(FunctionTransformer(np.tanh)) == "certified"
    assert status(FrozenEstimator(StandardScaler().fit(np.eye(3)))) == "certified"
    assert status(RBFSampler(n_components=3)) == "indicative"


def test_one_column_transformer_in_two_places_is_indicative(rows):
    step = make_column_transformer((early(), slice(3)))
    for second, status in (step, "indicative"), (clone(step), "certified"):
        assert (
            certify(make_pipeline(step, second, ridge()).fit(*rows), 0.05, IID()).status == status
        )


@pytest.mark.parametrize("model", [ridge(), CertifiedRegressor(Ridge(), y_range=(0, 1))])
def test_a_refit_that_failed_half_way_is_indicative_until_the_next_fit(model):
    X = np.random.default_rng(0).uniform(size=(3000, 1))
    y = X[:, 0]
    model = make_pipeline(early(), clone(model)).fit(X[:2000], y[:2000])
    before = certify(model, 0.05, IID(), loss="absolute_error")
    assert "even by a fit that failed" in before.claim
    with pytest.raises(ValueError, match="y_range"):
        model.fit(X[:2000] + 1, y[:2000] + 1)
    assert np.abs(model.predict(X[2000:]) - y[2000:]).mean() > before.value
    after = certify(model, 0.05, IID(), loss="absolute_error")
    assert after.status == "indicative"
    assert "Fit the whole pipeline again" in str(after)
    assert certify(model.fit(X[:2000], y[:2000]), 0.05, IID(), loss="absolute_error") == before


def test_a_refit_that_failed_in_an_early_fit_is_indicative(rows):
    second = EarlyFit(PowerTransformer("box-cox"))
    model = make_pipeline(EarlyFit(MaxAbsScaler()), second, ridge()).fit(rows[0] + 5, rows[1])
    assert certify(model, 0.05, IID()).status == "certified"
    with pytest.raises(ValueError, match="positive"):
        model.fit(rows[0] - 5, rows[1])
    assert "The latest fit failed" in str(certify(model, 0.05, IID()))


def test_a_failed_refit_of_a_model_with_no_fitted_steps_changes_nothing(rows):
    model = make_pipeline(FunctionTransformer(np.tanh), ridge()).fit(*rows)
    before = certify(model, 0.05, IID())
    with pytest.raises(ValueError, match="y_range"):
        model.fit(rows[0], rows[1] + 1)
    assert certify(model, 0.05, IID()) == before


def joined(kind, keeps_index):
    def rebuild(frame):
        return pd.DataFrame({"new": frame["a"].to_numpy()}, frame.index if keeps_index else None)

    step = FunctionTransformer(rebuild)
    if kind == "union":
        return make_union(step, FunctionTransformer(np.positive))
    # The encoder rejects made-up rows.
    encoder = OneHotEncoder(categories=[[0, 1]], sparse_output=False)
    middle = encoder if kind == "categories" else "drop"
    return make_column_transformer((step, ["a"]), (middle, ["flag"]), ("passthrough", ["b"]))


@pytest.mark.filterwarnings("ignore:With transform=")
@pytest.mark.parametrize("kind", ["union", "columns", "categories"])
@pytest.mark.parametrize("is_frozen", [False, True])
@pytest.mark.parametrize(
    ("keeps_index", "output"), [(False, "pandas"), (True, "pandas"), (False, "default")]
)
def test_branches_that_are_joined_by_label_are_indicative_and_both_remedies_work(
    kind, is_frozen, keeps_index, output
):
    values = np.random.default_rng(0).uniform(size=(400, 2))
    X = pd.DataFrame(values, np.arange(400)[::-1], ["a", "b"])
    X.insert(0, "flag", values[:, 0].round())
    step = joined(kind, keeps_index).set_output(transform=output)
    step = FrozenEstimator(step.fit(X)) if is_frozen else step
    model = make_pipeline(step, ridge()).fit(X, values[:, 1])
    is_right = np.array_equal(np.asarray(step.transform(X))[:, -1], values[:, 1])
    assert is_right == (keeps_index or output == "default")
    certificate = certify(model, 0.05, IID(), method="pac_bayes")
    assert certificate.status == ("certified" if is_right else "indicative")
    assert ("keep their rows' index" if is_right else "Make every branch") in str(certificate)


def test_the_remedy_for_a_centred_kernel_works(rows):
    kernel = rbf_kernel(rows[0])
    last = CertifiedKernelRidge(kernel="precomputed", y_range=(0, 1))
    model = make_pipeline(KernelCenterer(), last)
    assert "EarlyFit" not in str(certify(model.fit(kernel, rows[1]), 0.05, IID()))
    assert certify(in_a_wrapper(model).fit(kernel, rows[1]), 0.05, IID()).status == "certified"


def test_a_wrapper_refuses_a_precomputed_kernel_of_another_width(rows):
    kernel = rbf_kernel(rows[0])
    model = in_a_wrapper(CertifiedKernelRidge(kernel="precomputed"))
    model.fit(kernel[:200, :200], rows[1][:200])
    assert model.predict(kernel[200:, :200]).shape == (len(kernel) - 200,)
    with pytest.raises(ValueError, match="one column for each of the 200 rows"):
        model.predict(kernel)
    with pytest.raises(ValueError, match="must be a square matrix"):
        model.fit(kernel[:, :200], rows[1])


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize(
    ("step", "status"),
    [
        (Normalizer("max"), "indicative"),
        (FunctionTransformer(np.square), "certified"),
        ("passthrough", "certified"),
    ],
)
def test_a_step_before_a_precomputed_kernel_must_act_on_each_entry(rows, is_wrapped, step, status):
    last = CertifiedKernelRidge(kernel="precomputed", y_range=(0, 1))
    model = make_pipeline(step, in_a_wrapper(last) if is_wrapped else last)
    assert certify(model.fit(rbf_kernel(rows[0]), rows[1]), 0.05, IID()).status == status


def test_a_category_that_comes_after_the_early_rows_is_explained_and_both_remedies_work():
    X = np.r_[[0] * 50, [0, 1] * 75][:, None]
    with pytest.raises(ValueError, match="EarlyFit saw only the first 50 rows"):
        EarlyFit(OneHotEncoder()).fit_transform(X)
    for encoder in OneHotEncoder(categories=[[0, 1]]), OneHotEncoder(handle_unknown="ignore"):
        assert EarlyFit(encoder).fit_transform(X).shape[0] == 200


class ClipsInTheFit(FunctionTransformer):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(np.minimum(X, 1))


def test_a_step_with_its_own_fit_transform_is_indicative_and_the_remedy_works():
    X = np.random.default_rng(0).uniform(0, 3, size=(2000, 1))
    y, found = np.minimum(X[:, 0], 1), {}
    for step in ClipsInTheFit(), EarlyFit(ClipsInTheFit()):
        model = make_pipeline(step, ridge()).fit(X[:1000], y[:1000])
        certificate = certify(model, 0.05, IID(), loss="absolute_error")
        later_error = np.abs(model.predict(X[1000:]) - y[1000:]).mean()
        found[certificate.status] = later_error <= certificate.value
    assert found == {"indicative": False, "certified": True}


def square(X):
    return X**2


@pytest.mark.parametrize("place", ["around", "nested", "early", "wrapped", "chosen"])
@pytest.mark.parametrize(("function", "is_custom"), [(square, True), (np.square, False)])
def test_a_cache_of_custom_code_cannot_be_checked(rows, tmp_path, function, is_custom, place):
    for memory in None, str(tmp_path):
        steps = FunctionTransformer(function), early()
        cached, whole = (make_pipeline(*steps, *last, memory=memory) for last in ([], [Ridge()]))
        search = GridSearchCV(make_pipeline(*steps, Ridge()), {"memory": [memory]}, cv=2)
        model = {
            "around": make_pipeline(*steps, ridge(), memory=memory),
            "nested": make_pipeline(cached, ridge()),
            "early": make_pipeline(EarlyFit(cached), ridge()),
            "wrapped": CertifiedRegressor(whole, y_range=ridge().y_range),
            "chosen": CertifiedRegressor(search, y_range=ridge().y_range),
        }[place]
        found = certify(model.fit(*rows), 0.05, IID())
        assert found.status == ("indicative" if is_custom and memory else "certified")
        claim = found.claim
        assert ("nothing that has changed since the fit" in claim) == is_custom


@pytest.mark.parametrize("method", ["pac_bayes", "transfer", "stability", "sequential"])
def test_every_claim_names_features_from_the_future(rows, method):
    model = CertifiedRegressor(ridge(), y_range=(0, 1)) if method == "sequential" else ridge()
    claim = certify(model.fit(*rows), 0.05, IID(), method=method).claim
    assert "the features hold only what is known when a prediction is made" in claim


@pytest.mark.parametrize("reaches_the_model", [False, True])
def test_an_early_fit_hands_on_what_the_index_showed(rows, reaches_the_model):
    index = pd.date_range("2020", periods=100).repeat(3)
    X, y = pd.DataFrame(rows[0], index), pd.Series(rows[1], index)
    model = make_pipeline(early(), ridge())
    model = model if reaches_the_model else TransformedTargetRegressor(model)
    certificate = certify(model.fit(X, y), 0.05, IID())
    assert [item.name for item in certificate.assumptions].count("shared_times") == 1


def test_a_branch_with_no_columns_is_passed_over(rows):
    branches = make_column_transformer(
        (early(), make_column_selector(dtype_include="number")),
        (EarlyFit(OneHotEncoder()), make_column_selector(dtype_include="category")),
        (StandardScaler(), [False] * 3),
    )
    X, y = pd.DataFrame(rows[0], columns=list("abc")), rows[1]
    found, plain = (make_pipeline(step, ridge()).fit(X, y) for step in (branches, early()))
    certificate = certify(found, 0.05, IID())
    assert certificate.status == "certified"
    assert certificate.value == pytest.approx(certify(plain, 0.05, IID()).value)


@pytest.mark.parametrize("options", [{}, {"intercept": "free"}, {"n_components": 10}])
def test_a_kernel_that_has_changed_is_refused_and_the_remedy_works(rows, options):
    def fit(kernel):
        return CertifiedSVR(kernel=kernel, kappa=1, y_range=(0, 1), **options).fit(*rows)

    gamma = 1.0
    loose, bound = fit(lambda A, B: rbf_kernel(A, B, gamma)), fit(partial(rbf_kernel, gamma=gamma))
    before = certify(loose, 0.05, IID())
    assert "nothing that has changed since the fit" in before.claim
    gamma = 1.1
    with pytest.raises(CertificateError, match="no longer gives the values"):
        certify(loose, 0.05, IID())
    assert certify(bound, 0.05, IID()).value == pytest.approx(before.value)


def in_a_wrapper(model):
    return CertifiedRegressor(model, y_range=(0, 1))


IN_BRANCHES = {
    "union": lambda s: make_pipeline(make_union(EarlyFit(s), early()), ridge()),
    "union inside": lambda s: make_pipeline(EarlyFit(make_union(s, StandardScaler())), ridge()),
    "slices": lambda s: make_pipeline(
        make_column_transformer((EarlyFit(s), slice(2)), (early(), slice(3))), ridge()
    ),
    "wrapped union": lambda s: in_a_wrapper(make_pipeline(make_union(s, "passthrough"), Ridge())),
    "frozen": lambda s: make_pipeline(
        make_union(FrozenEstimator(s.fit(np.eye(3))), "passthrough"), ridge()
    ),
    "boosting": lambda s: in_a_wrapper(
        AdaBoostRegressor(make_pipeline(s, Ridge()), n_estimators=2)
    ),
    "stack": lambda s: in_a_wrapper(
        StackingRegressor([("a", make_pipeline(s, Ridge()))], passthrough=True)
    ),
    "vote": lambda s: in_a_wrapper(
        VotingRegressor([("a", make_pipeline(s, Ridge())), ("b", Ridge())])
    ),
}


@pytest.mark.parametrize("layout", IN_BRANCHES)
@pytest.mark.parametrize(("copy", "status"), [(False, "indicative"), (True, "certified")])
def test_a_branch_that_may_overwrite_another_s_input_is_indicative(rows, layout, copy, status):
    model = IN_BRANCHES[layout](StandardScaler(copy=copy)).fit(rows[0].copy(), rows[1])
    certificate = certify(model, 0.05, IID())
    assert certificate.status == status
    assert ("Set copy=True" in str(certificate)) == (not copy)


def test_a_step_that_has_its_input_to_itself_may_overwrite_it(rows):
    step = StandardScaler(copy=False)
    for first in step, make_column_transformer((step, slice(2))):
        search = GridSearchCV(make_pipeline(first, Ridge()), {"ridge__alpha": [1, 2]}, cv=2)
        assert certify(in_a_wrapper(search).fit(*rows), 0.05, IID()).status == "certified"


def test_the_claim_names_the_declared_limits_that_later_rows_could_break(rows):
    linear = CertifiedKernelRidge(kernel="linear", x_norm_max=2, y_range=(0, 1))
    for model in ridge(), linear:
        claim = certify(model.fit(*rows), 0.05, IID(), method="transfer").claim
        assert "the target always stays within its declared range" in claim
        assert ("declared limit on the kernel" in claim) == (model is linear)


OUTSIDE = {
    "kernel model": lambda step: make_pipeline(step, ridge().set_params(y_range=(0, 100))),
    "wrapper": lambda step: make_pipeline(step, CertifiedRegressor(Ridge(), y_range=(0, 100))),
    "target": lambda step: TransformedTargetRegressor(
        ridge().set_params(y_range=(0, 2)), transformer=step
    ),
}


@pytest.mark.parametrize("layout", OUTSIDE)
@pytest.mark.parametrize(
    ("copy", "status"), [(False, "indicative"), (np.False_, "indicative"), (True, "certified")]
)
def test_a_step_that_may_overwrite_a_series_that_x_and_y_share_is_indicative(layout, copy, status):
    original = np.random.default_rng(0).uniform(0, 100, size=500)
    series = original.copy()
    model = OUTSIDE[layout](EarlyFit(MaxAbsScaler(copy=copy))).fit(series[:-1, None], series[1:])
    assert np.array_equal(series, original) == copy
    certificate = certify(model, 0.05, MDependent(1))
    assert certificate.status == status
    assert str(certificate).count("Set copy=True") == (not copy)


@pytest.mark.parametrize("in_union", [False, True])
def test_a_step_s_own_inner_scaler_shares_nothing(rows, in_union):
    step = FrozenEstimator(PowerTransformer().fit(np.random.default_rng(1).uniform(size=(99, 3))))
    model = make_pipeline(make_union(step, "passthrough") if in_union else step, ridge())
    assert certify(model.fit(*rows), 0.05, IID()).status == "certified"


@pytest.mark.filterwarnings("ignore:The provided functions")
@pytest.mark.parametrize("check_inverse", [False, True])
@pytest.mark.parametrize("second_copies", [False, True])
def test_a_target_pipeline_that_writes_in_place_is_refused(rows, check_inverse, second_copies):
    def fit(first_copies):
        steps = (EarlyFit(MaxAbsScaler(copy=copy)) for copy in (first_copies, second_copies))
        model = TransformedTargetRegressor(
            ridge().set_params(y_range=(0, 2)),
            transformer=make_pipeline(*steps),
            check_inverse=check_inverse,
        )
        return model.fit(rows[0], 10 * rows[1])

    def error(model):
        return np.mean(np.abs(model.predict(rows[0]) - 10 * rows[1]))

    spoiled, sound = fit(False), fit(True)
    assert error(spoiled) > 3 * error(sound)
    with pytest.raises(CertificateError, match="writes into its input"):
        certify(spoiled, 0.05, IID())
    certificate = certify(sound, 0.05, IID())
    assert certificate.status == ("certified" if second_copies else "indicative")
    assert certificate.claim.count("given in time order") == 1


@pytest.mark.filterwarnings("ignore:The provided functions")
def test_a_target_transform_that_may_overflow_is_named(rows):
    model = TransformedTargetRegressor(
        CertifiedRegressor(Ridge(), y_range=(0, 1000)),
        func=lambda y: y * 10,
        inverse_func=lambda z: z / 10,
    ).fit(rows[0], (100 * rows[1]).astype("uint8"))
    assert "with no integer overflow" in certify(model, 0.05, IID()).claim


@pytest.mark.filterwarnings("ignore:The provided functions")
def test_a_target_transform_that_spoils_its_input_is_refused(rows):
    def in_place(y):
        y /= 100
        return y

    def fit(**transform):
        return TransformedTargetRegressor(ridge(), **transform).fit(rows[0], 100 * rows[1])

    with pytest.raises(CertificateError, match="writes into its input"):
        certify(fit(func=in_place, inverse_func=lambda y: y * 100), 0.05, IID())
    unchecked = fit(func=in_place, inverse_func=lambda y: y * 100, check_inverse=False)
    assert certify(unchecked, 0.05, IID()).status == "certified"
    # This one undoes its own writing during the check, but not during the fit.
    scaler = FrozenEstimator(StandardScaler(copy=False).fit([[-100.0], [100.0]]))
    model = fit(func=scaler.transform, inverse_func=scaler.inverse_transform)
    assert certify(model, 0.05, IID()).status == "indicative"


def test_a_tuned_threshold_is_not_taken_for_a_search(rows):
    model = TunedThresholdClassifierCV(CertifiedSVC(gamma=1.0), cv=2).fit(rows[0], rows[1] > 0.55)
    with pytest.raises(CertificateError, match="Wrap it in CertifiedRegressor or CertifiedClass"):
        certify(model, 0.05, IID())


class Rounded(Pipeline):
    def predict(self, X):
        return np.round(super().predict(X))


def test_a_path_keeps_a_pipeline_s_own_predict(rows):
    model = Rounded([("same", FunctionTransformer()), ("ridge", ridge())])
    path = bound_path(model, *rows, [1e-3, 1e-2], 0.05, IID(), test=rows)
    assert path.best_certificate.status == "indicative"
    assert not hasattr(model[-1], "evidence_")
    rounded = model.set_params(ridge__lam=1e-3).fit(*rows).predict(rows[0])
    assert path.test_error[0] == pytest.approx(np.mean((rounded - rows[1]) ** 2))


def test_a_frozen_candidate_is_not_certified_on_the_rows_of_the_search(rows):
    X, y = rows
    old = ridge().fit(X, np.full(len(y), 0.5))
    grid = {"model": [FrozenEstimator(old)]}
    search = GridSearchCV(Pipeline([("model", ridge())]), grid, cv=2).fit(X, y.round())
    found = certify(search, 0.05, IID(), loss="absolute_error")
    assert (found.status, found.value < 0.4) == ("indicative", True)
    followed = certify(in_a_wrapper(search).fit(X, y.round()), 0.05, IID())
    assert (followed.status, followed.value > 0.49) == ("certified", True)
    alone = certify(FrozenEstimator(old), 0.05, IID())
    assert alone.status == "certified"
    assert f"the {len(y)} rows on which the model was fitted before it was frozen" in alone.claim


def test_a_frozen_subclass_with_its_own_predict_is_indicative(rows):
    class Shifted(FrozenEstimator):
        def predict(self, X):
            return self.estimator.predict(X) + 1

    assert certify(Shifted(ridge().fit(*rows)), 0.05, IID()).status == "indicative"
