"""Named arrays of any lengths as one binary value, and the ways to sort them into parcels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

Arrays = dict[str, Any]
"""numpy arrays, and Arrow arrays for strings. Only a matrix keeps its integer type."""


class Parcel(NamedTuple):
    key: int
    """The group that it goes to."""

    kind: str
    arrays: Arrays
    notes: Sequence[int] = ()


def packed(arrays: Mapping[str, Any]) -> pa.Buffer:
    lists = {
        name: pa.ListArray.from_arrays([0, len(values)], _to_arrow(values))
        for name, values in arrays.items()
    }
    row, sink = pa.record_batch(lists), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, row.schema) as writer:
        writer.write_batch(row)
    return sink.getvalue()


def unpacked(value: pa.BinaryScalar, *, widened: bool = True) -> Arrays:
    """Integers come back as int64, or else in the narrow types that they were stored in."""
    row = pa.ipc.open_stream(value.as_buffer()).read_next_batch()
    return {name: _from_arrow(row[name].values, widened) for name in row.schema.names}


def integers(values: pa.Array) -> Any:
    """A view. Arrow's `to_numpy` imports pandas, which would double the time of a look-up."""
    return np.from_dlpack(values) if len(values) else np.empty(0, np.int64)


def taken(arrays: Arrays, rows: Any) -> Arrays:
    """Some rows of arrays that are equally long."""
    return {
        name: values.take(rows) if isinstance(values, pa.Array) else values[rows]
        for name, values in arrays.items()
    }


def joined(parts: Iterable[Arrays]) -> Arrays:
    """Each array of the first part, followed by its namesakes."""
    listed = list(parts)
    return {
        name: (pa.concat_arrays if isinstance(values, pa.Array) else np.concatenate)(
            [part[name] for part in listed]
        )
        for name, values in (listed[0] if listed else {}).items()
    }


def dealt(kind: str, keys: Any, arrays: Arrays) -> Iterator[Parcel]:
    """A parcel for each key, with the rows that have it, in their order."""
    if len(keys):
        # numpy sorts keys of up to 16 bits by counting.
        order = np.argsort(_narrowed(keys), kind="stable")
        sizes = np.bincount(keys)
        ends = np.cumsum(sizes)
        for key in np.flatnonzero(sizes):
            yield Parcel(int(key), kind, taken(arrays, order[ends[key] - sizes[key] : ends[key]]))


def in_loads(parcels: Iterable[Parcel], column: str, rows: int) -> Iterator[Arrays]:
    """Parcels joined until `column` has about so many rows."""
    held: list[Arrays] = []
    held_rows = 0
    for parcel in parcels:
        held.append(parcel.arrays)
        held_rows += len(parcel.arrays[column])
        if held_rows >= rows:
            yield joined(held)
            held, held_rows = [], 0
    if held:
        yield joined(held)


def by_kind(parcels: Iterable[Parcel]) -> dict[str, Arrays]:
    kinds: dict[str, list[Arrays]] = {}
    for parcel in parcels:
        kinds.setdefault(parcel.kind, []).append(parcel.arrays)
    return {kind: joined(kinds.pop(kind)) for kind in list(kinds)}


def _narrowed(values: Any) -> Any:
    lowest, highest = int(values.min(initial=0)), int(values.max(initial=0))
    if lowest < 0:
        return values.astype(np.min_scalar_type(min(lowest, ~highest)), copy=False)
    return values.astype(np.min_scalar_type(highest), copy=False)


def _to_arrow(values: Any) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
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
    return integers(values).astype(np.int64) if widened else integers(values)
