"""Answers from a record of any model's forecasts, which need no mixing rate."""

from sklearn_stability.records._answer import share_of
from sklearn_stability.records._breakdown import break_down, step_losses
from sklearn_stability.records._calendar import Calendar
from sklearn_stability.records._gain import Gain
from sklearn_stability.records._layout import Layout, from_ticks
from sklearn_stability.records._limit import ErrorLimit
from sklearn_stability.records._monitor import Monitor
from sklearn_stability.records._record import TrackRecord
from sklearn_stability.records._record_monitor import RecordMonitor
from sklearn_stability.records._rows import Rows
from sklearn_stability.records._steps import Scoring
from sklearn_stability.records._table import ResultTable
from sklearn_stability.records._walk_forward import walk_forward

__all__ = [
    "ErrorLimit",
    "Gain",
    "Monitor",
    "RecordMonitor",
    "ResultTable",
    "TrackRecord",
    "walk_forward",
]
