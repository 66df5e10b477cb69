"""Conversions to and from Arrow that do not import pandas.

`pa.array`, `pa.scalar` and `to_numpy` import it, and so does a compute function that is given a
Python value. That import takes longer than a look-up.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array, offsets_of, to_numpy


def to_mask(column: pa.Array | pa.ChunkedArray) -> Array:
    """A boolean column without nulls."""
    return to_numpy(column.cast(pa.uint8())).astype(np.bool_)


def numbers(values: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(values: Iterable[str]) -> pa.StringArray:
    encoded = [value.encode() for value in values]
    offsets = offsets_of(np.array(list(map(len, encoded)), np.int64)).astype(np.int32)
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    return pa.StringArray.from_buffers(len(encoded), *buffers)


def scalar(value: float | str) -> pa.Scalar:
    return (strings([value]) if isinstance(value, str) else numbers(np.array([value])))[0]
