"""Forecasts beside actuals, and errors by group. The report draws these; they prove nothing."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from sklearn_stability.plots._colours import BLUE, GREEN, GREY, ORANGE, PINK, RED
from sklearn_stability.plots._display import Display, label_time, literal

_MOST_TICKS = 12
_LONGEST_NAME = 22


class ForecastDisplay(Display):
    """A forecast and its actuals over time."""

    def __init__(
        self, times: Any, actual: Sequence[float], forecast: Sequence[float], name: str
    ) -> None:
        self.times, self.actual, self.forecast, self.name = times, actual, forecast, name

    def _draw(self, ax: Any) -> None:
        marker = "." if len(self.times) < 40 else None
        ax.plot(self.times, self.actual, color="0.25", lw=1.1, marker=marker, label="actual")
        ax.plot(self.times, self.forecast, color=BLUE, marker=marker, label=literal(self.name))
        label_time(ax, self.times, "time")


class GroupErrorsDisplay(Display):
    """Each forecast's error in each group: bars for series, and lines for groups with an order."""

    def __init__(
        self, by: str, groups: Sequence[Mapping[str, Any]], names: Sequence[str], loss_label: str
    ) -> None:
        self.by, self.groups, self.names, self.loss_label = by, groups, names, loss_label

    def _draw(self, ax: Any) -> None:
        labels = [group["label"] for group in self.groups]
        errors = np.array([group["errors"] for group in self.groups], dtype=np.float64).T
        errors[np.isinf(errors)] = np.nan
        places, thickness = np.arange(len(labels)), 0.8 / len(self.names)
        styles = zip(cycle((BLUE, ORANGE, GREEN, PINK, RED, GREY)), cycle("os^vD"))
        for k, (name, (colour, marker)) in enumerate(zip(self.names, styles, strict=False)):
            style = {"color": colour, "label": literal(name), "zorder": 2 if k else 3}
            if self.by == "series":
                ax.barh(places - 0.4 + (k + 0.5) * thickness, errors[k], thickness, **style)
            else:
                ax.plot(places, errors[k], marker=marker if len(labels) < 60 else "", ms=4, **style)
        if self.by == "series":
            short = [n if len(n) <= _LONGEST_NAME else f"…{n[-_LONGEST_NAME:]}" for n in labels]
            ax.set_yticks(places, [literal(name) for name in short])
            ax.set(xlabel=self.loss_label, ylim=(len(labels) - 0.5, -0.5))
            return
        every = -(-len(labels) // _MOST_TICKS)
        ticks = [label[:3] if label.isalpha() else label for label in labels]  # days and months
        ax.set_xticks(places[::every], ticks[::every])
        ax.set(xlabel=self.by, ylabel=self.loss_label, ylim=(0, 1.06 * ax.get_ylim()[1]))
