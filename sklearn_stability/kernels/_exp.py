"""exp() of a large array by table look-up.

Without AVX-512, NumPy's float64 exp() works on one value at a time. The nine vector operations here
take about half as long, at a relative error below 8·2⁻⁵².
"""

import re
from functools import cache

import numpy as np

from sklearn_stability._utils import FloatArray

#: The table covers exponents from −LIMIT to 0.
LIMIT = 256
_STEPS = 2048
# Floats of this size are 1/_STEPS apart, so adding it rounds, and the low bits count the steps.
_ROUNDER = 1.5 * 2.0**52 / _STEPS
_ROUNDER_BITS = np.float64(_ROUNDER).view(np.int64)


@cache
def is_worthwhile() -> bool:
    """Tell whether NumPy lacks a vectorised exp() on this processor. NumPy 1 does not say."""
    introspect = getattr(np.lib, "introspect", None)
    loops = str(introspect.opt_func_info("^exp$", "float64")) if introspect else ""
    return not re.search(r"'current': '(AVX512|X86_V4)", loops)


@cache
def _table() -> FloatArray:
    table = np.arange(0, -LIMIT - 1, -1 / _STEPS, dtype=np.float64)
    np.exp(table, out=table)
    table /= 6
    return table


def exp_in_place(t: FloatArray, scratch: FloatArray, steps: FloatArray) -> None:
    """Overwrite `t`, which lies in [−LIMIT, 0], with exp(t). The other arrays are work space.

    With t = r − k and k in the table, exp(t) = exp(−k)·(w³ + 3w + 2)/6 for w = 1 + r. That is
    Taylor's cubic, and |r| ≤ 2⁻¹² puts its remainder below 2⁻⁵².
    """
    index = steps.view(np.int64)
    np.subtract(_ROUNDER, t, out=scratch)
    np.subtract(scratch.view(np.int64), _ROUNDER_BITS, out=index)
    scratch -= _ROUNDER - 1
    scratch += t
    np.square(scratch, out=t)
    t += 3
    t *= scratch
    t += 2
    t *= _table().take(index, out=scratch, mode="clip")
