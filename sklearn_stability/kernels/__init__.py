"""Kernels, and their matrices evaluated in bounded memory."""

from sklearn_stability.kernels._axes import PrincipalAxes, check_semidefinite
from sklearn_stability.kernels._expansion import Expansion
from sklearn_stability.kernels._formulas import EPS, dense
from sklearn_stability.kernels._gram import Gram
from sklearn_stability.kernels._kernel import Kernel
from sklearn_stability.kernels._limits import KernelLimits, kernel_limits
from sklearn_stability.kernels._tiling import TILE

__all__ = ["Gram", "Kernel"]
