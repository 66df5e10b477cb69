"""Kernels: the 64-bit hash by which scoring knows an n-gram, as KenLM's probing tables do.

A word's key is that of its unigram. Texts are read as `octets`, and must be padded.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe import numbers

from spark_jobs.kernels.arrays import GOLDEN, Array, octets, padded, utf8
from spark_jobs.kernels.compilation import inlined, kernel
from spark_jobs.kernels.hashing import mix

_trailing_zeros: Any = numbers.trailing_zeros
ONES, HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_SPACE, _TAB, _RETURN, NEWLINE = b" \t\r\n"


def keys_of(ngrams: pa.Array | pa.ChunkedArray) -> Array:
    """Of words, or of n-grams whose words are joined by one space."""
    text, offsets = utf8(ngrams)
    return _keys(octets(padded(text)), offsets)


@inlined
def extended(key: Any, word: Any) -> Any:
    """The key of an n-gram with one more word at its end."""
    return mix(key * GOLDEN + word)


@inlined
def byte_at(text: Array, position: Any) -> Any:
    return np.int64(text[np.uint64(position)] & np.uint64(0xFF))


@inlined
def is_blank(byte: Any) -> Any:
    return (byte == _SPACE) | (byte == _TAB) | (byte == _RETURN)


@inlined
def bytes_before(octet: Any, least: int) -> Any:
    """How many of eight bytes come before the first that is below `least`."""
    below = (octet - np.uint64(least) * ONES) & ~octet & HIGH_BITS
    return first_marked(below)


@inlined
def first_marked(high_bits: Any) -> Any:
    """The first of eight bytes whose high bit is set, or else 8."""
    return np.int64(_trailing_zeros(high_bits) >> np.uint64(3))


@inlined
def read_word(text: Array, position: Any, limit: Any) -> tuple[Any, Any]:
    """The key of the word that starts here, and where it ends."""
    key = GOLDEN
    while True:
        octet = text[np.uint64(position)]
        length = min(bytes_before(octet, _SPACE + 1), limit - position)
        position += length
        if length == 8:
            key = mix(key ^ octet)
            continue
        key = mix(key ^ (octet & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1))))
        byte = byte_at(text, position)
        if (position == limit) | is_blank(byte) | (byte == NEWLINE):
            return key, position
        # Other control characters are part of a word.
        key, position = mix(key + np.uint64(byte + 1)), position + 1


@kernel
def _keys(text: Array, offsets: Array) -> Array:
    keys = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(keys)):
        limit = np.int64(offsets[row + 1])
        key, position = read_word(text, np.int64(offsets[row]), limit)
        while position < limit:
            word, position = read_word(text, position + 1, limit)
            key = extended(key, word)
        keys[row] = key
    return keys
