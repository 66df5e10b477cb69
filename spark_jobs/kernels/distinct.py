"""Equal keys in arrays: numbering them, finding them, and the runs that they form when sorted.

A key is an item of a vector, or a row of a matrix. Look-ups use this too, so it loads no numba.
"""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, to_numpy


def number_distinct(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order of first appearance, and each key's index among them."""
    encoded = _as_values(keys).dictionary_encode()
    shape = len(encoded.dictionary), *keys.shape[1:]
    distinct = np.frombuffer(encoded.dictionary.buffers()[1] or b"", keys.dtype, math.prod(shape))
    return distinct.reshape(shape), to_numpy(encoded.indices).astype(np.int64)


def places_among(wanted: Array, keys: Array) -> pa.Array:
    """Each wanted key's index in `keys`, or null."""
    return pc.index_in(_as_values(wanted), _as_values(keys))


def examples_of(codes: Array) -> Array:
    """For each code from 0, a place that has it."""
    examples = np.zeros(codes.max(initial=-1) + 1, np.int64)
    examples[codes] = np.arange(len(codes))
    return examples


def sums_by(codes: Array, values: Array) -> Array:
    """For each code from 0, the sum of its values. `bincount` would add them up as floats."""
    sums = np.zeros(codes.max(initial=-1) + 1, np.int64)
    np.add.at(sums, codes, values.astype(np.int64, copy=False))
    return sums


def begins_run(*columns: Array) -> Array:
    """Whether each row differs from the one before it in any column."""
    begins = np.ones(len(columns[0]), np.bool_)
    begins[1:] = np.any([values[1:] != values[:-1] for values in columns], axis=0)
    return begins


def places_in_run(begins: Array) -> Array:
    """How many rows of its run come before each row."""
    rows = np.arange(len(begins))
    return np.asarray(rows - np.maximum.accumulate(rows * begins))


def _as_values(keys: Array) -> pa.Array:
    size = keys.itemsize * math.prod(keys.shape[1:])
    kind = {4: pa.int32(), 8: pa.int64()}.get(size) or pa.binary(size)
    return pa.Array.from_buffers(kind, len(keys), [None, pa.py_buffer(keys.ravel())])
