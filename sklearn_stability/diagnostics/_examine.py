"""Run the three tests on one series, and put their outcomes into words."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.bounds import integer_grid
from sklearn_stability.certificate import Certificate
from sklearn_stability.diagnostics._cells import Cells
from sklearn_stability.diagnostics._events import Event, find_events, without_short_cycle
from sklearn_stability.diagnostics._findings import (
    CONSTANT,
    NOT_REFUTED,
    NOT_TESTED,
    REFUTED,
    REPEATING,
    Finding,
)
from sklearn_stability.diagnostics._periods import whole_period
from sklearn_stability.diagnostics._statistics import Cycle, find_cycle, find_dependence, find_shift
from sklearn_stability.diagnostics._variance import (
    MOST_ABSORBED,
    absorbed_share,
    variance_inflation,
)
from sklearn_stability.mixing import Mixing, split_panel
from sklearn_stability.timeseries import Clock, phases_of

_N_BLOCKS = 40
_NOTHING_LEFT = 1e-20
# How often a period must fit into the rows to be suggested, and to be suggested for a weaker cycle.
_FEWEST_ROUNDS, _AMPLE_ROUNDS = 3, 8


@dataclass(frozen=True, eq=False)
class Examination:
    """One series under test."""

    subject: str
    #: A column for each output.
    values: NDArray[Any]
    labels: bool
    fold_ends: IntArray
    clock: Clock
    mixing: Mixing
    level: float
    #: How many series share `level`.
    n_subjects: int = 1
    certificate: Certificate | None = None

    def findings(self) -> tuple[Finding, ...]:
        """Return the outcome of each test."""
        return self._dependence(), self._drift(), self._seasonality()

    @property
    def _n_tests(self) -> int:
        return 3 * self.n_subjects

    @cached_property
    def _phases(self) -> IntArray:
        n_rows, period = len(self.values), self.mixing.period
        return phases_of(period, self.clock if period > 1 else None, n_rows)

    @cached_property
    def _cells(self) -> Cells:
        return Cells.of(self.fold_ends, self._phases)

    @cached_property
    def _absorbed(self) -> float:
        period = self.mixing.period
        return absorbed_share(self._cells, self._betas, period) if period > 1 else 0.0

    @cached_property
    def _events(self) -> list[Event]:
        if self._absorbed > MOST_ABSORBED:
            return []
        return find_events(self.values, self._cells, self._absorbed, labels=self.labels)

    @cached_property
    def _betas(self) -> FloatArray:
        return self.mixing.beta(np.arange(1, len(self.values) + 1))

    @cached_property
    def _numbers(self) -> FloatArray | None:
        """The values less any declared cycle, if they are one column that can be averaged."""
        if self.labels or self.values.shape[1] > 1:
            return None
        column = self.values[:, 0]
        if self.mixing.period == 1 or self._absorbed > MOST_ABSORBED:
            return column
        phases = Cells.of(self.fold_ends[-1:], self._phases)
        return np.asarray(phases.centre(column) + column.mean())

    @cached_property
    def _excused_period(self) -> int:
        """The length of the longest cycle that does not count as evidence against the rate.

        If a value is held for a fixed number of rows, errors bunch where it changes. So cycles in
        the losses that fit inside the declared dependence are left to the tests on the target.
        """
        return int(variance_inflation(self._betas, 0.25)) if self.subject == "losses" else 1

    @property
    def _lag_in_use(self) -> int:
        """The shortest lag whose coefficient enters the bound."""
        return 1 if self.certificate is None else int(self.certificate.parameters.get("lag", 1))

    def _dependence(self) -> Finding:
        longest = max(len(self.values) // 8, 1)
        first_testable = np.count_nonzero(self._betas >= 0.5) + 1
        lags = np.union1d(integer_grid(longest, bits=4), [first_testable, self._lag_in_use])
        lags = lags[lags <= min(longest, len(self.values) - 1)]
        events = [
            without_short_cycle(event, self.clock.steps, self.fold_ends, self._excused_period)
            for event in self._events
        ]
        events = [event for event in events if event.variance > _NOTHING_LEFT]
        found = find_dependence(events, self._betas, lags, self.level / self._n_tests)
        if found is None:
            return self._untested("dependence")
        declared = self._betas[lags - 1]
        # β never rises, so what is shown at one lag holds at every shorter one.
        at_least = np.maximum.accumulate(found.at_least[::-1])[::-1]
        details = {
            "lags": lags,
            "declared": declared,
            "observed": found.observed,
            "at_least": at_least,
        }
        if self._passes(found.p_value):
            message = f"No lag up to {lags[-1]:,} shows more dependence than was declared."
            return self._finding("dependence", found.p_value, message, details)
        excess = at_least - declared
        worst = int(excess.argmax())
        message = (
            f"At lag {lags[worst]:,}, beta is at least {at_least[worst]:.2g}, where "
            f"{declared[worst]:.2g} was declared. The excess is visible up to lag "
            f"{lags[excess >= min(excess[worst], 1e-300)][-1]:,}."
        )
        effect = None
        if self.certificate is not None:
            effect = self.certificate.cap * float(excess[lags >= self._lag_in_use].max(initial=0))
            message += (
                f" This extra dependence could add {effect:.2g} or more to the bound, whose "
                f"margin is {self._margin:.2g}."
                if effect
                else f" The bound uses the declared rate only from lag {self._lag_in_use:,} on."
            )
        return self._finding("dependence", found.p_value, message, details, effect)

    def _drift(self) -> Finding:
        found, details = find_shift(self._events, self._betas), self._block_means()
        if self.mixing.period > 1:
            details["declared_period"] = self.mixing.period
        if found is None:
            return self._untested("drift", details)
        if self._passes(found.p_value):
            where = "inside a fold" if len(self.fold_ends) > 1 else "over time"
            message = f"No shift {where} is larger than the declared dependence could produce."
            return self._finding("drift", found.p_value, message, details)
        # The comparison stays inside one fold, as the test did.
        fold = int(np.searchsorted(self.fold_ends, found.row, side="right"))
        start = int(self.fold_ends[fold - 1]) if fold else 0
        sides = slice(start, found.row), slice(found.row, int(self.fold_ends[fold]))
        shares = [float(found.event.happened[side].mean()) for side in sides]
        when = self.clock.label(found.row)
        details |= {"change_at": when, "event": found.event.name, "shares": shares}
        details["change_after"] = found.row / len(self.values)
        message = (
            f"The share of {found.event.name} goes from {shares[0]:.0%} before {when} to "
            f"{shares[1]:.0%} after it"
        )
        effect = None
        if self._numbers is not None:
            before, after = details["means"] = [float(self._numbers[side].mean()) for side in sides]
            message += f", and the mean from {before:.3g} to {after:.3g}"
            if self.subject == "losses":
                effect = abs(after - before)
                message += (
                    f": a change of {effect:.2g}, where the bound's margin is {self._margin:.2g}"
                )
        message += ". Either the process drifts, or its dependence lasts longer than declared."
        return self._finding("drift", found.p_value, message, details, effect)

    @cached_property
    def _cycle(self) -> Cycle | None:
        shortest = self._excused_period + 1
        return find_cycle(self._events, self._betas, self.clock.steps, shortest, self.mixing.period)

    def _seasonality(self) -> Finding:
        found, shortest = self._cycle, self._excused_period + 1
        other = "other " * (self.mixing.period > 1)
        if found is None:
            return self._untested("seasonality")
        if self._passes(found.p_value):
            which = f" of {self.clock.duration(shortest)} or more" if shortest > 2 else ""
            message = (
                f"No {other}cycle{which} is stronger than the declared dependence could produce."
            )
            return self._finding("seasonality", found.p_value, message, {})
        details = {"period": found.period}
        article = "another" if other else "a"
        message = f"There is {article} cycle of about {self.clock.duration(found.period)}"
        effect = None
        if self._numbers is not None:
            wave = np.exp(2j * np.pi * self.clock.steps / found.period)
            amplitude = 2 * float(abs(np.mean((self._numbers - self._numbers.mean()) * wave)))
            details["amplitude"] = amplitude
            effect = amplitude if self.subject == "losses" else None
            size = f"{amplitude:.3g}" if effect is None else f"{effect:.2g}"
            message += f", which swings the mean by {size} either way"
            if effect is not None:
                message += f", where the bound's margin is {self._margin:.2g}"
        message += ". A lasting cycle is more dependence than was declared."
        if period := self._period_to_declare(_FEWEST_ROUNDS):
            n_steps = details["period_to_declare"] = period // self.clock.n_series
            message += f" If it belongs to the process, declare mixing.periodic({n_steps})"
            if self.clock.step is not None:
                message += f", a period of {self.clock.duration(period)}"
            elif self.clock.times is not None:
                message += ", on rows resampled to a regular step"
            message += "."
        return self._finding("seasonality", found.p_value, message, details, effect)

    def _period_to_declare(self, n_rounds: int) -> int | None:
        """Return a period that holds the strongest cycle, and any that show once it is declared."""
        if self._cycle is None or self._passes(self._cycle.p_value):
            return None
        longest = len(self.values) // n_rounds
        n_series = self.clock.n_series
        if n_series != split_panel(self.mixing)[1]:  # the rate counts rows, and a period would not
            return None
        period = whole_period(self._cycle, self.clock, self.mixing.period, longest)
        if period is None:
            return None
        # Without a regular step, the rows are counted.
        clock = self.clock if self.clock.step else Clock(None, self.clock.steps)
        if n_series > 1 and not self.clock.step:
            return None
        declared = replace(self, mixing=self.mixing.periodic(period // n_series), clock=clock)
        return declared._period_to_declare(_AMPLE_ROUNDS) or period

    def _block_means(self) -> dict[str, Any]:
        if self._numbers is None:
            return {}
        n_rows = len(self._numbers)
        blocks = np.array_split(np.arange(n_rows), min(_N_BLOCKS, n_rows))
        return {
            "block_starts": [self.clock.label(int(rows[0])) for rows in blocks],
            "block_means": [float(self._numbers[rows].mean()) for rows in blocks],
        }

    @property
    def _margin(self) -> float:
        assert self.certificate is not None
        return self.certificate.value - self.certificate.empirical_risk

    def _passes(self, p_value: float) -> bool:
        return p_value * self._n_tests > self.level

    def _finding(
        self,
        check: str,
        p_value: float,
        message: str,
        details: dict[str, Any],
        effect: float | None = None,
    ) -> Finding:
        verdict = NOT_REFUTED if self._passes(p_value) else REFUTED
        adjusted = min(p_value * self._n_tests, 1.0)
        return Finding(check, self.subject, verdict, adjusted, message, effect, details)

    def _untested(self, check: str, details: dict[str, Any] | None = None) -> Finding:
        reason = CONSTANT if self.mixing.period == 1 else REPEATING
        if self._events or self._absorbed > MOST_ABSORBED:
            reason = f"At the declared rate, {len(self.values):,} rows are too few for this test."
        return Finding(check, self.subject, NOT_TESTED, None, reason, None, details or {})
