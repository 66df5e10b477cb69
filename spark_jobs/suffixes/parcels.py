"""Moving parcels through Spark, so that no suffix is ever a row of the JVM."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce
from itertools import groupby

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.arrays import Array
from spark_jobs.pipeline.arrow import Rows, map_batches, spread
from spark_jobs.suffixes.packing import Parcel, packed, unpacked
from spark_jobs.suffixes.tables import PARCELS

Results = Iterable[Parcel | Rows]


def into_parcels(
    rows: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Iterable[Parcel]]
) -> DataFrame:
    return map_batches(rows, lambda batches: map(_as_rows, function(batches)), PARCELS)


def map_parcels(
    parcels: DataFrame, function: Callable[[Parcel], Results], schema: pa.Schema = PARCELS
) -> DataFrame:
    """Give `function` each parcel where it lies."""

    def on_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[Rows]:
        for parcel in _opened(batches):
            yield from map(_as_rows, function(parcel))

    return map_batches(parcels, on_partition, schema)


def deliver(
    sources: Iterable[DataFrame],
    function: Callable[[int, Iterator[Parcel]], Results],
    tasks: int,
    *,
    first: str = "",
    passing: Collection[str] = (),
    schema: pa.Schema = PARCELS,
) -> DataFrame:
    """Shuffle parcels, and stream those of each key to `function`, the kind `first` ahead.

    The kinds in `passing` go on untouched, which spares computing their source twice.
    """

    def on_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[Rows]:
        groups = groupby(_opened(batches), lambda parcel: (parcel.kind in passing, parcel.key))
        for (passes, key), group in groups:
            yield from map(_as_rows, group if passes else function(key, group))

    kind = F.col("kind")
    parcels = spread(reduce(_union, sources), "key", tasks)
    in_order = parcels.sortWithinPartitions(kind.isin(*passing, ""), "key", kind != first)
    return map_batches(in_order, on_partition, schema)


def part_of(values: Array, parts: int) -> Array:
    """An even spread of any integers over keys (Fibonacci hashing)."""
    scrambled = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return np.asarray(scrambled * np.uint64(parts) >> np.uint64(32), np.int64)


def of_kind(parcels: DataFrame, kind: str) -> DataFrame:
    return parcels.where(F.col("kind") == kind)


def _union(one: DataFrame, other: DataFrame) -> DataFrame:
    return one.unionByName(other)


def _opened(batches: Iterator[pa.RecordBatch]) -> Iterator[Parcel]:
    for batch in batches:
        keys, kinds = batch["key"].to_pylist(), batch["kind"].to_pylist()
        for key, kind, arrays in zip(keys, kinds, batch["arrays"], strict=True):
            yield Parcel(key, kind, unpacked(arrays))


def one_value(data: pa.Buffer) -> pa.BinaryArray:
    offsets = pa.py_buffer(np.array([0, data.size], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, data])


def _as_rows(result: Parcel | Rows) -> Rows:
    if not isinstance(result, Parcel):
        return result
    values = [[result.key], [result.kind], [list(result.notes)], one_value(packed(result.arrays))]
    return pa.record_batch(values, schema=PARCELS)
