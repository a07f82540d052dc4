"""Certificates for several series, whose rate counts time steps."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from sklearn_stability import (
    Certificate,
    CertificateError,
    CertificateWarning,
    CertifiedKernelRidge,
    CertifiedRegressor,
    GapKFold,
    GapTimeSeriesSplit,
    ModelReport,
    backtest,
    certify,
    check_assumptions,
    make_lagged,
    model_report,
    rows_needed,
    slowest_mixing,
    walk_forward,
)
from sklearn_stability.mixing import IID, ExponentialMixing, MDependent, PanelMixing

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_stability.IncompleteWindowWarning")
ZERO = DummyRegressor(strategy="constant", constant=0.0)


def long_table(values):
    n_steps, n_series = values.shape
    return pd.DataFrame(
        {
            "time": pd.date_range("2024-01-01", periods=n_steps, freq="h").repeat(n_series),
            "shop": np.tile([f"s{j}" for j in range(n_series)], n_steps),
            "y": values.ravel(),
        }
    ).dropna()


def rows_of(values, convert=lambda table: table, **options):
    return make_lagged(convert(long_table(values)), 1, times="time", ids="shop", **options)


def fit(rows, model=ZERO, **options):
    return CertifiedRegressor(model, y_range=(0, 1), **options).fit(*rows, groups=rows.groups)


def three_levels(n_steps=1500, seed=0):
    return np.random.default_rng(seed).uniform(0, 0.2, (n_steps, 3)) + np.array([0, 0.3, 0.6])


@pytest.mark.parametrize("n_series", [1, 2, 5])
def test_rows_are_never_called_less_dependent_than_their_steps(n_series):
    rate = ExponentialMixing(1, 0.3)
    present = np.random.default_rng(n_series).random((30, n_series)) < 0.8
    present[:6] = True
    steps = np.nonzero(present)[0]
    for lag in range(1, 4 * n_series):
        nearest = int(np.min(steps[lag:] - steps[:-lag]))
        assert PanelMixing(rate, n_series).beta(lag) == rate.beta(nearest)
    assert PanelMixing(MDependent(4), n_series).gap(0) == n_series * 4 + n_series - 1


def test_every_way_to_give_the_rate_agrees():
    values = three_levels()
    rows, in_polars = rows_of(values), rows_of(values, pl.from_pandas)
    expected = fit(rows).generalization_bound(0.05, rows.rate(MDependent(2)))
    by_index = CertifiedRegressor(ZERO, y_range=(0, 1)).fit(*rows)
    for model in (by_index, fit(in_polars), pickle.loads(pickle.dumps(by_index))):
        for rate in (MDependent(2).windowed(1), MDependent("3h"), in_polars.rate(MDependent("2h"))):
            assert model.generalization_bound(0.05, rate) == expected


def test_a_plain_count_still_counts_rows_and_says_so():
    rows = rows_of(three_levels())
    model, plain = fit(rows), CertifiedRegressor(ZERO, y_range=(0, 1))
    plain.fit(rows.X.to_numpy(), rows.y.to_numpy(), groups=rows.times)
    with pytest.warns(CertificateWarning, match="counts rows, not time steps"):
        certificate = certify(model, 0.05, MDependent(11))
    assert certificate.value == plain.generalization_bound(0.05, MDependent(11))
    assert "the rate counts rows" in str(certificate)
    assert "counts rows" not in str(certify(model, 0.05, rows.rate(MDependent(2))))


def test_copies_of_one_series_are_worth_one_series():
    one = np.random.default_rng(0).uniform(size=(2000, 1))
    single, copies = rows_of(one), rows_of(np.tile(one, 10))
    alone, together = (
        fit(rows).generalization_bound(0.05, rows.rate(MDependent(3))) for rows in (single, copies)
    )
    assert together == pytest.approx(alone, rel=0.005)


def test_coverage_with_a_common_shock_and_unequal_records():
    # The easy series is recorded three times as often, and all of them share each shock.
    shares, n_runs = np.array([0.1] * 5 + [0.9] * 5), 20
    truth, bounds, controls = shares.mean() / 2, [], []
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        shocks = np.sin(np.convolve(rng.uniform(0, 2 * np.pi, 3003), np.ones(4), "valid")) > 0
        values = shocks[:, None] * shares
        values[np.arange(3000) % 9 > 3, 5:] = np.nan
        rows = rows_of(values)
        bounds.append(fit(rows).generalization_bound(0.05, rows.rate(MDependent(3))))
        pooled = CertifiedRegressor(ZERO, y_range=(0, 1)).fit(rows.X.to_numpy(), rows.y.to_numpy())
        controls.append(pooled.generalization_bound(0.05, MDependent(49)))
    assert np.mean(np.array(bounds) < truth) <= 0.05
    assert np.mean(np.array(controls) < truth) > 0.5
    assert np.median(bounds) < 1.7 * truth


def test_a_series_that_ends_early_counts_at_the_worst_loss():
    values = three_levels(2001)
    values[1401:, 2] = np.nan
    rows = rows_of(values)
    times = np.searchsorted(rows.times, np.unique(rows.times)[[800, 1400]])
    cv = [
        (np.arange(times[0]), np.arange(*times)),
        (np.arange(times[1]), np.arange(times[1], len(rows.y))),
    ]
    model = fit(rows, cv=cv)
    certificate = certify(model, 0.05, rows.rate(IID()))
    assert certificate.terms["untested_series"] == pytest.approx(1200 / 3000 / 3)
    assert 0.4 < certificate.value < 0.55
    assert Certificate.from_dict(certificate.to_dict()) == certificate
    assert "untested" in model_report(model, *rows, 0.05, rows.rate(IID()), limit=0.45).to_html()
    mended = certify(fit(rows, cv=cv[:1]), 0.05, rows.rate(IID()))
    assert "untested_series" not in mended.terms


def test_rows_that_do_not_name_their_series_are_refused():
    values = three_levels()
    values[100:110, 1] = np.nan
    rows = rows_of(values, pl.from_pandas)
    for groups in (None, rows.times):
        model = CertifiedRegressor(ZERO, y_range=(0, 1)).fit(*rows, groups=groups)
        with pytest.raises(CertificateError, match=r"groups=rows\.groups"):
            certify(model, 0.05, rows.rate(IID()))
    assert certify(fit(rows), 0.05, rows.rate(IID())).parameters["n_series"] == 3


def test_a_kernel_model_is_certified_for_the_mean_over_its_series():
    rows = rows_of(three_levels(600))
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(*rows)
    later = rows_of(three_levels(seed=1))
    error = np.abs(model.predict(later.X) - later.y).mean()
    assert error < model.generalization_bound(0.05, rows.rate(IID()), loss="absolute_error") < 0.3
    with pytest.raises(CertificateError, match="does not apply to a panel"):
        certify(model, 0.05, rows.rate(IID()), method="stability")


@pytest.mark.parametrize("splitter", [GapKFold, GapTimeSeriesSplit])
@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
def test_splitters_leave_the_gap_in_time_steps(splitter, convert):
    rows = rows_of(three_levels(200), convert)
    for rate in (MDependent(5).windowed(1), rows.rate(MDependent("5h"))):
        for train, test in splitter(mixing=rate).split(rows.X, groups=rows.groups):
            apart = np.abs(rows.times[train, None] - rows.times[test]).min()
            assert np.timedelta64(7, "h") <= apart <= np.timedelta64(8, "h")


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
def test_the_report_and_the_checks_compare_each_series_with_itself(convert):
    rows = rows_of(three_levels(), convert)
    model, rate = fit(rows, Ridge()), rows.rate(IID())
    report = model_report(model, *rows, 0.05, rate, limit=0.2, times=rows.groups)
    assert report.verdict == "pass"
    assert report.baselines["last_value"] == pytest.approx(0.2 / 3, rel=0.05)
    assert ModelReport.from_dict(report.to_dict()).to_html() == report.to_html()
    assert not check_assumptions(model, *rows, 0.05, rate).refuted
    replay = backtest(model, *rows, 0.05, rate, cv=2, times=rows.groups)
    assert all(origin.certificate.parameters["n_series"] == 3 for origin in replay.origins)


def test_a_cycle_is_named_in_time_steps_and_can_be_declared():
    values = three_levels(2400) + 0.1 * (1 + np.sin(np.arange(2400) * np.pi / 12))[:, None]
    rows = rows_of(values)
    model = fit(rows, Ridge())
    checks = check_assumptions(model, *rows, 0.05, rows.rate(IID()))
    assert "mixing.periodic(24)" in checks["seasonality", "series"].message
    rate = rows.rate(IID().periodic("1D"))
    assert not check_assumptions(model, *rows, 0.05, rate).refuted
    assert certify(model, 0.05, rate, window="7D").parameters["horizon"] == 7 * 24 * 3


def test_planning_answers_in_time_steps():
    rows = rows_of(three_levels())
    model, rate = fit(rows), rows.rate(MDependent(2))
    margin = slowest_mixing(model, 0.47, 0.05, rate)
    passing, failing = (
        model.generalization_bound(0.05, rows.rate(MDependent(margin.max_dependence - 1 + extra)))
        for extra in (0, 1)
    )
    assert passing <= 0.47 < failing
    assert rows_needed(model, 0.41, 0.05, rate).n_rows > len(rows.y)


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
@pytest.mark.parametrize("horizon", [2, [1, 3]])
def test_walk_forward_takes_the_rows_of_a_panel(convert, horizon):
    values = three_levels(300)
    values[:50, 1] = np.nan
    rows = rows_of(values, convert, horizon=horizon)
    record = walk_forward(
        Ridge(),
        *rows,
        start="2024-01-06",
        refit="2D",
        horizon=horizon,
        times=rows.times,
        series=rows.ids,
    )
    assert sorted(record.with_naive().gain("model", "naive", by="series")) == ["s0", "s1", "s2"]


def test_series_that_take_turns_are_still_a_panel():
    table = long_table(np.tile(np.random.default_rng(0).uniform(size=(400, 1)), 10))
    staggered = table.assign(time=table["time"] + pd.to_timedelta(table.index % 10, unit="s"))
    aligned, rows = (make_lagged(item, 1, times="time", ids="shop") for item in (table, staggered))
    expected = fit(aligned).generalization_bound(0.05, aligned.rate(IID()))
    by_index = CertifiedRegressor(ZERO, y_range=(0, 1)).fit(*rows)
    for rate in (IID().windowed(1), rows.rate(IID())):
        assert by_index.generalization_bound(0.05, rate) == pytest.approx(expected, rel=0.01)
        assert min(GapKFold(mixing=rate).fold_table(rows.X)["lag"]) == 20


def test_a_windowed_rate_without_ids_and_a_missing_series_are_questioned():
    rows = rows_of(three_levels())
    model = CertifiedRegressor(ZERO, y_range=(0, 1))
    model.fit(rows.X.to_numpy(), rows.y.to_numpy(), groups=rows.times)
    with pytest.warns(CertificateWarning, match="counts rows, not time steps"):
        certify(model, 0.05, IID().windowed(1))
    model.fit(rows.X.drop("s2"), rows.y.drop("s2"))
    with pytest.warns(CertificateWarning, match="says nothing of the others"):
        assert "the 2 series that it was fitted on" in certify(model, 0.05, rows.rate(IID())).claim


def test_the_claim_and_the_back_test_weigh_the_series_alike():
    values = np.tile([0.0, 1.0], (4800, 1))
    values[np.arange(4800) % 24 >= 10, 0] = np.nan
    rows = rows_of(values)
    model, rate = fit(rows), rows.rate(IID())
    claim = certify(model, 0.05, rate, window="1D").claim
    assert "next 24 steps, recorded or not, averaged over the 2 series" in claim
    replay = backtest(model, *rows, 0.05, rate, cv=3)
    assert replay.errors.tolist() == [0.5] * 3 and replay.n_breaches == 0
    with pytest.raises(ValueError, match="Use 26"):
        certify(model, 0.05, rate, window=25)
