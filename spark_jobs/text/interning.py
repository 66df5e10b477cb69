"""Hashing and numbering spans of bytes. The kernels read their text as `octets`."""

from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import GOLDEN, Array, octets, offsets_of, padded, strings_from, utf8
from spark_jobs.kernels.compilation import inlined, kernel
from spark_jobs.kernels.hashing import mix


def intern(text: Array, starts: Array, ends: Array) -> tuple[pa.StringArray, Array]:
    """The distinct strings among the spans of a UTF-8 text, and each span's index in them."""
    codes, first_spans = _number_spans(octets(padded(text)), starts, ends)
    return spans_as_strings(text, starts[first_spans], ends[first_spans]), codes


def spans_as_strings(text: Array, starts: Array, ends: Array) -> pa.StringArray:
    offsets = offsets_of(ends - starts)
    sources = np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1])
    return strings_from(text[sources], offsets)


def hash_strings(strings: pa.StringArray) -> Array:
    """A uint64 for each string, the same on every machine. Stored tables depend on it."""
    text, offsets = utf8(strings)
    return _hash_spans(octets(padded(text)), offsets)


@inlined
def _octet(text: Array, start: Any, end: Any) -> Any:
    """Up to eight bytes of a span that is not empty, with zeros for those past its end."""
    surplus_bits = np.uint64(8 * max(8 - (end - start), 0))
    return (text[np.uint64(start)] << surplus_bits) >> surplus_bits


@inlined
def _hash(text: Array, start: Any, end: Any) -> Any:
    state = np.uint64(end - start) * GOLDEN
    while start < end:
        state = mix(state ^ _octet(text, start, end))
        start += 8
    return state


@kernel
def _hash_spans(text: Array, offsets: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for span in range(len(hashes)):
        hashes[span] = _hash(text, np.int64(offsets[span]), np.int64(offsets[span + 1]))
    return hashes


@kernel
def _number_spans(text: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """An open-addressing table. Returns each span's code, and each code's first span."""
    capacity = 2
    while capacity < len(starts) * 5 // 4 + 1:
        capacity *= 2
    slots = np.full(capacity, -1, np.int32)
    last_slot = np.uint64(capacity - 1)
    codes = np.empty(len(starts), np.int32)
    first_spans = np.empty(len(starts), np.int32)
    hash_of_code = np.empty(len(starts), np.uint64)
    length_of_code = np.empty(len(starts), np.int32)
    distinct = 0
    for span in range(len(starts)):
        start, end = np.int64(starts[span]), np.int64(ends[span])
        span_hash = _hash(text, start, end)
        slot = span_hash & last_slot
        while True:
            code = slots[slot]
            if code < 0:
                code = slots[slot] = distinct
                first_spans[code] = span
                hash_of_code[code], length_of_code[code] = span_hash, end - start
                distinct += 1
                break
            if hash_of_code[code] == span_hash and length_of_code[code] == end - start:
                # Each step of the hash is one to one, so the last octet needs no comparing.
                compared = 0
                while compared + 8 < end - start and (
                    text[start + compared] == text[starts[first_spans[code]] + compared]
                ):
                    compared += 8
                if compared + 8 >= end - start:
                    break
            slot = (slot + np.uint64(1)) & last_slot
        codes[span] = code
    return codes, first_spans[:distinct]
