"""What was stored of a series with holes must keep opening. Never regenerate these files."""

from pathlib import Path

import pytest
from test_stored_records import from_skops, unpickle

import sklearn_stability as ss

pytestmark = [
    pytest.mark.parametrize(
        "folder",
        sorted((Path(__file__).parent / "stored").glob("v*/clocks")),
        ids=lambda path: path.parent.name,
    ),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


@pytest.mark.parametrize("load", [unpickle, from_skops])
def test_a_rate_keeps_its_notes_and_gives_the_stored_bound(folder, load):
    rate, stored = load(folder, "rate"), unpickle(folder, "certificate")
    assert (rate.spacing, rate.has_holes) == (3600e9, True)
    assert rate == unpickle(folder, "rows").rate(ss.MDependent("3h").periodic(2))
    found = ss.certify(unpickle(folder, "model"), 0.05, rate)
    assert (found.status, found.value) == (stored.status, pytest.approx(stored.value))


@pytest.mark.filterwarnings("ignore::sklearn_stability.exceptions.CertificateWarning")
@pytest.mark.parametrize("load", [unpickle, from_skops])
def test_a_scorer_keeps_its_window(folder, load):
    model, rows = unpickle(folder, "model"), unpickle(folder, "rows")
    rate = ss.MDependent("3h").periodic(2).windowed(lags="2h")
    found = ss.certify(model, 0.05, rate, window="1D")
    assert found.status == "certified"
    assert load(folder, "scorer")(model, *rows) == pytest.approx(-found.value)


@pytest.mark.parametrize("load", [unpickle, from_skops])
def test_a_counted_rate_remembers_that_it_came_from_durations(folder, load):
    rate = load(folder, "counted_rate")
    assert rate == ss.MDependent(3).periodic(2).windowed(lags=2)
    assert (rate.on_clock, rate.base.on_clock, rate.base.base.on_clock) == (True, True, True)
    assert not load(folder, "rate").base.on_clock  # its period was a number
