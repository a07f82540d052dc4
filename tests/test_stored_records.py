"""Stored records, answers and panels must keep opening. Never regenerate these files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import skops.io
from stored.write_records import CAPPED, issued, lagged_rows, table

import sklearn_stability as ss

pytestmark = [
    pytest.mark.parametrize(
        "folder",
        sorted((Path(__file__).parent / "stored").glob("v*/records")),
        ids=lambda path: path.parent.name,
    ),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


def unpickle(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def from_skops(folder, name):
    path = folder / f"{name}.skops"
    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))


def from_json(folder, name):
    data = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
    return type(unpickle(folder, name)).from_dict(data)


def test_every_json_file_holds_the_same_as_its_pickle(folder):
    names = [path.stem for path in folder.glob("*.json")]
    assert len(names) >= 7
    for name in names:
        assert str(from_json(folder, name)) == str(unpickle(folder, name))


def test_a_record_gives_its_stored_answers_and_takes_more_rows(folder):
    record = unpickle(folder, "record")
    answers = {
        "gain": record.gain("model", "naive"),
        "error_limit": record.error_limit("model", "7D"),
        "long_run": record.certificate("model", 0.05, ss.MDependent("2D"), loss=CAPPED),
    }
    for name, answer in answers.items():
        assert answer.value == pytest.approx(from_json(folder, name).value)
    whole = ss.TrackRecord(table(0, 220), horizon=1).with_naive("7D")
    assert record.append(table(200, 220)).gain("model", "naive") == whole.gain("model", "naive")


@pytest.mark.parametrize("load", [unpickle, from_json])
def test_a_monitor_goes_on_where_it_stopped(folder, load):
    resumed = load(folder, "record_monitor").update(table(200, 220))
    unbroken = ss.TrackRecord(table(0, 220), horizon=1).monitor("model", 0.2)
    assert resumed.evidence == pytest.approx(unbroken.evidence)
    (by_horizon,) = load(folder, "monitors").update(issued(200, 220)).values()
    assert by_horizon.evidence == pytest.approx(unbroken.evidence)
    plain = ss.Monitor(limit=1.0, lag=2).update([0.5] * 20 + [3.0] * 60)
    assert load(folder, "monitor").update([3.0] * 60).alarm_step == plain.alarm_step > 20


@pytest.mark.parametrize("load", [unpickle, from_skops])
def test_a_panel_model_and_an_early_fit_still_certify(folder, load):
    model, rate = load(folder, "panel_model"), load(folder, "panel_rate")
    certificate = ss.certify(model, 0.05, rate, loss="root_mean_squared_error")
    assert certificate.value == pytest.approx(from_json(folder, "panel_certificate").value)
    assert ss.certify(load(folder, "early_fit"), 0.05, ss.MDependent(9)).status == "certified"


def test_rows_and_losses(folder):
    rows, fresh = unpickle(folder, "rows"), lagged_rows()
    for name in ("X", "y", "ids", "groups", "next_X", "next_times"):
        np.testing.assert_array_equal(getattr(rows, name), getattr(fresh, name))
    assert rows.rate(ss.IID()) == fresh.rate(ss.IID())
    losses = [loss(np.array([2.0]), np.array([1.0]))[0] for loss in unpickle(folder, "losses")]
    assert losses == pytest.approx([0.8, 1.0, 0.5])
