"""What error can be promised for the next window?"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, format_bound, format_confidence
from sklearn_stability.bounds import WindowLimits, window_limits, windows_needed
from sklearn_stability.records._answer import Answer, share_of


@stored
@dataclass(frozen=True, repr=False)
class ErrorLimit(Answer):
    """The result of `TrackRecord.error_limit`.

    If the errors are stationary, the next window's error passes `value` with probability at most
    `delta`. Whatever they do, any N consecutive limits have fewer than
    ``delta * N + 6 + n_unscored`` breaches.

    Attributes
    ----------
    value : float
        The limit for the window from `start` up to `end`. It is infinite if there are too few
        windows, or after too many breaches; the text then says which.
    start, end : timestamp or number
        The window's first time, and the first time after it.
    has_begun : bool
        Whether some errors of that window are already known. The limit is for the whole window.
    error_so_far : float or None
        The error in the part of that window that is already observed, if there is one.
    history : dict of ndarray
        For each past window, its "start", its "error", its "limit" (NaN before the first), and
        whether it was a "breach". It can be passed to a dataframe's constructor.
    n_windows : int
        How many past windows had a limit.
    n_breaches, n_infinite : int
        How many of those limits were breached, and how many were infinite.
    delta : float
        The share of windows that may breach, after any sharing among series or horizons.
    dependence, n_unscored : int
        How many windows the errors' dependence spans, and how many earlier windows still lack their
        actuals when a limit is set.
    forecast : str
        The name of the forecast.
    loss_label : str
        The name of the loss in a sentence, such as "mean absolute error".
    has_dates : bool
        Whether the record's times are timestamps, rather than numbers.
    assumptions : tuple of Assumption
        What the result rests on.
    window : str
        The length of each window, in words.
    n_results : int
        How many results share the `delta` that was asked for.
    shorter_window : int or None
        If there are too few windows, a length in steps that would give enough.
    starts : tuple of float
        The start of each scored window and of the next, as microseconds in UTC or as the numbers
        given.
    end_tick : float
        The end of the next window, in the same form as `starts`.
    scores : tuple of float
        The error of each scored window.

    See Also
    --------
    TrackRecord.error_limit : Give a limit for the error that will be observed in the next window.
    """

    _format = "error limit"
    _figures = ("value", "n_windows", "n_breaches")

    window: str
    dependence: int
    n_unscored: int
    error_so_far: float | None
    #: For advice: how many results share the caller's delta, and a window that would do, in steps.
    n_results: int
    shorter_window: int | None
    #: The start of each scored window and of the next, and the end of the next.
    starts: Any
    end_tick: float
    scores: Any

    @cached_property
    def _found(self) -> WindowLimits:
        options = {"dependence": self.dependence, "unscored": self.n_unscored}
        # A limit never reads the scores that are missing when it is set.
        scores = [*self.scores, *[0.0] * self.n_unscored]
        return window_limits(scores, self.delta, **options)

    @property
    def _limits(self) -> FloatArray:
        return self._found.limits

    @property
    def value(self) -> float:
        return math.inf if np.isnan(self._limits[-1]) else float(self._limits[-1])

    @property
    def has_begun(self) -> bool:
        return self.error_so_far is not None

    @property
    def start(self) -> Any:
        return self._times(self.starts)[-1]

    @property
    def end(self) -> Any:
        return self._times([self.end_tick])[0]

    @property
    def history(self) -> dict[str, NDArray[Any]]:
        errors, limits = np.array(self.scores, dtype=float), self._limits[: len(self.scores)].copy()
        starts = self._times(self.starts)[:-1]
        return {"start": starts, "error": errors, "limit": limits, "breach": errors > limits}

    @property
    def n_windows(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.history["limit"])))

    @property
    def n_breaches(self) -> int:
        return int(np.count_nonzero(self.history["breach"]))

    @property
    def n_infinite(self) -> int:
        return int(np.count_nonzero(np.isinf(self.history["limit"])))

    def _sentence(self) -> str:
        if np.isnan(self._limits[-1]):
            return self._what_is_within_reach()
        past = f"{self.n_breaches:,} of {self.n_windows:,} earlier limits were breached"
        past += f", and {self.n_infinite:,} were infinite" * bool(self.n_infinite)
        past = past if self.n_windows else "this is the first limit"
        span = f"in the window from {self._label(self.starts[-1])} up to "
        span += self._label(self.end_tick)
        if self.value == math.inf:
            cause = "recent windows breached their limits too often"
            if math.isinf(self._found.order_statistics[-1]):
                cause = "too many earlier windows have no actuals, or an infinite error"
            return (
                f"No finite limit can be given for {self.forecast!r} {span}, because {cause} "
                f"({past})."
            )
        if self.error_so_far is not None:
            span += (
                f", counting the part that is already observed ({self.error_so_far:.4g} so far),"
            )
        return (
            f"With {format_confidence(self.delta)} confidence, the {self.loss_label} of "
            f"{self.forecast!r} {span} will be at most {format_bound(self.value)}"
            f"{self._provided()} ({past})."
        )

    def _what_is_within_reach(self) -> str:
        have, options = len(self.scores), (self.dependence, self.n_unscored)
        ways = [
            f"delta={delta:g}"
            for delta in (n / 1000 for n in (*range(1, 10), *range(10, 501, 10)))
            if windows_needed(share_of(delta, self.n_results), *options) <= have
        ][:1]
        if self.shorter_window:
            ways.append(f"window={self.shorter_window} (in steps of the target)")
        asked = f"delta={self.delta * self.n_results:.4g}"
        asked += f", shared among {self.n_results:,} results," * (self.n_results > 1)
        return (
            f"No limit can be given yet: {asked} takes {windows_needed(self.delta, *options):,} "
            f"complete windows of {self.window}, and the record has {have:,}"
            f"{'; it has enough for ' + ', or for '.join(ways) if ways else ''}."
        )
