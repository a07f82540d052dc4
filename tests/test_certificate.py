import dataclasses
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_stability import IID, Assumption, Certificate, CertifiedKernelRidge
from sklearn_stability._utils._format import format_bound, format_confidence
from sklearn_stability.mixing import MarkovMixing, MDependent


@pytest.fixture
def model(rows):
    return CertifiedKernelRidge(lam=1e-2, kernel="rbf", y_range=(0, 1)).fit(*rows)


@pytest.mark.parametrize("method", ["best", "stability", "leave_block_out"])
def test_round_trips(model, method):
    rate = MarkovMixing([[0.6, 0.4], [0.3, 0.7]]).windowed(1)
    certificate = model.certificate(np.float32(0.25), rate, method=method, horizon=np.int8(9))
    for item in (certificate, dataclasses.replace(certificate, value=np.inf, terms={"a": np.inf})):
        assert (
            Certificate.from_dict(json.loads(json.dumps(item.to_dict(), allow_nan=False))) == item
        )
        assert pickle.loads(pickle.dumps(item)) == item
        assert item.empirical_risk + sum(item.terms.values()) == pytest.approx(item.value)


def test_is_frozen_all_the_way_down(model):
    certificate = model.certificate(0.05, MDependent(1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        certificate.value = 0
    with pytest.raises(TypeError, match="read-only"):
        certificate.parameters["mixing"]["k"] = 0
    assert len({certificate, model.certificate(0.05, MDependent(1))}) == 1


def test_unreadable_data_is_refused(model):
    data = model.certificate(0.05, MDependent(1)).to_dict()
    with pytest.raises(ValueError, match="format_version 2"):
        Certificate.from_dict(data | {"format_version": 2})
    del data["terms"]
    with pytest.raises(ValueError, match="not a complete certificate"):
        Certificate.from_dict(data)


def test_the_sentence_says_what_is_claimed(model):
    certificate = model.certificate(0.01, MDependent(1), loss="absolute_error", horizon=24)
    text = str(certificate)
    for words in ("Certified.", "99%", "mean absolute error", "next 24 rows", "more than 1 apart"):
        assert words in text
    assert f"at most {format_bound(certificate.value)}" in text


def test_printing_gives_the_way_out_first_and_then_each_condition_on_its_own_line(model):
    certificate = model.certificate(0.05, MDependent(1))
    doubt = Assumption("step", "from_data", "A step saw these rows.", "Freeze it.")
    doubted = dataclasses.replace(certificate, assumptions=(*certificate.assumptions, doubt))
    opening, way_out, bound, *conditions, _ = str(doubted).splitlines()
    assert opening == "Indicative, not a guarantee."
    assert way_out == "A step saw these rows. Freeze it."
    assert conditions[:2] == [
        "- the series is stationary;",
        "- rows more than 1 apart are independent;",
    ]
    *clauses, last = (line.removeprefix("- ") for line in conditions)
    assert " ".join([bound.removesuffix(":"), *clauses, "and", last]) == doubted.claim
    page = doubted._repr_html_()
    assert page.index("Freeze it.") < page.index("at most") < page.index("<li>the series is")


def test_a_short_window_points_to_the_error_limit(model):
    for window in 2, 10_000:
        notes = model.certificate(0.05, MDependent(1), window=window).notes
        assert any("error_limit" in note for note in notes) == (window == 2)


def test_the_notebook_view_escapes_text(model):
    assumption = Assumption("step", "from_data", "<script>alert(1)</script>", "Freeze it.")
    certificate = model.certificate(0.05, MDependent(1))
    page = dataclasses.replace(certificate, assumptions=(assumption,))._repr_html_()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "Indicative" in page


@given(st.floats(1e-200, 1e200), st.floats(1e-300, 1, exclude_max=True))
def test_rounding_never_strengthens_a_claim(value, delta):
    assert value <= float(format_bound(value)) <= value * 1.001
    assert float(format_confidence(delta)[:-1]) <= 100 * (1 - delta) + 1e-12
    assert format_confidence(delta) != "100%"


@pytest.mark.parametrize(
    "mixing",
    [
        MDependent(3),
        IID().windowed(lags=1),
        MDependent(2).windowed(lags=[1, 5], horizon=3),
        MDependent(2).periodic(4).windowed(lags=2).windowed(lags=3),
    ],
)
def test_the_claim_names_the_distance_beyond_which_the_rate_is_zero(rows, mixing):
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(*rows)
    claim = model.certificate(0.05, mixing).claim
    assert f"; rows more than {mixing.gap(0)} apart are independent;" in claim


def test_the_claim_keeps_a_rate_that_has_no_plainer_form(rows):
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(*rows)
    assert "; the rows are independent;" in model.certificate(0.05, IID()).claim
    slowed = MDependent(2).slowed(1.5)
    assert f"no more dependent than {slowed!r};" in model.certificate(0.05, slowed).claim
