"""Coefficients that are a function of a matrix power, at many lags at once."""

from collections.abc import Callable

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray

# Coefficients never rise, so one that has fallen this far is a safe value for all longer lags.
_NEGLIGIBLE = 1e-60
_LONGEST_RUN = 128
# Large matrices go in shorter runs, which bounds the memory and ends the work once they have faded.
_FLOATS_IN_A_RUN = 2**20


def coefficients_of_powers(
    matrix: FloatArray, exponents: IntArray, measure: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """Return `measure` of ``matrix ** exponent`` for each positive exponent.

    `measure` maps a stack of matrices to one value each, which must not rise with the exponent.
    """
    wanted, position = np.unique(exponents, return_inverse=True)
    values = np.empty(wanted.shape)
    steps = np.diff(wanted, prepend=0)
    power = np.eye(len(matrix))
    longest_run = min(max(_FLOATS_IN_A_RUN // matrix.size, 1), _LONGEST_RUN)
    done, step, stride = 0, 1, matrix
    while done < len(wanted):
        # A run of equal steps is one batched product, which keeps long tables quick.
        run = steps[done : done + longest_run]
        length = int(np.cumprod(run == run[0]).sum())
        if run[0] != step:
            step = int(run[0])
            stride = np.linalg.matrix_power(matrix, step)
        stack = power @ _first_powers(stride, length)
        values[done : done + length] = measure(stack)
        power = stack[-1]
        done += length
        if values[done - 1] < _NEGLIGIBLE:
            values[done:] = values[done - 1]
            break
    if matrix.any():
        values = np.maximum(values, _NEGLIGIBLE)  # underflow is not independence
    # Where rounding makes a later value the larger, it is the earlier one that gives way.
    return np.maximum.accumulate(values[::-1])[::-1][position]


def _first_powers(matrix: FloatArray, count: int) -> FloatArray:
    stack = matrix[np.newaxis]
    while len(stack) < count:
        stack = np.concatenate([stack, stack[: count - len(stack)] @ stack[-1]])
    return stack
