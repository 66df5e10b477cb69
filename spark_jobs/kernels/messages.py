"""Messages: named arrays of any lengths, packed into one row for the shuffle.

One row for many items avoids the engine's cost for each row.
"""

from ast import literal_eval
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import GOLDEN, contiguous, to_numpy
from spark_jobs.kernels.chunks import batched_by

Arrays = dict[str, Any]
"""numpy arrays, and Arrow arrays for strings. A vector of signed integers arrives as int64."""

MESSAGES = pa.schema(
    {"key": "int32", "kind": "string", "notes": pa.list_(pa.int64()), "arrays": "binary"}
)
"""A message as a row. `key` is its partition, and `notes` can be read without the arrays."""


class Message(NamedTuple):
    key: int
    """The partition that it goes to."""

    kind: str
    arrays: Arrays
    notes: Sequence[int] = ()


def message_row(message: Message) -> pa.RecordBatch:
    values = [[message.key], [message.kind], [list(message.notes)], packed(message.arrays)]
    return pa.record_batch(values, schema=MESSAGES)


def messages_in(batches: Iterable[pa.RecordBatch]) -> Iterator[Message]:
    for batch in batches:
        keys, kinds = batch["key"].to_pylist(), batch["kind"].to_pylist()
        for key, kind, arrays in zip(keys, kinds, batch["arrays"], strict=True):
            yield Message(key, kind, unpacked(arrays))


def packed(arrays: Mapping[str, Any]) -> pa.BinaryArray:
    """One binary value, in Arrow's stream format."""
    lists = {
        name: pa.ListArray.from_arrays([0, len(items)], items)
        for name, items in zip(arrays, map(_to_arrow, arrays.values()), strict=True)
    }
    opaque = {name: repr(each.dtype.descr) for name, each in arrays.items() if _is_opaque(each)}
    row, sink = pa.record_batch(lists, metadata=opaque or None), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, row.schema) as writer:
        writer.write_batch(row)
    data = sink.getvalue()
    offsets = pa.py_buffer(np.array([0, data.size], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, data])


def unpacked(value: pa.BinaryScalar, *, widened: bool = True) -> Arrays:
    """Signed integers come back as int64, or else in the narrow types that they were stored in."""
    row = pa.ipc.open_stream(value.as_buffer()).read_next_batch()
    opaque = row.schema.metadata or {}
    return {
        name: to_numpy(row[name].values).view(_dtype(opaque[name.encode()]))
        if name.encode() in opaque
        else _from_arrow(row[name].values, widened)
        for name in row.schema.names
    }


def arrays_of(rows: pa.Table | pa.RecordBatch) -> Arrays:
    """Columns of strings, and of numbers without nulls, as a message takes them."""
    columns = zip(rows.column_names, map(contiguous, rows.columns), strict=True)
    return {
        name: values.to_numpy(zero_copy_only=False)
        if pa.types.is_primitive(values.type)
        else values.cast(pa.string())
        for name, values in columns
    }


def taken(arrays: Arrays, rows: Any) -> Arrays:
    """Some rows of arrays that are equally long, by their indices, a mask or a slice."""
    if isinstance(rows, slice):
        return {name: values[rows] for name, values in arrays.items()}
    indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
    # For a matrix or structured items, `take` is several times as fast as indexing.
    return {
        name: values.take(indices) if isinstance(values, pa.Array) else values.take(indices, axis=0)
        for name, values in arrays.items()
    }


def sorted_by(arrays: Arrays, *names: str) -> Arrays:
    keys = pa.table({name: arrays[name] for name in names})
    return taken(arrays, to_numpy(pc.sort_indices(keys, [(name, "ascending") for name in names])))


def joined(parts: Iterable[Arrays]) -> Arrays:
    """Each array of the first part, followed by its namesakes."""
    listed = list(parts)
    return {
        name: (pa.concat_arrays if isinstance(values, pa.Array) else np.concatenate)(
            [part[name] for part in listed]
        )
        for name, values in (listed[0] if listed else {}).items()
    }


def partitioned(kind: str, keys: Any, arrays: Arrays) -> Iterator[Message]:
    """A message for each key, with the rows that have it, in their order."""
    if len(keys):
        keys = _narrowed(keys)
        # numpy sorts keys of up to 16 bits by counting.
        order = np.argsort(keys, kind="stable")
        sizes = np.bincount(keys)
        ends = np.cumsum(sizes)
        for key in np.flatnonzero(sizes):
            yield Message(int(key), kind, taken(arrays, order[ends[key] - sizes[key] : ends[key]]))


def by_hash_of(kind: str, key: str, arrays: Arrays, partitions: int) -> Iterator[Message]:
    """`partitioned`, such that rows with equal integers in the array `key` meet."""
    return partitioned(kind, partition_of(arrays[key], partitions), arrays)


def partition_of(values: Any, partitions: int) -> Any:
    """An even spread of any integers over partitions (Fibonacci hashing)."""
    scrambled = values.astype(np.uint64) * GOLDEN >> np.uint64(32)
    return (scrambled * np.uint64(partitions) >> np.uint64(32)).astype(np.int64)


def arrays_in(messages: Iterable[Message]) -> Arrays:
    return joined(message.arrays for message in messages)


def joined_chunks(messages: Iterable[Message], column: str, rows: int) -> Iterator[Arrays]:
    """Messages joined until `column` has about so many rows."""
    return map(arrays_in, batched_by(messages, lambda each: len(each.arrays[column]), rows))


def split_first(kind: str, messages: Iterator[Message]) -> tuple[Arrays, Iterable[Message]]:
    """The leading messages of one kind, joined, and the messages after them."""
    held: list[Arrays] = []
    for message in messages:
        if message.kind != kind:
            return joined(held), chain([message], messages)
        held.append(message.arrays)
    return joined(held), []


def by_kind(messages: Iterable[Message]) -> dict[str, Arrays]:
    kinds: dict[str, list[Arrays]] = {}
    for message in messages:
        kinds.setdefault(message.kind, []).append(message.arrays)
    return {kind: joined(kinds.pop(kind)) for kind in list(kinds)}


def _narrowed(values: Any) -> Any:
    lowest, highest = int(values.min(initial=0)), int(values.max(initial=0))
    if lowest < 0:
        return values.astype(np.min_scalar_type(min(lowest, ~highest)), copy=False)
    return values.astype(np.min_scalar_type(highest), copy=False)


def _is_opaque(values: Any) -> bool:
    """Hashes and structured items travel as their bytes, and keep their type."""
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    return is_vector and (values.dtype == np.uint64 or values.dtype.kind == "V")


@cache
def _dtype(described: bytes) -> np.dtype[Any]:
    fields = literal_eval(described.decode())
    return np.dtype(fields if fields[0][0] else fields[0][1])


def _to_arrow(values: Any) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    if _is_opaque(values):
        return pa.array(np.ascontiguousarray(values).view(np.uint8))
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    return pa.array(_narrowed(values) if values.dtype.kind == "i" else values)


def _from_arrow(values: pa.Array, widened: bool) -> Any:
    if pa.types.is_string(values.type):
        return values
    if pa.types.is_fixed_size_list(values.type):
        return values.values.to_numpy().reshape(-1, values.type.list_size)
    if pa.types.is_boolean(values.type):
        return values.to_numpy(zero_copy_only=False)
    is_widened = widened and pa.types.is_integer(values.type)
    return to_numpy(values).astype(np.int64) if is_widened else to_numpy(values)
