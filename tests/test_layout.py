"""The rules of the layout that import-linter cannot state, and the names of stored classes."""

import ast
import importlib
import pickle
from pathlib import Path

import pytest

import sklearn_stability
from sklearn_stability import Certificate, CertifiedKernelRidge, ModelReport, _compat, model_report
from sklearn_stability.diagnostics import AssumptionChecks
from sklearn_stability.mixing import IID

ROOT = Path(sklearn_stability.__file__).parent
SOURCES = {path.relative_to(ROOT): ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")}


def private_imports(folder, tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for path in (prefix + alias.name for alias in node.names):
                package, other, *rest = [*path.split("."), ""]
                if package == ROOT.name and other != folder and any(p[:1] == "_" for p in rest):
                    yield path


def test_no_folder_imports_another_s_private_module():
    found = [
        item for path, tree in SOURCES.items() for item in private_imports(path.parts[0], tree)
    ]
    assert found == []
    for line in ("from sklearn_stability.a._b import c", "from sklearn_stability.a import _b"):
        assert list(private_imports("z", ast.parse(line)))


def test_every_stored_class_is_found_under_a_public_name():
    names = [
        (path, node.name)
        for path, tree in SOURCES.items()
        for node in tree.body
        if any(getattr(mark, "id", "") == "stored" for mark in getattr(node, "decorator_list", ()))
    ]
    assert len(names) > 40
    for path, name in names:
        home = importlib.import_module(".".join([ROOT.name, *path.with_suffix("").parts]))
        kind = getattr(home, name)
        assert "._" not in kind.__module__
        assert pickle.loads(pickle.dumps(kind)) is kind


def test_a_later_format_is_migrated_to_or_refused(rows, monkeypatch):
    model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(*rows)
    report = model_report(model, *rows, 0.05, IID())
    for value in (report.certificate, report, report.checks):
        with pytest.raises(ValueError, match="upgrade"):
            type(value).from_dict(value.to_dict() | {"format_version": 99})
    written = report.to_dict()
    monkeypatch.setitem(_compat.MIGRATIONS, "report", [lambda data: data | {"title": "Migrated"}])
    assert ModelReport.from_dict(written).title == "Migrated"
    assert Certificate.from_dict(written["certificate"]) == report.certificate
    assert AssumptionChecks.from_dict(written["checks"]) == report.checks

    with monkeypatch.context() as later:
        later.setitem(_compat.MIGRATIONS, "object", [*_compat.MIGRATIONS["object"], dict])
        from_the_future = pickle.dumps(model)
    with pytest.raises(ValueError, match="upgrade"):
        pickle.loads(from_the_future)
