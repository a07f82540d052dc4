"""The rows' clock (times, series, steps and durations), and lagged rows."""

from sklearn_stability.timeseries._clock import Clock, distinct_times
from sklearn_stability.timeseries._columns import is_pandas, read_columns
from sklearn_stability.timeseries._forward import Fold, forward_folds
from sklearn_stability.timeseries._labels import (
    doubt_about_columns,
    doubt_about_index,
    index_levels,
    skips_row_numbers,
)
from sklearn_stability.timeseries._lag_columns import lags_follow_rows
from sklearn_stability.timeseries._lagged import make_lagged
from sklearn_stability.timeseries._lagged_rows import (
    IncompleteWindowWarning,
    LaggedRows,
    RowDetails,
)
from sklearn_stability.timeseries._later import date_columns, has_dates, postponed
from sklearn_stability.timeseries._order import find_clock, ordered_times, warn_if_shuffled
from sklearn_stability.timeseries._pairing import doubt_about_pairing
from sklearn_stability.timeseries._rates import (
    check_same_phases,
    count_steps,
    counting_clock,
    has_durations,
    phases_of,
    rate_in_steps,
    spans_of,
    steps_of_open_week,
)
from sklearn_stability.timeseries._timeline import Extent, Timeline, read_extent
from sklearn_stability.timeseries._times import Times, as_times, format_time, usual_spacing, zone_of

__all__ = ["IncompleteWindowWarning", "LaggedRows", "make_lagged"]
