"""The description of a kernel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn_stability._compat import stored


@stored
@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters.

    Parameters
    ----------
    function : str or callable
        A name known to `sklearn.metrics.pairwise_kernels`, "precomputed", a kernel from
        `sklearn.gaussian_process.kernels`, or any other callable.
    gamma : float, optional
        The scale of a named kernel. None means 1 / features, or 1 for "chi2".
    degree : float, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=0.0
        The constant of the polynomial and sigmoid kernels.
    params : mapping, optional
        Keyword arguments for a callable.
    row_wise : bool, default=False
        Whether a callable takes two rows and returns a number, rather than two matrices.
    offset : float, default=0.0
        Added to every entry. An offset of 1 is a penalised intercept.

    See Also
    --------
    Gram : A kernel bound to training rows.

    Examples
    --------
    >>> Kernel("rbf", gamma=0.5).name
    'rbf'
    """

    function: str | Callable[..., Any]
    gamma: float | None = None
    degree: float = 3
    coef0: float = 0.0
    params: Mapping[str, Any] | None = None
    row_wise: bool = False
    offset: float = 0.0

    @property
    def name(self) -> str | None:
        """The kernel's name, or None for a callable."""
        return self.function if isinstance(self.function, str) else None
