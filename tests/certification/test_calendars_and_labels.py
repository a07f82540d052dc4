"""Rows whose times or index mean something other than the user expects."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.model_selection import HalvingGridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from sklearn_stability import (
    IID,
    CertificateError,
    CertificateWarning,
    CertifiedKernelRidge,
    CertifiedRegressor,
    EarlyFit,
    MDependent,
    certify,
    make_lagged,
)

DAYS = pd.date_range("2020-01-06", periods=1400)
HOURS = pd.date_range("2020-01-06", periods=168 * 30, freq="h")
WEEKDAYS = DAYS[DAYS.day_of_week < 5]
OFFICE_HOURS = HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 8) & (HOURS.hour < 18)]


def rows_at(index):
    values = np.random.default_rng(0).uniform(size=(len(index), 2))
    return pd.DataFrame({"x": values[:, 0]}, index), values[:, 1]


def wrapper():
    return CertifiedRegressor(Ridge(), y_range=(0, 1))


@pytest.mark.parametrize("model", [wrapper(), CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))])
@pytest.mark.parametrize(
    ("index", "period", "week"),
    [
        (WEEKDAYS, 7, 5),
        (WEEKDAYS.delete([7, 40, 41]), 7, 5),
        (pd.MultiIndex.from_product([WEEKDAYS, ["a", "b"]]), 7, 5),
        (OFFICE_HOURS, 168, 50),
        (OFFICE_HOURS, 24, 50),
    ],
)
def test_a_period_that_counts_skipped_times_is_refused(model, index, period, week):
    model.fit(*rows_at(index))
    with pytest.raises(ValueError, match=f"a week has {week} steps. Give the period as a duration"):
        certify(model, 0.05, IID().periodic(period))
    followed = certify(model, 0.05, IID().periodic("7D"))
    assert followed.value == certify(model, 0.05, IID().periodic(week)).value
    assert f"the same calendar of {week} steps a week" in followed.claim


@pytest.mark.parametrize(
    ("index", "period"),
    [
        (DAYS.delete([3, 9]), 7),
        (DAYS.tz_localize("Europe/Paris"), 10),
        (HOURS, 24),
        (pd.date_range("1950", periods=600, freq="MS"), 12),
    ],
)
def test_a_calendar_that_skips_nothing_takes_any_period(index, period):
    found = certify(wrapper().fit(*rows_at(index)), 0.05, IID().periodic(period))
    assert found.parameters["period"] == period
    assert "calendar" not in found.claim


def test_the_claim_rules_out_holes_that_depend_on_the_values():
    claim = certify(wrapper().fit(*rows_at(DAYS)), 0.05, IID()).claim
    assert "which rows are missing does not depend on the values" in claim


@pytest.mark.parametrize("n_series", [1, 3])
def test_a_label_in_the_index_that_is_read_as_an_id_gives_a_warning(n_series):
    rng, ids = np.random.default_rng(0), list("abc")[:n_series]
    table = pd.MultiIndex.from_product([DAYS, ids], names=["t", "id"]).to_frame(index=False)
    rows = make_lagged(table.assign(v=rng.random(len(table))), 1, target="v", times="t", ids="id")
    X = rows.X.set_index(pd.Index(rng.random(len(rows.X)) < 0.7, name="promo"), append=True)
    with pytest.warns(CertificateWarning, match=f"make {2 * n_series}, .* droplevel"):
        certify(wrapper().fit(X, rows.y.to_numpy()), 0.05, rows.rate(IID()))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        certify(wrapper().fit(X.droplevel("promo"), rows.y.to_numpy()), 0.05, rows.rate(IID()))


@pytest.mark.parametrize(
    ("groups", "is_doubted"),
    [(np.arange(8).repeat(175), True), (np.arange(1400), False), (DAYS[:700].repeat(2), False)],
)
def test_the_claim_doubts_groups_that_may_be_ids(groups, is_doubted):
    X, y = rows_at(DAYS)
    claim = certify(wrapper().fit(X.to_numpy(), y, groups=groups), 0.05, IID()).claim
    assert ("not the ids of series" in claim) == is_doubted


def test_the_advice_for_a_halving_search_works():
    grid, options = {"estimator__alpha": [0.1, 1]}, {"cv": TimeSeriesSplit(2), "random_state": 0}
    with pytest.raises(ValueError, match="make its resource a parameter"):
        HalvingGridSearchCV(wrapper(), grid, min_resources=400, **options).fit(*rows_at(DAYS))
    options |= {"resource": "estimator__max_iter", "min_resources": 10, "max_resources": 30}
    search = HalvingGridSearchCV(wrapper(), grid, **options).fit(*rows_at(DAYS))
    assert certify(search, 0.05, IID()).status == "certified"


MODELS = [wrapper(), CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("period", [24, "1D"])
@pytest.mark.parametrize("stride", [2, 6, 24])
def test_rows_that_were_thinned_do_not_stand_for_the_whole_period(model, period, stride):
    rows = make_lagged(pd.Series(rows_at(HOURS)[1], HOURS), 1)
    rate = rows.rate(IID().periodic(period))
    model.fit(rows.X.iloc[::stride], rows.y.iloc[::stride])
    for same in rate, rate.slowed(2), pickle.loads(pickle.dumps(rate)):
        with pytest.raises(CertificateError, match="some phases of the period were never seen"):
            certify(model, 0.05, same)
    assert certify(model, 0.05, rows.rate(IID())).status == "certified"
    # A rate that is written by hand cannot know of the thinning, so the claim names the grid.
    claim = certify(model, 0.05, IID().periodic("1D").windowed(1)).claim
    assert f"whose step is {'1d' if stride == 24 else f'{stride}h'} (the times between" in claim
    assert certify(model.fit(rows.X[-1200:], rows.y[-1200:]), 0.05, rate).status == "certified"


def test_the_spacing_is_no_part_of_a_rate_s_value():
    rate = make_lagged(pd.Series(rows_at(HOURS)[1], HOURS), 1).rate(IID())
    assert rate == IID().windowed(1)
    assert rate.to_dict() == IID().windowed(1).to_dict()


@pytest.mark.parametrize(
    ("index", "form", "period"),
    [
        (DAYS, "%Y%m%d", 7),
        (DAYS, "%y%m%d", 7),
        (DAYS, "%Y%j", 7),
        (HOURS, "%Y%m%d%H", 24),
        (HOURS[:600], "%Y%m%d%H%M", 24),
        (pd.date_range("1950", periods=600, freq="MS"), "%Y%m", 12),
        (pd.date_range("1950", periods=600, freq="MS"), "%Y.%m", 12),
        (pd.date_range("2000-01-03", periods=900, freq="7D"), "%G%V", 52),
    ],
)
def test_dates_written_as_numbers_give_no_phases(index, form, period):
    (X, y), rate = rows_at(index), IID().periodic(period)
    model = wrapper().fit(X.to_numpy(), y, groups=pd.to_numeric(index.strftime(form)))
    with pytest.raises(ValueError, match=r"dates written as numbers|not evenly spaced"):
        certify(model, 0.05, rate)
    assert certify(model, 0.05, IID()).status == "certified"
    assert certify(model.fit(X.to_numpy(), y, groups=index), 0.05, rate).status == "certified"


@pytest.mark.parametrize("step", [1, 7, 50, 60, 3600, 86_400, 0.25])
def test_numbers_that_count_steps_give_phases_across_holes(step):
    X, y = rows_at(DAYS)
    times = 1_600_000_000 + step * np.delete(np.arange(1403), [5, 77, 900])
    found = certify(wrapper().fit(X.to_numpy(), y, groups=times), 0.05, IID().periodic(7))
    assert f"whose step is {step} " in found.claim


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("period", [5, 7])
def test_a_calendar_that_skips_holidays_gives_no_phases_until_its_freq_is_removed(model, period):
    workday = pd.offsets.CustomBusinessDay(calendar=USFederalHolidayCalendar())
    X, y = rows_at(pd.date_range("2015-01-05", periods=1200, freq=workday))
    with pytest.raises(CertificateError, match=r"X\.index\.freq = None"):
        certify(model.fit(X, y), 0.05, IID().periodic(period))
    X.index.freq = None
    assert "5 steps a week" in certify(model.fit(X, y), 0.05, IID().periodic("7D")).claim


@pytest.mark.parametrize(
    ("freq", "period"), [(pd.offsets.BMonthEnd(), 12), ("SMS", 24), ("QS", 4), ("2B", 5)]
)
def test_other_calendars_keep_their_periods(freq, period):
    model = wrapper().fit(*rows_at(pd.date_range("1900", periods=800, freq=freq)))
    assert certify(model, 0.05, IID().periodic(period)).parameters["period"] == period


@pytest.mark.parametrize(("zone", "is_named"), [("Europe/Paris", True), ("Asia/Tokyo", False)])
def test_the_claim_says_that_a_cycle_does_not_follow_summer_time(zone, is_named):
    model = wrapper().fit(*rows_at(HOURS.tz_localize("UTC").tz_convert(zone)))
    assert ("summer time" in certify(model, 0.05, IID().periodic("1D")).claim) == is_named


def test_times_in_utc_do_not_hide_the_summer_time_of_the_index():
    X, _ = rows_at(HOURS.tz_localize("UTC").tz_convert("Europe/Paris"))
    rows = make_lagged(X["x"], 1)
    model = wrapper().fit(rows.X, rows.y, groups=rows.groups)
    assert "summer time" in certify(model, 0.05, rows.rate(IID().periodic("1D"))).claim


@pytest.mark.parametrize("has_holes", [False, True])
def test_holes_that_only_the_rate_knows_of_are_indicative_and_both_remedies_work(has_holes):
    rows = make_lagged(rows_at(DAYS.delete([50, 300] if has_holes else []))[0]["x"], 1)
    X, y, rate = np.asarray(rows.X), np.asarray(rows.y), rows.rate(IID().periodic(7))
    for model in wrapper(), CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)):
        certificate = certify(model.fit(X, y), 0.05, rate)
        assert certificate.status == ("indicative" if has_holes else "certified")
        assert ("Some steps have no row" in str(certificate)) == has_holes
        assert certify(model, 0.05, rows.rate(IID())).status == "certified"
        assert certify(model.fit(rows.X, rows.y), 0.05, rate).status == "certified"
    assert certify(wrapper().fit(X, y, groups=rows.groups), 0.05, rate).status == "certified"


def test_positions_given_as_times_do_not_hide_that_rows_were_dropped():
    X, y = rows_at(pd.RangeIndex(900).delete([4, 300]))

    def certificate(X, times):
        return certify(wrapper().fit(X, y, groups=times), 0.05, IID().periodic(7))

    hidden = certificate(X, np.arange(len(X)))
    assert hidden.status == "indicative"
    assert "may be positions" in str(hidden)
    for found in certificate(X, X.index), certificate(X.reset_index(drop=True), np.arange(len(X))):
        assert found.status == "certified"
        assert "unless the numbers given as times skip it too" in found.claim


def test_a_step_does_not_hide_that_rows_were_dropped():
    X, y = rows_at(pd.RangeIndex(900).delete([4, 300]))
    model = make_pipeline(EarlyFit(StandardScaler()), MODELS[1]).fit(X, y)
    with pytest.raises(CertificateError, match="skips row numbers"):
        certify(model, 0.05, IID().periodic(7))


def test_the_advice_for_a_step_that_drops_the_index_works():
    X, y = rows_at(DAYS)
    model = make_pipeline(Normalizer(), MODELS[1])
    with pytest.raises(ValueError, match="set_output"):
        certify(model.fit(X, y), 0.05, MDependent("2D"))
    assert certify(model.set_output(transform="pandas").fit(X, y), 0.05, MDependent("2D")).value


@pytest.mark.parametrize("model", MODELS)
def test_series_that_a_plain_rate_pools_must_share_one_distribution(model):
    model.fit(*rows_at(pd.MultiIndex.from_product([DAYS[:500], ["a", "b"]])))
    assert "pooled series have the same distribution" in certify(model, 0.05, IID()).claim
    assert "pooled" not in certify(model, 0.05, MDependent("1D")).claim


@pytest.mark.parametrize("n_days", range(500, 504))
def test_early_rows_end_with_a_whole_time_step(n_days):
    model = make_pipeline(EarlyFit(StandardScaler()), wrapper()).set_output(transform="pandas")
    model.fit(*rows_at(pd.MultiIndex.from_product([DAYS[:n_days], list("abc")])))
    assert model[0].n_early_rows_ == model[1].oof_indices_[0]
    assert certify(model, 0.05, MDependent("1D")).status == "certified"


def test_distinct_times_are_not_taken_as_proof_of_one_series():
    claim = certify(wrapper().fit(*rows_at(HOURS)), 0.05, IID()).claim
    assert "the rows are one series, or pool several that have the same distribution" in claim


def test_ids_that_look_like_years_still_tell_series_apart_if_they_take_turns():
    def certificate(ids):
        index = pd.MultiIndex.from_arrays([np.resize(ids, len(HOURS)), HOURS], names=["shop", None])
        with pytest.warns(CertificateWarning, match="make 2, and the bound weights these alike"):
            return certify(wrapper().fit(*rows_at(index)), 0.05, IID().windowed(lags=1))

    assert certificate([2001, 2002]) == certificate(["north", "south"])
    assert "the rows hold just 2 series" in certificate([2001, 2002]).claim


def test_a_level_that_is_passed_over_is_named_and_both_remedies_work():
    levels = [np.resize(list("AABB"), 800), ["s1", "s2"] * 400, HOURS[:400].repeat(2)]
    series = rows_at(pd.MultiIndex.from_arrays(levels, names=["site", "sensor", "time"]))[0]["x"]
    with pytest.warns(UserWarning, match=r"levels \['site'\] are the same for all rows of one"):
        make_lagged(series, 1)
    joined = series.set_axis([np.char.add(levels[0], levels[1]), levels[2]])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert make_lagged(series.droplevel("site"), 1).rate(IID()).n_series == 2
        assert make_lagged(joined, 1, step="rows").rate(IID()).n_series == 4


SUMMERS = pd.date_range("1900", periods=1440, freq="MS")
SUMMERS = SUMMERS[SUMMERS.month.isin(range(5, 10))]
LUNCH_BREAK = OFFICE_HOURS[OFFICE_HOURS.hour != 12]
NEW_YORK = pd.date_range("2020-01-06", periods=168 * 60, freq="h")
NEW_YORK = NEW_YORK[(NEW_YORK.day_of_week < 5) & NEW_YORK.hour.isin(range(9, 16))]
NEW_YORK = NEW_YORK.tz_localize("America/New_York")


@pytest.mark.parametrize(
    ("open_times", "period", "share_missing"),
    [
        (OFFICE_HOURS, 10, 0.3),
        (OFFICE_HOURS, 50, 0.3),
        (LUNCH_BREAK, 9, 0),
        (HOURS[HOURS.hour.isin(range(8, 15))], 7, 0.1),
        (HOURS[HOURS.day_of_week < 6], 144, 0),
        (DAYS[DAYS.day_of_week < 6], 6, 0.1),
        (WEEKDAYS.union(DAYS[5:7]), 5, 0),
        (SUMMERS, 5, 0),
    ],
)
def test_a_period_over_unknown_closed_times_is_refused_and_the_remedy_works(
    open_times, period, share_missing
):
    kept = np.flatnonzero(np.random.default_rng(0).random(len(open_times)) >= share_missing)
    X, y = rows_at(open_times[kept])
    with pytest.raises(CertificateError, match="never have a row"):
        certify(wrapper().fit(X, y), 0.05, IID().periodic(period))
    assert certify(wrapper().fit(X, y), 0.05, IID()).status == "certified"
    followed = certify(wrapper().fit(X.to_numpy(), y, groups=kept), 0.05, IID().periodic(period))
    assert (followed.status, followed.parameters["period"]) == ("certified", period)


@pytest.mark.parametrize("seed", range(5))
def test_random_holes_and_a_closed_day_leave_a_short_period_alone(seed):
    minutes = pd.date_range("2020", periods=3 * 1440, freq="min")
    holed = minutes[np.random.default_rng(seed).random(len(minutes)) > 0.05 * (seed + 1)]
    for index, period in (holed, 60), (HOURS[HOURS.day_of_week != seed], 24):
        assert certify(wrapper().fit(*rows_at(index)), 0.05, IID().periodic(period)).value < 1


def test_opening_hours_follow_the_zone_of_the_index_and_are_refused_without_it():
    X, y = rows_at(NEW_YORK)
    rate, utc = IID().periodic("7D"), NEW_YORK.tz_convert("UTC")
    plain, grouped = (
        certify(wrapper().fit(X, y, groups=g), 0.05, rate) for g in (None, utc.values)
    )
    assert plain.parameters["period"] == 35
    assert grouped == plain
    with pytest.raises(CertificateError, match="convert them back to their zone"):
        certify(wrapper().fit(X.set_axis(utc), y), 0.05, rate)


@pytest.mark.parametrize("unit", [1, 86_400])
def test_numbers_that_skip_weekends_are_refused_too(unit):
    X, y = rows_at(WEEKDAYS)
    model = wrapper().fit(X.to_numpy(), y, groups=unit * np.flatnonzero(DAYS.day_of_week < 5))
    with pytest.raises(CertificateError, match="never have a row"):
        certify(model, 0.05, IID().periodic(5))


def test_the_claim_says_that_holes_are_steps_and_that_code_reads_no_ids():
    model = CertifiedRegressor(
        make_pipeline(FunctionTransformer(np.asarray), Ridge()), y_range=(0, 1)
    )
    claim = certify(model.fit(*rows_at(DAYS.delete([3, 9]))), 0.05, IID().periodic(7)).claim
    assert "the period also counts the points of that grid that have no row" in claim
    assert "reads nothing from the date, row number or index" in claim
