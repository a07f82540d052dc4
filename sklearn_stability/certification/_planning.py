"""The inverse questions: how many rows, or how little dependence, would meet a limit."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn_stability._compat import stored
from sklearn_stability._utils import check_number, format_bound, printable_repr
from sklearn_stability.certification._methods._dependence import fold_advice
from sklearn_stability.certification._request import Request
from sklearn_stability.certification._sensitivity import without_refits
from sklearn_stability.certification._wrappers._unwrap import unwrap
from sklearn_stability.mixing import MDependent, Mixing, PanelMixing, split_panel, split_windows
from sklearn_stability.timeseries import rate_in_steps

_MOST_ROWS = 10**12
# Slowdowns are searched on a ladder of 256 steps to the doubling, from 2**-12 to 2**30.
_STEPS, _FASTEST, _SLOWEST = 256, -12, 30
_OPENINGS = {"certified": "", "indicative": "The bound itself is only indicative. "}


@stored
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
    limit : float
        The largest acceptable bound.
    current_bound : float
        The bound with the rows that the model has now.
    current_rows : int
        The number of rows that the model has now.
    status : {"certified", "indicative"}
        The status of the certificate that was projected.
    advice : str
        If the limit is missed and the test folds are too short for the dependence, what to do
        before getting more rows. Otherwise it is empty.

    See Also
    --------
    rows_needed : Project how many rows would bring the bound down to `limit`.
    """

    n_rows: int | None
    projected_bound: float
    limit: float
    current_bound: float
    current_rows: int
    status: str
    advice: str = ""

    def __str__(self) -> str:
        return _OPENINGS[self.status] + f"{self.advice} {self._answer()}".lstrip()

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
        kept = (
            "the model, its errors and the number of folds"
            if self.advice
            else "the model and its errors"
        )
        return f"A projection, not a guarantee: if {kept} stay the same, {answer}."


@stored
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
        windowed. It is never below `overlap`, and None if even that fails.
    limit : float
        The largest acceptable bound.
    status : {"certified", "indicative"}
        The status of the certificate under the declared rate.
    overlap : int
        Rows up to this far apart share values through their lags, so they cannot be independent.
        It is read from a windowed rate, and from the names that `make_lagged` gives its columns.
        It is 0 if even independent rows fail.
    in_steps : bool
        Whether `max_dependence` and `overlap` count the time steps of several series, rather than
        rows.

    See Also
    --------
    slowest_mixing : Find how slow the mixing may be before the bound exceeds `limit`.
    """

    slowdown: float | None
    mixing: Mixing | None
    max_dependence: int | None
    limit: float
    status: str
    overlap: int = 0
    #: Whether distances count the time steps of a panel, rather than rows.
    in_steps: bool = False

    def __str__(self) -> str:
        return _OPENINGS[self.status] + self._answer()

    def __repr__(self) -> str:
        return printable_repr(self)

    def _answer(self) -> str:
        apart = "time steps apart" if self.in_steps else "apart"
        if self.max_dependence is None and self.overlap:
            return (
                f"These lags make it impossible to stay within {self.limit:g}: rows up to "
                f"{self.overlap:,} {apart} share values, and the bound would be higher even if the "
                "series itself were independent."
            )
        if self.max_dependence is None:
            return f"The bound would exceed {self.limit:g} even for independent rows."
        if self.slowdown == math.inf:
            return f"The bound stays within {self.limit:g} at any rate, so it tests nothing."
        text = (
            f"The bound stays within {self.limit:g} if rows more than {self.max_dependence:,} "
            f"{apart} are independent"
        )
        if self.slowdown is None:
            return f"{text}."
        factor = math.floor(self.slowdown * 1000) / 1000 or math.floor(self.slowdown * 1e6) / 1e6
        return f"{text}, or if dependence lasts at most {factor:g} times as long as declared."


def rows_needed(
    estimator: Any, limit: float, delta: float, mixing: Mixing, **options: Any
) -> RowsProjection:
    """Project how many rows would bring the bound down to `limit`.

    The projection keeps the fitted model, its λ, its errors and its number of folds, and changes
    only the row count. A model refitted on more rows may do better or worse.

    Parameters
    ----------
    estimator : fitted estimator
        A certified estimator, alone or inside pipelines, target transforms and searches.
    limit : float
        The largest acceptable bound.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    **options : dict
        Further arguments of `certify`: `loss`, `method`, `window` and `n_candidates`.

    See Also
    --------
    slowest_mixing : Find how slow the mixing may be before the bound exceeds `limit`.
    bound_floor : Return the bound that a forecaster who is never wrong would get.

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
    model = unwrap(estimator, request.loss)
    mixing = rate_in_steps(mixing, model.clock)
    certificate = model.certificate(request)
    rows, status = model.evidence.n_rows, certificate.status

    def bound(n_rows: int) -> float:
        return model.certificate(request, growth=n_rows / rows).value

    current, floor = bound(rows), bound(_MOST_ROWS)
    if current <= limit:
        return RowsProjection(rows, current, limit, current, rows, status)
    if floor > limit:
        return RowsProjection(None, floor, limit, current, rows, status)
    needed = _last(lambda n_rows: bound(n_rows) > limit, rows, _MOST_ROWS) + 1
    advice = fold_advice(certificate, mixing)
    return RowsProjection(needed, bound(needed), limit, current, rows, status, advice)


def slowest_mixing(
    estimator: Any, limit: float, delta: float, mixing: Mixing, **options: Any
) -> MixingMargin:
    """Find how slow the mixing may be before the bound exceeds `limit`.

    It tells you which rate you would have to defend. It does not tell you that the rate is true.

    Parameters
    ----------
    estimator : fitted estimator
        A certified estimator, alone or inside pipelines, target transforms and searches.
    limit : float
        The largest acceptable bound.
    delta : float
        The probability that the bound may fail, between 0 and 1.
    mixing : Mixing
        The declared mixing rate: how dependent the rows may be. Independence must be declared too,
        as ``IID()``.
    **options : dict
        Further arguments of `certify`: `loss`, `method`, `window` and `n_candidates`.

    See Also
    --------
    rows_needed : Project how many rows would bring the bound down to `limit`.
    Mixing.slowed : Return a rate whose dependence lasts `factor` times as long.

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
    model = unwrap(estimator, request.loss)
    declared = rate_in_steps(mixing, model.clock)
    mixing, n_series = split_panel(declared)  # the answer is in time steps, as the question was
    margin = partial(MixingMargin, in_steps=n_series > 1)

    def passes(rate: Mixing) -> bool:
        rate = rate if rate.period == mixing.period else rate.periodic(mixing.period)
        rate = replace(declared, base=rate) if isinstance(declared, PanelMixing) else rate
        return model.certificate(replace(request, mixing=rate)).value <= limit

    def slowed(step: int) -> Mixing:
        return mixing.slowed(2 ** (step / _STEPS))

    def answer(factor: float, step: int) -> MixingMargin:
        rate = declared.slowed(2 ** (step / _STEPS))
        return margin(factor, rate, longest, limit, status, overlap)

    overlap = max(split_windows(mixing)[1], _longest_named_lag(model.whole))
    status = model.certificate(request).status
    if not passes(MDependent(overlap)):
        lags_to_blame = overlap > 0 and passes(MDependent(0))
        return margin(None, None, None, limit, status, overlap if lags_to_blame else 0)
    longest = _last(lambda k: passes(MDependent(k)), overlap, model.evidence.n_rows + 1)
    if passes(slowed(_SLOWEST * _STEPS)):
        return answer(math.inf, _SLOWEST * _STEPS)
    if passes(slowed(_FASTEST * _STEPS)):
        start, end = (0, _SLOWEST * _STEPS) if passes(mixing) else (_FASTEST * _STEPS, 0)
        step = _last(lambda step: passes(slowed(step)), start, end)
        # No faster series makes rows that share values any less dependent.
        if slowed(step).beta(overlap) >= mixing.beta(overlap):
            return answer(2 ** (step / _STEPS), step)
    return margin(None, None, longest, limit, status, overlap)


def _request(delta: float, mixing: Mixing, options: dict[str, Any]) -> Request:
    request = Request(delta, mixing, **options)
    if (stand_in := without_refits(options).get("method", "best")) != request.method:
        raise ValueError(
            f"method={request.method!r} would need new refits at every step of this search. Use "
            f"method={stand_in!r}, whose slack is nearly the same."
        )
    return request


def _last(holds: Callable[[int], bool], start: int, end: int) -> int:
    """Bisect for the last integer at which `holds`, which is true at `start` and false at `end`."""
    while end - start > 1:
        middle = (start + end) // 2
        start, end = (middle, end) if holds(middle) else (start, middle)
    return start


def _longest_named_lag(estimator: Any) -> int:
    """Return the longest lag among the features that `make_lagged` named, or 0."""
    names = getattr(estimator, "feature_names_in_", ())
    matches = (re.search(r"_lag([1-9]\d*)$", str(name)) for name in names)
    return max((int(match[1]) for match in matches if match), default=0)
