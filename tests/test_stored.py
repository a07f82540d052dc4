"""What earlier releases stored must keep opening. Never regenerate these files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from kinds import KINDS
from sklearn.base import clone, is_classifier

from sklearn_stability import Certificate, ModelReport
from sklearn_stability.mixing import MDependent

pytestmark = [
    pytest.mark.parametrize(
        "folder", sorted((Path(__file__).parent / "stored").glob("v*")), ids=lambda path: path.name
    ),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def unpickle(path):
    return pickle.loads(path.read_bytes())


@pytest.mark.parametrize("kind", [*KINDS, "perceptron"])
def test_a_model_predicts_certifies_and_refits(folder, kind):
    model, expected = unpickle(folder / f"{kind}.pickle"), read_json(folder / "expected.json")
    X, y = np.array(expected["X"]), np.array(expected["y"])
    np.testing.assert_allclose(model.predict(X), expected[kind]["predictions"], atol=1e-10)
    if kind == "perceptron":
        assert model.mistake_bound() == pytest.approx(expected[kind]["bound"], rel=0.02)
    else:
        bound = model.certificate(0.05, MDependent(1)).value
        assert bound == pytest.approx(expected[kind]["bound"], rel=1e-4)
    refitted = clone(model).fit(X, (y > np.median(y)).astype(int) if is_classifier(model) else y)
    np.testing.assert_allclose(refitted.predict(X), expected[kind]["predictions"], atol=0.01)


def test_mixing_rates(folder):
    found = [rate.beta(3) for rate in unpickle(folder / "rates.pickle")]
    assert found == pytest.approx(read_json(folder / "expected.json")["rates"])


def test_a_certificate_opens_whole(folder):
    stored = read_json(folder / "certificate.json")
    certificate = Certificate.from_dict(stored)
    assert certificate.to_dict() == stored
    assert certificate == unpickle(folder / "certificate.pickle")
    assert "next 50 rows" in str(certificate)


def test_a_report_opens_whole_and_renders(folder):
    report = ModelReport.from_json(folder / "report.json")
    assert json.loads(report.to_json()) == read_json(folder / "report.json")
    for page in (report.to_html(), report.to_markdown()):
        assert "With 95% confidence" in page
