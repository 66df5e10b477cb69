"""Kernels: hashes of runs of words, and a Bloom filter that finds where known runs may start.

The filter has a bounded size, so it travels with a kernel. It holds each run, and the run's
*anchor*: its first few words. A position whose anchor is unknown costs one look-up.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spark_jobs.kernels.arrays import GOLDEN, Array
from spark_jobs.kernels.compilation import inlined, kernel
from spark_jobs.kernels.hashing import mix

_LENGTH_BITS = 8
_BYTES_PER_RUN, _LEAST_BYTES = 4, 2**16


@dataclass(frozen=True)
class RunFilter:
    bits: Array
    anchor_words: int
    lengths: Array
    """Those that the runs have, ascending."""

    def find(self, words: Array, first: Array) -> tuple[Array, Array, Array]:
        """The start, length and hash of each run in these texts that may be known, by start."""
        found = _find(words, first, self.bits, self.anchor_words, self.lengths)
        starts, lengths = found >> _LENGTH_BITS, found & (1 << _LENGTH_BITS) - 1
        return starts, lengths, run_hashes(words, starts, lengths)


def empty_bits(runs: int, most_bytes: int) -> Array:
    size = min(max(runs * _BYTES_PER_RUN, _LEAST_BYTES), most_bytes)
    return np.zeros(1 << (size // 8).bit_length() - 1, np.uint64)


@kernel
def add_hashes(bits: Array, hashes: Array) -> None:
    for index in range(len(hashes)):
        value = np.uint64(hashes[index])
        bits[value & np.uint64(len(bits) - 1)] |= _pattern(value)


@kernel
def run_hashes(words: Array, starts: Array, lengths: Array) -> Array:
    hashes = np.empty(len(starts), np.int64)
    for run in range(len(starts)):
        state = np.uint64(0)
        for word in words[starts[run] : starts[run] + lengths[run]]:
            state = state * GOLDEN + word
        hashes[run] = np.int64(mix(state))
    return hashes


@inlined
def _pattern(value: Any) -> Any:
    """Three bits of one 64-bit block, so that a look-up misses the cache only once."""
    one, place = np.uint64(1), np.uint64(63)
    return (
        one << (value >> np.uint64(58))
        | one << (value >> np.uint64(52) & place)
        | one << (value >> np.uint64(46) & place)
    )


@inlined
def _may_hold(bits: Array, state: Any) -> bool:
    value = mix(state)
    return bool(bits[value & np.uint64(len(bits) - 1)] & _pattern(value) == _pattern(value))


@kernel
def _find(words: Array, first: Array, bits: Array, anchor_words: int, lengths: Array) -> Array:
    found = []
    leaving_factor = np.uint64(1)
    for _ in range(anchor_words):
        leaving_factor *= GOLDEN
    for text in range(len(first) - 1):
        anchor = np.uint64(0)
        for last in range(first[text], first[text + 1]):
            anchor, start = anchor * GOLDEN + words[last], last - anchor_words + 1
            if start > first[text]:
                anchor -= words[start - 1] * leaving_factor
            if start < first[text] or not _may_hold(bits, anchor):
                continue
            state, end = anchor, last + 1
            for length in lengths:
                if start + length > first[text + 1]:
                    break
                while end < start + length:
                    state, end = state * GOLDEN + words[end], end + 1
                if _may_hold(bits, state):
                    found.append(start << _LENGTH_BITS | length)
    return np.array(found, np.int64)
