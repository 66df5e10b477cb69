"""Joining large rows with small ones through the shuffle.

An engine's own join may hold the large side in memory, or gather thousands of its rows at once.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from spark_jobs.kernels.arrays import contiguous, offsets_of, to_numpy
from spark_jobs.kernels.chunks import split_at_flag
from spark_jobs.kernels.messages import partition_of
from spark_jobs.pipeline.mapping import Rows, arrow_schema, map_chunks, union
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.tables import columns
from spark_jobs.text.interning import hash_strings

_KEY, _PARTITION, _IS_LARGE = "_join_key", "_join_partition", "_is_large"
_ROUTING = columns(**{_KEY: "string", _PARTITION: "int32", _IS_LARGE: "int32"})
_BUFFER_BYTES = 16 * 2**20


def join_by_shuffle(
    large: DataFrame,
    small: DataFrame,
    on: Sequence[str],
    how: Literal["inner", "left"],
    shuffle: Shuffle,
    *,
    as_lists: bool = False,
) -> DataFrame:
    """A task holds one partition of `small` at a time.

    That has at most one row for a key, unless its columns are to come `as_lists`, in no order.
    """
    own = arrow_schema(large.schema)
    added = pa.schema(field for field in arrow_schema(small.schema) if field.name not in on)
    both = pa.schema([*own, *added, *_ROUTING])

    def routed(rows: DataFrame, *, is_large: bool) -> DataFrame:
        def route(buffer: pa.Table) -> Rows:
            keys = _keys(buffer, on)
            partitions = partition_of(hash_strings(keys), shuffle.partitions)
            # A partition's rows travel as one batch, and not as many slices of a few rows.
            order = np.argsort(partitions, kind="stable")
            values = {field.name: pa.nulls(len(buffer), field.type) for field in both}
            return values | {
                **{name: buffer[name].take(order) for name in (own if is_large else added).names},
                _KEY: keys.take(order),
                _PARTITION: partitions[order],
                _IS_LARGE: np.full(len(buffer), int(is_large)),
            }

        return map_chunks(rows, route, both, None, _BUFFER_BYTES)

    def on_partition(_: int, tables: Iterator[pa.Table]) -> Iterator[Rows]:
        held, tables = split_at_flag(tables, _IS_LARGE)
        notes = held.select([*added.names, _KEY])
        notes = _listed(notes, added.names) if as_lists else notes.combine_chunks()
        place_of = {key: place for place, key in enumerate(notes[_KEY].to_pylist())}
        for rows in tables:
            places = pa.array([*map(place_of.get, rows[_KEY].to_pylist())], pa.int64())
            if how == "inner" and places.null_count:
                rows, places = rows.select(own.names).filter(places.is_valid()), places.drop_null()
            yield {name: rows[name] for name in own.names} | {
                name: notes[name].take(places) for name in added.names
            }

    rows = union([routed(small, is_large=False), routed(large, is_large=True)])
    gained = [each.with_type(pa.list_(each.type)) if as_lists else each for each in added]
    return shuffle.stream(rows, _PARTITION, on_partition, pa.schema([*own, *gained]), [_IS_LARGE])


def _listed(rows: pa.Table, names: Sequence[str]) -> pa.Table:
    """One row for each key."""
    keys = contiguous(rows[_KEY]).dictionary_encode()
    codes = to_numpy(keys.indices)
    order, offsets = np.argsort(codes, kind="stable"), offsets_of(np.bincount(codes))
    lists = (
        pa.ListArray.from_arrays(offsets, contiguous(rows[name]).take(order)) for name in names
    )
    return pa.table([keys.dictionary, *lists], [_KEY, *names])


def _keys(rows: pa.Table, names: Sequence[str]) -> pa.StringArray:
    """Each value follows its length, so that different values never give one key."""
    values = [rows[name].combine_chunks().cast(pa.string()) for name in names]
    lengths = [pc.binary_length(each).cast(pa.string()) for each in values]
    return pc.binary_join_element_wise(*lengths, *values, " ")
