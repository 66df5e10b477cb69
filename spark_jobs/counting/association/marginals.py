"""Kernels: adding up the counts of the n-grams that agree in some of their places.

A pattern has a bit for each place of an n-gram, below one that marks the length. With the
length 3, `0b1101` stands for "first word, anything, third word". A key holds those words' ids.
"""

from typing import NamedTuple

import numpy as np

from spark_jobs.counting.trie import Nodes
from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.hashing import mix


class Ngrams(NamedTuple):
    """Some n-grams of one length."""

    nodes: Array
    """Their places among a trie's nodes."""

    words: list[Array]
    """For each place, its word ids."""

    counts: Array

    def keys(self, pattern: int) -> Array:
        """A row of ids for each n-gram. Where no word is fixed, all have the same."""
        fixed = [ids for place, ids in enumerate(self.words) if pattern >> place & 1]
        return np.stack(fixed or [np.zeros(len(self.nodes), np.int32)], axis=1)


def patterns_of(length: int) -> range:
    """From the pattern that fixes no word, up to but without the one that fixes all."""
    return range(1 << length, (2 << length) - 1)


def tagged_keys(keys: Array, pattern: int) -> Array:
    """The keys after their pattern, padded so that the patterns of a length share a matrix."""
    tagged = np.zeros((len(keys), pattern.bit_length() - 1), np.int32)
    tagged[:, 0], tagged[:, 1 : 1 + keys.shape[1]] = pattern, keys
    return tagged


def keys_of_pattern(tagged: Array, pattern: int) -> tuple[Array, Array]:
    """The rows of `tagged_keys` that have this pattern, and their plain keys."""
    rows = np.flatnonzero(tagged[:, 0] == pattern)
    width = max(pattern.bit_count() - 1, 1)
    return rows, np.ascontiguousarray(tagged.take(rows, axis=0)[:, 1 : 1 + width])


def ngrams_of(nodes: Nodes, length: int, min_count: int = 1) -> Ngrams:
    found = np.flatnonzero((nodes.depths == length) & (nodes.counts >= min_count))
    ancestors = []
    for depth in range(1, length):
        at_depth = nodes.depths == depth
        ancestors.append(nodes.ids[at_depth][np.cumsum(at_depth, dtype=np.int32)[found] - 1])
    return Ngrams(found, [*ancestors, nodes.ids[found]], nodes.counts[found])


@kernel
def buckets_of(keys: Array, buckets: int) -> Array:
    """Each key's bucket, by its hash."""
    bucket_of_key = np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        hashed = np.uint64(0)
        for place in range(keys.shape[1]):
            hashed = mix(hashed + np.uint64(keys[row, place]))
        bucket_of_key[row] = (hashed >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32)
    return bucket_of_key
