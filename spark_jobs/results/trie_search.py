"""Kernel: the n-grams of a block that fit a pattern. `counting/trie.py` defines the format.

Loading numba takes longer than Python needs for a few blocks, so this module stands alone, and
its kernel is compiled only for a long search.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]


def search_trie(
    trie: bytes,
    prefix: Ids,
    contained: Ids,
    lengths: tuple[int, int],
    least_count: int,
    least_doc_count: int,
) -> tuple[Ids, Ids, Ids, Ids]:
    """The length, count and document count of each match, and their word ids end to end."""

    def varint_at(position: int) -> tuple[Any, int]:
        value, shift = trie[position] & 0x7F, 7
        while trie[position] >= 0x80:
            position += 1
            value, shift = value | (trie[position] & 0x7F) << shift, shift + 7
        return value, position + 1

    shortest, longest = lengths
    found_lengths, counts, doc_counts, ids = [0][:0], [0][:0], [0][:0], [0][:0]  # Typed for numba.
    path = np.empty(min(longest, len(trie)), np.int64)
    prefix_length, contained_length, size = len(prefix), len(contained), len(trie)
    last_contained = int(contained[-1]) if contained_length else -1
    agreed = position = 0  # How many words of the path agree with the prefix.
    nowhere = longest + 1
    contained_from = nowhere if contained_length else 0  # The depth from which the path has it.
    while position < size:
        header, position = varint_at(position)
        word, position = varint_at(position)
        depth, kind = header >> 2, header & 3
        count = doc_count = kind
        if kind >= 2:
            count, position = varint_at(position)
            doc_count = count
            if kind == 3:
                doc_count, position = varint_at(position)
        if depth > longest or agreed < min(depth - 1, prefix_length):
            continue
        path[depth - 1] = word

        if depth <= prefix_length:
            if word > prefix[depth - 1]:
                break
            agreed = depth if word == prefix[depth - 1] else depth - 1
        if contained_from >= depth:
            ends_here = word == last_contained and depth >= contained_length
            if ends_here:
                for back in range(2, contained_length + 1):
                    ends_here = ends_here and path[depth - back] == contained[-back]
            contained_from = depth if ends_here else nowhere

        is_frequent = count >= least_count and doc_count >= least_doc_count
        if is_frequent and agreed == prefix_length and depth >= max(shortest, contained_from):
            found_lengths.append(depth)
            counts.append(count)
            doc_counts.append(doc_count)
            for level in range(depth):
                ids.append(path[level])
    return (
        np.array(found_lengths, np.int64),
        np.array(counts, np.int64),
        np.array(doc_counts, np.int64),
        np.array(ids, np.int64),
    )


def as_varint(word: int) -> bytes:
    """The bytes that every block with this word holds."""
    return bytes([word]) if word < 0x80 else bytes([word & 0x7F | 0x80]) + as_varint(word >> 7)
