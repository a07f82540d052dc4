"""docs/papers.md covers both papers, and all that it names exists."""

import ast
import pkgutil
import re
from functools import cache
from pathlib import Path

import pytest

from sklearn_stability.bounds import published

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
#: For each paper, the rows of its table: the result, the code, the tests and the errata.
TABLES = {
    section.splitlines()[0]: [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in section.splitlines()
        if line.startswith("|")
    ][2:]
    for section in PAGE.split("\n## ")[1:]
}
ROWS = [row for table in TABLES.values() for row in table]
CONTENTS = {
    "Mohri and Rostamizadeh": {
        "Definition": range(1, 4),
        "Lemma": range(1, 5),
        "Theorem": range(1, 4),
        "Corollary": [1],
        "Equation": [3, 4, 5, 22, 23, 24, 25],
    },
    "Razaq and Hamza": {
        "Definition": range(1, 11),
        "Theorem": range(1, 5),
        "Example": range(1, 4),
        "Equation": [2, 3, 6, 7, 8, 12],
    },
}


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


@cache
def functions_in(file_name):
    (path,) = (ROOT / "tests").rglob(file_name)
    module = ast.parse(path.read_text(encoding="utf-8"))
    return {node.name for node in module.body if isinstance(node, ast.FunctionDef)}


@pytest.mark.parametrize("paper", CONTENTS)
def test_every_numbered_result_has_a_row(paper):
    listed = {row[0].partition(":")[0] for row in TABLES[paper]}
    assert listed >= {f"{kind} {n}" for kind, numbers in CONTENTS[paper].items() for n in numbers}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0].partition(":")[0])
def test_the_code_tests_and_errata_of_a_row_exist(row):
    _, code, tests, errata = row
    assert quoted(code)
    for name in quoted(code):
        package = {"examples": "", "published": "sklearn_stability.bounds."}
        pkgutil.resolve_name(package.get(name.partition(".")[0], "sklearn_stability.") + name)
    assert quoted(tests)
    for name in quoted(tests):
        file_name, function = name.split("::")
        assert function in functions_in(file_name)
    explained = (ROOT / "docs" / "errata.md").read_text(encoding="utf-8")
    assert all(f"\n### {number}. " in explained for number in re.findall(r"\d+", errata))


def test_every_printed_formula_is_listed():
    formulas = [name for name in published.__all__ if name.startswith(("mr_", "rh_"))]
    assert [name for name in formulas if f"`published.{name}`" not in PAGE] == []
