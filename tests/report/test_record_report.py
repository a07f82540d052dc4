"""The report on a record: four questions, each with its own verdict."""

import html
import json
import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from report_cases import MIXING, MODELS, fitted

from sklearn_stability import (
    IID,
    Assumption,
    Capped,
    ExponentialMixing,
    MDependent,
    ModelReport,
    RecordReport,
    TrackRecord,
    model_report,
)

CAPPED = Capped("absolute_error", 30)


@cache
def panel():
    """Two series at two horizons. "twin" is as good as "model", and "flat" is far worse."""
    rng, days, parts = np.random.default_rng(0), pd.date_range("2022-01-03", periods=420), []
    for name, spread in [("north", 2), ("south", 4)]:
        pattern = 100 + 20 * np.sin(2 * np.pi * np.arange(420) / 7)
        y = pattern + rng.normal(0, spread, 420)
        for h in (1, 2):
            made = {key: pattern + rng.normal(0, h, 420) for key in ("model", "twin")}
            keys = {"unique_id": name, "ds": days, "cutoff": days - pd.Timedelta(days=h)}
            parts.append(pd.DataFrame(keys | {"y": y, "flat": 100.0} | made))
    return pd.concat(parts, ignore_index=True)


def single(actual, **forecasts):
    forecasts = {"zero": np.zeros(len(actual))} | forecasts
    return TrackRecord.from_arrays(actual, forecasts, horizon=1).with_naive()


def noise(n=600):
    return np.random.default_rng(1).normal(size=n)


@cache
def whole():
    options = {"limit": 8, "mixing": MDependent("2D"), "loss": CAPPED}
    return TrackRecord(panel()).report("model", ["flat", "twin"], "7D", **options)


def for_the_signer(report):
    text = report.to_markdown().partition("## Appendix")[0]
    return "\n".join(line for line in text.splitlines() if "*For the analyst:*" not in line)


def test_the_answers_are_those_of_the_record_s_own_methods():
    record, report = TrackRecord(panel()), whole()
    assert list(report.verdicts.values()) == ["pass", "partly proved", "limit given", "no alarm"]
    for name in ("flat", "twin"):
        assert report.gains[name] == record.gain("model", name, 0.025, loss=CAPPED)
    assert report.gains["flat"].value < record.gain("model", "flat", 0.05, loss=CAPPED).value
    assert report.error_limit == record.error_limit("model", "7D", loss=CAPPED)
    assert report.certificate == record.certificate("model", 0.05, MDependent("2D"), loss=CAPPED)
    assert report.monitor.evidence == record.monitor("model", 8, loss=CAPPED).evidence
    text = for_the_signer(report)
    assert float(re.search(r"“flat” by at least ([\d.]+)", text)[1]) <= report.gains["flat"].value
    assert "not proved better than “twin”" in text
    assert "Errors more than 2 days apart are independent" in text


@pytest.mark.parametrize("convert", [lambda table: table, lambda t: pl.from_pandas(t).lazy()])
def test_errors_by_group_match_a_dataframe_s(convert):
    table = panel().copy()
    table.loc[::11, "y"], table.loc[::13, "flat"] = np.nan, np.nan
    table["y"] = table["y"].where(table.groupby(["unique_id", "ds"])["y"].transform("count") == 2)
    data = TrackRecord(convert(table)).report("model", "flat").data
    table = table.dropna()
    errors = table[["model", "flat"]].sub(table["y"], axis=0).abs()
    keys = {
        "series": table["unique_id"],
        "horizon": (table["ds"] - table["cutoff"]).dt.days.astype(str),
        "weekday": table["ds"].dt.day_name(),
        "month": table["ds"].dt.month_name(),
    }
    assert data["groups"].keys() == keys.keys()
    for by, key in keys.items():
        found = {group["label"]: group["errors"] for group in data["groups"][by]}
        expected = errors.groupby(key).mean()
        assert np.array([found[n] for n in expected.index]) == pytest.approx(expected.to_numpy())
    assert data["latest"]["series"] == "south"
    newest = panel().query("unique_id == 'south'").sort_values(["ds", "cutoff"]).iloc[-1]
    assert data["latest"]["forecast"][-1] == newest["model"]


def test_an_answer_says_once_that_no_forecast_looked_ahead():
    counts = [
        line.count("used only what was known when it was issued")
        for line in for_the_signer(whole()).splitlines()
    ]
    assert max(counts) == 1


def test_a_bad_hour_is_named():
    hours = pd.date_range("2024-01-01", periods=240, freq="h")
    report = single(pd.Series(1.0 + 4 * (hours.hour == 17), hours)).report("zero")
    assert "to 5 at hour 17" in report.to_markdown()


def test_a_questioned_rate_does_not_hide_a_proved_gain():
    model, X, y = fitted("forward")
    doubted = model_report(model, X, y, 0.05, IID(), limit=9)
    report = single(noise()).report("zero", "naive", model=doubted)
    assert (report.verdicts["expected_error"], report.verdicts["gain"]) == (
        "inconclusive",
        "proved",
    )
    assert "more dependence than was declared" in for_the_signer(report)
    assert RecordReport.from_json(report.to_json()).model == doubted


def test_the_rate_of_a_record_s_errors_is_tested():
    options = {"mixing": IID(), "loss": Capped("absolute_error", 4), "limit": 3}
    assert single(noise()).report("zero", **options).verdicts["expected_error"] == "pass"
    sticky = single(noise(150).repeat(8)).report("zero", **options)
    assert sticky.verdicts["expected_error"] == "inconclusive"


@pytest.mark.parametrize(("scale", "above"), [(0.1, True), (50, False)])
def test_a_bound_above_a_baseline_s_error_is_said_so(scale, above):
    on_model = model_report(*fitted("forward"), 0.05, MIXING)
    record = single(scale * noise(), incumbent=np.zeros(600))
    opening = str(record.report("zero", "incumbent", model=on_model))
    assert "Nothing has checked that the recorded forecasts come from the same kind" in opening
    assert "above the error of repeating the last value on the model's own data" in opening
    assert ('"incumbent" in the record' in opening) == above
    other_loss = record.report("zero", "incumbent", model=on_model, loss=CAPPED)
    assert "in the record" not in other_loss.to_markdown()


def test_nothing_is_monitored_without_a_limit():
    on_model = model_report(*fitted("forward"), 0.05, MIXING, limit=3)
    report = single(noise()).report("zero", "naive", 10, model=on_model)
    assert report.monitor is None and report.verdicts["monitor"] == "not answered"


@pytest.mark.parametrize("loss", ["absolute_error", "root_mean_squared_error"])
def test_an_alarm_is_dated_and_casts_doubt_on_the_promise(loss):
    record = single(noise() * np.repeat([1, 4], [450, 150]))
    report = record.report("zero", window=10, limit=1.2, loss=loss)
    monitor = record.monitor("zero", 1.2, loss=loss)
    assert f"alarm at time {monitor.alarm_time}" in str(report) and "limit of 1.2" in str(report)
    assert "would void this promise" in str(report) or report.verdicts["error_limit"] == "no limit"
    assert RecordReport.from_json(report.to_json()) == report


def test_using_the_monitor_leaves_the_report_as_it_was():
    report = single(noise()).report("zero", limit=1)
    later = {"ds": np.arange(600, 700), "y": np.full(100, 9.0), "zero": np.zeros(100)}
    assert report.monitor.update(later).alarm and not report.monitor.alarm


@pytest.mark.parametrize(
    ("question", "asked", "words", "remedy"),
    [
        ("expected_error", {}, "mixing=", {"mixing": IID(), "y_range": (-9, 9)}),
        ("expected_error", {"mixing": IID()}, "y_range=", {"y_range": (-9, 9)}),
        ("gain", {}, 'over="naive"', {"over": "naive"}),
        ("gain", {"over": "naive", "loss": "squared_error"}, "y_range=", {"y_range": (-9, 9)}),
        (
            "gain",
            {"over": "naive", "loss": "root_mean_squared_error"},
            "y_range=",
            {"y_range": (-9, 9)},
        ),
        ("gain", {"over": "empty"}, "another baseline", {"over": ["empty", "naive"]}),
        ("error_limit", {}, "window=", {"window": 10}),
        ("error_limit", {"window": 50}, "needs 19 complete windows", {"window_delta": 0.2}),
        ("monitor", {}, "limit=", {"limit": 1}),
    ],
)
def test_a_missing_answer_says_how_to_get_it(question, asked, words, remedy):
    record = single(noise(), empty=np.full(600, np.nan))
    report = record.report("zero", **asked)
    assert report.verdicts[question] == "not answered" and words in str(report)
    assert RecordReport.from_json(report.to_json()) == report
    assert record.report("zero", **asked | remedy).verdicts[question] != "not answered"


def test_forecasts_that_may_have_seen_their_targets_prove_nothing():
    record = single(noise())
    record._assumptions = {"zero": (Assumption("leak", "from_data", "It looked ahead.", "Stop."),)}
    report = record.report("zero", "naive", 10, limit=1)
    assert report.verdicts["gain"] == report.verdicts["error_limit"] == "inconclusive"
    page = report.to_html(plots=False)
    assert "answer good" not in page and "It looked ahead. Stop." in page


def test_a_model_alone_opens_with_all_four_questions():
    text = model_report(*fitted("forward"), 0.05, MIXING).to_markdown()
    assert re.findall(r"^## (\d)\. ", text, re.MULTILINE) == list("1234")
    assert text.count("Not answered.") == 3
    assert "Rows more than 4 hours apart are independent" in text


@pytest.mark.parametrize("name", ["record", "fading", *MODELS])
def test_no_sentence_for_the_signer_holds_code(name):
    if name == "record":
        report = whole()
    elif name == "fading":
        report = model_report(*fitted("forward"), 0.05, ExponentialMixing(1, 1).windowed(2))
    else:
        report = model_report(*fitted(name), 0.05, MIXING, limit=3)
    assert not re.findall(r".*(?:\w\(|=|_|`|[a-z][A-Z]).*", for_the_signer(report))


def test_the_page_is_self_contained_and_survives_storage():
    report = whole()
    assert RecordReport.from_json(report.to_json()) == report == pickle.loads(pickle.dumps(report))
    page = report.to_html()
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    for caption in (
        "The whole record",
        "gain over “twin”",
        "Each window",
        "by series",
        "by horizon",
    ):
        assert re.search(f'alt="[^"]*{caption}', page)
    with pytest.raises(ValueError, match=r"RecordReport\.from_json"):
        ModelReport.from_json(report.to_json())


@pytest.mark.parametrize(
    "change",
    [
        {"limit": 9},
        {"delta": 0.01},
        {"forecast": "flat"},
        {"baselines": ["flat"]},
        {"verdicts": {}},
        {"data": {}},
        {"format_version": 99},
    ],
)
def test_edited_json_is_refused(change):
    with pytest.raises(ValueError, match="report"):
        RecordReport.from_json(json.dumps(whole().to_dict() | change))


def test_users_names_stay_text():
    name = r"_<script>$\bad$|*"
    report = single(noise(3), **{name: np.ones(3)}).report(name, "zero", limit=1)
    page = report.to_html()
    assert "<script" not in page and name in html.unescape(page)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forecast": "other"}, "forecast must"),
        ({"over": "other"}, "over must"),
        ({"over": ["naive", "zero"]}, "over must"),
        ({"over": 3}, "over must"),
        ({"window": 0}, "window must"),
        ({"limit": -1}, "limit must"),
        ({"window_delta": 1}, "window_delta must"),
        ({"model": "ridge"}, "model must be the result of model_report"),
        ({"mixing": 3}, "mixing must"),
        ({"title": 3}, "title must"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        single(noise()).report(**{"forecast": "zero"} | options)


def test_bad_news_in_the_record_is_said_beside_the_answers():
    errors = np.random.default_rng(0).uniform(1, 2, 305)
    errors[300:] = 9
    forecasts = {"model": errors, "old": errors / 10}
    record = TrackRecord.from_arrays(np.zeros(305), forecasts, horizon=1)
    report = record.report("model", over="old", window=10)
    assert report.error_limit.error_so_far == 9
    assert "an error of 9, which is above this limit" in report.to_markdown()
    assert "by more than luck explains" in report.to_markdown()
