"""What is to be certified: the user's arguments, and what surrounds the estimator."""

import copy
from dataclasses import InitVar, dataclass, field, replace
from typing import Any

from sklearn_stability._compat import stored
from sklearn_stability._utils import (
    check_count,
    check_delta,
    check_horizon,
    check_option,
    check_span,
)
from sklearn_stability.certificate import (
    Assumption,
)
from sklearn_stability.certification._methods._registry import (
    METHODS,
)
from sklearn_stability.losses import Loss, make_loss
from sklearn_stability.mixing import Mixing, check_mixing
from sklearn_stability.timeseries import (
    Clock,
    count_steps,
    rate_in_steps,
)


@stored
@dataclass(frozen=True)
class Request:
    """The arguments of `certificate`, checked.

    Parameters
    ----------
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    loss : str, Loss or None
        The loss that the user asked for. None stands for the model's default.
    method : str
        The name of a method, such as "transfer".
    horizon : int, optional
        The earlier name of `window`.
    n_candidates : int, default=1
        How many models you chose this one from yourself, on the same rows. Searches inside the
        estimator are counted automatically.
    window : int or duration, optional
        Bound the expected mean loss over this many next rows. A duration such as "30D" needs a time
        index. By default the bound is on the long-run expected loss.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """

    delta: float
    mixing: Mixing
    loss: str | Loss | None = None
    method: str = "best"
    #: The span of next rows, as a count or a duration. Users give it as `window` or `horizon`.
    horizon: Any = None
    n_candidates: int = 1
    window: InitVar[Any] = None
    #: The duration that `horizon` was before `in_steps` counted it, or empty.
    _duration: str = field(default="", init=False, repr=False)

    def __post_init__(self, window: Any) -> None:
        if window is not None and self.horizon is not None:
            raise ValueError("horizon is the earlier name of window. Pass only window.")
        object.__setattr__(self, "delta", check_delta(self.delta))
        object.__setattr__(self, "n_candidates", check_count(self.n_candidates, "n_candidates"))
        check_mixing(self.mixing)
        check_option(self.method, "method", ["best", *(method.name for method in METHODS)])
        if self.loss is not None:
            make_loss(self.loss)
        if window is not None:
            object.__setattr__(self, "horizon", check_span(window, "window"))
        if isinstance(self.horizon, str):
            check_span(self.horizon, "horizon")
        elif self.horizon is not None:
            object.__setattr__(self, "horizon", check_horizon(self.horizon))

    def in_steps(self, clock: Clock | None) -> "Request":
        """Return the same request with its durations counted in the clock's steps.

        Parameters
        ----------
        clock : Clock or None
            The times of the rows, if there are any.
        """
        request = copy.copy(self)  # checking again would warn again
        object.__setattr__(request, "mixing", rate_in_steps(self.mixing, clock))
        if isinstance(self.horizon, str):
            object.__setattr__(request, "horizon", count_steps(self.horizon, "window", clock))
            object.__setattr__(request, "_duration", self.horizon)
        return request


@dataclass(frozen=True)
class Deployment:
    """What surrounds a certified estimator: searches, target transforms and upstream steps.

    Parameters
    ----------
    n_candidates : int
        The number of candidates that the model was picked from.
    n_kernels : int
        How many of the candidates differ in kernel, features or certified cost.
    target_scale : tuple of float
        The factor from the estimator's target to the user's: one value, or one per output.
    target_shift : tuple of float
        What is added after that factor: one value, or one per output.
    assumptions : tuple of Assumption
        What the surrounding steps add to the certificate's assumptions.
    early_rows : int
        How many of the first rows the steps before the estimator were fitted on.
    clock : Clock or None
        The times of the rows, if there are any.
    cycles : tuple of str
        For each step that reads the rows' dates, after how long its output repeats.
    skips_rows : bool
        Whether a step saw an index of row numbers with some missing.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    """

    #: The size of the whole grid that it was picked from.
    n_candidates: int = 1
    #: How many of those differ in kernel, features or certified cost.
    n_kernels: int = 1
    #: The user's target is the estimator's times this, plus the shift. Each has one value, or one
    #: for each output.
    target_scale: tuple[float, ...] = (1.0,)
    target_shift: tuple[float, ...] = (0.0,)
    assumptions: tuple[Assumption, ...] = ()
    #: How many of the first rows the steps before it were fitted on.
    early_rows: int = 0
    #: The rows' times, if a step saw them.
    clock: Clock | None = None
    cycles: tuple[str, ...] = ()
    skips_rows: bool = False

    def searched(self, n_candidates: int, n_kernels: int) -> "Deployment":
        """Return this deployment inside one more search.

        Parameters
        ----------
        n_candidates : int
            The number of candidates that the model was picked from.
        n_kernels : int
            How many of the candidates differ in kernel, features or certified cost.
        """
        return replace(
            self,
            n_candidates=self.n_candidates * n_candidates,
            n_kernels=self.n_kernels * n_kernels,
        )
