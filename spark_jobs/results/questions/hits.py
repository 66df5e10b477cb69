"""Counting a pattern's hits, and choosing the few that a concordance shows."""

import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.results.arrow_values import numbers, scalar
from spark_jobs.results.document_text import document_keys
from spark_jobs.results.questions.matching import Frequencies, Matcher
from spark_jobs.results.questions.scan import Chunk, Scan
from spark_jobs.results.vocabulary import Vocabulary
from spark_jobs.text.markers import BREAK, STOP

Sort = Literal["document", "left", "right"]

SORTED_WORDS = 5
_IN_DOCUMENT_ORDER = ["doc_id", "batch", "position"]
_Key = Callable[[Array], Array]
"""From some of a chunk's hits to a number for each, the least first."""


class Hits(NamedTuple):
    occurrences: int
    doc_count: int
    shown: pa.Table | None
    """In order: `doc_id`, `batch`, `split`, `row` of `encoded`, and `position` in words."""


def find_hits(
    scan: Scan, matcher: Matcher, vocabulary: Vocabulary, sort: Sort, limit: int, seed: int | None
) -> Hits:
    """The first `limit` hits in the order `sort`, or with a `seed` a sample in that order."""
    if not matcher.can_match:
        return Hits(0, 0, None)
    distances = {
        "document": range(0),
        "left": range(-1, -1 - SORTED_WORDS, -1),
        "right": range(len(matcher), len(matcher) + SORTED_WORDS),
    }[sort]
    words = vocabulary.words() if distances else None
    shown_order = [*(f"word {distance}" for distance in distances), *_IN_DOCUMENT_ORDER]
    chosen_order = shown_order if seed is None else ["lot", *_IN_DOCUMENT_ORDER]

    def in_chunk(chunk: Chunk) -> tuple[Array, int, pa.Table | None]:
        starts = matcher.starts(chunk)
        first = (
            _ChunkHits(chunk, starts, words).first(limit, distances, seed) if len(starts) else None
        )
        return chunk.in_each_row(starts), chunk.split_document, first

    frequencies = Frequencies()
    held: list[pa.Table] = []
    # Breaks are no words, and at most two stand between two words.
    reach = len(matcher) - 1 + 3 * len(distances)
    for in_each_row, document, first in scan.map(in_chunk, reach):
        frequencies.add(in_each_row, document)
        held += [first] if first else []
        if len(held) > 100 or sum(map(len, held)) > 2 * limit + 1000:
            held = [_sorted(held, chosen_order, limit)]
    shown = _sorted([_sorted(held, chosen_order, limit)], shown_order, limit) if held else None
    return Hits(int(frequencies.counts[0]), int(frequencies.doc_counts[0]), shown)


def _sorted(tables: list[pa.Table], order: list[str], limit: int) -> pa.Table:
    rows = pa.concat_tables(tables)
    return rows.take(pc.sort_indices(rows, [(name, "ascending") for name in order])[:limit])


class _ChunkHits:
    """Places count words here: the breaks are taken out, as a concordance shows across them."""

    def __init__(self, chunk: Chunk, starts: Array, words: pa.StringArray | None) -> None:
        self._chunk, self._words = chunk, words
        self._rows = chunk.rows_of(starts)
        self._starts, self._offsets = map(self._without_breaks, (starts, chunk.offsets))
        self._ids = chunk.ids[chunk.ids != BREAK] if words and len(chunk.breaks) else chunk.ids

    def first(self, limit: int, distances: range, seed: int | None) -> pa.Table:
        keys: list[_Key] = [partial(self._word_ranks, distance) for distance in distances]
        keys = keys if seed is None else [partial(self._lots, seed)]
        hits = _least(len(self._starts), [*keys, self._document_ranks], limit)
        rows = self._rows[hits]
        found = self._chunk.rows.select(["doc_id", "batch", "split"]).take(numbers(rows))
        columns = {name: found[name] for name in found.column_names}
        columns["row"] = numbers(self._chunk.row_numbers[rows])
        columns["position"] = numbers(self._positions(hits))
        if seed is not None:
            columns["lot"] = numbers(self._lots(seed, hits))
        for distance in distances:
            columns[f"word {distance}"] = self._spelled(self._ids_at(distance, hits))
        return pa.table(list(columns.values()), list(columns))

    def _without_breaks(self, places: Array) -> Array:
        breaks = self._chunk.breaks
        return places - np.searchsorted(breaks, places) if len(breaks) else places

    def _positions(self, hits: Array) -> Array:
        margin = self._without_breaks(np.array([self._chunk.own.start]))[0]
        in_row = self._starts[hits] - self._offsets[self._rows[hits]] - margin
        return in_row + self._chunk.words_before

    def _ids_at(self, distance: int, hits: Array) -> Array:
        places, rows = self._starts[hits] + distance, self._rows[hits]
        is_inside = (places >= self._offsets[rows]) & (places < self._offsets[rows + 1])
        return np.where(is_inside, self._ids.take(places, mode="clip"), np.int32(STOP))

    def _spelled(self, ids: Array) -> pa.StringArray:
        """A stop word's spelling is not stored, so it sorts as the end of the text does."""
        assert self._words is not None
        is_word = pc.greater_equal(numbers(ids), scalar(0))
        return pc.if_else(is_word, self._words.take(numbers(np.maximum(ids, 0))), scalar(""))

    def _word_ranks(self, distance: int, hits: Array) -> Array:
        encoded = numbers(self._ids_at(distance, hits)).dictionary_encode()
        spellings = self._spelled(to_numpy(encoded.dictionary))
        return _ranks(pc.sort_indices(spellings))[to_numpy(encoded.indices)]

    def _document_ranks(self, hits: Array) -> Array:
        order = pc.sort_indices(self._chunk.rows, [("doc_id", "ascending"), ("batch", "ascending")])
        return _ranks(order)[self._rows[hits]]

    def _lots(self, seed: int, hits: Array) -> Array:
        """A hash of the document and the position, so that no layout changes a sample."""
        rows, row_of_hit = np.unique(self._rows[hits], return_inverse=True)
        names = document_keys(self._chunk.rows).take(numbers(rows)).cast(pa.binary()).to_pylist()
        lots = np.array(list(map(zlib.crc32, names)), np.uint64)[row_of_hit] << np.uint64(32)
        for addend in (self._positions(hits).astype(np.uint64), np.uint64(seed % 2**64)):
            lots = (lots + addend) * np.uint64(0xBF58476D1CE4E5B9)
            lots = (lots ^ lots >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
            lots ^= lots >> np.uint64(32)
        return lots


def _ranks(order: pa.Array) -> Array:
    ranks = np.empty(len(order), np.int32)
    ranks[to_numpy(order)] = np.arange(len(order))
    return ranks


def _least(hits: int, keys: Iterable[_Key], limit: int) -> Array:
    """The `limit` least by several keys, and then by place. A key sees only those still tied."""
    certain, tied = [], np.arange(hits)
    for key in keys:
        if len(tied) <= limit:
            break
        values = key(tied)
        cutoff = np.partition(values, limit - 1)[limit - 1]
        certain.append(tied[values < cutoff])
        tied, limit = tied[values == cutoff], limit - len(certain[-1])
    return np.concatenate([*certain, tied[:limit]])
