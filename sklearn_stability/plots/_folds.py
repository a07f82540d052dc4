"""The folds of a splitter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from sklearn_stability._utils import IntArray, Matrix, count_rows
from sklearn_stability.plots._colours import BLUE, ORANGE
from sklearn_stability.plots._display import Display

# More bars than this in one fold would be thinner than a pixel.
_MOST_BARS = 2000
# Every fold's positions are kept, and this many take 4 GB.
_MOST_POSITIONS = 5 * 10**8


class FoldsDisplay(Display):
    """Each fold's training rows, test rows, and the gaps between them.

    Parameters
    ----------
    folds : sequence of (train, test) positions
        Such as the ``folds_`` of a fitted `CertifiedRegressor`.
    n_rows : int
        The number of rows that were split.

    See Also
    --------
    GapKFold : Folds with a gap on both sides of the test rows.
    GapTimeSeriesSplit : Forward folds with a gap before the test rows.

    Examples
    --------
    >>> from sklearn_stability import GapKFold
    >>> len(FoldsDisplay.from_splitter(GapKFold(4, gap=5), range(100)).folds)
    4
    """

    def __init__(self, folds: Sequence[tuple[IntArray, IntArray]], n_rows: int) -> None:
        self.folds = folds
        self.n_rows = n_rows

    @classmethod
    def from_splitter(
        cls, cv: Any, X: Matrix, y: Any = None, groups: Any = None, *, ax: Any = None
    ) -> "FoldsDisplay":
        """Split the rows, and draw the folds.

        Parameters
        ----------
        cv : int or splitter
            Any scikit-learn splitter, or a number of folds.
        X : array-like of shape (n_rows, n_features)
            The features, in time order.
        y : array-like of shape (n_rows,), optional
            The targets, for a splitter that takes them.
        groups : array-like of shape (n_rows,), optional
            Group labels, for a splitter that takes them.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        FoldsDisplay
            The display, already drawn.
        """
        folds: list[tuple[IntArray, IntArray]] = []
        n_positions = 0
        for train, test in check_cv(cv).split(X, y, groups):
            n_positions += len(train) + len(test)
            if n_positions > _MOST_POSITIONS:
                raise ValueError(
                    f"The folds of cv hold over {_MOST_POSITIONS:,} row positions in all, which "
                    f"is too many to keep. Draw at most {len(folds):,} folds, or fewer rows."
                )
            folds.append((train, test))
        return cls(folds, count_rows(X)).plot(ax)

    def _draw(self, ax: Any) -> None:
        styles = {"training": BLUE, "test": ORANGE, "gap": "0.8"}
        names, labelled = [], set()
        for number, (train, test) in enumerate(self.folds):
            masks = _masks(train, test)
            bars = [_runs(mask) for mask in masks]
            crowded = max(map(len, bars)) > _MOST_BARS
            if crowded:
                bars = [_joined(runs, len(masks[0]) / _MOST_BARS) for runs in bars]
            # Where training and test rows coincide, or cannot be told apart, both colours show.
            halved = crowded or bool(np.any(masks[0] & masks[1]))
            for (name, colour), runs in zip(styles.items(), bars, strict=True):
                if len(runs):
                    spans = [(start, stop - start) for start, stop in runs.tolist()]
                    band = (number, 0.35) if halved and name == "test" else (number - 0.35, 0.7)
                    label = None if name in labelled else name
                    ax.broken_barh(spans, band, color=colour, linewidth=0, label=label)
                    labelled.add(name)
            dropped = np.count_nonzero(masks[2])
            names.append(f"fold {number}" + (f"\n{dropped:,} dropped" if dropped else ""))
        ax.set_yticks(range(len(names)), names)
        ax.set(xlim=(0, self.n_rows), ylim=(len(names) - 0.5, -0.5), xlabel="row")


def _masks(train: IntArray, test: IntArray) -> NDArray[np.bool_]:
    """Mark the training rows, the test rows, and the unused rows among them."""
    sides = [np.asarray(rows, dtype=np.int64) for rows in (train, test)]
    masks = np.zeros((3, max(rows.max(initial=0) for rows in sides) + 1), dtype=bool)
    masks[0, sides[0]] = masks[1, sides[1]] = True
    used = masks[0] | masks[1]
    first = used.argmax()
    masks[2, first:] = ~used[first:]
    return masks


def _runs(mask: NDArray[np.bool_]) -> IntArray:
    """Return the start and the stop of each run of marked rows."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _joined(runs: IntArray, distance: float) -> IntArray:
    """Join the runs that lie closer together than `distance`, if there are too many to draw."""
    if len(runs) <= _MOST_BARS:
        return runs
    apart = runs[1:, 0] - runs[:-1, 1] >= distance
    return np.column_stack([runs[np.append(True, apart), 0], runs[np.append(apart, True), 1]])
