"""Run every example, and every Python block of the README and the docs."""

import io
import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted(ROOT.glob("examples/[!_]*.py"))
# A block under the comment "interop" needs that extra, and is run by tests/interop.
BLOCK = re.compile(r"(?<!<!-- interop -->\n)^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]
EXPECTED = {
    "quickstart": "Certified. With 95% confidence",
    "tuned_pipeline": "Wrapped: certified",
    "choose_lambda": "gapped cross-validation",
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example(example, tmp_path, monkeypatch):
    # As when the output is piped on Windows, where any other character is an error.
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(example.parent)
    monkeypatch.setattr(sys, "argv", [example.name, "--quick"])
    runpy.run_path(str(example), run_name="__main__")
    printed = pipe.buffer.getvalue().decode("cp1252")
    assert printed
    assert EXPECTED.get(example.stem, "") in printed

    monkeypatch.setattr(sys, "argv", [example.name, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(example), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "page.py"
    script.write_text("\n".join(BLOCK.findall(page.read_text(encoding="utf-8"))), encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")
