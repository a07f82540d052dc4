"""The few operations that narwhals cannot express for polars, DuckDB and Dask alike."""

import importlib
from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_dask_dataframe, get_duckdb, get_pandas, get_polars
from numpy.typing import NDArray

from sklearn_stability.records._naive import Lookback

STEP, TIME, SERIES = KEYS = "_step", "_time", "_series"
#: How a column is read: as ticks, as a float with null for NaN, as an id, or as text.
DATES, NUMBERS, IDS, WORDS = "dates", "numbers", "ids", "words"
#: NumPy finds a repeated hash several times faster than DuckDB, but cannot spill to disk.
_MOST_FETCHED = 50_000_000
#: For each new column, the column that it is read from, and how.
Sources = Mapping[str, tuple[str, str]]


class Engine:
    """What a lazy engine must do. Frames come and go as narwhals frames."""

    def read(self, frame: Any, sources: Sources) -> Any:
        """Return the columns in their standard types."""
        raise NotImplementedError

    def table(self, beside: Any, columns: Mapping[str, NDArray[Any]]) -> Any:
        """Return a small table that can be joined to the frame `beside`, which has rows."""
        raise NotImplementedError

    def may_repeat(self, frame: Any, n_rows: int) -> bool:
        """Whether two rows' keys have one hash. If not, no keys repeat."""
        raise NotImplementedError

    def grouped(self, frame: Any, columns: dict[str, Any], by: list[str], parts: list[Any]) -> Any:
        """Collect the `parts` of each group. All are sums, but for "_last", which is a maximum."""
        return frame.select(**columns).group_by(by).agg(*parts).collect()

    def with_naive(self, frame: Any, actual: str, name: str, lookback: Lookback) -> Any:
        """Add the column that `Lookback.actuals` would give."""
        columns = frame.collect_schema().names()
        places = self.table(frame, {TIME: lookback.times, "_own": lookback.positions})
        latest = self.table(frame, {STEP: lookback.steps, "_at": lookback.latest})
        seen = frame.filter(~nw.col(actual).is_null()).group_by(SERIES, TIME)
        seen = seen.agg(nw.col(actual).min().alias(name)).join(places, on=TIME)
        seen = seen.select(SERIES, name, _at=nw.col("_own"))
        frame = frame.join(latest, on=STEP, how="left")
        if lookback.season is None:
            # Each row is sorted in behind the latest actual that it knows.
            frame = frame.with_columns(nw.col("_at").fill_null(-np.inf), _is_row=nw.lit(1))
            empty = nw.lit(None, nw.Float64)
            frame = frame.with_columns(empty.alias(name))
            blanks = {column: empty for column in columns if column != SERIES}
            seen = seen.with_columns(_is_row=nw.lit(0), **blanks)
            both = nw.concat([frame, seen.select(frame.collect_schema().names())])
            last = nw.col(name).fill_null(strategy="forward")
            both = both.with_columns(last.over(SERIES, order_by=["_at", "_is_row"]))
            return both.filter(nw.col("_is_row") == 1).select(*columns, name)
        ahead, season = nw.col("_own") - nw.col("_at"), float(lookback.season)
        rest = ahead % season
        wanted = nw.when(rest > 0).then(nw.col("_at") + rest - season).otherwise(nw.col("_at"))
        frame = frame.join(places, on=TIME).with_columns(_at=wanted)
        return frame.join(seen, on=[SERIES, "_at"], how="left").select(*columns, name)


class _Polars(Engine):
    def read(self, frame: Any, sources: Sources) -> Any:
        pl, schema = get_polars(), frame.collect_schema()

        def column(name: str, kind: str) -> Any:
            values = pl.nth(schema.names().index(name))  # a name could be read as a pattern
            if kind == DATES:
                return values.dt.epoch("us").cast(pl.Float64)
            if kind == NUMBERS:
                return values.cast(pl.Float64).fill_nan(None)
            return values.cast(pl.String) if kind == WORDS else values

        named = {new: column(*source) for new, source in sources.items()}
        return nw.from_native(frame.to_native().select(**named))

    def table(self, beside: Any, columns: Mapping[str, NDArray[Any]]) -> Any:
        lists = {name: v.tolist() if v.dtype == object else v for name, v in columns.items()}
        return nw.from_native(get_polars().LazyFrame(lists, nan_to_null=True))

    def may_repeat(self, frame: Any, n_rows: int) -> bool:
        pl = get_polars()
        # Adding 0 gives −0 the hash of 0.
        hashes = (
            (pl.col(STEP) + 0.0).hash(1) ^ (pl.col(TIME) + 0.0).hash(2) ^ pl.col(SERIES).hash(3)
        )
        return _has_repeats(frame.to_native().select(hashes).collect().to_series().to_numpy())


class _DuckDB(Engine):
    def read(self, frame: Any, sources: Sources) -> Any:
        forms = {
            DATES: "epoch_us({})::DOUBLE",
            NUMBERS: "nullif({}::DOUBLE, 'NaN'::DOUBLE)",
            IDS: "{}",
            WORDS: "{}::VARCHAR",
        }
        parts = [
            f"{forms[kind].format(_quoted(name))} AS {_quoted(new)}"
            for new, (name, kind) in sources.items()
        ]
        return nw.from_native(frame.to_native().project(", ".join(parts)))

    def table(self, beside: Any, columns: Mapping[str, NDArray[Any]]) -> Any:
        duckdb = get_duckdb()
        # Only relations of one connection can be joined, so the table grows from a row of `beside`.
        lists = [
            duckdb.FunctionExpression("unnest", duckdb.ConstantExpression(v.tolist())).alias(name)
            for name, v in columns.items()
        ]
        table = nw.from_native(beside.to_native().limit(1).project(*lists))
        kinds = {name: NUMBERS if v.dtype.kind == "f" else IDS for name, v in columns.items()}
        return self.read(table, {name: (name, kind) for name, kind in kinds.items()})

    def may_repeat(self, frame: Any, n_rows: int) -> bool:
        hashes = frame.to_native().project(f"hash({', '.join(KEYS)}) AS _hash")
        if n_rows <= _MOST_FETCHED:
            return _has_repeats(hashes.fetchnumpy()["_hash"])
        return bool(hashes.aggregate("count(DISTINCT _hash) < count(*)").fetchall()[0][0])


class _Dask(Engine):
    def read(self, frame: Any, sources: Sources) -> Any:
        native = frame.to_native()[list(dict.fromkeys(name for name, _ in sources.values()))]
        meta = _read_partition(native._meta, dict(sources))
        return nw.from_native(native.map_partitions(_read_partition, dict(sources), meta=meta))

    def table(self, beside: Any, columns: Mapping[str, NDArray[Any]]) -> Any:
        table = get_pandas().DataFrame(columns).infer_objects()
        return nw.from_native(get_dask_dataframe().from_pandas(table, npartitions=1))

    def may_repeat(self, frame: Any, n_rows: int) -> bool:
        dask = importlib.import_module("dask")
        parts = frame.to_native()[list(KEYS)].to_delayed()
        n_buckets = min(len(parts), 32)
        split = [dask.delayed(_hashes, nout=n_buckets)(part, n_buckets) for part in parts]
        buckets = [dask.delayed(_has_repeats)(*bucket) for bucket in zip(*split, strict=True)]
        return any(dask.compute(*buckets))

    def grouped(self, frame: Any, columns: dict[str, Any], by: list[str], parts: list[Any]) -> Any:
        # Dask takes longer to plan a long formula than to work it out on each partition.
        def reduced(part: Any) -> Any:
            rows = nw.from_native(part.reset_index(drop=True))
            return rows.select(**columns).group_by(by).agg(*parts).to_native()

        def combined(*tables: Any) -> Any:
            table = get_pandas().concat(tables)
            ways = {name: "max" if name == "_last" else "sum" for name in table if name not in by}
            return table.groupby(by, dropna=False, observed=True).agg(ways).reset_index()

        delayed = importlib.import_module("dask").delayed
        sums = [delayed(reduced)(part) for part in frame.to_native().to_delayed()]
        while len(sums) > 1:
            sums = [delayed(combined)(*sums[k : k + 16]) for k in range(0, len(sums), 16)]
        return nw.from_native(sums[0].compute())

    def with_naive(self, frame: Any, actual: str, name: str, lookback: Lookback) -> Any:
        # Dask has no ordered windows, so each series is brought to one partition.
        native = frame.to_native().shuffle(SERIES)
        meta = native._meta.assign(**{name: np.zeros(0)})
        return nw.from_native(native.map_partitions(_add_naive, actual, name, lookback, meta=meta))


def engine_of(frame: Any) -> Engine:
    """Return the engine of a lazy frame."""
    engines = {"polars": _Polars, "duckdb": _DuckDB, "dask": _Dask}
    if (name := frame.implementation.name.lower()) not in engines:
        raise ValueError(
            f"A lazy frame must be one of polars, DuckDB or Dask, got {name}. Collect it first."
        )
    return engines[name]()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _read_partition(part: Any, sources: Sources) -> Any:
    columns = {}
    for new, (name, kind) in sources.items():
        column = part[name]
        if kind == DATES:
            times = get_pandas().to_datetime(column, utc=True, cache=False).to_numpy("M8[us]")
            column = times.view(np.int64).astype(np.float64)
            column[np.isnat(times)] = np.nan
        elif kind == NUMBERS and column.dtype != np.float64:
            column = column.to_numpy(dtype=np.float64, na_value=np.nan)
        elif kind == WORDS:
            column = column.astype("string[pyarrow]")
        columns[new] = getattr(column, "array", column)
    return get_pandas().DataFrame(columns, copy=False)


def _hashes(part: Any, n_buckets: int) -> list[NDArray[np.uint64]]:
    """Return the hashes of a partition's keys, split by their size."""
    hashed, (codes, ids) = get_pandas().util.hash_array, part[SERIES].factorize()
    hashes = hashed(np.asarray(ids))[codes]
    for key in (STEP, TIME):
        hashes = hashed(hashes ^ (part[key].to_numpy() + 0.0).view(np.uint64))
    hashes.sort()
    edges = np.array([2**64 * k // n_buckets for k in range(1, n_buckets)], dtype=np.uint64)
    return np.split(hashes, np.searchsorted(hashes, edges))


def _has_repeats(*parts: NDArray[np.uint64]) -> bool:
    hashes = np.concatenate(parts)
    hashes.sort()
    return bool(np.any(hashes[1:] == hashes[:-1]))


def _add_naive(part: Any, actual: str, name: str, lookback: Lookback) -> Any:
    step, time, actuals = (part[column].to_numpy() for column in (STEP, TIME, actual))
    series = part[SERIES].factorize()[0].astype(np.int64)
    return part.assign(**{name: lookback.actuals(step, time, series, actuals)})
