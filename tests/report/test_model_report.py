import hashlib
import html
import json
import pickle
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt
from report_cases import MIXING, MODELS, RANGE, RBF, fitted, rows
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedRegressor,
    ModelReport,
    backtest,
    estimate_mixing,
    model_report,
)
from sklearn_stability.certification import RegressorEvidence
from sklearn_stability.mixing import IID, MDependent


def report_on(name, mixing=MIXING, **options):
    return model_report(*fitted(name), 0.05, mixing, **options)


def refuse(constant):
    raise AssertionError(f"{constant} is not strict JSON")


@pytest.mark.parametrize("name", [*MODELS, "frozen"])
def test_every_model_gets_a_report_that_survives_json(name):
    report = report_on(name)
    assert report.doubts == ()
    json.loads(report.to_json(), parse_constant=refuse)
    loaded = ModelReport.from_json(report.to_json())
    assert loaded == report == pickle.loads(pickle.dumps(report))
    assert loaded.to_markdown() == report.to_markdown()
    assert not re.search(r"confirm|\bnan\b", report.to_markdown(), re.IGNORECASE)


def test_files_are_self_contained_and_load_again(tmp_path):
    model, X, y = fitted("forward")
    report = report_on("forward", limit=4, backtest=backtest(model, X, y, 0.05, MIXING, cv=2))
    assert report.to_json(tmp_path / "r.json") is None
    report.to_markdown(str(tmp_path / "r.md"))
    assert (tmp_path / "r.md").read_text("utf-8") == report.to_markdown()
    ModelReport.from_json(tmp_path / "r.json").to_html(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 6
    assert "<script" not in page and "Back-test" in page


def test_pass_and_fail_turn_on_the_unrounded_bound():
    bound = report_on("forward").certificate.value
    assert report_on("forward").verdict is None
    assert report_on("forward", limit=bound).verdict == "pass"
    failed = report_on("forward", limit=np.nextafter(bound, 0))
    assert failed.verdict == "fail"
    assert "The largest term is deviation" in failed.to_markdown()
    assert float(re.search(r"is at most ([\d.]+)", failed.to_markdown())[1]) >= bound


@pytest.mark.parametrize(
    ("name", "mixing", "reason"),
    [
        ("scaled", MIXING, "indicative"),
        ("forward", estimate_mixing(rows()[1], "histogram").windowed(2), "indicative"),
        ("forward", MDependent(500), "vacuous"),
        ("forward", IID(), "call into question"),
    ],
)
def test_a_doubtful_bound_never_reads_as_a_pass(name, mixing, reason):
    report = report_on(name, mixing, limit=1000)
    assert report.verdict == json.loads(report.to_json())["verdict"] == "inconclusive"
    for text in report.to_markdown(), report.to_html(plots=False):
        assert reason in re.search("Inconclusive.*", text)[0]
        assert not re.search(r"\bPass\b|Certified\.|banner good", text)


def test_an_edited_verdict_is_not_believed():
    data = report_on("scaled", limit=9).to_dict() | {"verdict": "pass"}
    with pytest.raises(ValueError, match="verdict is 'pass'"):
        ModelReport.from_dict(data)


def test_a_vacuous_bound_gets_its_culprit_and_a_way_out():
    text = report_on("ridge", method="stability").to_markdown()
    assert "The largest term is deviation" in text and "rows, against 600 now" in text


def test_leave_block_out_refits_only_for_its_own_certificate(monkeypatch):
    calls, refit = [], RegressorEvidence.refit
    monkeypatch.setattr(RegressorEvidence, "refit", lambda *a: calls.append(a) or refit(*a))
    X, y = rows(n=200)
    model = CertifiedKernelRidge(lam=1, **RBF, **RANGE).fit(X, y)
    report = model_report(model, X, y, 0.05, MIXING, method="leave_block_out", limit=1)
    assert len(calls) == 1
    assert "uses the stability method" in report.to_markdown()


def test_baselines_match_their_definitions():
    model, X, y = fitted("forward")
    later, last = y.iloc[model.oof_indices_], X["load_lag1"].iloc[model.oof_indices_]
    assert report_on("forward").baselines == pytest.approx(
        {
            "constant": (later - later.median()).abs().mean(),
            "last_value": (later - last).abs().mean(),
        }
    )
    assert report_on("ridge").baselines["constant"] == pytest.approx(y.var(ddof=0))
    labels = fitted("svc")[2]
    guess = np.where(X["load_lag1"] > 5, "high", "low")
    assert report_on("svc", last_value=guess).baselines == pytest.approx(
        {
            "constant": labels.value_counts(normalize=True).min(),
            "last_value": (guess != labels).mean(),
        }
    )


@pytest.mark.parametrize("container", [np.asarray, pl.from_pandas, sparse.csr_matrix])
def test_other_containers(container):
    X, y = rows()
    features = container(X[["load_lag2", "load_lag1"]])
    model = CertifiedRegressor(Ridge(), **RANGE).fit(features, y.to_numpy())
    report = model_report(model, features, y.tolist(), 0.05, MIXING)
    assert report.data["mismatch"] is None and report.data["n_features"] == 2
    if not sparse.issparse(features):
        assert report.baselines == report_on("forward").baselines
        assert report.data["x_sha256"] == hashlib.sha256(np.array(features).tobytes()).hexdigest()


def test_text_features_and_precomputed_kernels():
    X, labels = rows("labels")
    words = [f"level{value:.0f}" for value in X["load_lag1"]]
    model = CertifiedClassifier(make_pipeline(CountVectorizer(), LogisticRegression()))
    assert model_report(model.fit(words, labels), words, labels, 0.05, MIXING).doubts == ()
    gram, y = rbf_kernel(X, gamma=0.05), rows()[1]
    ridge = CertifiedKernelRidge(kernel="precomputed", kappa=1, **RANGE)
    for model in ridge, CertifiedRegressor(ridge, **RANGE):
        report = model_report(model.fit(gram, y), gram, y, 0.05, MIXING)
        assert report.doubts == () and report.baselines["last_value"] is None


def test_holes_are_counted():
    X, y = (part.drop(part.index[[5, 6, 7, 100]]) for part in rows())
    data = model_report(CertifiedRegressor(Ridge()).fit(X, y), X, y, 0.05, MIXING).data
    assert (data["n_holes"], data["n_missing_steps"], data["longest_hole"]) == (2, 4, 3)
    assert (data["first"], data["step"]) == ("2024-01-01 02:00", "1h")


def test_selection_history():
    (search,) = report_on("search").selection
    scores = [candidate["score"] for candidate in search["candidates"]]
    assert scores == list(fitted("search")[0].cv_results_["mean_test_score"])
    assert search["chosen"] == np.argmax(scores)
    assert [item["fold"] for item in report_on("forward tuned").selection] == [0, 1, 2, 3, 4]
    model, X, y = fitted("search")
    assert len(model_report(FrozenEstimator(model), X, y, 0.05, MIXING).selection) == 1
    assert "lam=0.01" in report_on("ridge cv").to_markdown()


@pytest.mark.parametrize(
    "name", ["ridge", "svc", "forward", "vote", "scaled", "transformed", "pairs"]
)
def test_other_rows_are_noticed(name):
    model, X, y = fitted(name)
    for other in [(X[:-1], y[:-1]), (X, y.to_numpy()[::-1])]:
        with pytest.raises(ValueError, match="not the rows that estimator was fitted on"):
            model_report(model, *other, 0.05, MIXING)
    report = model_report(model, 10 - X, y, 0.05, MIXING)
    assert "may not be the rows" in report.doubts[0]
    assert model_report(model, X.astype("float32"), y, 0.05, MIXING).doubts == ()


def test_users_text_stays_text():
    name = "<script>alert(1)</script> a|b\n# *c* [d](e) `f` &amp; _g_ \\"
    X, y = rows()
    X, y = X.set_axis([name, "b"], axis=1), y.rename(name)
    steps = [(name, FunctionTransformer()), ("model", CertifiedRegressor(Ridge(), **RANGE))]
    report = model_report(Pipeline(steps).fit(X, y), X, y, 0.05, MIXING, title=name)
    assert "<script" not in report.to_html(plots=False)
    assert html.unescape(report.to_html(plots=False)).count(name) == 5
    rendered = MarkdownIt("commonmark").enable("table").render(report.to_markdown())
    assert "<script" not in rendered
    assert html.unescape(rendered).count(" ".join(name.split())) == 4
    assert report._repr_html_().count("<") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 0}, "limit must"),
        ({"limit": float("nan")}, "limit must"),
        ({"title": 3}, "title must"),
        ({"backtest": True}, "backtest must"),
        ({"last_value": [1.0]}, "last_value must"),
        ({"last_value": np.full(600, np.nan)}, "last_value holds"),
        ({"last_value": ["a"] * 600}, "last_value must"),
        ({"times": np.arange(600)[::-1]}, "time order"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        report_on("forward", **options)


def test_a_backtest_of_another_loss_is_refused():
    result = backtest(*fitted("forward"), 0.05, MIXING, cv=1, loss="squared_error")
    with pytest.raises(ValueError, match="same loss"):
        report_on("forward", backtest=result)


def test_broken_json_is_refused():
    data = report_on("forward").to_dict()
    for change, message in [
        ({"format": "other"}, "not a model report"),
        ({"format_version": 2}, "format_version 2"),
        ({"data": {}}, "not a whole report"),
        ({"checks": None}, "not a whole report"),
    ]:
        with pytest.raises(ValueError, match=message):
            ModelReport.from_json(json.dumps(data | change))
    with pytest.raises(ValueError, match="not JSON"):
        ModelReport.from_json("{")


WITHOUT_EXTRAS = """
import sys

absent = ["pandas"]

class Absent:
    def find_spec(self, name, *rest):
        if name in absent:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
import numpy as np
import sklearn_stability as ss

assert "matplotlib" not in sys.modules
absent.append("matplotlib")
X = np.random.default_rng(0).uniform(size=(100, 1))
model = ss.CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(X, X[:, 0])
report = ss.model_report(model, X, X[:, 0], 0.05, ss.mixing.IID())
assert "<table" in report.to_html() and "<img" not in report.to_html()
ss.BoundTermsDisplay(report.certificate).plot()
"""


def test_it_works_without_matplotlib_and_pandas():
    run = subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], capture_output=True, text=True)
    assert "ImportError: BoundTermsDisplay needs matplotlib" in run.stderr
