"""Has a forecast gone bad?"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._compat import format_version, stored
from sklearn_stability._utils import (
    FloatArray,
    check_count,
    check_number,
    freeze,
    is_number,
    is_positive,
    printable,
    refuse_contradictions,
    to_strict_json,
)
from sklearn_stability.bounds import AlarmState, alarm_evidence
from sklearn_stability.records._answer import open_stored

Watcher = TypeVar("Watcher", bound="Monitor")


@stored
class Monitor:
    """Raise an alarm when the expected loss rises above a limit.

    As long as each step's expected value, given the steps at least `lag` before it, is at most
    `limit`, the chance of an alarm is at most `alpha` in the first `per` steps, and k times that
    in the first k such spans. Nothing else is assumed. Errors that come in long bad spells raise
    true alarms, even if their long-run mean is below the limit.

    Parameters
    ----------
    limit : float
        The largest acceptable mean loss or, with `threshold`, share of steps. Fix it in advance.
    lag : int
        How many steps after a forecast is issued its loss is known: 1 for forecasts one step
        ahead. With a larger lag, short runs of large errors count for less.
    alpha : float, default=0.05
        The chance of a false alarm that is allowed in each span.
    per : float, default=365
        The number of steps in the span to which `alpha` applies.
    threshold : float, optional
        Watch the share of steps whose loss is above this, in place of the mean loss.

    Attributes
    ----------
    alarm : bool
        Whether the alarm has been raised. It then stays raised.
    alarm_step : int or None
        The step at which that happened, counting from 1.
    onset_step : int or None
        An estimate of the step at which the trouble began, made when the alarm was raised.
    evidence : float
        The evidence after the latest step. The alarm comes when it reaches `alarm_level`.
    n_steps : int
        The steps seen so far.

    See Also
    --------
    TrackRecord.monitor : A monitor that takes tables of forecasts.

    Examples
    --------
    >>> monitor = Monitor(limit=1.0, lag=1).update([0.5] * 100).update([2.0] * 30)
    >>> monitor.alarm_step, monitor.onset_step
    (115, 101)
    """

    def __init__(
        self,
        limit: float,
        lag: int,
        alpha: float = 0.05,
        per: float = 365,
        *,
        threshold: float | None = None,
    ) -> None:
        self._settings = {
            "limit": check_number(limit, "limit", above=0, below=None if threshold is None else 1),
            "lag": check_count(lag, "lag"),
            "alpha": check_number(alpha, "alpha", above=0, below=1),
            "per": check_number(per, "per", at_least=1),
            "threshold": None if threshold is None else check_number(threshold, "threshold"),
        }
        self._state = AlarmState()
        self.evidence = 0.0
        self.alarm_step: int | None = None
        self.onset_step: int | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that it was made with, which cannot be changed afterwards."""
        return dict(self._settings)

    @property
    def alarm(self) -> bool:
        """Whether the alarm has been raised. It then stays raised."""
        return self.alarm_step is not None

    @property
    def alarm_level(self) -> float:
        """The evidence at which the alarm is raised."""
        return float(self.settings["per"] / self.settings["alpha"])

    @property
    def n_steps(self) -> int:
        """The number of steps seen so far."""
        return self._state.n_steps

    def update(self: Watcher, values: ArrayLike) -> Watcher:
        """Take the losses of one or more further steps, in time order, and return this monitor.

        Parameters
        ----------
        values : float or array-like of shape (n_steps,)
            The loss of each new step, at least 0.
        """
        self._advance(values)
        return self

    def _advance(self, losses: ArrayLike) -> FloatArray:
        """Return the evidence after each of these steps."""
        limit, lag, threshold = (self.settings[name] for name in ("limit", "lag", "threshold"))
        values = np.array(losses, dtype=np.float64, ndmin=1)
        if threshold is not None:
            values = is_positive(values - threshold)
        evidence, state = alarm_evidence(values, limit, lag, self._state)
        raised = np.flatnonzero(evidence >= self.alarm_level)
        if len(raised) and not self.alarm:
            _, at_alarm = alarm_evidence(values[: raised[0] + 1], limit, lag, self._state)
            self.alarm_step, self.onset_step = at_alarm.n_steps, at_alarm.likeliest_start
        self._state = state
        self.evidence = float(evidence[-1]) if len(evidence) else self.evidence
        return evidence

    def _subject(self) -> str:
        return "loss"

    def _when(self, step: int | None) -> str:
        return f"step {step:,}"

    def __str__(self) -> str:
        limit, threshold = self.settings["limit"], self.settings["threshold"]
        what = f"the expected {self._subject()}"
        if threshold is not None:
            what = f"the chance that a step's {self._subject()} passes {threshold:.6g}"
        if not self.alarm:
            return printable(
                f"No alarm in {self.n_steps:,} steps: nothing proves that {what} has been above "
                f"{limit:.6g} (the evidence is {self.evidence:.3g}, and an alarm needs "
                f"{self.alarm_level:,.0f})."
            )
        return printable(
            f"Alarm at {self._when(self.alarm_step)}: {what} has been above {limit:.6g}, probably "
            f"since {self._when(self.onset_step)} (the chance of a false alarm is at most "
            f"{self.settings['alpha']:.3g} for each {self.settings['per']:,.6g} steps)."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def to_dict(self) -> dict[str, Any]:
        """Return all that a restart needs, as data for ``json.dumps(..., allow_nan=False)``."""
        header = {"format": "monitor", "format_version": format_version("monitor")}
        outcome = {name: getattr(self, name) for name in ("evidence", "alarm_step", "onset_step")}
        content = {"settings": self.settings, "state": asdict(self._state)} | outcome
        return dict(to_strict_json(header | content | self._more_to_store()))

    def _more_to_store(self) -> dict[str, Any]:
        return {}

    def _restore(self, data: Mapping[str, Any]) -> None:
        Monitor.__init__(self, **data["settings"])
        self._state = AlarmState(**freeze(data["state"]))
        self.evidence, self.alarm_step = data["evidence"], data["alarm_step"]
        self.onset_step = data["onset_step"]
        refuse_contradictions("monitor", self._contradictions())

    def _contradictions(self) -> Iterator[str]:
        state = self._state
        if not all(is_number(value) and value >= 0 for value in (*state.sums, self.evidence)):
            yield "its evidence is not a number of at least 0"
        if not len(state.sums) == len(state.peaks) == len(state.starts) == len(AlarmState().sums):
            yield "its state is cut short"
        if not math.isclose(self.evidence, self._evidence_of(state), rel_tol=1e-9, abs_tol=1e-9):
            yield "its evidence is not what its state gives"
        if not self.alarm and self.evidence >= self.alarm_level:
            yield "the evidence has reached the alarm's level, but there is no alarm"
        if self.alarm and not 1 <= (self.onset_step or 0) <= (self.alarm_step or 0) <= self.n_steps:
            yield "the alarm's steps are out of order"

    def _evidence_of(self, state: AlarmState) -> float:
        # A value at the limit adds the same amount to the evidence of any state.
        later, added = (alarm_evidence([1], 1, self.settings["lag"], s)[0] for s in (state, None))
        return float(later[0] - added[0])

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> "Monitor":
        """Rebuild a monitor of either kind from `to_dict`, ready for further updates.

        Parameters
        ----------
        data : dict
            The unchanged output of `to_dict`.
        """
        data = open_stored("monitor", data)
        kinds = [kind for kind in Monitor.__subclasses__() if kind.__name__ == data.get("kind")]
        monitor: Monitor = object.__new__(kinds[0] if kinds else Monitor)
        try:
            monitor._restore(data)
        except (LookupError, TypeError) as error:
            raise ValueError(f"data is not a complete monitor ({error!r}).") from error
        return monitor
