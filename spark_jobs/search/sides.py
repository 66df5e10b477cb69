"""A piece of a checked text or of the index, ready to be compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.hash_tables import empty_table, look_up, number_keys
from spark_jobs.search.pieces import PIECE_WORDS, Pieces, spans_in

IGNORED = -1
"""In place of a shingle that has a word of a template. No hash is negative."""

NO_TEMPLATE = np.empty(0, np.int64)
_FILTER_SLOTS_PER_SHINGLE = 16


@dataclass(frozen=True)
class Side:
    names: dict[str, Any]
    """Its `doc_id`, `batch`, `source` and `piece`."""

    shingles: Array
    packed_spans: pa.ChunkedArray
    template: Array
    """The ascending hashes of the shingles to ignore."""

    shingle_size: int

    @property
    def words_before(self) -> int:
        return int(self.names["piece"]) * PIECE_WORDS

    @cached_property
    def spans(self) -> Array:
        return spans_in(self.packed_spans)

    @cached_property
    def numbering(self) -> "Numbering":
        return Numbering(self.compared)

    @cached_property
    def compared(self) -> Array:
        return without_template(self.shingles, self.template, self.shingle_size)

    @cached_property
    def ignored_words(self) -> int:
        return count_ignored_words(self.shingles, self.template, self.shingle_size)


class Numbering:
    """A number from 0 for each distinct shingle of a text, made once for all its sources."""

    def __init__(self, shingles: Array) -> None:
        self._table = empty_table(len(shingles))
        self.own = number_keys(self._table, shingles.view(np.uint64))[0].astype(np.int64)
        self._may_hold = np.zeros(_FILTER_SLOTS_PER_SHINGLE << len(shingles).bit_length(), np.bool_)
        self._may_hold[shingles & len(self._may_hold) - 1] = True

    def shared_in(self, shingles: Array) -> tuple[Array, Array]:
        """The places of those that the text has, and their numbers."""
        # Most are not shared, and their low bits show it.
        likely = np.flatnonzero(self._may_hold.take(shingles & len(self._may_hold) - 1))
        numbers = look_up(self._table, shingles[likely].view(np.uint64)).view(np.int64)
        return likely[numbers >= 0], numbers[numbers >= 0]


def sides_of(rows: pa.Table, shingle_size: int, template: Array = NO_TEMPLATE) -> Iterator[Side]:
    pieces = Pieces.of(rows)
    shingles, first = pieces.shingles(shingle_size)
    for row, names in enumerate(rows.select(["doc_id", "batch", "source", "piece"]).to_pylist()):
        own = shingles[first[row] : first[row + 1]]
        yield Side(names, own, rows["spans"][row : row + 1], template, shingle_size)


def words_in(is_chosen: Array, shingle_size: int) -> Array:
    """For each word of consecutive shingles, whether a chosen one holds it."""
    return np.convolve(is_chosen, np.ones(shingle_size, np.bool_))


def without_template(shingles: Array, template: Array, shingle_size: int) -> Array:
    if not (is_in_template := _is_among(shingles, template)).any():
        return shingles
    is_ignored_word = words_in(is_in_template, shingle_size)
    has_one = np.convolve(is_ignored_word, np.ones(shingle_size, np.bool_), "valid")
    return np.where(has_one, IGNORED, shingles)


def count_ignored_words(shingles: Array, template: Array, shingle_size: int) -> int:
    if not (is_in_template := _is_among(shingles, template)).any():
        return 0
    return int(words_in(is_in_template, shingle_size)[:PIECE_WORDS].sum())


def _is_among(shingles: Array, ascending: Array) -> Array:
    if not len(ascending):
        return np.zeros(len(shingles), np.bool_)
    return np.asarray(ascending.take(np.searchsorted(ascending, shingles), mode="clip") == shingles)
