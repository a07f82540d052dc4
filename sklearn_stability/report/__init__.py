"""A report on a certified model, for a person to read and sign."""

from sklearn_stability.report._build import model_report
from sklearn_stability.report._report import ModelReport

__all__ = ["ModelReport", "model_report"]
