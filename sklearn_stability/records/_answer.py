"""The base class of a record's results, which gives them a status and a JSON form."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from fractions import Fraction
from typing import Any, ClassVar, TypeVar

import numpy as np

from sklearn_stability._claim import join_clauses
from sklearn_stability._compat import format_version, migrate
from sklearn_stability._utils import (
    from_strict_json,
    is_number,
    printable,
    refuse_contradictions,
    to_strict_json,
)
from sklearn_stability.certificate import FROM_DATA, Assumption
from sklearn_stability.records._layout import from_ticks
from sklearn_stability.timeseries import Times, format_time

Kept = TypeVar("Kept", bound="Answer")


@dataclass(frozen=True, repr=False)
class Answer:
    """Base class of a record's results. It stores a theorem's inputs, and derives the figures."""

    #: The name of the stored format, and the figures that are written beside the fields.
    _format: ClassVar[str]
    _figures: ClassVar[tuple[str, ...]]

    forecast: str
    loss_label: str
    delta: float
    has_dates: bool
    assumptions: tuple[Assumption, ...]

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            value = tuple(value.tolist()) if isinstance(value, np.ndarray) else value
            object.__setattr__(self, item.name, tuple(value) if isinstance(value, list) else value)

    @property
    def status(self) -> str:
        """Either "certified", or "indicative" if the forecasts may have seen their targets."""
        doubted = any(item.standing == FROM_DATA for item in self.assumptions)
        return "indicative" if doubted else "certified"

    def _sentence(self) -> str:
        raise NotImplementedError

    def _provided(self, *clauses: str) -> str:
        provisos = dict.fromkeys([*clauses, *(a.proviso for a in self.assumptions if a.proviso)])
        return f", provided that {join_clauses(list(provisos))}" if provisos else ""

    def _times(self, ticks: Sequence[float]) -> Times:
        return from_ticks(ticks, self.has_dates)

    def _label(self, tick: float) -> str:
        return format_time(self._times([tick])[0]).replace("T", " ")

    def __str__(self) -> str:
        doubts = [f"{a.statement} {a.remedy}" for a in self.assumptions if a.standing == FROM_DATA]
        opening = ["Indicative, not a guarantee."] * bool(doubts)
        return printable(" ".join([*opening, self._sentence(), *doubts]))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def to_dict(self) -> dict[str, Any]:
        """Return the result as versioned data for ``json.dumps(..., allow_nan=False)``."""
        header = {"format": self._format, "format_version": format_version(self._format)}
        figures = {name: getattr(self, name) for name in (*self._figures, "status")}
        content = {item.name: getattr(self, item.name) for item in fields(self)}
        content["assumptions"] = [asdict(item) for item in self.assumptions]
        return dict(to_strict_json(header | figures | content))

    @classmethod
    def from_dict(cls: type[Kept], data: Mapping[str, Any]) -> Kept:
        """Rebuild a result from `to_dict`, refusing figures that its own data do not give.

        Parameters
        ----------
        data : dict
            The unchanged output of `to_dict`.
        """
        data = open_stored(cls._format, data)
        try:
            content = {item.name: data[item.name] for item in fields(cls)}
            content["assumptions"] = tuple(Assumption(**item) for item in data["assumptions"])
            answer = cls(**content)
            changed = (
                f"{name} is {data[name]!r}, but the other fields give {getattr(answer, name)!r}"
                for name in (*cls._figures, "status")
                if not _same(data[name], getattr(answer, name))
            )
            refuse_contradictions(cls._format, changed)
        except (LookupError, TypeError, ArithmeticError) as error:
            raise ValueError(f"data is not a complete {cls._format} ({error!r}).") from error
        return answer


def share_of(delta: float, n_results: int) -> float:
    """Divide δ as an exact decimal, so that a third of 0.3 is exactly 0.1."""
    return float(Fraction(repr(delta)) / n_results)


def open_stored(kind: str, data: Any) -> dict[str, Any]:
    """Check that stored data are of this kind, and bring them up to today's format."""
    if not isinstance(data, Mapping) or data.get("format") != kind:
        if isinstance(data, Mapping) and data.get("format") == "table of results":
            raise ValueError(
                "data is a stored table of results. Open it with ResultTable.from_dict."
            )
        raise ValueError(f"data is not a stored {kind}. Pass the output of its to_dict().")
    return dict(from_strict_json(migrate(kind, data, data.get("format_version"))))


def _same(written: Any, found: Any) -> bool:
    if is_number(written) and is_number(found):
        return math.isclose(written, found, rel_tol=1e-7, abs_tol=1e-12)
    return bool(written == found)
