"""Evidence that an expected value has risen above a limit.

Proved in docs/proofs/monitor.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._compat import stored
from sklearn_stability._utils import FloatArray, check_count, check_number

_BETS = (0.9, 0.75, 0.5, 0.25, 0.125, 0.0625)
# Cutting a sum short only lowers the evidence.
_LARGEST = 1e150


@stored
@dataclass(frozen=True)
class AlarmState:
    """The running state that lets `alarm_evidence` continue with further values.

    Attributes
    ----------
    n_steps : int
        How many values there were.
    sums : tuple of float
        The test bets against the limit from every starting step, at several stakes. For each stake,
        this is the total wealth of those bets.
    peaks, starts : tuple
        For each stake, the largest of those wealths, and its starting step, counting from 1.

    See Also
    --------
    alarm_evidence : Return the evidence against the limit after each value, and the state to
        continue from.
    """

    n_steps: int = 0
    sums: tuple[float, ...] = (0.0,) * len(_BETS)
    peaks: tuple[float, ...] = (0.0,) * len(_BETS)
    starts: tuple[int, ...] = (1,) * len(_BETS)

    @property
    def likeliest_start(self) -> int:
        """The step from which a rise best explains the values. It is an estimate."""
        return self.starts[self.peaks.index(max(self.peaks))]


def alarm_evidence(
    values: ArrayLike, limit: float, lag: int, state: AlarmState | None = None
) -> tuple[FloatArray, AlarmState]:
    """Return the evidence against the limit after each value, and the state to continue from.

    Suppose that each value's expectation, given those at least `lag` steps before it, is at most
    `limit`. Then the evidence reaches a level A within t steps with probability at most t / A.

    Parameters
    ----------
    values : array-like of shape (n_steps,)
        At least 0, in time order.
    limit : float
        The largest acceptable expected value. It must be above 0, and fixed in advance.
    lag : int
        How many steps back the values are that an expectation is conditioned on.
    state : AlarmState, optional
        From an earlier call with the same limit and lag.

    Returns
    -------
    evidence : ndarray of shape (n_steps,)
    state : AlarmState

    See Also
    --------
    Monitor : Raise an alarm when the expected loss rises above a limit.

    Examples
    --------
    >>> evidence, _ = alarm_evidence([2.0] * 40, limit=1, lag=2)
    >>> int(np.argmax(evidence >= 365 / 0.05)) + 1
    32
    """
    steps = np.array(values, dtype=np.float64, ndmin=1)
    if steps.ndim != 1 or not np.all(steps >= 0):
        raise ValueError(
            "values must be a list of numbers that are at least 0. Leave out missing steps."
        )
    limit, power = check_number(limit, "limit", above=0), 1 / check_count(lag, "lag")
    state = state or AlarmState()
    sums, peaks, starts = list(state.sums), list(state.peaks), list(state.starts)
    weights = [(1 - bet) ** (1 - power) / len(_BETS) for bet in _BETS]
    evidence = []
    # Plain floats, one step at a time, so that no batching can change the rounding.
    for step, value in enumerate(steps.tolist(), start=state.n_steps + 1):
        excess, total = min(value / limit, _LARGEST) - 1, 0.0
        for j, bet in enumerate(_BETS):
            factor = (1 + bet * excess) ** power
            sums[j] = min((sums[j] + 1) * factor, _LARGEST)
            if peaks[j] <= 1:
                peaks[j], starts[j] = 1.0, step
            peaks[j] = min(peaks[j] * factor, _LARGEST)
            total += weights[j] * sums[j]
        evidence.append(total)
    after = AlarmState(state.n_steps + len(steps), tuple(sums), tuple(peaks), tuple(starts))
    return np.array(evidence), after
