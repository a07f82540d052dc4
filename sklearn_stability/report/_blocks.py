"""The parts of a document. They hold plain text, which only the templates turn into markup."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn_stability.plots import Display


@dataclass(frozen=True)
class Banner:
    """The outcome. Its tone is "good", "bad", "doubt" or "plain"."""

    tone: str
    headline: str
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    #: A letter for each column: t for text, w for a few words, n for a number, c for code,
    #: s for space to write in.
    columns: str
    rows: Sequence[Sequence[str]]
    #: The positions of the rows that stand out.
    marked: Sequence[int] = ()


@dataclass(frozen=True)
class Plot:
    """It repeats what the text says, so formats without plots lose nothing that is claimed."""

    display: Display
    caption: str


Block = Banner | Heading | Paragraph | Bullets | Table | Plot
