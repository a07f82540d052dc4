"""Choose a mixing rate, and question what a certificate assumes."""

from sklearn_stability.diagnostics._assumptions import check_assumptions, check_series
from sklearn_stability.diagnostics._backtest import BacktestOrigin, BacktestResult, backtest
from sklearn_stability.diagnostics._estimate import estimate_mixing
from sklearn_stability.diagnostics._findings import AssumptionChecks, Finding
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
