"""One result for each series or horizon."""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, TypeVar

from sklearn_stability._compat import format_version, stored
from sklearn_stability._utils import (
    align_columns,
    brief,
    format_bound,
    format_lower_bound,
    printable,
    to_strict_json,
)
from sklearn_stability.certificate import Certificate
from sklearn_stability.records._answer import open_stored
from sklearn_stability.records._gain import Gain
from sklearn_stability.records._limit import ErrorLimit
from sklearn_stability.records._monitor import Monitor

Entry = TypeVar("Entry")

_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "gain": (Gain, ("value", "observed", "proved", "baseline_loss", "n_steps")),
    "error limit": (ErrorLimit, ("value", "n_windows", "n_breaches", "status")),
    "certificate": (Certificate, ("value", "empirical_risk", "status", "vacuous")),
    "monitor": (Monitor, ("alarm", "alarm_step", "onset_step", "evidence")),
}


@stored
@dataclass(frozen=True, repr=False)
class ResultTable(Mapping[Any, Entry]):
    """A mapping from each series or horizon to its result, which prints as a table.

    The results share the chance of failure equally, so they all hold at once, and you may pick out
    any of them afterwards.

    Attributes
    ----------
    by : {"series", "horizon"}
        What the keys are. A horizon is a number of steps of the target.
    columns : dict of list
        The keys and the main figures. It can be passed to a dataframe's constructor.
    labels : tuple
        The series ids or the horizons.
    results : tuple
        The result for each label, in the same order.

    See Also
    --------
    TrackRecord : Forecasts and their actuals, from any source.
    """

    by: str
    labels: tuple[Any, ...]
    results: tuple[Entry, ...]

    def __getitem__(self, label: Any) -> Entry:
        if label not in self.labels:
            raise KeyError(f"There is no {self.by} {label!r}. Use one of {brief(self.labels)}.")
        return self.results[self.labels.index(label)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def _kind(self) -> str:
        return next(name for name, (kind, _) in _KINDS.items() if isinstance(self.results[0], kind))

    @property
    def columns(self) -> dict[str, list[Any]]:
        figures = _KINDS[self._kind][1]
        return {self.by: list(self.labels)} | {
            n: [getattr(r, n) for r in self.results] for n in figures
        }

    def __repr__(self) -> str:
        write = format_lower_bound if self._kind == "gain" else format_bound
        columns = [
            [
                name,
                *(
                    write(v) if name == "value" else f"{v:.4g}" if isinstance(v, float) else str(v)
                    for v in values
                ),
            ]
            for name, values in self.columns.items()
        ]
        first: Any = self.results[0]
        if isinstance(first, ErrorLimit):
            lacking: list[Any] = [item for item in self.results if item.value == math.inf]  # type: ignore[attr-defined]
            first = lacking[0] if lacking else first
        label = self.labels[[item is first for item in self.results].index(True)]
        return printable(f"{align_columns(columns)}\n\nFor the {self.by} {label!r}: {first}")

    def update(self, table: Any) -> "ResultTable[Entry]":
        """Give further rows to each monitor in a table of monitors, and return this table.

        Parameters
        ----------
        table : dataframe, lazy frame, dict of arrays or TrackRecord
            New forecasts, with the record's columns. Each monitor takes its own series or horizon.
        """
        if self._kind != "monitor":
            raise ValueError(
                f"Only monitors can be updated. For a new {self._kind}, append the rows to the "
                "record and ask again."
            )
        monitors: tuple[Any, ...] = self.results
        # Copies are updated first, so that rows which one monitor refuses change none of them.
        for monitor, copy in zip(
            monitors, [deepcopy(m).update(table) for m in monitors], strict=True
        ):
            vars(monitor).update(vars(copy))
        return self

    def to_dict(self) -> dict[str, Any]:
        """Return the table as versioned data for ``json.dumps(..., allow_nan=False)``."""
        header = {
            "format": "table of results",
            "format_version": format_version("table of results"),
        }
        results = [result.to_dict() for result in self.results]  # type: ignore[attr-defined]
        labels = to_strict_json(self.labels)
        return header | {"kind": self._kind, "by": self.by, "labels": labels, "results": results}

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> "ResultTable[Any]":
        """Rebuild a table from `to_dict`.

        Parameters
        ----------
        data : dict
            The unchanged output of `to_dict`.
        """
        data = open_stored("table of results", data)
        try:
            results = tuple(map(_KINDS[data["kind"]][0].from_dict, data["results"]))
            if len(results) != len(data["labels"]):
                raise IndexError("labels and results differ in length")
            return ResultTable(data["by"], tuple(data["labels"]), results)
        except (LookupError, TypeError) as error:
            raise ValueError(f"data is not a complete table of results ({error!r}).") from error
