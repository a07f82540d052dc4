"""Edited JSON is refused, and a failed write destroys nothing."""

import errno
import json
import os
import stat
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from report_cases import MIXING, fitted

from sklearn_stability import Certificate, ModelReport, backtest, model_report
from sklearn_stability.diagnostics import AssumptionChecks
from sklearn_stability.mixing import IID

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@cache
def failed_report():
    history = backtest(*fitted("forward"), 0.05, MIXING, cv=1)
    return model_report(*fitted("forward"), 0.05, IID(), limit=1, backtest=history)


def edited(data, changes):
    data = json.loads(json.dumps(data))
    for path, value in changes.items():
        *parents, key = (int(part) if part.isdigit() else part for part in path.split("."))
        holder = data
        for parent in parents:
            holder = holder[parent]
        holder[key] = value
    return data


@pytest.mark.parametrize("name", ["forward", "ridge", "transformed pairs", "svc"])
@pytest.mark.parametrize(
    "changes",
    [
        {"value": 0.001},
        {"value": "0.1"},
        {"value": {"$float": "nan"}},
        {"empirical_risk": 0},
        {"terms": {}},
        {"terms.dependence": -0.01},
        {"terms": {"deviation": 0.001}, "empirical_risk": 0, "value": 0.001},
        {"delta": 7},
        {"delta": 0.001},
        {"cap": 1e9},
        {"assumptions": []},
        {"assumptions.0.name": "other"},
        {"status": "guaranteed"},
        {"vacuous": None},
        {"method": "other"},
        {"methods": {}},
        {"loss": "epsilon_insensitive"},
        {"parameters": {}},
        {"parameters.horizon": 1},
        {"parameters.mixing_label": "MDependent(k=999)"},
    ],
    ids=str,
)
def test_an_edited_certificate_is_refused(name, changes):
    data = model_certificate(name).to_dict()
    assert Certificate.from_dict(data) == model_certificate(name)
    with pytest.raises(ValueError, match=r"contradict each other|not a (whole|complete)"):
        Certificate.from_dict(edited(data, changes))


@cache
def model_certificate(name):
    return model_report(*fitted(name), 0.05, MIXING).certificate


@pytest.mark.parametrize(
    "changes",
    [
        {"level": 7},
        {"findings": []},
        {"findings.0.verdict": "not refuted"},
        {"findings.0.p_value": None},
        {"findings.1.p_value": 2.0},
        {"findings.0.check": "drift"},
    ],
    ids=str,
)
def test_edited_checks_are_refused(changes):
    checks = failed_report().checks
    assert checks.findings[0].refuted and AssumptionChecks.from_dict(checks.to_dict()) == checks
    with pytest.raises(ValueError, match="contradict each other"):
        AssumptionChecks.from_dict(edited(checks.to_dict(), changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"verdict": "pass"},
        {"limit": 9},
        {"limit": -1},
        {"limit": 9, "verdict": "inconclusive"},
        {"limit": None, "verdict": None},
        {"doubts": []},
        {"checks.conflicts": []},
        {"checks.slack": 0.0},
        {"certificate.value": 0.5},
        {"certificate.assumptions.2.statement": "Nothing."},
        {"data.n_rows": 10**6},
        {"by_delta": []},
        {"slowdowns": [1]},
        {"backtest.n_breaches": 1},
    ],
    ids=str,
)
def test_an_edited_report_is_refused(changes):
    with pytest.raises(ValueError, match="contradict each other"):
        ModelReport.from_dict(edited(failed_report().to_dict(), changes))


@posix
@pytest.mark.parametrize("replaceable", [True, False])
@pytest.mark.parametrize("write", ["to_json", "to_markdown"])
def test_a_write_that_fails_half_way_leaves_the_earlier_file(
    tmp_path, monkeypatch, write, replaceable
):
    import resource

    def closed_folder(*arguments):
        raise PermissionError(errno.EACCES, "Permission denied")

    if not replaceable:
        monkeypatch.setattr("sklearn_stability.report._files._replace", closed_folder)
    path, write = tmp_path / "report", getattr(failed_report(), write)
    path.write_text("earlier")
    text, limits = write(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]
    write(path)
    assert path.read_text("utf-8") == text


@posix
def test_links_and_permissions_are_kept(tmp_path):
    real, link, new, usual = (tmp_path / name for name in ("real", "link", "new", "usual"))
    real.touch(mode=0o600)
    usual.touch()
    link.symlink_to("real")
    for path in link, new:
        failed_report().to_json(path)
    assert link.is_symlink() and ModelReport.from_json(real) == failed_report()
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    assert new.stat().st_mode == usual.stat().st_mode
    with pytest.raises(FileNotFoundError, match=r"absent.report"):
        failed_report().to_json(tmp_path / "absent" / "report")


@posix
def test_standard_output_may_be_a_pipe_or_a_file(tmp_path):
    source = Path(__file__).parents[1] / "stored" / "v1" / "report.json"
    code = (
        "import sys, sklearn_stability as ss; "
        "ss.ModelReport.from_json(sys.argv[1]).to_json('/dev/stdout')"
    )
    command = [sys.executable, "-c", code, source]
    piped = subprocess.run(command, capture_output=True, check=True).stdout
    with (tmp_path / "out").open("w+b") as file:
        subprocess.run(command, stdout=file, check=True)
        assert file.read() == piped
    assert json.loads(piped) == json.loads(source.read_bytes())
