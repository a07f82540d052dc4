"""The inverse questions: how many rows, or how little dependence, would meet a limit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sklearn_stability._checks import check_number
from sklearn_stability._format import format_bound
from sklearn_stability.certification import Request, issue
from sklearn_stability.mixing import MDependent, Mixing
from sklearn_stability.model_selection._certify import unwrap

_MOST_ROWS = 10**12
# Slowdowns are searched on a ladder of 256 steps to the doubling, from 2**-12 to 2**30.
_STEPS, _FASTEST, _SLOWEST = 256, -12, 30
_OPENINGS = {"certified": "", "indicative": "The bound itself is only indicative. "}


@dataclass(frozen=True)
class RowsProjection:
    """The answer of `rows_needed`. It is a projection, and no guarantee.

    Attributes
    ----------
    n_rows : int or None
        About how many rows in all would meet the limit: `current_rows` if it is met already, and
        None if not even 10¹² would do.
    projected_bound : float
        The bound at `n_rows`, or at 10¹² rows.
    limit, current_bound : float
    current_rows : int
    status : {"certified", "indicative"}
        That of the certificate that was projected.
    """

    n_rows: int | None
    projected_bound: float
    limit: float
    current_bound: float
    current_rows: int
    status: str

    def __str__(self) -> str:
        return _OPENINGS[self.status] + self._answer()

    def _answer(self) -> str:
        if self.n_rows == self.current_rows:
            return (
                f"No projection is needed: with {self.current_rows:,} rows the bound, "
                f"{format_bound(self.current_bound)}, already meets the limit of {self.limit:g}."
            )
        if self.n_rows is None:
            answer = (
                f"no number of rows would bring the bound to {self.limit:g}, as it levels off near "
                f"{self.projected_bound:.3g}"
            )
        else:
            answer = (
                f"about {self.n_rows:,} rows, against {self.current_rows:,} now, would bring the "
                f"bound to {self.limit:g}"
            )
        return (
            f"A projection, not a guarantee: if the model and its errors stay the same, {answer}."
        )


@dataclass(frozen=True)
class MixingMargin:
    """The answer of `slowest_mixing`.

    Attributes
    ----------
    slowdown : float or None
        The largest factor by which the declared rate may be slowed. It is below 1 if the declared
        rate fails, infinite if every rate passes, and None if no faster version passes.
    mixing : Mixing or None
        The declared rate, slowed by that factor.
    max_dependence : int or None
        The largest k for which ``MDependent(k)`` passes, for the rows as they are, already
        windowed. None if even independent rows fail.
    limit : float
    status : {"certified", "indicative"}
        That of the certificate under the declared rate.
    """

    slowdown: float | None
    mixing: Mixing | None
    max_dependence: int | None
    limit: float
    status: str

    def __str__(self) -> str:
        return _OPENINGS[self.status] + self._answer()

    def _answer(self) -> str:
        if self.max_dependence is None:
            return f"The bound would exceed {self.limit:g} even for independent rows."
        if self.slowdown == math.inf:
            return f"The bound stays within {self.limit:g} at any rate, so it tests nothing."
        text = (
            f"The bound stays within {self.limit:g} if rows more than {self.max_dependence:,} "
            "apart are independent"
        )
        if self.slowdown is None:
            return f"{text}."
        factor = math.floor(self.slowdown * 1000) / 1000
        return f"{text}, or if dependence lasts at most {factor:g} times as long as declared."


def rows_needed(
    estimator: Any, limit: float, delta: float, mixing: Mixing, **options: Any
) -> RowsProjection:
    """Project how many rows would bring the bound down to `limit`.

    The projection keeps the fitted model, its λ and its errors, and changes only the row count.
    A model refitted on more rows may do better or worse.

    Parameters
    ----------
    estimator, delta, mixing, **options
        As in `certify`.
    limit : float
        The largest acceptable bound.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_stability import CertifiedRegressor
    >>> from sklearn_stability.mixing import MDependent
    >>> X = np.random.default_rng(0).uniform(size=(1000, 1))
    >>> model = CertifiedRegressor(Ridge(alpha=0.01), y_range=(0, 1)).fit(X, X[:, 0])
    >>> rows_needed(model, 0.01, 0.05, MDependent(9)).n_rows > 1000
    True
    """
    limit = check_number(limit, "limit", above=0)
    request = _request(delta, mixing, options)
    evidence, deployment = unwrap(estimator, request.loss)
    rows, status = evidence.n_rows, issue(evidence, request, deployment).status

    def bound(n_rows: int) -> float:
        return issue(evidence, request, deployment, growth=n_rows / rows).value

    current, floor = bound(rows), bound(_MOST_ROWS)
    if current <= limit:
        return RowsProjection(rows, current, limit, current, rows, status)
    if floor > limit:
        return RowsProjection(None, floor, limit, current, rows, status)
    needed = _last(lambda n_rows: bound(n_rows) > limit, rows, _MOST_ROWS) + 1
    return RowsProjection(needed, bound(needed), limit, current, rows, status)


def slowest_mixing(
    estimator: Any, limit: float, delta: float, mixing: Mixing, **options: Any
) -> MixingMargin:
    """Find how slow the mixing may be before the bound exceeds `limit`.

    It tells you which rate you would have to defend. It does not tell you that the rate is true.

    Parameters
    ----------
    estimator, delta, mixing, **options
        As in `certify`.
    limit : float
        The largest acceptable bound.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_stability import CertifiedRegressor
    >>> from sklearn_stability.mixing import MDependent
    >>> X = np.random.default_rng(0).uniform(size=(1000, 1))
    >>> model = CertifiedRegressor(Ridge(alpha=0.01), y_range=(0, 1)).fit(X, X[:, 0])
    >>> slowest_mixing(model, 0.1, 0.05, MDependent(9)).slowdown > 1
    True
    """
    limit = check_number(limit, "limit", above=0)
    request = _request(delta, mixing, options)
    evidence, deployment = unwrap(estimator, request.loss)

    def passes(rate: Mixing) -> bool:
        return issue(evidence, replace(request, mixing=rate), deployment).value <= limit

    def slowed(step: int) -> Mixing:
        return mixing.slowed(2 ** (step / _STEPS))

    longest, status = None, issue(evidence, request, deployment).status
    if passes(MDependent(0)):
        longest = _last(lambda k: passes(MDependent(k)), 0, evidence.n_rows + 1)
    if passes(slowed(_SLOWEST * _STEPS)):
        return MixingMargin(math.inf, slowed(_SLOWEST * _STEPS), longest, limit, status)
    if not passes(slowed(_FASTEST * _STEPS)):
        return MixingMargin(None, None, longest, limit, status)
    start, end = (0, _SLOWEST * _STEPS) if passes(mixing) else (_FASTEST * _STEPS, 0)
    step = _last(lambda step: passes(slowed(step)), start, end)
    return MixingMargin(2 ** (step / _STEPS), slowed(step), longest, limit, status)


def _request(delta: float, mixing: Mixing, options: dict[str, Any]) -> Request:
    request = Request(delta, mixing, **options)
    if request.method == "leave_block_out":
        raise ValueError(
            "method='leave_block_out' would need new refits at every step of this search. Use "
            "method='stability', whose slack is nearly the same."
        )
    return request


def _last(holds: Callable[[int], bool], start: int, end: int) -> int:
    """Return an integer at which `holds` and after which it fails, given so at the two ends."""
    while end - start > 1:
        middle = (start + end) // 2
        start, end = (middle, end) if holds(middle) else (start, middle)
    return start
