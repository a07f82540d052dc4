import json
import pickle

import numpy as np
import pandas as pd
import pytest

from sklearn_stability import (
    Capped,
    Certificate,
    CertificateWarning,
    Pinball,
    TrackRecord,
    make_lagged,
)
from sklearn_stability.bounds import long_run_bound
from sklearn_stability.mixing import IID, MDependent

Y = np.random.default_rng(0).uniform(1, 2, size=600)
FRAME = pd.DataFrame({"ds": pd.date_range("2024", periods=600), "y": Y, "f": 1.5})
ERRORS = abs(Y - 1.5)


@pytest.mark.parametrize(
    ("loss", "losses", "cap", "power"),
    [
        ("absolute_error", ERRORS, 1, 1),
        ("squared_error", ERRORS**2, 1, 1),
        ("root_mean_squared_error", ERRORS**2, 1, 0.5),
        ("absolute_percentage_error", ERRORS / Y, 1, 1),
        (Pinball(0.9), np.where(Y > 1.5, 0.9, 0.1) * ERRORS, 0.9, 1),
        (Capped("absolute_error", 0.4), np.minimum(ERRORS, 0.4), 0.4, 1),
    ],
)
def test_every_loss_is_bounded_from_its_own_values(loss, losses, cap, power):
    record = TrackRecord(FRAME, horizon=1)
    found = record.certificate("f", 0.05, MDependent("2D"), loss=loss, y_range=(1, 2))
    expected = long_run_bound(losses, cap, 0.05, MDependent(2)).value
    assert found.value == pytest.approx(expected**power)
    data = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert Certificate.from_dict(data) == found == pickle.loads(pickle.dumps(found))


@pytest.mark.parametrize("skip", [False, True])
def test_an_overdue_actual_costs_the_cap_and_a_pending_one_waits(skip):
    frame = FRAME.assign(y=FRAME.y.mask(FRAME.index.isin([5, 6, 599])))
    record = TrackRecord(frame, horizon=1)
    found = record.certificate("f", 0.05, IID(), y_range=(1, 2), skip_missing=skip)
    errors = abs(frame.y - 1.5)[:599]
    assert found.empirical_risk == pytest.approx((errors if skip else errors.fillna(1)).mean())


def test_a_table_pays_for_its_rows():
    frame = pd.concat([FRAME.assign(unique_id=name) for name in "ab"])
    found = TrackRecord(frame, horizon=1).certificate("f", 0.1, IID(), y_range=(1, 2), by="series")
    assert found["a"].value == pytest.approx(long_run_bound(ERRORS, 1, 0.05, IID()).value)


def test_a_missing_worst_case_and_a_rate_shorter_than_the_lag_are_named():
    record = TrackRecord(FRAME, horizon=3)
    with pytest.raises(ValueError, match="Capped"):
        record.certificate("f", 0.05, IID())
    with pytest.raises(ValueError, match="'f' lie outside"):
        TrackRecord(FRAME.assign(f=3), horizon=1).certificate("f", 0.05, IID(), y_range=(1, 2))
    with pytest.warns(CertificateWarning, match=r"MDependent\(2\)"):
        record.certificate("f", 0.05, IID(), y_range=(1, 2))
    assert record.certificate("f", 0.05, MDependent(2), y_range=(1, 2)).status == "certified"


def test_the_claim_says_how_forecasts_are_weighted_and_notes_a_plain_mean_above_the_bound():
    def certificate(frame, mixing):
        return TrackRecord(frame, horizon=1).certificate("f", 0.05, mixing, y_range=(1, 2))

    assert "weighted alike" not in certificate(FRAME, IID()).claim
    assert "over a whole period" in certificate(FRAME, IID().periodic(2)).claim
    # One series is forecast perfectly every day. Thirty more are forecast badly, one day in ten.
    daily = FRAME.assign(unique_id=0, y=1.5)
    rare = [FRAME[::10].assign(unique_id=number, y=2.0) for number in range(1, 31)]
    found = certificate(pd.concat([daily, *rare]), IID())
    assert "averaged within each step with every step weighted alike" in found.claim
    assert found.empirical_risk == pytest.approx(0.1 * 0.5 * 30 / 31)
    assert found.value < 0.375 == 0.5 * 1800 / 2400
    assert "the recorded error is 0.375, which is above the bound" in found.notes[0]


def test_a_series_that_joins_late_is_indicative_and_both_remedies_work():
    def certificate(frame, **options):
        record = TrackRecord(frame, horizon=1)
        return record.certificate("f", 0.05, IID(), y_range=(1, 2), **options)

    frame = pd.concat([FRAME.assign(unique_id="old", y=1.5), FRAME[500:].assign(unique_id="new")])
    found = certificate(frame)
    assert found.value < ERRORS.mean() / 2
    assert found.status == "indicative"
    assert certificate(frame, by="series")["new"].status == "certified"
    shared = certificate(frame[frame.ds >= FRAME.ds[500]])
    assert shared.status == "certified"
    assert "no series or horizon joins or leaves for good" in shared.claim
    assert "which rows are in the record does not depend on the actuals" in shared.claim


@pytest.mark.parametrize("seed", range(5))
def test_forecasts_that_are_missing_at_random_are_no_change_in_the_mix(seed):
    frame = pd.concat([FRAME[:150].assign(unique_id=number) for number in range(20)])
    record = TrackRecord(frame.sample(frac=0.7, random_state=seed).sort_values("ds"), horizon=1)
    assert record.certificate("f", 0.05, IID(), y_range=(1, 2)).status == "certified"


def test_the_rate_of_a_panel_s_rows_is_refused_and_the_remedy_works():
    frame = pd.concat([FRAME.assign(unique_id=name) for name in "ab"])
    rows = make_lagged(frame, 7, target="y", times="ds", ids="unique_id")
    record = TrackRecord(frame, horizon=1)
    with pytest.raises(ValueError, match=r"without rows\.rate"):
        record.certificate("f", 0.05, rows.rate(MDependent(3)), y_range=(1, 2))
    found = record.certificate("f", 0.05, MDependent(3).windowed(lags=7), y_range=(1, 2))
    assert found.status == "certified"
    assert "every forecast lies in the range" in found.claim
