"""The parts of a document. They hold plain text, which only the templates turn into markup."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn_stability.plots import Display


@dataclass(frozen=True)
class Answer:
    """One of the four questions, with its verdict."""

    question: str
    #: A word or two for programs, where `headline` is for readers.
    verdict: str
    #: One of "good", "bad", "doubt", "plain" and, for no answer, "none".
    tone: str
    headline: str
    text: str
    rests_on: str
    warnings: Sequence[str] = ()
    #: The call that would give a missing answer. It is set apart from the sentences.
    code: str = ""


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


Block = Answer | Heading | Paragraph | Bullets | Table | Plot


@dataclass(frozen=True)
class Section:
    #: Empty for the opening.
    title: str
    blocks: Sequence[Block]
    #: Whether it opens the appendix, which starts a new page in print.
    is_appendix: bool = False
