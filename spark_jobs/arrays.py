"""What every kernel needs: compilation, hashing, and Arrow columns as flat numpy arrays."""

import inspect
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba.extending import is_jitted
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function, **options: Any) -> _Function:
    """Compile a loop over arrays on first use, and keep the machine code on disk."""
    name = function.__qualname__
    # numba files the code under this name, and would not notice an edit to another file's kernel.
    function.__qualname__ = f"{name}_{_source_digest(function.__module__):x}"
    compiled: Any = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    # Sent to a worker by name. numba would send its source, to be compiled again in every run.
    compiled.__reduce_ex__ = lambda _protocol: name
    return cast(_Function, compiled)


@cache
def _source_digest(module_name: str) -> int:
    """Of a module, and of those whose kernels it imports."""
    module = sys.modules[module_name]
    imported = {each.__module__ for each in vars(module).values() if is_jitted(each)}
    digests = sorted(map(_source_digest, imported - {module_name}))
    return zlib.crc32(f"{digests}{inspect.getsource(module)}".encode())


def inlined(function: _Function) -> _Function:
    """A step of a kernel's inner loop, compiled into its caller. It makes and returns no array."""
    # numba's runtime would count a reference to each array at each call.
    return kernel(function, forceinline=True, _nrt=False)


@inlined
def mix(value: Any) -> Any:
    """Scramble a uint64 one to one (the SplitMix64 finaliser)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def offsets_of(lengths: Array) -> Array:
    """Where each of these consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def unpack(column: pa.Array | pa.ChunkedArray, dtype: DTypeLike) -> tuple[Array, Array]:
    """A binary column whose values are arrays of `dtype`: all items, and each row's offset."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    column = column.cast(pa.binary())
    _, offset_buffer, data = column.buffers()
    if len(column) == 0 or data is None:
        return _read_only(np.empty(0, dtype)), np.zeros(len(column) + 1, np.int32)
    offsets = np.frombuffer(offset_buffer, np.int32)[column.offset :][: len(column) + 1]
    items = np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]].view(dtype)
    return _read_only(items), (offsets - offsets[0]) // np.int32(items.itemsize)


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


def octets(text: Array) -> Array:
    """A view whose item i is the eight bytes from `text[i]` on. The last seven start none."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def padded(text: Array) -> Array:
    """A copy with room for reading past the end, eight bytes at a time."""
    return np.concatenate([text, np.zeros(16, np.uint8)])


def in_portions(batches: Iterable[pa.RecordBatch], column: str, size: int) -> Iterator[pa.Table]:
    """Regroup rows so that `column` holds about `size` bytes at a time, or else one row."""
    held: list[pa.RecordBatch] = []
    room = size
    for batch in batches:
        # A row weighs something even when its value is empty.
        ends = np.cumsum(pc.binary_length(batch[column]).fill_null(0).to_numpy() + 16)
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


def _read_only(array: Array) -> Array:
    # numba compiles a kernel again for each of writable and read-only arguments.
    array.flags.writeable = False
    return array
