"""What all displays share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any, TypeVar

from sklearn_stability.certificate import Certificate
from sklearn_stability.plots._colours import GREY

Drawn = TypeVar("Drawn", bound="Display")


class Display(ABC):
    """Holds the numbers of a plot, and draws them on request.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
        Both are set by `plot`.
    """

    def plot(self: Drawn, ax: Any = None) -> Drawn:
        """Draw on `ax`, or on a new figure, and return this display."""
        if ax is None:
            try:
                from matplotlib import pyplot
            except ImportError as error:
                raise ImportError(
                    f"{type(self).__name__} needs matplotlib. Install it, or this package's "
                    "'plot' extra."
                ) from error
            _, ax = pyplot.subplots(layout="constrained")
        self._draw(ax)
        ax.spines[["top", "right"]].set_visible(False)
        if ax.get_legend_handles_labels()[0]:
            # Above the axes, where it can hide no data.
            ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, borderpad=0)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @abstractmethod
    def _draw(self, ax: Any) -> None: ...


def bound_label(*certificates: Certificate) -> str:
    """Name a bound so that an indicative one cannot pass for a guarantee."""
    certified = all(item.status == "certified" for item in certificates)
    return "bound" if certified else "indicative bound"


def scale_losses(ax: Any, cap: float, highest: float) -> None:
    """Start the axis at 0, unless vacuous bounds would then flatten everything else."""
    draw_cap(ax, cap, highest)
    if highest > 3 * cap:
        ax.set_yscale("log")
    else:
        ax.set_ylim(0, 1.06 * ax.get_ylim()[1])


def draw_cap(ax: Any, cap: float, highest: float) -> None:
    """Mark the worst possible loss, unless that would flatten everything else."""
    if highest > cap / 3:
        ax.axhline(cap, color=GREY, linestyle=":", label="worst possible loss")


def label_time(ax: Any, times: Any, name: str) -> None:
    """Name the horizontal axis, and keep its dates short."""
    if times.dtype.kind == "M" and len(times):
        dates = import_module("matplotlib.dates")
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    ax.set_xlabel(name)


def literal(name: str) -> str:
    """Keep matplotlib from reading a user's name as a formula, or hiding it for its underscore."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def label_positions(ax: Any, labels: Sequence[str]) -> None:
    """Put a few of the times in `labels` under the positions 0, 1, 2, ..."""
    ticks = range(0, len(labels), -(-len(labels) // 4))
    texts = [labels[tick] for tick in ticks]
    dates = [text.partition(" ")[0] for text in texts]
    if len(set(dates)) < len(dates):
        dates = [text if text.startswith("row") else text.replace(" ", "\n") for text in texts]
    ax.set_xticks(ticks, dates)
