"""The folds of a splitter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from sklearn_stability._time import count_rows
from sklearn_stability._typing import IntArray, Matrix
from sklearn_stability.plots._display import BLUE, ORANGE, Display


class FoldsDisplay(Display):
    """Each fold's training rows, test rows, and the gaps between them.

    Parameters
    ----------
    folds : sequence of (train, test) positions
        Such as the ``folds_`` of a fitted `CertifiedRegressor`.
    n_rows : int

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
        """Split the rows with any scikit-learn splitter, and draw the folds on `ax`."""
        return cls(list(check_cv(cv).split(X, y, groups)), count_rows(X)).plot(ax)

    def _draw(self, ax: Any) -> None:
        styles = {"training": BLUE, "test": ORANGE, "gap": "0.8"}
        names, labelled = [], set()
        for number, (train, test) in enumerate(self.folds):
            used = np.union1d(train, test)
            gap = np.setdiff1d(np.arange(used[0], used[-1]), used)
            # A row that is both trained and tested on shows both colours.
            halved = len(used) < len(train) + len(test)
            for (name, colour), rows in zip(styles.items(), (train, test, gap), strict=True):
                if len(rows):
                    band = (number, 0.35) if halved and name == "test" else (number - 0.35, 0.7)
                    label = None if name in labelled else name
                    ax.broken_barh(_runs(rows), band, color=colour, linewidth=0, label=label)
                    labelled.add(name)
            names.append(f"fold {number}" + (f"\n{len(gap):,} dropped" if len(gap) else ""))
        ax.set_yticks(range(len(names)), names)
        ax.set(xlim=(0, self.n_rows), ylim=(len(names) - 0.5, -0.5), xlabel="row")


def _runs(rows: IntArray) -> list[tuple[int, int]]:
    """Return the start and the length of each run of consecutive positions."""
    rows = np.unique(rows)
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [(int(run[0]), len(run)) for run in runs]
