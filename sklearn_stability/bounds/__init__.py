"""The theorems, as plain functions of numbers. They know nothing of scikit-learn."""

from sklearn_stability.bounds._alarm import AlarmState, alarm_evidence
from sklearn_stability.bounds._betting import betting_upper_bound
from sklearn_stability.bounds._constants import (
    StabilityConstants,
    margin_stability_constants,
    solver_term,
    stability_constants,
)
from sklearn_stability.bounds._gain import gain_bound, gain_path
from sklearn_stability.bounds._grids import integer_grid
from sklearn_stability.bounds._limit import WindowLimits, window_limits, windows_needed
from sklearn_stability.bounds._long_run import long_run_bound
from sklearn_stability.bounds._mistakes import MistakeBound, perceptron_mistake_bound
from sklearn_stability.bounds._pac_bayes import NO_ROWS, Posterior, pac_bayes_bound, pac_bayes_lag
from sklearn_stability.bounds._phases import complete_rounds
from sklearn_stability.bounds._posteriors import Axes, gaussian_posteriors, posteriors_for_each
from sklearn_stability.bounds._result import Bound
from sklearn_stability.bounds._sequential import (
    BalancedFold,
    HeldOutFold,
    ProjectedFold,
    perfect_share,
    sequential_bound,
)
from sklearn_stability.bounds._stability import (
    beta_mixing_bound,
    leave_block_out_bound,
    leave_block_out_gap,
    phi_mixing_bound,
    stability_bound,
)
from sklearn_stability.bounds._transfer import Movement, transfer_bound

__all__ = [
    "AlarmState",
    "Axes",
    "Bound",
    "HeldOutFold",
    "MistakeBound",
    "Movement",
    "Posterior",
    "StabilityConstants",
    "WindowLimits",
    "alarm_evidence",
    "beta_mixing_bound",
    "betting_upper_bound",
    "gain_bound",
    "gain_path",
    "gaussian_posteriors",
    "leave_block_out_bound",
    "leave_block_out_gap",
    "long_run_bound",
    "margin_stability_constants",
    "pac_bayes_bound",
    "perceptron_mistake_bound",
    "phi_mixing_bound",
    "sequential_bound",
    "solver_term",
    "stability_bound",
    "stability_constants",
    "transfer_bound",
    "window_limits",
    "windows_needed",
]
