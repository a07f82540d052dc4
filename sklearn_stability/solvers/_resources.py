"""The memory and the workers that a fit may use."""

from dataclasses import dataclass

from sklearn_stability._compat import stored
from sklearn_stability._utils import check_number

#: In MiB. It holds one triangle of the kernel matrix up to about 31,000 rows.
DEFAULT_MEMORY_BUDGET = 4096.0
_FLOATS_PER_MIB = 2**17
#: Kernel entries that an exact fit may recompute on each pass, which takes some ten seconds.
_MAX_RECOMPUTED = 4e9


class MemoryBudgetError(MemoryError, ValueError):
    """No route fits in the memory budget. Raised before the memory is allocated.

    See Also
    --------
    Resources : What a fit may use.
    """


@stored
@dataclass(frozen=True)
class Resources:
    """What a fit may use.

    Parameters
    ----------
    memory_budget : float, optional
        MiB of working memory, on top of the data. None means 4096.
    n_jobs : int, optional
        joblib workers for the row chunks of a Nyström ridge fit.
    verbose : bool, default=False
        Whether to show progress on stderr.

    See Also
    --------
    MemoryBudgetError : No route fits in the memory budget.

    Examples
    --------
    >>> Resources(memory_budget=1).floats
    131072.0
    """

    memory_budget: float | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def __post_init__(self) -> None:
        if self.memory_budget is not None:
            check_number(self.memory_budget, "memory_budget", above=0, allow_infinite=True)

    @property
    def floats(self) -> float:
        """The budget, counted in float64 values."""
        return float(min(self.memory_budget or DEFAULT_MEMORY_BUDGET, 2.0**40)) * _FLOATS_PER_MIB

    def require(self, floats: float, job: str) -> None:
        """Raise `MemoryBudgetError` unless `floats` values fit in the budget.

        Parameters
        ----------
        floats : float
            The number of float64 values that are needed.
        job : str
            What they are needed for, for the error message.
        """
        if floats > self.floats:
            raise MemoryBudgetError(
                f"{job} needs about {floats / _FLOATS_PER_MIB:,.1f} MiB, but memory_budget is "
                f"{self.floats / _FLOATS_PER_MIB:g} MiB. Set n_components to fit a Nyström model "
                "with fewer centres, or raise memory_budget."
            )

    def require_exact(self, n_rows: int) -> None:
        """Refuse an exact fit that would spend hours recomputing what the budget cannot hold.

        Parameters
        ----------
        n_rows : int
            The number of training rows.
        """
        self.require(n_rows**2 / 2 - _MAX_RECOMPUTED, f"A timely exact fit of {n_rows:,} rows")
