"""Kernels, and their matrices evaluated in bounded memory."""

from sklearn_stability.kernels._gram import Gram
from sklearn_stability.kernels._kernel import Kernel

__all__ = ["Gram", "Kernel"]
