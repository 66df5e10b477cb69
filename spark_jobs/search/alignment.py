"""Kernels: the passages that a piece of a checked text shares with a piece of the index."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spark_jobs.kernels.arrays import Array, offsets_of
from spark_jobs.kernels.compilation import kernel
from spark_jobs.search.candidates import SHORTEST_PASSAGE, stride_for
from spark_jobs.search.sides import Side, words_in

LONGEST_EDIT = 12
"""So many words, on either side, may stand between two shared shingles of a passage."""

# Shorter matches are chance, unless one source has many: then the text is a rewording of it.
_REWORDED_SHARE = 0.1
_LEAST_SCATTERED_WORDS = 12

_OCCURRENCES_TRIED = 32


class Passage(NamedTuple):
    doc_id: str
    batch: str
    source: str
    first_word: int
    end_word: int
    source_first_word: int
    source_end_word: int
    start: int
    end: int
    source_start: int
    source_end: int
    matches: bytes
    """For each of its words in the text, 1 if it lies in a shingle that the source's side has."""


def shared_passages(
    text: Side, source: Side, is_boilerplate: Array, shingle_size: int
) -> Iterator[Passage]:
    """In the text's order, and without overlap there. `is_boilerplate` is for its probes."""
    in_text, size = text.numbering.own, min(shingle_size, len(text.spans))
    stride = stride_for(len(in_text))
    source_places, shared = text.numbering.shared_in(source.shingles)
    # A stretch that shares nothing is cut to just over an edit, so a long source costs little.
    places = np.diff(source_places, prepend=-1).clip(max=LONGEST_EDIT + size + 1).cumsum() - 1
    in_source = np.full(places.max(initial=-1) + 1, -1)
    in_source[places] = shared

    def are_among(some: Array, of_source: Array) -> Array:
        is_in_source = np.zeros(len(in_text), np.bool_)
        is_in_source[of_source] = True
        return is_in_source[some]

    def aligned(shortest: int) -> tuple[Array, int]:
        found = _align(in_text, in_source, size, shortest)
        if len(found) and is_boilerplate.any():
            is_shared = are_among(in_text[::stride], shared)
            found = found[_have_evidence(found, is_shared, is_boilerplate, stride)]
        return found, int((found[:, 1] + size - found[:, 0]).sum())

    words = len(text.spans) - text.ignored_words
    solid, solid_words = aligned(min(SHORTEST_PASSAGE, len(text.spans)))
    every, all_words = aligned(size)
    least_scattered = max(_LEAST_SCATTERED_WORDS, _REWORDED_SHARE / 2 * words)
    is_reworded = all_words >= max(_REWORDED_SHARE * words, solid_words + least_scattered)
    found = every if is_reworded else solid
    found[:, 2:] = np.searchsorted(places, found[:, 2:])
    for first, last, first_shared, last_shared in found.tolist():
        is_match = are_among(in_text[first : last + 1], shared[first_shared : last_shared + 1])
        source_first, source_last = source_places[[first_shared, last_shared]].tolist()
        yield Passage(
            source.names["doc_id"],
            source.names["batch"],
            source.names["source"],
            text.words_before + first,
            text.words_before + last + size,
            source.words_before + source_first,
            source.words_before + source_last + size,
            int(text.spans[first, 0]),
            int(text.spans[last + size - 1, 1]),
            int(source.spans[source_first, 0]),
            int(source.spans[source_last + size - 1, 1]),
            words_in(is_match, size).tobytes(),
        )


def _have_evidence(found: Array, is_shared: Array, is_boilerplate: Array, stride: int) -> Array:
    """Boilerplate may be part of a passage, but cannot make one. Both masks are for probes."""
    common, telling = (offsets_of(is_shared & each) for each in (is_boilerplate, ~is_boilerplate))
    first, end = -(-found[:, 0] // stride), found[:, 1] // stride + 1
    evidence, against = telling[end] - telling[first], common[end] - common[first]
    return np.asarray((evidence >= against) | (evidence * stride >= SHORTEST_PASSAGE))


def boilerplate_words(is_boilerplate: Array, shingles: int, shingle_size: int) -> int:
    """About how many words lie in stretches of boilerplate that are as long as a passage."""
    edges = np.flatnonzero(np.diff(is_boilerplate, prepend=False, append=False))
    lengths = (edges[1::2] - edges[::2] - 1) * stride_for(shingles) + shingle_size
    return int(lengths[lengths >= SHORTEST_PASSAGE].sum())


@kernel
def _align(text: Array, source: Array, size: int, shortest: int) -> Array:
    """Shingles are numbered as in the text, and -1 stands for the source's others.

    Gives each passage's first and last shingle in the text, and then in the source.
    """
    first_occurrence = np.full(len(text), -1, np.int64)
    next_occurrence = np.empty(len(source), np.int64)
    for place in range(len(source) - 1, -1, -1):
        if source[place] >= 0:
            next_occurrence[place] = first_occurrence[source[place]]
            first_occurrence[source[place]] = place

    passages = np.empty((len(text) // size + 1, 4), np.int64)
    found = free = here = 0
    while here < len(text):
        most_matched, there = 0, first_occurrence[text[here]]
        for _ in range(_OCCURRENCES_TRIED):
            if there < 0:
                break
            first, source_first, before = _follow(text, source, here, there, -1, free - 1, size)
            last, source_last, after = _follow(text, source, here, there, 1, len(text), size)
            if before + size + after > most_matched:
                most_matched = before + size + after
                passages[found, 0], passages[found, 1] = first, last
                passages[found, 2], passages[found, 3] = source_first, source_last
            there = next_occurrence[there]
        if most_matched >= max(shortest, 1):
            here = free = passages[found, 1] + size
            found += 1
        else:
            here += 1
    return passages[:found]


@kernel
def _follow(
    text: Array, source: Array, here: int, there: int, step: int, limit: int, size: int
) -> tuple[int, int, int]:
    """From a shared shingle to the nearest next one, while there is any. Counts matched words.

    The nearest has the least sum of steps on both sides, and then the fewest in the text.
    """
    reach, matched = LONGEST_EDIT + size, 0
    while True:
        distance, text_steps = 2 * reach, 0
        for source_steps in range(1, reach + 1):
            in_source = there + step * source_steps
            if source_steps >= distance or not 0 <= in_source < len(source):
                break
            if source[in_source] < 0:
                continue
            most = min(reach, distance - source_steps, (limit - here) * step - 1)
            for ahead in range(1, most + 1):
                if text[here + step * ahead] == source[in_source]:
                    distance, text_steps = source_steps + ahead, ahead
                    break
        if not text_steps:
            return here, there, matched
        matched += min(text_steps, distance - text_steps, size)
        here, there = here + step * text_steps, there + step * (distance - text_steps)
