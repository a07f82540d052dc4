"""A MkDocs hook that runs each script in examples/ and makes a page of it.

The first line of a script's docstring is the title, and the rest is the introduction. A line
``# %%`` starts a section, and the comments right under it are its text. What a section prints, and
the PNG and HTML files that it writes, follow its code. An example that fails stops the build.

With RUN_EXAMPLES=0 in the environment, the pages show only the code.
"""

import ast
import io
import os
import re
import sys
import textwrap
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.structure.files import File

EXAMPLES = Path(__file__).parent.parent / "examples"
SECTION = re.compile(r"^# %%\n((?:#.*\n)*)", re.MULTILINE)
INTRODUCTION = """# Examples

Each page shows a script from `examples/`, with what it printed and drew when this manual was built.
To run one in a clone, install the `examples` extra and call `python examples/quickstart.py`, say.
"""


def scripts():
    """Return the examples, with the quickstart first."""
    return sorted(EXAMPLES.glob("[!_]*.py"), key=lambda path: (path.stem != "quickstart", path))


@contextmanager
def scratch_folder():
    """Work in an empty folder, from which the examples can import their neighbours."""
    home = Path.cwd()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.path.insert(0, str(EXAMPLES))
        try:
            yield Path(folder)
        finally:
            sys.path.remove(str(EXAMPLES))
            os.chdir(home)


def execute(code, script, first_line, namespace):
    """Run one section, and return what it printed."""
    # As when the output is piped on Windows, where any other character is an error.
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", newline="\n", write_through=True)
    with redirect_stdout(pipe):
        exec(compile("\n" * first_line + code, str(script), "exec"), namespace)
    return pipe.buffer.getvalue().decode("cp1252").strip("\n")


def render(script, run):
    """Return a script's title, its page, and the files that it wrote."""
    source = script.read_text(encoding="utf-8")
    tree = ast.parse(source)
    title, _, introduction = ast.get_docstring(tree).partition("\n")
    title = title.rstrip(".")
    body = "".join(source.splitlines(keepends=True)[tree.body[0].end_lineno :])
    pieces = ["", *SECTION.split(body)]
    page = [f"# {title}", introduction.strip()]
    written, namespace = {}, {"__name__": "__main__"}
    with scratch_folder() as folder:
        for text, code in zip(pieces[::2], pieces[1::2], strict=True):
            page.append(re.sub(r"^# ?", "", text, flags=re.MULTILINE))
            if not code.strip():
                continue
            first_line = source[: source.index(code)].count("\n")
            printed = execute(code, script, first_line, namespace) if run else ""
            lines = "\n".join(textwrap.fill(line, 88) for line in printed.splitlines())
            results = [f'```text title="Output"\n{lines}\n```'] if printed else []
            for path in sorted(folder.iterdir()):
                if path.name not in written and path.suffix in (".png", ".html"):
                    written[path.name] = path.read_bytes()
                    label = f"![{title}]" if path.suffix == ".png" else f"[Open {path.name}]"
                    results.append(f"{label}({path.name})")
            listing = f"```python\n{code.strip()}\n```"
            # A script in one piece is long, so its results come first.
            page += [listing, *results] if text else [*results, listing]
    page.append(f"This is `examples/{script.name}`.")
    return title, "\n\n".join(page), written


def on_config(config):
    """List the examples under the entry examples/index.md of the navigation."""
    pages = ["examples/index.md", *(f"examples/{script.stem}.md" for script in scripts())]
    config.nav = [
        {"Examples": pages} if entry == {"Examples": "examples/index.md"} else entry
        for entry in config.nav
    ]


def on_files(files, config):
    """Add a page for each example, and one that shows them all."""
    os.environ.setdefault("MPLBACKEND", "agg")
    index = [INTRODUCTION]
    for script in scripts():
        title, page, written = render(script, run=os.environ.get("RUN_EXAMPLES") != "0")
        for name, content in {f"{script.stem}.md": page, **written}.items():
            files.append(File.generated(config, f"examples/{name}", content=content))
        index.append(f"## [{title}]({script.stem}.md)")
        index.append(page.split("\n\n")[1])
        pictures = [name for name in written if name.endswith(".png")]
        index += [f"[![{title}]({name})]({script.stem}.md)" for name in pictures[:1]]
    files.append(File.generated(config, "examples/index.md", content="\n\n".join(index)))
