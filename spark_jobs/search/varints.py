"""Kernels: lists of small non-negative integers as binary values, seven bits to a byte."""

import numpy as np
import pyarrow as pa

from spark_jobs.arrays import Array, kernel, pack, unpack


def pack_varints(values: Array, begins: Array, ends: Array, *, as_gaps: bool) -> pa.BinaryArray:
    """Row i holds `values[begins[i]:ends[i]]`. Ascending values are smaller `as_gaps`."""
    return pack(*_write(values.astype(np.int64, copy=False), begins, ends, as_gaps))


def unpack_varints(column: pa.Array | pa.ChunkedArray, *, as_gaps: bool) -> tuple[Array, Array]:
    """All values, and each row's offset among them."""
    return _read(*unpack(column, np.uint8), as_gaps)


@kernel
def _write(values: Array, begins: Array, ends: Array, as_gaps: bool) -> tuple[Array, Array]:
    packed = np.empty(10 * (ends - begins).sum(), np.uint8)  # Only the pages used are mapped.
    offsets = np.zeros(len(begins) + 1, np.int64)
    size = 0
    for row in range(len(begins)):
        previous = 0
        for value in values[begins[row] : ends[row]]:
            rest = value - previous
            previous = value if as_gaps else 0
            while rest >= 0x80:
                packed[np.uint64(size)] = 0x80 | (rest & 0x7F)
                size, rest = size + 1, rest >> 7
            packed[np.uint64(size)] = rest
            size += 1
        offsets[row + 1] = size
    return packed[:size], offsets


@kernel
def _read(packed: Array, offsets: Array, as_gaps: bool) -> tuple[Array, Array]:
    values = np.empty(len(packed), np.int64)
    first = np.zeros(len(offsets), np.int64)
    found = 0
    for row in range(len(offsets) - 1):
        value = shift = 0
        for byte in packed[offsets[row] : offsets[row + 1]]:
            value += int(np.int64(byte) & 0x7F) << shift
            values[np.uint64(found)] = value
            is_last = byte < 0x80
            found += is_last
            shift = 0 if is_last else shift + 7
            value = 0 if is_last and not as_gaps else value
        first[row + 1] = found
    return values[:found], first
