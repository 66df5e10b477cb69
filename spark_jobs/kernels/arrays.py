"""Packed arrays: Arrow's binary and string columns as flat numpy arrays, and back."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio. Multiplying by it scrambles an integer's high bits."""


def offsets_of(lengths: Array) -> Array:
    """Where each of these consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def contiguous(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """`combine_chunks` would copy even a single chunk."""
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Array:
    """A view of numbers without nulls. Arrow's own imports pandas, which would double a look-up."""
    return np.from_dlpack(contiguous(column)) if len(column) else np.empty(0, np.int64)


def unpack(column: pa.Array | pa.ChunkedArray, dtype: DTypeLike) -> tuple[Array, Array]:
    """A binary column whose values are arrays of `dtype`: all items, and each row's offset."""
    column = contiguous(column).cast(pa.binary())
    _, offset_buffer, data = column.buffers()
    if len(column) == 0 or data is None:
        return read_only(np.empty(0, dtype)), np.zeros(len(column) + 1, np.int32)
    offsets = np.frombuffer(offset_buffer, np.int32)[column.offset :][: len(column) + 1]
    items = np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]].view(dtype)
    return read_only(items), (offsets - offsets[0]) // np.int32(items.itemsize)


def pack(items: Array, offsets: Array) -> pa.BinaryArray:
    """The inverse of `unpack`: row i holds `items[offsets[i]:offsets[i + 1]]`."""
    byte_offsets = pa.array(offsets.astype(np.int64) * items.itemsize).cast(pa.int32())
    buffers = [None, byte_offsets.buffers()[1], pa.py_buffer(np.ascontiguousarray(items))]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def utf8(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """The bytes of all strings, and each one's offset. A null is empty."""
    return unpack(pc.fill_null(strings, "") if strings.null_count else strings, np.uint8)


def strings_from(text: Array, offsets: Array) -> pa.StringArray:
    return pack(text, offsets).view(pa.string())


def in_code_points(text: Array, *byte_offsets: Array) -> list[Array]:
    """Offsets into UTF-8 bytes, as offsets into their characters."""
    continuations = np.flatnonzero(text & 0xC0 == 0x80)
    return [each - np.searchsorted(continuations, each) for each in byte_offsets]


def octets(text: Array) -> Array:
    """A view whose item i is the eight bytes from `text[i]` on. The last seven start none."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def padded(text: Array) -> Array:
    """A copy with room for reading past the end, eight bytes at a time."""
    return np.concatenate([text, np.zeros(16, np.uint8)])


def read_only(array: Array) -> Array:
    """numba compiles a kernel again for each of writable and read-only arguments."""
    array.flags.writeable = False
    return array
