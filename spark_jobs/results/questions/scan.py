"""The encoded corpus in chunks, with a split document's segments seeing across their cuts."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array, offsets_of, to_numpy, unpack
from spark_jobs.results.arrow_values import numbers, to_mask
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.table_reader import RowGroup, in_parallel
from spark_jobs.text.markers import BREAK

_NO_IDS = np.empty(0, np.int32)
_KEYS = ("doc_id", "batch", "segment", "split", "words")
_IDS_PER_CHUNK = 2**21


@dataclass(frozen=True)
class Chunk:
    """Whole documents, or one segment between margins from its neighbours."""

    rows: pa.Table
    """The columns of `encoded`, without `ids`."""

    row_numbers: Array
    """Each row's place in `encoded`, which is its index in `Labels.codes`."""

    ids: Array
    offsets: Array
    """Row i has the ids from `offsets[i]` up to `offsets[i + 1]`, margins included."""

    own: slice
    """The ids without the margins. A match belongs to the chunk in which it starts."""

    split_document: int = 0
    """For a segment, a number above 0 that only its document has."""

    words_before: int = 0
    """For a segment, the words of its document that precede it."""

    @property
    def words(self) -> Array:
        return to_numpy(self.rows["words"])

    @cached_property
    def breaks(self) -> Array:
        has_any = len(self.ids[self.own]) > self.words.sum() or self.split_document
        return np.flatnonzero(self.ids == BREAK) if has_any else np.empty(0, np.int64)

    def with_margins_as_own(self) -> "Chunk":
        return replace(self, own=slice(0, len(self.ids)))

    def in_each_row(self, places: Array) -> Array:
        """How many of the ascending `places` each row holds."""
        return np.diff(np.searchsorted(places, self.offsets))

    def rows_of(self, places: Array) -> Array:
        """The row of each of the ascending `places`."""
        return np.repeat(np.arange(len(self.rows)), self.in_each_row(places))


class _Surroundings(NamedTuple):
    before: Array
    after: Array
    document: int
    words_before: int


class _Edges(NamedTuple):
    segment: int
    row_number: int
    words: int
    head: Array
    tail: Array


class Scan:
    """The rows of `encoded` that `chosen` marks, or else all."""

    def __init__(self, folder: OutputFolder, chosen: Array | None = None) -> None:
        self.folder, self.chosen = folder, chosen
        self._table = folder.table("encoded", build="ngrams")

    @property
    def _groups(self) -> list[RowGroup]:
        return self._table.row_groups

    @cached_property
    def _first_rows(self) -> Array:
        return offsets_of(np.array([group.rows for group in self._groups], np.int64))

    def map[Result](
        self, function: Callable[[Chunk], Result], reach: int, ids_per_place: int = 1
    ) -> Iterator[Result]:
        """Apply `function` to chunks, on threads and in no stated order.

        A segment's margins hold `reach` ids each, or what its document has. Chunks are smaller
        for a function that copies several `ids_per_place`.
        """
        surroundings, size = self._surroundings(reach), _IDS_PER_CHUNK // ids_per_place

        def on_group(group: int) -> list[Result]:
            return list(map(function, self._chunks(group, surroundings, size)))

        for results in in_parallel(on_group, range(len(self._groups))):
            yield from results

    def first_ids(self, counts: dict[int, int]) -> dict[int, Array]:
        """For a few row numbers, as many of the row's ids as `counts` says."""
        rows = np.array(list(counts), np.int64)
        groups = np.searchsorted(self._first_rows, rows, "right") - 1

        def in_group(group: int) -> dict[int, Array]:
            ids, offsets = unpack(self._groups[group].read("ids")["ids"], np.int32)
            first = int(self._first_rows[group])
            return {
                row: ids[offsets[row - first] : offsets[row - first + 1]][: counts[row]].copy()
                for row in rows[groups == group].tolist()
            }

        found = in_parallel(in_group, set(groups.tolist()))
        return {row: ids for of_group in found for row, ids in of_group.items()}

    def _chosen_in(self, group: int) -> Array:
        first, end = self._first_rows[group : group + 2]
        return np.ones(end - first, np.bool_) if self.chosen is None else self.chosen[first:end]

    def _chunks(
        self, group: int, surroundings: dict[int, _Surroundings], size: int
    ) -> Iterator[Chunk]:
        if not (is_chosen := self._chosen_in(group)).any():
            return
        rows, first = self._groups[group].read(*_KEYS, "ids"), int(self._first_rows[group])
        is_split = to_mask(rows["split"])
        for row in np.flatnonzero(is_chosen & is_split).tolist():
            before, after, *document = surroundings[first + row]
            own = unpack(rows["ids"][row : row + 1], np.int32)[0]
            ids, keys = np.concatenate([before, own, after]), rows[row : row + 1].select(_KEYS)
            inside = slice(len(before), len(before) + len(own))
            yield Chunk(
                keys, np.array([first + row]), ids, np.array([0, len(ids)]), inside, *document
            )

        whole = np.flatnonzero(is_chosen & ~is_split)
        rows = rows if len(whole) == len(rows) else rows.take(numbers(whole))
        ids, offsets = unpack(rows["ids"], np.int32)
        start = 0
        while start < len(rows):
            furthest = min(int(offsets[start]) + size, len(ids))
            stop = max(int(np.searchsorted(offsets, furthest, "right")) - 1, start + 1)
            own = ids[offsets[start] : offsets[stop]]
            own_offsets = offsets[start : stop + 1].astype(np.int64) - offsets[start]
            keys = rows[start:stop].select(_KEYS)
            yield Chunk(keys, first + whole[start:stop], own, own_offsets, slice(0, len(own)))
            start = stop

    def _surroundings(self, reach: int) -> dict[int, _Surroundings]:
        """For each row that is a segment. Its neighbours may lie in any row group."""
        edges_of = defaultdict(list)
        for found in in_parallel(lambda group: self._edges(group, reach), self._with_segments()):
            for name, edges in found:
                edges_of[name].append(edges)
        surroundings = {}
        for document, segments in enumerate(edges_of.values(), 1):
            segments.sort(key=lambda edges: edges.segment)
            afters = [_NO_IDS]
            for edges in reversed(segments[1:]):
                afters.append(np.concatenate([edges.head, afters[-1]])[:reach])
            before, words = _NO_IDS, 0
            for edges, after in zip(segments, reversed(afters), strict=True):
                surroundings[edges.row_number] = _Surroundings(before, after, document, words)
                before = _last(np.concatenate([before, edges.tail]), reach)
                words += edges.words
        return surroundings

    def _with_segments(self) -> list[int]:
        if not self.folder.has("segments"):
            return []
        return np.flatnonzero(self._table.bounds("split")[1]).tolist()

    def _edges(self, group: int, reach: int) -> list[tuple[tuple[str, str], _Edges]]:
        rows = self._groups[group].read(*_KEYS)
        wanted = np.flatnonzero(self._chosen_in(group) & to_mask(rows["split"]))
        ids, offsets = _NO_IDS, np.zeros(len(rows) + 1, np.int32)
        if reach and len(wanted):
            ids, offsets = unpack(self._groups[group].read("ids")["ids"], np.int32)
        found = []
        for place, row in zip(wanted.tolist(), rows.take(numbers(wanted)).to_pylist(), strict=True):
            own, number = ids[offsets[place] : offsets[place + 1]], self._first_rows[group] + place
            ends = own[:reach].copy(), _last(own, reach).copy()
            edges = _Edges(row["segment"], int(number), row["words"], *ends)
            found.append(((row["doc_id"], row["batch"]), edges))
        return found


def _last(ids: Array, count: int) -> Array:
    return ids[max(len(ids) - count, 0) :]
