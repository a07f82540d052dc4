"""Choose a mixing rate, and question what a certificate assumes."""

from sklearn_stability.diagnostics._assumptions import check_assumptions, check_series
from sklearn_stability.diagnostics._backtest import BacktestOrigin, BacktestResult, backtest
from sklearn_stability.diagnostics._cells import Cells
from sklearn_stability.diagnostics._estimate import ESTIMATE_METHODS, estimate_mixing
from sklearn_stability.diagnostics._findings import (
    CANNOT_PROVE,
    CHECKS_OF,
    NOT_TESTED,
    AssumptionChecks,
    Finding,
    describe_finding,
    describe_untested,
)
from sklearn_stability.diagnostics._fitted import FittedRows, read_targets
from sklearn_stability.diagnostics._stability import MeasuredStability, measure_stability

__all__ = [
    "AssumptionChecks",
    "BacktestOrigin",
    "BacktestResult",
    "Finding",
    "MeasuredStability",
    "backtest",
    "check_assumptions",
    "check_series",
    "estimate_mixing",
    "measure_stability",
]
