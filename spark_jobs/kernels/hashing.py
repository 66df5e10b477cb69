"""Kernels: hashes of integers and of runs of words. Stored tables depend on these."""

from typing import Any

import numpy as np

from spark_jobs.kernels.arrays import GOLDEN, Array
from spark_jobs.kernels.compilation import inlined, kernel


@inlined
def mix(value: Any) -> Any:
    """Scramble a uint64 one to one (the SplitMix64 finaliser)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def shingle_hashes(
    words: Array, first: Array, own: Array, begins_document: Array, size: int
) -> tuple[Array, Array]:
    """The hash of each run of `size` word hashes, and each text's offset among them.

    Runs start at the first `own[i]` words of text i; the rest only complete them. A document
    that is shorter than `size` has one shingle, all its words.
    """
    shingles = np.empty(len(words), np.uint64)
    offsets = np.zeros(len(first), np.int64)
    leaving_factor = np.uint64(1)
    for _ in range(size):
        leaving_factor *= GOLDEN
    found = 0
    for text in range(len(own)):
        start, end = first[text], min(first[text + 1], first[text] + own[text] + size - 1)
        rolling = np.uint64(0)
        for word in range(start, end):
            rolling = rolling * GOLDEN + words[word]
            if word - start >= size:
                rolling -= words[word - size] * leaving_factor
            is_whole_document = word == end - 1 and begins_document[text]
            if word - start >= size - 1 or is_whole_document:
                shingles[found] = mix(rolling)
                found += 1
        offsets[text + 1] = found
    return shingles[:found], offsets
