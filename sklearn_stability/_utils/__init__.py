"""Small helpers for every layer."""

from sklearn_stability._utils._checks import (
    MOST_ROWS,
    brief,
    check_count,
    check_delta,
    check_finite_array,
    check_horizon,
    check_number,
    check_option,
)
from sklearn_stability._utils._columnwise import Column, is_positive, larger, size, smaller
from sklearn_stability._utils._compiled import compiled, compiled_sum, use_compiled
from sklearn_stability._utils._durations import (
    DAY,
    Duration,
    as_steps,
    check_span,
    format_duration,
    nanoseconds_per_tick,
    read_duration,
    to_nanoseconds,
)
from sklearn_stability._utils._failed_fits import all_or_nothing, last_fit_failed
from sklearn_stability._utils._format import (
    align_columns,
    describe,
    format_amount,
    format_bound,
    format_confidence,
    format_lower_bound,
    printable,
    printable_repr,
)
from sklearn_stability._utils._parallel import iterate_parallel, run_parallel
from sklearn_stability._utils._plain import (
    FrozenDict,
    agree,
    freeze,
    from_strict_json,
    is_number,
    refuse_contradictions,
    to_strict_json,
)
from sklearn_stability._utils._progress import progress_bar
from sklearn_stability._utils._rows import (
    count_rows,
    row_count,
    spread_rows,
    take_columns,
    take_rows,
)
from sklearn_stability._utils._tables import add_to_column, numeric_columns
from sklearn_stability._utils._threads import map_threads, serial_blas, spans, thread_count
from sklearn_stability._utils._typing import FloatArray, IntArray, Matrix
