"""Predict some real test rows again, without the rest, and see whether the predictions change.

A certificate is about a function of one row. A model that looks at other rows of its batch, keeps
state between calls, or shares state between folds, is no such function.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    Matrix,
    numeric_columns,
    spread_rows,
    take_rows,
)
from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._calendar_use import MOST_ROWS, find_cycle
from sklearn_stability.certification._wrappers._trends import trend_assumptions

#: Predicts the rows at some positions with one fold's model.
Predictor = Callable[[int, IntArray], Any]

_SHARE_OF_ROWS = 1 / 64
_FEWEST_ROWS, _FEWEST_FOR_CUSTOM_CODE = 16, 64
# Of the predictions' spread. Rounding differs with the size of a batch, most of all in float32.
_TOLERANCE = 1e-4

_PASSED = Assumption(
    "no_look_ahead",
    DECLARED,
    "Each prediction uses only its own row. A sample of the test rows was predicted again without "
    "the other rows, and the predictions were the same.",
)


@dataclass(frozen=True, eq=False)
class Recheck:
    """The outcome, and every fold's predictions for a sample of the last test block."""

    assumption: Assumption
    late_rows: IntArray
    #: Empty if some model could not predict those rows.
    late_predictions: list[NDArray[Any]]


def recheck(
    predict: Predictor,
    X: Matrix,
    tests: Sequence[IntArray],
    predictions: Sequence[Any],
    *,
    has_custom_code: bool,
) -> Recheck:
    """Call each fold's model once more, the last also on single rows, and custom code on more."""
    recorded = [np.asarray(part) for part in predictions]
    names, table = numeric_columns(X) if has_custom_code else ([], None)
    numbers = table if names else None
    fewest = _FEWEST_FOR_CUSTOM_CODE if has_custom_code else _FEWEST_ROWS
    has_hole = None if numbers is None else np.asarray(np.isnan(numbers).any(axis=1))
    samples = [_sample(test, fewest, has_hole) for test in tests]
    late_rows, late = samples[-1], []
    allowed = _allowed_change(np.concatenate(recorded))

    def compare(fold: int, rows: IntArray, again: NDArray[Any] | Exception) -> str:
        if isinstance(again, Exception):
            reason = f"{type(again).__name__}: {str(again)[:120]}"
            return f"the model failed on {len(rows):,} of them ({reason})"
        before = recorded[fold][np.searchsorted(tests[fold], rows)]
        changed = _changed(again.reshape(before.shape), before, allowed)
        return f"the prediction for row {rows[changed.argmax()]:,} changed" if changed.any() else ""

    problems = []
    for fold, rows in enumerate(samples):
        batch = np.union1d(rows, late_rows)
        again = _attempt(predict, fold, batch)
        if isinstance(again, Exception):  # later rows may hold a category that it never saw
            again = _attempt(predict, fold, rows)
        else:
            late.append(again[np.searchsorted(batch, late_rows)])
            again = again[np.searchsorted(batch, rows)]
        problems.append(compare(fold, rows, again))
    if not any(problems):
        last = len(tests) - 1
        batches = _unusual_batches(tests[last], recorded[last], numbers)
        trials = [(last, rows) for rows in (batches if has_custom_code else batches[:2])]
        for fold, rows in trials + _emptiest_rows(tests, numbers):
            again = _attempt(predict, fold, rows)
            if isinstance(again, Exception) and len(rows) == 1:  # as when a step squeezes its input
                rows = rows.repeat(2)
                again = _attempt(predict, fold, rows)
            problems.append(compare(fold, rows, again))

    if problem := next(filter(None, problems), ""):
        return Recheck(_failed(problem), late_rows, [])
    return Recheck(_PASSED, late_rows, late if len(late) == len(tests) else [])


class LaterRows:
    """Predicts a sample of each fold's test rows with their dates or their trends moved on."""

    def __init__(
        self,
        predict: Callable[[int, Matrix], Any],
        X: Matrix,
        tests: Sequence[IntArray],
        predictions: Sequence[Any],
    ) -> None:
        self._predict, self._X, self._tests, self._predictions = predict, X, tests, predictions

    def cycle(self) -> str:
        """Return after how long whatever the last fold's model reads from the dates repeats."""
        last = len(self._tests) - 1
        return find_cycle(take_rows(self._X, self._rows(last)), partial(self._agrees, last))

    def trends(self) -> Iterator[Assumption]:
        """Yield an assumption if some fold's model reads a column that has a trend."""
        folds = range(len(self._tests))
        return trend_assumptions(
            self._X, lambda further: not all(self._agrees(k, further(self._rows(k))) for k in folds)
        )

    def _rows(self, fold: int) -> IntArray:
        return self._tests[fold][spread_rows(len(self._tests[fold]), MOST_ROWS)]

    def _agrees(self, fold: int, moved: Matrix) -> bool:
        recorded = np.asarray(self._predictions[fold])
        places = spread_rows(len(recorded), MOST_ROWS)
        again, before = (
            _attempt(lambda *_: self._predict(fold, moved), fold, places),
            recorded[places],
        )
        if isinstance(again, Exception):
            return False
        return not _changed(again.reshape(before.shape), before, _allowed_change(recorded)).any()


def _failed(problem: str) -> Assumption:
    return Assumption(
        "no_look_ahead",
        FROM_DATA,
        f"When some test rows were predicted again without the other rows, {problem}. So the model "
        "looks at other rows, which may be later ones, or does not give the same answer twice.",
        "Make each step act on one row at a time, and build lags and rolling features from past "
        "values before the fit, for example with make_lagged. The declared rate must then be "
        "windowed by the longest of them.",
    )


def _sample(test: IntArray, fewest: int, has_hole: NDArray[np.bool_] | None) -> IntArray:
    """Return scattered rows, and some with missing values, which a step may fill from others."""
    count = min(max(int(len(test) * _SHARE_OF_ROWS), fewest), -(-len(test) // 4))
    rows = test[spread_rows(len(test), count)]
    if has_hole is None:
        return rows
    holed = test[has_hole[test]]
    return np.union1d(rows, holed[spread_rows(len(holed), min(count, _FEWEST_ROWS))])


def _unusual_batches(
    test: IntArray, predictions: NDArray[Any], numbers: FloatArray | None
) -> list[IntArray]:
    """Return the rows of the lowest, highest and median prediction singly, then the outliers.

    A step that scales by its batch turns every single row into the same one, so it cannot
    reproduce both of the first two.
    """
    places = [0, len(test) - 1, len(test) // 2]
    order = np.argpartition(predictions.reshape(len(test), -1)[:, 0], places)
    batches = [test[order[[place]]] for place in places]
    if numbers is not None and numbers.size:
        columns = [numbers[test, column] for column in spread_rows(numbers.shape[1], 8)]
        extremes = [(np.fmin(c, np.inf).argmin(), np.fmax(c, -np.inf).argmax()) for c in columns]
        batches.append(test[np.unique(extremes)])
    return batches


def _emptiest_rows(
    tests: Sequence[IntArray], numbers: FloatArray | None
) -> list[tuple[int, IntArray]]:
    """Return each fold's row with the most missing values, which a step may fill from others."""
    if numbers is None:
        return []
    holes = np.isnan(numbers).sum(axis=1)
    emptiest = [test[[holes[test].argmax()]] for test in tests]
    return [(fold, row) for fold, row in enumerate(emptiest) if holes[row].any()]


def _attempt(predict: Predictor, fold: int, rows: IntArray) -> NDArray[Any] | Exception:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the first prediction has given them already
            return np.asarray(predict(fold, rows)).reshape(len(rows), -1)
    except Exception as error:  # a user's model may fail in any way
        return error


def _allowed_change(predictions: NDArray[Any]) -> float | None:
    """Return the change that rounding may explain, or None for labels."""
    if predictions.dtype.kind != "f":
        return None
    sample = predictions[spread_rows(len(predictions), 1000)]
    finite = sample[np.isfinite(sample)]
    if not finite.size:
        return 0.0
    # Quantiles, so that one wild prediction cannot widen the tolerance for all.
    low, high = np.quantile(finite, [0.05, 0.95]).tolist()
    rounding = 64 * float(np.finfo(finite.dtype).eps) * max(abs(low), abs(high))
    return float(_TOLERANCE * (high - low) + rounding)


def _changed(again: NDArray[Any], before: NDArray[Any], allowed: float | None) -> NDArray[np.bool_]:
    if allowed is None:
        same = again == before
    else:
        same = np.isclose(again, before, rtol=64 * np.finfo(np.float64).eps, atol=allowed)
    return np.asarray(~same.reshape(len(before), -1).all(axis=1))
