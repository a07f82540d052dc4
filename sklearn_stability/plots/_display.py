"""What all displays share."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import format_bound
from sklearn_stability.certificate import Certificate
from sklearn_stability.plots._colours import BLUE, GREY

Drawn = TypeVar("Drawn", bound="Display")

#: A bound is far off, and left outside the axes, above this many times what it is compared with.
FAR_OFF = 4
_LABEL_WIDTH = 34


class Display(ABC):
    """Holds the numbers of a plot, and draws them on request.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes that `plot` drew on.
    figure_ : matplotlib.figure.Figure
        The figure that holds them.
    """

    def plot(self: Drawn, ax: Any = None) -> Drawn:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        Display
            This display, with `ax_` and `figure_` set.
        """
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
        ax.set_ylabel(textwrap.fill(ax.get_ylabel(), _LABEL_WIDTH))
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


def scale_bounds(
    ax: Any, places: ArrayLike, bounds: ArrayLike, reference: float, cap: float
) -> None:
    """Fit the axis to some bounds, marking those far above `reference` at its top."""
    values = np.asarray(bounds, dtype=np.float64)
    far = values > FAR_OFF * (reference or cap)
    top = (
        1.15 * max(values[~far].max(initial=0), reference * (1.5 if far.any() else 1)) or cap or 1.0
    )
    if far.any():
        label = f"off the scale, up to {format_bound(values.max())}"
        marks = np.asarray(places)[far], np.full(far.sum(), top)
        ax.plot(*marks, "^", color=BLUE, clip_on=False, label=label)
    if cap < top:
        draw_cap(ax, cap, top)
    ax.set_ylim(0, top)


def draw_level(ax: Any, level: float, reference: float, label: str, **style: Any) -> None:
    """Draw a horizontal line. One that would flatten `reference` is only named in the legend."""
    if level > FAR_OFF * reference > 0:
        ax.plot([], [], " ", label=f"{label}: {format_bound(level)}, off the scale")
    else:
        ax.axhline(level, label=label, **style)
        ax.set_ylim(0, max(ax.get_ylim()[1], 1.1 * level))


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
