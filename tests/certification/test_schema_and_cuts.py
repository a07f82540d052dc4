"""Column types and uneven times, through which the tested rows can shape their own test."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability import (
    IID,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVR,
    EarlyFit,
    GapTimeSeriesSplit,
    MDependent,
    certify,
)
from sklearn_stability.mixing import EstimatedMixing


def ridge():
    return CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))


PLACES = {
    "before": lambda step: make_pipeline(step, ridge()),
    "early": lambda step: make_pipeline(EarlyFit(step), ridge()),
    "inside": lambda step: CertifiedRegressor(make_pipeline(step, Ridge()), y_range=(0, 1)),
}


@pytest.fixture
def table(rows):
    return pd.DataFrame({"count": (5 * rows[0][:, 0]).astype(int), "size": rows[0][:, 1]}), rows[1]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("columns", "status"),
    [
        (make_column_selector(dtype_include="int64"), "indicative"),
        (make_column_selector(dtype_exclude=float), "indicative"),
        (make_column_selector(dtype_include="number"), "certified"),
        (make_column_selector("count"), "certified"),
        (["count"], "certified"),
    ],
)
def test_a_selector_of_integers_is_indicative_and_the_remedies_work(table, place, columns, status):
    model = PLACES[place](make_column_transformer(("passthrough", columns)))
    assert certify(model.fit(*table), 0.05, IID()).status == status


@pytest.mark.parametrize("place", PLACES)
def test_custom_code_is_assumed_not_to_read_inferred_categories(table, place):
    for function, is_named in (lambda X: X * 2, True), (np.square, False):
        claim = certify(PLACES[place](FunctionTransformer(function)).fit(*table), 0.05, IID()).claim
        assert ("list of categories" in claim) == is_named


def events():
    """Independent waits in hours, of which one in 200 is a long pause, and the times they end."""
    random = np.random.default_rng(1)
    waits = np.where(random.random(20_000) < 0.005, 44, 0.001) * random.uniform(0.9, 1.1, 20_000)
    return waits, pd.Timestamp("2020") + pd.to_timedelta(waits.cumsum(), unit="h").round("ms")


def test_folds_that_start_after_pauses_are_indicative_and_the_remedy_works():
    waits, times = events()
    X, found = pd.DataFrame({"x": 0.0}, times), {}
    for size in "1D", 200:
        cv = GapTimeSeriesSplit(30, test_size=size)
        model = CertifiedRegressor(DummyRegressor(strategy="median"), cv=cv, y_range=(0, 49))
        certificate = certify(model.fit(X, waits), 0.05, MDependent(1))
        found[certificate.status] = certificate.value >= 0.005 * 44
    assert found == {"indicative": False, "certified": True}


def test_the_claim_names_times_that_repeat_in_bursts():
    waits, times = events()
    X = pd.DataFrame({"x": 0.0}, times.floor("D"))[::20]
    for model in PLACES["inside"]("passthrough"), PLACES["early"](FunctionTransformer()):
        claim = certify(model.fit(X, waits[::20] / 49), 0.05, IID()).claim
        assert "which rows share a time does not depend" in claim


@pytest.mark.parametrize(("filled", "status"), [(0.2, "indicative"), (0.9, "certified")])
def test_durations_on_a_grid_with_holes_are_doubted_or_named(filled, status):
    random, minutes = np.random.default_rng(0), pd.date_range("2020", periods=5000, freq="min")
    X = pd.DataFrame({"x": 0.0}, minutes[random.random(5000) < filled])
    model = CertifiedRegressor(Ridge(), cv=GapTimeSeriesSplit(3, test_size="8h"), y_range=(0, 1))
    certificate = certify(model.fit(X, random.random(len(X))), 0.05, IID())
    assert certificate.status == status
    assert "pauses" in str(certificate)


def test_a_duration_window_on_staggered_series_is_refused_and_both_remedies_work():
    hours = pd.date_range("2020", periods=500, freq="h").repeat(3)
    times = hours + pd.to_timedelta([0, 0, 5] * 500, unit="min")
    y, rate = np.random.default_rng(0).uniform(size=1500), IID().windowed(lags=1)

    def certificate(times, window):
        X = pd.DataFrame({"x": 0.0}, pd.MultiIndex.from_arrays([list("abc") * 500, times]))
        model = CertifiedRegressor(Ridge(), y_range=(0, 1)).fit(X, y)
        return certify(model, 0.05, rate, window=window)

    with pytest.raises(ValueError, match="recorded at different offsets"):
        certificate(times, "4h")
    assert certificate(times, 12).value == certificate(times.floor("h"), "4h").value


def test_a_window_after_events_is_indicative_and_both_remedies_work():
    waits, times = events()
    X, model = pd.DataFrame({"x": 0.0}, times), CertifiedRegressor(Ridge(), y_range=(0, 49))
    assert certify(model.fit(X, waits), 0.05, IID(), window=5).status == "indicative"
    for found in (
        certify(model, 0.05, IID()),
        certify(model.fit(X.to_numpy(), waits), 0.05, IID(), window=5),
    ):
        assert found.status == "certified"
        assert "where the rows start and end did not depend on the values" in found.claim
        assert "jointly so with the target" in found.claim


@pytest.mark.parametrize("threshold", [0, 0.3])
def test_a_format_that_all_rows_decide_is_paid_for_if_it_can_matter(table, threshold):
    step = make_column_transformer(("passthrough", ["size"]), sparse_threshold=threshold)
    wrapper = CertifiedRegressor(Ridge(), y_range=(0, 1))
    for later in [ridge()], [wrapper], [FunctionTransformer(np.square), ridge()]:
        model = make_pipeline(step, *later).fit(*table)
        can_matter = threshold > 0 and (len(later) > 1 or later[0] is wrapper)
        alone = model[-1].certificate(0.05, IID(), n_candidates=2 if can_matter else 1)
        found = certify(model, 0.05, IID())
        assert (found.status, found.value) == ("certified", alone.value)


@pytest.mark.parametrize("is_estimated", [True, False])
def test_a_gap_from_an_estimated_rate_is_not_fixed_in_advance(table, is_estimated):
    rate = EstimatedMixing(MDependent(3), "by eye") if is_estimated else MDependent(3)
    model = CertifiedRegressor(Ridge(), y_range=(0, 1), cv=GapTimeSeriesSplit(2, mixing=rate))
    found = model.fit(table[0][["size"]], table[1]).certificate(0.05, IID())
    assert found.status == ("indicative" if is_estimated else "certified")


def test_a_custom_kernel_may_tell_the_formats_apart(table):
    step = make_column_transformer(("passthrough", ["size"]))
    svr = CertifiedSVR(kernel=rbf_kernel, kappa=1, y_range=(0, 1))
    found = certify(make_pipeline(step, svr).fit(*table), 0.05, IID())
    assert found.parameters["n_candidates"] == 2


def test_tuned_ridge_sees_dropped_rows_behind_numbered_groups(table):
    X = table[0].reset_index(drop=True).drop(index=[20, 40])
    y = table[1][X.index]
    model = CertifiedKernelRidgeCV(kernel="rbf", y_range=(0, 1))
    model.fit(X[["size"]], y, groups=np.arange(len(y)))
    assert "The index skips row numbers" in str(model.certificate(0.05, IID().periodic(3)))


class OwnFolds:
    def __init__(self, table=None):
        self.table = table

    def get_n_splits(self, *_, **__):
        return 2

    def split(self, X, y=None, groups=None):
        return KFold(2).split(X)


@pytest.mark.parametrize("place", ["early", "inside"])
@pytest.mark.parametrize(
    ("kind", "status", "words"),
    [
        ("plain", "certified", ""),
        ("custom", "certified", "OwnFolds"),
        ("with a table", "indicative", "a table of"),
        ("listed", "certified", "folds were chosen without looking"),
        ("estimated", "indicative", "holds an estimated rate"),
    ],
)
def test_a_splitter_inside_the_model_is_judged_like_any_other_part(place, kind, status, words):
    X = np.random.default_rng(0).uniform(size=(200, 2))
    cv = {
        "plain": KFold(2),
        "custom": OwnFolds(),
        "with a table": OwnFolds(X),
        "listed": [(np.arange(20), np.arange(20, 40))],
        "estimated": GapTimeSeriesSplit(2, mixing=EstimatedMixing(MDependent(1), "by eye")),
    }[kind]
    found = certify(PLACES[place](RFECV(Ridge(), cv=cv)).fit(X, X[:, 0]), 0.05, IID())
    assert found.status == status
    assert words in str(found)
    assert ("unverified" in found.claim) == (kind not in ("plain", "estimated"))


def event_rows(waits):
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.cumsum(waits), "s")
    return pd.DataFrame({"x": np.random.default_rng(0).uniform(size=len(waits))}, times)


@pytest.mark.parametrize("name", ["test_size", "gap", "max_train_size"])
@pytest.mark.parametrize(
    "span",
    ["1D", pd.Timedelta(days=1), np.timedelta64(1, "D"), pd.offsets.Day(1), pd.offsets.Hour(24)],
)
def test_every_spelling_of_a_duration_cuts_events_in_their_pauses(name, span):
    X = event_rows(np.random.default_rng(0).integers(1, 7200, 600))
    model = CertifiedRegressor(Ridge(), y_range=(0, 1), cv=GapTimeSeriesSplit(2, **{name: span}))
    assert "Cuts then fall in long pauses" in str(model.fit(X, X["x"]).certificate(0.05, IID()))


@pytest.mark.parametrize(
    ("waits", "status"),
    [
        (np.random.default_rng(0).integers(1, 7200, 600), "indicative"),
        (np.full(600, 60), "certified"),
        (np.tile([60, 0], 300), "certified"),
    ],
)
def test_folds_of_your_own_may_have_been_cut_at_dates(waits, status):
    X = event_rows(waits)
    for cv, expected in ([(np.arange(300), np.arange(300, 600))], status), (1, "certified"):
        model = CertifiedRegressor(Ridge(), y_range=(0, 1), cv=cv).fit(X, X["x"])
        assert model.certificate(0.05, IID()).status == expected
