"""Reports on a model or a record of forecasts, for a person to read and sign."""

from sklearn_stability.report._build import model_report
from sklearn_stability.report._record_build import record_report
from sklearn_stability.report._record_report import RecordReport
from sklearn_stability.report._report import ModelReport

__all__ = ["ModelReport", "RecordReport", "model_report"]
