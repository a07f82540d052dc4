"""Give lagged rows the container, the labels and the typed columns of the user's table."""

from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_dataframe, is_pandas_series

from sklearn_stability._utils import FloatArray, IntArray, Matrix
from sklearn_stability.timeseries._columns import is_pandas
from sklearn_stability.timeseries._labels import names_time
from sklearn_stability.timeseries._times import Times, zone_of


def features_like(
    data: Matrix,
    values: FloatArray,
    names: list[str],
    index: Any,
    typed: "list[nw.Series[Any]] | None" = None,
) -> Matrix:
    """Return `values`, followed by the `typed` columns, as a table of the library of `data`."""
    if is_pandas(data):
        frame = get_pandas().DataFrame(values, index=index, columns=names, copy=False)
        for column in typed or ():
            frame[column.name] = column.to_native().set_axis(index)
        return frame
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if not isinstance(wrapped, nw.Series | nw.DataFrame):
        return np.ascontiguousarray(values)
    columns = dict(zip(names, values.T, strict=True)) | {item.name: item for item in typed or ()}
    return nw.from_dict(columns, backend=wrapped.implementation).to_native()


def targets_like(
    data: Matrix, values: FloatArray, index: Any, names: list[str], flat: bool
) -> Matrix:
    """Return values of the columns of `data` in the same kind of container."""
    if is_pandas_dataframe(data):
        return get_pandas().DataFrame(values, index=index, columns=data.columns.copy())
    if not flat:
        return features_like(data, values, names, index)
    if is_pandas_series(data):
        return get_pandas().Series(values[:, 0], index=index, name=data.name, copy=False)
    series = nw.from_native(data, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return values[:, 0]
    return nw.new_series(series.name, values[:, 0], backend=series.implementation).to_native()


def own_index(data: Matrix, rows: IntArray) -> Any:
    """Return the labels of some rows of a pandas object."""
    # A slice keeps the freq, which tells a report that nights and holidays are no holes.
    unbroken = len(rows) and np.all(np.diff(rows) == 1)
    return data.index[rows[0] : rows[-1] + 1].copy(deep=True) if unbroken else data.index[rows]


def time_labels(times: Times, source: Any) -> Any:
    """Return times as a pandas index, in the zone or the periods of the column they came from."""
    index = get_pandas().Index(times, name=getattr(source, "name", None))
    if isinstance(getattr(source, "dtype", None), get_pandas().PeriodDtype):
        return index.to_period(source.dtype.freq)
    if times.dtype.kind == "M" and (zone := zone_of(source)) is not None:
        return index.tz_localize("UTC").tz_convert(zone)
    return index


def panel_index(ids: Any, series: IntArray, times: Times, source: Any) -> Any:
    """Return a pandas index of id and time, for rows whose `series` are places in `ids`."""
    ticks = times.view(np.int64) if times.dtype.kind in "mM" else times
    if np.any(ticks[1:] < ticks[:-1]):
        distinct, codes = np.unique(times, return_inverse=True)
    else:
        firsts = np.append(0, np.flatnonzero(ticks[1:] != ticks[:-1]) + 1)
        numbers = np.arange(len(firsts), dtype=np.min_scalar_type(-len(firsts) - 1))
        distinct, codes = times[firsts], np.repeat(numbers, np.diff(firsts, append=len(times)))
    clock = time_labels(distinct, source)
    if times.dtype.kind not in "mM" and not names_time(clock):
        # Among levels of numbers, only the name says which one is the time.
        clock = clock.rename("time" if clock.name is None else f"{clock.name}_time")
    return get_pandas().MultiIndex(
        [ids, clock], [series, codes], names=[ids.name, clock.name], verify_integrity=False
    )
