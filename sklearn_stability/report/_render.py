"""Turn sections into HTML or Markdown. Every value is escaped on its way in."""

import base64
import io
import re
from collections.abc import Sequence
from typing import Any

from sklearn_stability.plots import Display
from sklearn_stability.report._blocks import Section

# Underscores inside a word are harmless, and common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def render_html(title: str, sections: Sequence[Section], *, plots: bool) -> str:
    """Return a page that needs no other file, no script and no network."""
    templates = _templates(autoescape=True)
    templates.filters["picture"] = _picture
    plots = plots and _has_matplotlib()
    template = templates.get_template("report.html")
    return str(template.render(title=title, sections=sections, plots=plots))


def render_markdown(title: str, sections: Sequence[Section]) -> str:
    """Return GitHub-flavoured Markdown."""
    templates = _templates(finalize=_escape_markdown)
    templates.filters["code"] = _Code
    template = templates.get_template("report.md")
    return str(template.render(title=title, sections=sections))


def _templates(**options: Any) -> Any:
    # Imported here to keep it out of the start-up of every worker process.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("sklearn_stability.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
    templates.filters["kind"] = lambda block: type(block).__name__.lower()
    return templates


class _Code(str):
    """A call that the library wrote. Between backticks it needs no escapes."""


def _escape_markdown(value: object) -> str:
    if isinstance(value, _Code):
        return value
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(str(value).split()))


def _has_matplotlib() -> bool:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        return False
    return True


def _picture(display: Display) -> str:
    """Return a plot as a data URI, leaving pyplot and the user's style as they were."""
    from matplotlib import style
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with style.context(["default", {"svg.hashsalt": "report", "font.size": 10}]):
        figure = Figure(figsize=(5.4, 3.1), layout="constrained")
        display.plot(figure.subplots())
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(image, format="svg", metadata=metadata)
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
