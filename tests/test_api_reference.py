"""Every public name has its place in the API reference."""

import pkgutil
import re
from pathlib import Path

import pytest

import sklearn_stability

PAGES = (Path(__file__).parent.parent / "docs" / "api").glob("*.md")
LISTED = [
    pkgutil.resolve_name(name)
    for page in PAGES
    for name in re.findall(r"^::: (\S+)", page.read_text(encoding="utf-8"), re.MULTILINE)
]


@pytest.mark.parametrize(
    "folder", ["", ".records", ".diagnostics", ".model_selection", ".estimators"]
)
def test_every_public_name_is_listed_or_in_a_listed_module(folder):
    package = pkgutil.resolve_name(sklearn_stability.__name__ + folder)
    public = {name: getattr(package, name) for name in package.__all__}
    missing = [
        name
        for name, item in public.items()
        if item not in LISTED
        and pkgutil.resolve_name(item.__module__.partition("._")[0]) not in LISTED
    ]
    assert not missing
