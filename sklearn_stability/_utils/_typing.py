"""Array aliases shared by every layer."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
#: A dense array, a SciPy sparse matrix or a dataframe; SciPy and scikit-learn ship no types.
Matrix: TypeAlias = Any
