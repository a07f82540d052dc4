"""The formats that every report is written in."""

import html
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, overload

from sklearn_stability.report._blocks import Section
from sklearn_stability.report._files import write_whole
from sklearn_stability.report._render import render_html, render_markdown

FilePath = str | os.PathLike[str]
Loaded = TypeVar("Loaded", bound="Document")


class Document:
    """Gives HTML, Markdown and JSON to a report that has a title, sections and a dict."""

    title: str

    def _sections(self) -> list[Section]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return the whole report as versioned, plain data."""
        raise NotImplementedError

    @classmethod
    def from_dict(cls: type[Loaded], data: Mapping[str, Any]) -> Loaded:
        """Rebuild a report from the output of `to_dict`."""
        raise NotImplementedError

    @overload
    def to_html(self, path: None = None, *, plots: bool = True) -> str: ...
    @overload
    def to_html(self, path: FilePath, *, plots: bool = True) -> None: ...
    def to_html(self, path: FilePath | None = None, *, plots: bool = True) -> str | None:
        """Write the report as one page that needs no other file, no script and no network.

        Parameters
        ----------
        path : str or path, optional
            The file to write. By default the page is returned.
        plots : bool, default=True
            Whether to draw the plots. They are left out if matplotlib is not installed.

        Returns
        -------
        str or None
            The page, unless it was written to `path`.
        """
        return _deliver(render_html(self.title, self._sections(), plots=plots), path)

    @overload
    def to_markdown(self, path: None = None) -> str: ...
    @overload
    def to_markdown(self, path: FilePath) -> None: ...
    def to_markdown(self, path: FilePath | None = None) -> str | None:
        """Write the report's text and tables as Markdown, without the plots.

        Parameters
        ----------
        path : str or path, optional
            The file to write. By default the text is returned.

        Returns
        -------
        str or None
            The text, unless it was written to `path`.
        """
        return _deliver(render_markdown(self.title, self._sections()), path)

    @overload
    def to_json(self, path: None = None) -> str: ...
    @overload
    def to_json(self, path: FilePath) -> None: ...
    def to_json(self, path: FilePath | None = None) -> str | None:
        """Write the whole report as strict JSON, which `from_json` opens again.

        Parameters
        ----------
        path : str or path, optional
            The file to write. By default the text is returned.

        Returns
        -------
        str or None
            The text, unless it was written to `path`.
        """
        return _deliver(json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n", path)

    @classmethod
    def from_json(cls: type[Loaded], source: FilePath) -> Loaded:
        """Open a report that `to_json` wrote. It needs neither the model nor the data.

        Parameters
        ----------
        source : str or path
            The text that `to_json` returned, or the file that it wrote.

        Returns
        -------
        report
            Equal to the report that was written.
        """
        is_text = isinstance(source, str) and source.lstrip().startswith(("{", "["))
        text = str(source) if is_text else Path(source).read_text(encoding="utf-8")
        try:
            return cls.from_dict(json.loads(text))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"source is not JSON ({error}). Pass the output of to_json."
            ) from error

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe sandbox title="{html.escape(self.title)}" '
            f'style="width: 100%; height: 40rem; border: 1px solid #ccc" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )


def as_plain(value: Any) -> Any:
    """Return a field with the results in it turned into their dicts."""
    if isinstance(value, tuple):
        return [as_plain(item) for item in value]
    return value.to_dict() if hasattr(value, "to_dict") else value


def _deliver(text: str, path: FilePath | None) -> str | None:
    if path is None:
        return text
    write_whole(path, text.encode("utf-8"))
    return None
