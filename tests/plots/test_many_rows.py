import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.model_selection import KFold

from sklearn_stability import FoldsDisplay, GapKFold

ROWS = np.empty((10**6, 0))


def bars(cv):
    """Return the left, bottom, right and top of each bar, for each set of rows."""
    ax = FoldsDisplay.from_splitter(cv, ROWS, ax=Figure().subplots()).ax_
    return [
        [(*path.vertices.min(axis=0), *path.vertices.max(axis=0)) for path in drawn.get_paths()]
        for drawn in ax.collections
    ]


def test_a_gap_of_a_few_rows_in_a_million_is_drawn_exactly():
    first_fold = [(bar[0], bar[2]) for (bar,) in bars(GapKFold(2, gap=3))[:3]]
    assert first_fold == [(500_003, 10**6), (0, 500_000), (500_000, 500_003)]


def test_shuffled_folds_take_few_bars_and_show_both_colours():
    training, test = bars(KFold(2, shuffle=True, random_state=0))[:2]
    assert len(training) == len(test) == 1
    assert training[0][1] < test[0][1]


def test_folds_too_large_to_keep_are_refused():
    folds = [(np.arange(10**6 - 1), np.array([10**6 - 1]))] * 1000
    with pytest.raises(ValueError, match="at most 500 folds"):
        bars(folds)
