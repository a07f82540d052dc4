"""What earlier releases stored must keep opening. Never regenerate these files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import skops.io
from kinds import KINDS, target_for
from sklearn.base import clone, is_classifier

from sklearn_stability import Certificate, ModelReport, certify, model_report
from sklearn_stability.bounds import stability_bound
from sklearn_stability.diagnostics import AssumptionChecks, BacktestResult
from sklearn_stability.mixing import MDependent

FILES = ("pickle", "skops")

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
        # From format 2 on, references are fitted after loading, and only to the solver's tolerance.
        accuracy = 1e-4 if folder.name == "v1" else 2e-3
        assert bound == pytest.approx(expected[kind]["bound"], rel=accuracy)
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


def open_stored(folder, name, kind):
    if kind == "pickle":
        nested = folder / "results" / f"{name}.pickle"
        return unpickle(nested if nested.exists() else folder / f"{name}.pickle")
    path = folder / "skops" / f"{name}.skops"
    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))


def stored_rows(folder):
    expected = read_json(folder / "expected.json")
    return np.array(expected["X"]), np.array(expected["y"])


@pytest.mark.parametrize("name", [*KINDS, "perceptron"])
def test_a_skops_file_holds_the_same_model_as_the_pickle(folder, name):
    (X, _), (model, twin) = stored_rows(folder), (open_stored(folder, name, k) for k in FILES)
    np.testing.assert_array_equal(model.predict(X), twin.predict(X))
    if name != "perceptron":
        assert model.certificate(0.05, MDependent(1)) == twin.certificate(0.05, MDependent(1))


@pytest.mark.parametrize("name", ["rates", "certificate"])
def test_a_skops_file_holds_the_same_value_as_the_pickle(folder, name):
    value = open_stored(folder, name, "skops")
    assert value == open_stored(folder, name, "pickle")
    if name == "certificate":
        with pytest.raises(TypeError, match="read-only"):
            value.terms["deviation"] = 0.0


@pytest.mark.parametrize("name", list(KINDS))
def test_a_stored_model_can_be_reported_on_and_stored_again(folder, name):
    (X, y), model = stored_rows(folder), open_stored(folder, name, "pickle")
    y = target_for(name, y)
    again = pickle.loads(pickle.dumps(model))
    report = model_report(again, X, y, 0.05, MDependent(1))
    assert report.certificate == model.certificate(0.05, MDependent(1))
    assert report.data["mismatch"] is None
    with pytest.raises(ValueError, match="not the rows"):
        model_report(again, X, y[::-1], 0.05, MDependent(1))


@pytest.mark.parametrize("kind", FILES)
def test_splitters(folder, kind):
    forward, blocked, in_sample = open_stored(folder, "splitters", kind)
    assert [(train[0], train[-1], test[0]) for train, test in forward.split(range(90))] == [
        (7, 26, 30),
        (37, 56, 60),
    ]
    assert [len(train) for train, _ in blocked.split(range(12))] == [6, 4, 6]
    assert [len(test) for _, test in in_sample.split(range(5))] == [5]


@pytest.mark.parametrize("kind", FILES)
def test_a_fitted_search_keeps_its_scorer(folder, kind):
    search, (X, y) = open_stored(folder, "search", kind), stored_rows(folder)
    assert search.score(X, y) == pytest.approx(search.best_score_, rel=1e-4)
    assert clone(search).fit(X, y).best_params_ == search.best_params_
    assert certify(search, 0.05, MDependent(1), method="stability").parameters["n_candidates"] == 2


@pytest.mark.parametrize(
    ("name", "kind"), [("backtest", BacktestResult), ("checks", AssumptionChecks)]
)
def test_a_result_opens_from_json_and_from_a_pickle(folder, name, kind):
    result = kind.from_dict(read_json(folder / "results" / f"{name}.json"))
    assert result == open_stored(folder, name, "pickle")
    assert kind.from_dict(json.loads(json.dumps(result.to_dict()))) == result


@pytest.mark.parametrize("name", ["sequential_report", "search_report"])
def test_a_pickled_report_renders_and_converts(folder, name):
    report = open_stored(folder, name, "pickle")
    assert "δ₀" in report.to_markdown()
    assert ModelReport.from_json(report.to_json()) == report


def test_the_other_results(folder):
    def stored(name):
        return open_stored(folder, name, "pickle")

    assert [loss(np.array(-0.5)) for loss in stored("losses")] == [0.5, 0.25, 0.4, 0.5]
    assert stored("path").best_certificate.value == stored("path").bounds["pac_bayes"].min()
    assert stored("fold_table")["n_test"].tolist() == [27, 27, 26]
    assert "0.9" in str(stored("projection")) and "0.9" in str(stored("margin"))
    assert stored("measured_stability").uniform < stored("measured_stability").limit
    assert stored("mistake_bound").value >= stored("perceptron").n_mistakes_
    assert stored("bound") == stability_bound(0.1, 1e-4, 1.0, 10_000, 0.05, MDependent(1))
