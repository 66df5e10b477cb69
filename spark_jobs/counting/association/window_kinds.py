"""Kernels: windows other than sliding ones, copied out as short runs for `count_windows`."""

from itertools import combinations
from math import comb

import numpy as np

from spark_jobs.counting.windows import Windows
from spark_jobs.kernels.arrays import Array, read_only
from spark_jobs.kernels.compilation import kernel


def pattern_count(length: int, skip: int) -> int:
    return comb(length - 1 + skip, skip)


def skip_patterns(length: int, skip: int) -> Array:
    """A row for each way to pick `length` words: their distances from the first, ascending."""
    if length == 1:
        return np.zeros((1, 1), np.int64)
    later = combinations(range(1, length + skip), length - 1)
    return np.array([(0, *distances) for distances in later], np.int64)


def skipping_windows(windows: Windows, patterns: Array) -> Windows:
    """A window for each start and each pattern that ends before the next negative id."""
    words, documents = _pick(*windows, patterns)
    return _as_windows(words, documents)


def grouped_windows(windows: Windows, group_ids: Array, longest: int) -> Windows:
    """Sliding windows of up to `longest` words, each after the group id of its row."""
    rows = windows.documents[windows.starts]
    words = np.empty((len(rows), longest + 1), np.int32)
    words[:, 0] = group_ids[rows]
    for place in range(longest):
        words[:, place + 1] = windows.ids.take(windows.starts + place, mode="clip")
    return _as_windows(words, rows)


def _as_windows(words: Array, documents: Array) -> Windows:
    ids, length = read_only(words.reshape(-1)), words.shape[1]
    return Windows(ids, np.arange(0, len(ids), length), np.repeat(documents, length))


@kernel
def _pick(ids: Array, starts: Array, documents: Array, patterns: Array) -> tuple[Array, Array]:
    ways, length = patterns.shape
    words = np.empty((len(starts) * ways, length), np.int32)
    documents_picked = np.empty(len(words), np.int32)
    span, picked = patterns.max() + 1, 0
    for start in starts:
        room = 1
        while room < span and ids[start + room] >= 0:
            room += 1
        for pattern in range(ways):
            if patterns[pattern, length - 1] < room:
                for place in range(length):
                    words[picked, place] = ids[start + patterns[pattern, place]]
                documents_picked[picked] = documents[start]
                picked += 1
    return words[:picked], documents_picked[:picked]
