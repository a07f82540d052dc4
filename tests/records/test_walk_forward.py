import gc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability import (
    IID,
    Capped,
    GapTimeSeriesSplit,
    MDependent,
    TrackRecord,
    make_lagged,
    walk_forward,
)

HOUR = pd.Timedelta("1h")


class Spy(RegressorMixin, BaseEstimator):
    """Predicts a summary of the first feature of its training rows."""

    def __init__(self, summary=np.max):
        self.summary = summary

    def fit(self, X, y):
        self.seen_ = np.full(np.shape(y)[1:], float(self.summary(np.asarray(X)[:, 0])))
        return self

    def predict(self, X):
        return np.array([self.seen_] * len(X))


SPIES = {"newest": Spy(), "oldest": Spy(np.min), "count": Spy(len)}


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def hourly(n=400, **options):
    return pd.Series(noise(n), pd.date_range("2024-03-01", periods=n, freq="h", **options))


def table(record):
    return pd.DataFrame(record.to_columns())


def spy_on(times, estimators=SPIES, **options):
    X = np.arange(len(times))[:, None]
    return table(walk_forward(estimators, X, noise(len(times)), times=times, **options))


@pytest.mark.parametrize("seed", range(16))
def test_models_see_exactly_the_targets_known_at_their_first_issue(seed):
    rng = np.random.default_rng(seed)
    horizon, delay, refit, size = rng.integers([1, 0, 1, 5], [9, 4, 30, 40]).tolist()
    hours = np.concatenate([np.flatnonzero(rng.random(150) < 0.8) for _ in "ab"])
    ids = np.cumsum(np.diff(hours, prepend=0) < 0)
    origin = pd.Timestamp("2024-01-01")
    spans = {"horizon": horizon, "delay": delay, "refit": refit, "max_train_size": size}
    spans = {name: f"{n}h" if rng.random() < 0.5 else n for name, n in spans.items()}
    rows = {"times": origin + hours * HOUR, "series": ids, "start": origin + 60 * HOUR}
    found = table(walk_forward(SPIES, hours[:, None], noise(len(hours)), **rows, **spans))
    assert len(found) == np.sum(hours >= 60)
    assert (found["ds"] - found["cutoff"] == horizon * HOUR).all()
    target = (found["ds"] - origin) // HOUR
    for _, block in found.groupby((target - target.min()) // refit):
        known = hours[hours <= target[block.index].min() - horizon - delay]
        known = known[known > known.max() - size]
        assert (block[list(SPIES)] == [known.max(), known.min(), len(known)]).all(axis=None)


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.filterwarnings("ignore::sklearn_stability.IncompleteWindowWarning")
def test_changing_later_values_changes_no_earlier_forecast(delay):
    series = hourly().drop(hourly().index[[150, 200, 201, 260]])

    def run(values):
        X, y = make_lagged(values, 3, horizon=4 + delay)
        record = walk_forward(Ridge(), X, y, start=100, refit=20, horizon=4, delay=delay)
        return table(record.with_naive())

    before = run(series)
    for moment in series.index[[180, 221, 222, 223, 224, 225]]:
        after = run(series + 100 * (series.index >= moment))
        unknown = before["cutoff"] < moment + delay * HOUR
        same = np.isclose(before[["model", "naive"]], after[["model", "naive"]], equal_nan=True)
        assert same[unknown].all()
        assert not same[~unknown][0].any()


@pytest.mark.parametrize("freq", ["h", "MS", pd.offsets.MonthEnd(), "QS", "B"])
def test_several_horizons_share_an_issue_and_wait_for_the_last_target(freq):
    times, values = pd.date_range("2001-01-01", periods=90, freq=freq), noise(90)
    rows = np.delete(np.arange(2, 87), [50, 51, 60])
    y = np.column_stack([values[rows + offset] for offset in (0, 1, 3)])
    options = {"times": times[rows], "start": times[40], "refit": 1}
    found = table(walk_forward(Spy(), rows[:, None], y, horizon=[2, 3, 5], **options))
    issue, target = times.get_indexer(found["cutoff"]), times.get_indexer(found["ds"])
    assert set(target - issue) == {2, 3, 5}
    np.testing.assert_array_equal(found["y"], values[target])
    np.testing.assert_array_equal(found["model"], [rows[rows + 3 <= at].max() for at in issue])
    for wrong in (2, [2, 3, 4]):
        with pytest.raises(ValueError, match="horizon does not list"):
            walk_forward(Spy(), rows[:, None], y, horizon=wrong, **options)


@pytest.mark.parametrize(("freq", "delay", "slack"), [("MS", 1, 0), ("MS", 3, 0), ("B", 2, 2)])
def test_a_delay_in_steps_holds_on_a_calendar(freq, delay, slack):
    times = pd.date_range("2001-01-01", periods=60, freq=freq)
    found = spy_on(times, start=20, refit=1, horizon=1, delay=delay)
    assert (np.arange(20, 60) - found["newest"]).between(1 + delay, 1 + delay + slack).all()


def test_calendar_refits_follow_the_local_months():
    times = pd.date_range("2024-01-01", "2024-05-10", tz="Asia/Tokyo")
    found = spy_on(times, start="2024-02-10", refit="1mo", horizon=1)
    newest = times[found["newest"].unique().astype(int)]
    assert list(newest.strftime("%m-%d")) == ["02-09", "02-29", "03-31", "04-30"]


@pytest.mark.parametrize(
    "start",
    [
        48,
        "2024-03-03",
        "2024-03-03T05:00:00Z",
        "2024-03-03 06:00+01:00",
        np.datetime64("2024-03-03"),
        pd.Timestamp("2024-03-03 05:00", tz="UTC"),
    ],
)
def test_start_is_read_in_its_own_zone_or_that_of_the_rows(start):
    found = spy_on(hourly(tz="America/New_York").index, Spy(), start=start, refit="7D", horizon=1)
    assert found["ds"][0] == pd.Timestamp("2024-03-03 05:00")


def test_a_panel_gives_one_record_from_every_container():
    panel = pd.concat({"a": hourly(), "b": hourly()[30:] ** 2}, names=["id", "time"])
    X, y = make_lagged(panel, 2)
    options = {"start": "2024-03-08", "refit": 50, "horizon": 1}
    expected = table(walk_forward(Ridge(), X, y, **options))
    assert expected["unique_id"].value_counts().to_dict() == {"a": 232, "b": 232}
    flat = X.reset_index().assign(y=y.to_numpy()).sort_values(["id", "time"], ignore_index=True)
    columns = {name: flat[name].tolist() for name in flat if name != "y"}
    for frame in (flat.drop(columns="y"), pl.DataFrame(columns), pa.table(columns)):
        record = walk_forward(Ridge(), frame, flat["y"], times="time", series="id", **options)
        pd.testing.assert_frame_equal(table(record), expected)
    pd.testing.assert_frame_equal(table(walk_forward(Ridge(), X, y, n_jobs=2, **options)), expected)


def test_outputs_become_series():
    X, y = make_lagged(pd.DataFrame(noise(200, 2), columns=["u", "v"]), 2)
    found = table(walk_forward(Ridge(), X, y, start=100, refit=500, horizon=1))
    expected = Ridge().fit(X[:100], y[:100]).predict(X[100:])
    np.testing.assert_allclose(found.pivot(index="ds", columns="unique_id")["model"], expected)


def test_missing_targets_are_forecast_but_not_trained_on():
    y = noise(30)
    y[[3, 29]] = np.nan
    found = table(walk_forward(Spy(len), noise(30, 2), y, start=10, refit=10, horizon=1))
    assert found["model"].tolist() == [9] * 10 + [19] * 10


@pytest.mark.parametrize("container", [pd.Series, np.asarray, pl.Series])
@pytest.mark.parametrize("options", [{"horizon": 3}, {"horizon": 1, "delay": 2}])
def test_lags_built_for_a_shorter_horizon_are_refused(container, options):
    series = container(noise(300).cumsum().round())
    with pytest.raises(ValueError, match=r"make_lagged\(\.\.\., horizon=3\)"):
        walk_forward(Ridge(), *make_lagged(series, 4, horizon=2), start=99, refit=99, **options)
    for lags, horizon in [(4, 3), ([3, 4], 1)]:
        X, y = make_lagged(series, lags, horizon=horizon)
        assert walk_forward(Ridge(), X, y, start=99, refit=99, **options).lag == 3


def test_covariate_lags_that_are_too_new_are_refused():
    X, y = make_lagged(hourly(), [24], covariates=hourly() ** 2, covariate_lags=1)
    with pytest.raises(ValueError, match="1 steps old"):
        walk_forward(Ridge(), X, y, start=99, refit=99, horizon="6h")


def test_only_the_model_that_looks_at_later_rows_is_indicative():
    X, y = make_lagged(hourly(1500), 2)
    peek = FunctionTransformer(lambda rows: np.roll(rows, -1, axis=0))
    models = {"honest": Ridge(), "peeking": make_pipeline(peek, Ridge()), "custom": Spy(np.mean)}
    record = walk_forward(models, X, y, start=300, refit=300, horizon=1).with_naive()
    honest, peeking, custom = (record.gain(name, over="naive") for name in models)
    assert honest.proved
    provisos = [item.name for item in honest.assumptions if item.proviso]
    assert provisos == ["known_features", "known_targets", "choice"]
    assert peeking.value > honest.value
    assert not peeking.proved
    assert "unverified code" in str(custom)


def test_weights_are_cut_to_each_window_and_other_parameters_are_doubted():
    class Started(Ridge):
        def fit(self, X, y, guess=None):
            return super().fit(X, y)

    X, y = make_lagged(noise(200), 2)
    weights, options = np.linspace(1, 9, len(y)), {"start": 100, "refit": 100, "horizon": 1}
    record = walk_forward(Ridge(), X, y, params={"sample_weight": weights}, **options)
    expected = Ridge().fit(X[:100], y[:100], weights[:100]).predict(X[100:])
    np.testing.assert_allclose(table(record)["model"], expected)
    record = walk_forward(Started(), X, y, params={"guess": y[-5:]}, **options)
    assert record.with_naive().gain("model", over="naive").status == "indicative"


def test_a_search_gets_the_times_and_a_classifier_its_labels():
    X, y = make_lagged(hourly(), 2)
    search = GridSearchCV(LogisticRegression(), {"tol": [1e-4]}, cv=GapTimeSeriesSplit(2, gap="3h"))
    record = walk_forward(search, X.to_numpy(), y > 0, start=200, refit=200, horizon=1)
    assert set(table(record)["model"]) == {0, 1}


def test_models_are_dropped_after_their_forecasts():
    alive, counts = weakref.WeakSet(), []

    class Counted(Spy):
        def fit(self, X, y):
            alive.add(self)
            gc.collect(0)
            counts.append(len(alive))
            return super().fit(X, y)

    walk_forward(Counted(), noise(60, 1), -noise(60), start=10, refit=2, horizon=1)
    assert counts == [1] * 25


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": 1, "horizon": 2}, "later start"),
        ({"start": 50}, "earlier start"),
        ({"refit": "7D"}, "refit='7D' is a duration"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": [2, 1]}, "increasing"),
        ({"horizon": [1, 2]}, "one column for each"),
        ({"times": np.arange(40) // 2}, "pass the ids as series"),
        ({"times": -np.arange(40)}, "time order"),
        ({"times": "when"}, "not among the columns"),
        ({"series": np.arange(40) % 2}, "Pass times"),
        ({"y": noise(39)}, "same rows"),
        ({"estimators": {"y": Ridge()}}, "other than"),
        ({"estimators": [Ridge()]}, "dict of them"),
        ({"estimators": Spy(lambda _: np.nan)}, "finite number"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    arguments = {"estimators": Ridge(), "X": noise(40, 2), "y": noise(40) ** 2}
    with pytest.raises(ValueError, match=message):
        walk_forward(**arguments | {"start": 20, "refit": 5, "horizon": 1} | change)


def test_a_record_made_from_zoned_times_takes_further_zoned_rows():
    hours = pd.date_range("2024-03-01", periods=120, freq="h", tz="Europe/Paris")
    series = pd.Series(np.arange(120.0) % 7, hours)
    X, y = make_lagged(series[:100], 2)
    walked = walk_forward(Ridge(), X, y, start=50, refit=25, horizon=1)
    plain = TrackRecord.from_arrays(y, {"model": y + 1}, horizon=1)
    later = pd.DataFrame({"ds": hours[100:], "cutoff": hours[99:-1], "y": 1.0, "model": 2.0})
    for record in (walked, plain):
        assert record.append(later).n_rows == record.n_rows + 20
        with pytest.raises(ValueError, match="time zone"):
            record.append(
                later.assign(
                    ds=hours[100:].tz_localize(None), cutoff=hours[99:-1].tz_localize(None)
                )
            )


@pytest.mark.parametrize("horizon", [1, 24])
@pytest.mark.parametrize(("ahead", "message"), [(0, "itself"), (24, "of 24 steps later")])
@pytest.mark.parametrize("is_rare", [False, True])
def test_a_feature_that_is_the_target_now_or_later_is_refused(horizon, ahead, message, is_rare):
    y = pd.Series(1.0 * (noise(3000) > 2) if is_rare else noise(3000))
    X = pd.DataFrame({"lag": y.shift(horizon), "leak": y.shift(-ahead)}).dropna()
    schedule = {"start": 500, "refit": 2000, "horizon": horizon}
    with pytest.raises(ValueError, match=f"'leak' of X is the target {message}"):
        walk_forward(Ridge(), X, y[X.index], **schedule)
    record = walk_forward(Ridge(), X[["lag"]], y[X.index], **schedule)
    assert "features hold only what is known" in str(record.with_naive().gain("model", "naive"))


def test_an_honest_lag_of_an_exact_cycle_is_not_refused():
    X, y = make_lagged(np.tile(noise(7), 40), lags=[7])
    record = walk_forward(Ridge(alpha=1e-9), X, y, start=50, refit=500, horizon=1)
    np.testing.assert_allclose(record.to_columns()["model"], y[50:], atol=1e-6)


@pytest.mark.parametrize("n_rows", [365, 730])
def test_intermittent_demand_is_refused_only_for_a_real_copy(n_rows):
    schedule = {"start": 300, "refit": 1000, "horizon": 1}
    for seed in range(15):
        random = np.random.default_rng(seed)
        y = 1.0 * (random.poisson(0.1, n_rows) > 0)
        X = pd.get_dummies(np.arange(n_rows) % 7, prefix="day")
        X["promotion"] = random.random(n_rows) < 0.1
        assert walk_forward(Ridge(), X, y, **schedule).n_rows == n_rows - 300
        with pytest.raises(ValueError, match="'sold' of X is the target itself"):
            walk_forward(Ridge(), X.assign(sold=y > 0), y, **schedule)


def test_a_calendar_flag_that_matches_on_a_short_stretch_is_not_refused():
    days = pd.date_range("2022-01-01", "2023-10-31")
    holidays = days.strftime("%m-%d").isin(["01-01", "01-17", "05-30", "07-04", "11-24", "12-25"])
    X = pd.DataFrame({"weekend": days.day_of_week >= 5}, days)
    y = 1.0 * (X["weekend"] | holidays)
    assert walk_forward(Ridge(), X, y, start=200, refit=500, horizon=1).n_rows == len(y) - 200


def test_append_keeps_what_the_checks_found():
    X, y = make_lagged(noise(1203), 3)
    peeking = make_pipeline(FunctionTransformer(lambda rows: np.roll(rows, -1, axis=0)), Ridge())
    old = walk_forward(Ridge(), X[:600], y[:600], start=500, refit=500, horizon=1).with_naive()
    for model, status in (peeking, "indicative"), (Ridge(), "certified"):
        new = walk_forward(model, X, y, start=600, refit=500, horizon=1)
        assert old.append(new).gain("model", "naive").status == status
        assert old.gain("model", "naive").status == "certified"


def test_forecasts_from_a_table_are_declared_not_to_look_ahead():
    X, y = make_lagged(noise(1203), 3)
    walked = walk_forward(Ridge(), X, y, start=500, refit=500, horizon=1)
    early = walk_forward(Ridge(), X[:600], y[:600], start=500, refit=500, horizon=1)
    late = walk_forward(Ridge(), X, y, start=600, refit=500, horizon=1)
    for plain, is_named in [
        (walked, False),
        (early.append(late), False),
        (TrackRecord(walked.to_columns()), True),
        (early.append(late.to_columns()), True),
        (TrackRecord(early.to_columns()).append(late), True),
    ]:
        record = plain.with_naive()
        answers = (
            record.gain("model", "naive"),
            record.error_limit("model", 20),
            record.certificate("model", 0.05, IID(), loss=Capped("absolute_error", 1)),
        )
        for answer in answers:
            assert ("only what was known when it was issued" in str(answer)) == is_named
        assert "when it was issued" not in str(record.error_limit("naive", 20))


def test_a_choice_among_forecasts_is_named():
    forecasts = {"a": noise(200) / 2, "b": np.zeros(200), "c": np.ones(200)}
    for count in 2, 3:
        record = TrackRecord.from_arrays(noise(200), dict([*forecasts.items()][:count]), horizon=1)
        assert ("was not picked" in str(record.with_naive().gain("a", "b"))) == (count == 3)


def test_an_expanding_window_has_no_long_run_error_and_the_remedy_works():
    X, y = make_lagged(noise(600), 2)

    def record(**options):
        return walk_forward(Ridge(), X, y, start=100, horizon=1, **options)

    def certificate(**options):
        rate, loss = MDependent(152), Capped("absolute_error", 9)
        return record(**options).certificate("model", 0.05, rate, loss=loss)

    for growing in certificate(refit=50), certificate(refit=50, max_train_size=300):
        assert growing.status == "indicative"
        assert "max_train_size" in str(growing)
    for steady in certificate(refit=50, max_train_size=100), certificate(refit=600):
        assert steady.status == "certified"
        assert "whose memory the declared rate covers" in steady.claim
    # A refit serves 50 steps, and looks back over 100.
    assert "up to 149 recorded steps before it" in certificate(refit=50, max_train_size=100).claim
    assert record(refit=50).with_naive().gain("model", over="naive").status == "certified"
