"""One pass of the kernel perceptron, in blocks of rows."""

import numpy as np

from sklearn_stability._utils import FloatArray, spans
from sklearn_stability.kernels import Gram

#: A score this small beside the sum of its terms' sizes counts as zero. Otherwise rounding, which
#: depends on how the rows were cut into pieces, would decide what happens at an exact tie.
TIE = 2.0**-36
_BLOCK_ROWS, _BLOCK_COLUMNS = 256, 2048


def perceptron_pass(gram: Gram, signs: FloatArray, coef: FloatArray) -> int:
    """Visit the last ``len(signs)`` rows in order, update `coef` in place, and count mistakes."""
    first, mistakes = gram.n_rows - len(signs), 0
    for rows in spans(gram.n_rows, _BLOCK_ROWS, start=first):
        labels = signs[rows.start - first : rows.stop - first]
        scores, sizes = _scores(gram, rows, coef)
        within = gram.block(rows, rows)
        row = 0
        while (wrong := np.flatnonzero(labels[row:] * scores[row:] <= TIE * sizes[row:])).size:
            row += int(wrong[0])
            coef[rows.start + row] += labels[row]
            scores += labels[row] * within[:, row]
            sizes += np.abs(within[:, row])
            mistakes += 1
            row += 1
        if not np.isfinite(sizes).all():
            raise ValueError("The perceptron's scores overflowed. Scale the features of X.")
    return mistakes


def _scores(gram: Gram, rows: slice, coef: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return Σ coef·K and Σ |coef·K| at each of the rows."""
    scores, sizes = np.zeros((2, rows.stop - rows.start))
    support = np.flatnonzero(coef)
    for span in spans(len(support), _BLOCK_COLUMNS):
        block, weights = gram.block(rows, support[span]), coef[support[span]]
        scores += block @ weights
        sizes += np.abs(block, out=block) @ np.abs(weights)
    return scores, sizes
