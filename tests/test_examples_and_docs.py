"""Run every Python block of the README and the docs. The docs build runs the examples."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
# A block under the comment "interop" needs that extra, and is run by tests/interop.
BLOCK = re.compile(r"(?<!<!-- interop -->\n)^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"^```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d+\.\d+")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_page(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, script = page.read_text(encoding="utf-8"), tmp_path / "page.py"
    script.write_text("\n".join(BLOCK.findall(text)), encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    if page.parent.name == "tutorials":
        assert_same_output("".join(OUTPUT.findall(text)), capsys.readouterr().out)
        pictures = re.findall(r"!\[.*\]\((.*)\)", text)
        assert sorted(pictures) == sorted(path.name for path in tmp_path.glob("*.png"))


def assert_same_output(shown, printed):
    """Allow other line breaks, and the small differences between releases of the solvers."""
    assert NUMBER.sub("#", shown).split() == NUMBER.sub("#", printed).split()
    for ours, theirs in zip(NUMBER.findall(shown), NUMBER.findall(printed), strict=True):
        last_digit = 10.0 ** -len(ours.partition(".")[2])
        assert float(theirs) == pytest.approx(float(ours), rel=0.01, abs=1.1 * last_digit)
