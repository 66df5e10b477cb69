"""Regrouping a stream of rows into chunks of bounded size."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROW_BYTES = 16
"""What a row weighs in a chunk, beside its value."""

_COALESCED_BYTES, _MOST_COALESCED = 2 * 2**20, 64


def in_chunks(
    batches: Iterable[pa.RecordBatch], column: str, size: int, row_bytes: int = ROW_BYTES
) -> Iterator[pa.Table]:
    """Regroup rows so that `column` holds about `size` bytes at a time, or else one row."""
    held: list[pa.RecordBatch] = []
    room = size
    for batch in batches:
        ends = np.cumsum(pc.binary_length(batch[column]).fill_null(0).to_numpy() + row_bytes)
        start = 0
        while start < len(batch):
            taken = ends[start - 1] if start else 0
            stop = max(int(np.searchsorted(ends, taken + room, "right")), start + (not held))
            held.append(batch.slice(start, stop - start))
            room -= ends[stop - 1] - taken if stop else 0
            if stop < len(batch):
                yield pa.Table.from_batches(held).combine_chunks()
                held, room = [], size
            start = stop
    if held:
        yield pa.Table.from_batches(held).combine_chunks()


def in_whole_groups(batches: Iterable[pa.RecordBatch], key: str, size: int) -> Iterator[pa.Table]:
    """Regroup rows that are sorted by `key` into about `size` bytes, never parting equal keys."""
    held: list[pa.RecordBatch] = []
    held_bytes = 0
    for batch in filter(len, batches):
        step = max(len(batch) * size // (4 * batch.nbytes + 1), 1)
        for start in range(0, len(batch), step):
            rows = batch.slice(start, step)
            if held_bytes >= size:
                same_group = pc.equal(rows[key], held[-1][key][-1]).true_count
                if same_group < len(rows):
                    yield pa.Table.from_batches([*held, rows[:same_group]])
                    held, held_bytes, rows = [], 0, rows[same_group:]
            held.append(rows)
            held_bytes += rows.nbytes
    if held:
        yield pa.Table.from_batches(held)


def runs_of(rows: pa.Table, key: str) -> Iterator[tuple[Any, pa.Table]]:
    """Each run of rows with one value of `key`, and that value."""
    runs, start = pc.run_end_encode(rows[key].combine_chunks()), 0
    for value, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
        yield value, rows.slice(start, end - start)
        start = end


def split_at_flag(tables: Iterator[pa.Table], flag: str) -> tuple[pa.Table, Iterator[pa.Table]]:
    """Of rows that are sorted by a column of 0 and 1: all those of 0, and a stream of the rest."""
    held: list[pa.Table] = []
    for rows in tables:
        first_flagged = len(rows) - pc.sum(rows[flag]).as_py()
        held.append(rows[:first_flagged])
        if first_flagged < len(rows):
            return pa.concat_tables(held), chain([rows[first_flagged:]], tables)
    return pa.concat_tables(held), iter([])


def groups_of(rows: pa.Table, key: str) -> Iterator[tuple[Any, pa.Table]]:
    """As `runs_of`, for rows in any order. Null is a value too."""
    if len(values := pc.unique(rows[key])) == 1:
        return iter([(values[0].as_py(), rows)])
    return runs_of(rows.sort_by(key).combine_chunks(), key)


def for_each_group(
    rows: pa.Table, key: str, kernel: Callable[[pa.Table], Iterable[Any]]
) -> Iterator[pa.Table]:
    """Give `kernel` each of `groups_of`, and add the group's `key` to the rows that it yields."""
    for _, group in groups_of(rows, key):
        for result in map(pa.table, kernel(group)):
            yield result.append_column(key, pa.repeat(group[key][0], len(result)))


def in_sizes(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Regroup rows into about `size` bytes in all, without copying them."""
    held: list[pa.RecordBatch] = []
    room = float(size)
    for batch in filter(len, batches):
        row_bytes = max(batch.nbytes, 1) / len(batch)
        while len(batch):
            held.append(batch.slice(0, math.ceil(room / row_bytes)))
            batch, room = batch.slice(len(held[-1])), room - len(held[-1]) * row_bytes
            if room < 1:
                yield pa.Table.from_batches(held)
                held, room = [], size
    if held:
        yield pa.Table.from_batches(held)


def coalesced(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Copy runs of small batches into one. Each step costs a batch more than copying it does."""
    held: list[pa.RecordBatch] = []
    held_bytes = 0
    for batch in batches:
        size = batch.get_total_buffer_size()
        if held and (held_bytes + size > _COALESCED_BYTES or len(held) == _MOST_COALESCED):
            yield from pa.Table.from_batches(held).combine_chunks().to_batches()
            held, held_bytes = [], 0
        if size > _COALESCED_BYTES // 4 and not held:
            yield batch
        else:
            held.append(batch)
            held_bytes += size
    if held:
        yield from pa.Table.from_batches(held).combine_chunks().to_batches()


def batched_by[Item](
    items: Iterable[Item], weigh: Callable[[Item], int], weight: int
) -> Iterator[list[Item]]:
    """Runs of items that each just reach a weight, but for the last."""
    held: list[Item] = []
    room = weight
    for item in items:
        held.append(item)
        if (room := room - weigh(item)) <= 0:
            yield held
            held, room = [], weight
    if held:
        yield held


def batches_of(tables: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
    return (batch for table in tables for batch in table.to_batches())
