"""Phrases of any length, by binary search in a stored suffix array. No JVM is needed."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import contiguous, to_numpy
from spark_jobs.kernels.messages import Arrays, unpacked
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.table_reader import RowGroup
from spark_jobs.suffixes.tables import SUFFIX_ARRAY, SUFFIX_COLUMNS, SUFFIX_TEXT
from spark_jobs.suffixes.text_layout import BEFORE, Layout, word_indices

_DOCUMENT = ["doc_id", "batch"]
_OCCURRENCE = [*_DOCUMENT, "position"]
_KEPT_IN_MEMORY = 24


class Context(NamedTuple):
    doc_id: str
    batch: str
    position: int
    before: list[str]
    after: list[str]


class PhraseFinder:
    """Terms are given as the run counted them: folded, and stemmed if it stemmed."""

    def __init__(self, folder: OutputFolder) -> None:
        self._table = folder.table(SUFFIX_ARRAY.name, build="phrases")
        self._ranks = range(folder.manifests[SUFFIX_ARRAY.name].rows)
        self._text = _Text(folder)
        self._column = lru_cache(4 * _KEPT_IN_MEMORY)(self._read_column)
        self._matches = lru_cache(_KEPT_IN_MEMORY)(self._search)

    def count(self, terms: list[str]) -> tuple[int, int]:
        """How often the phrase occurs, and in how many documents."""
        ranks = self._matches(tuple(terms))
        by_batch: dict[str, list[pa.Array]] = defaultdict(list)
        for rows in self._rows(ranks, _DOCUMENT):
            doc_ids, batches = rows["doc_id"], rows["batch"]
            for batch in batches.indices.unique():
                codes = doc_ids.indices.filter(pc.equal(batches.indices, batch)).unique()
                name = batches.dictionary[batch.as_py()].as_py()
                by_batch[name].append(doc_ids.dictionary.take(codes))
        return len(ranks), sum(len(pa.concat_arrays(ids).unique()) for ids in by_batch.values())

    def contexts(self, terms: list[str], limit: int, width: int) -> list[Context]:
        """The first occurrences by `doc_id`, with the terms within `width` places on each side."""
        order = [(name, "ascending") for name in _OCCURRENCE]
        found = []
        for rows in self._rows(self._matches(tuple(terms)) if limit > 0 else range(0), _OCCURRENCE):
            decoded = rows.cast(pa.schema(map(SUFFIX_COLUMNS.field, _OCCURRENCE)))
            first = decoded.take(pc.select_k_unstable(decoded, limit, order))
            found += [tuple(row.values()) for row in first.to_pylist()]
        contexts = []
        for doc_id, batch, position in sorted(found)[:limit]:
            place = self._text.doc_start(doc_id, batch) + position
            end = place + len(terms)
            before = self._text.words(place - min(width, position), place)
            after = self._text.words(end, self._text.document_end(place, end + width))
            contexts.append(Context(doc_id, batch, position, before, after))
        return contexts

    def next_words(self, terms: list[str], limit: int) -> list[tuple[str, int]]:
        """The commonest words after the phrase and inside its boundary; ties by code point."""
        length, ranks = len(terms), self._matches(tuple(terms))
        # The occurrences that a boundary ends sort first.
        ranks = ranks[
            bisect_right(ranks, length, key=lambda rank: len(self._suffix(rank, length + 1))) :
        ]
        if not ranks:
            return []
        changes = [
            to_numpy(rows["rank"])[to_numpy(rows["lcp"]) <= length]
            for rows in self._rows(ranks, ["rank", "lcp"])
        ]
        starts = np.sort(np.concatenate(changes))
        counts = np.diff(starts, append=ranks.stop)
        commonest = np.argsort(-counts, kind="stable")[: max(limit, 0)]
        return [
            (self._suffix(int(starts[word]), length + 1)[length], int(counts[word]))
            for word in commonest
        ]

    def _search(self, terms: tuple[str, ...]) -> range:
        if not terms:
            return range(0)

        def beginning(rank: int) -> list[str]:
            return self._suffix(rank, len(terms))

        first = bisect_left(self._ranks, list(terms), key=beginning)
        return range(first, bisect_right(self._ranks, list(terms), key=beginning))

    def _suffix(self, rank: int, length: int) -> list[str]:
        (row,) = self._rows(range(rank, rank + 1), _OCCURRENCE)
        doc_id, batch, position = row.to_pylist()[0].values()
        return self._text.suffix(self._text.doc_start(doc_id, batch) + position, length)

    def _rows(self, ranks: range, names: list[str]) -> Iterator[pa.RecordBatch]:
        """A row group may hold the ends of two distant ranges, so its statistics are not enough."""
        if not ranks:
            return
        for group in self._table.groups_between("rank", ranks[0], ranks[-1]):
            held = to_numpy(self._column(group, "rank"))
            is_wanted = (held >= ranks.start) & (held < ranks.stop)
            edges = np.flatnonzero(np.diff(is_wanted, prepend=False, append=False))
            for first, last in edges.reshape(-1, 2).tolist():
                values = [self._column(group, name)[first:last] for name in names]
                yield pa.RecordBatch.from_arrays(values, names)

    def _read_column(self, group: RowGroup, name: str) -> pa.Array:
        return contiguous(group.read(name, dictionaries=_DOCUMENT)[name])


class _Text:
    """The stored blocks, read as they are needed."""

    def __init__(self, folder: OutputFolder) -> None:
        table = folder.table(SUFFIX_TEXT.name, build="phrases")
        blocks = table.sorted_addresses("block", *_DOCUMENT)
        self._first_documents = [values[1:] for values, _ in blocks]
        self._addresses = [address for _, address in blocks]
        stats = folder.manifests[SUFFIX_TEXT.name].stats
        self._layout = Layout(stats["words"], stats["block_words"])
        self._block = lru_cache(_KEPT_IN_MEMORY)(self._read_block)

    def doc_start(self, doc_id: str, batch: str) -> int:
        block = self._block(bisect_right(self._first_documents, (doc_id, batch)) - 1)
        row = bisect_left(
            range(len(block["doc_id"])),
            (doc_id, batch),
            key=lambda row: (block["doc_id"][row].as_py(), block["batch"][row].as_py()),
        )
        return int(block["doc_start"][row])

    def document_end(self, place: int, furthest: int) -> int:
        """The end of the document that holds `place`, if that comes before `furthest`."""
        for block, _ in self._slices(place, furthest):
            if len(later := block["doc_start"][block["doc_start"] > place]):
                return min(int(later[0]), furthest)
        return furthest

    def words(self, first: int, last: int) -> list[str]:
        """Without stop words, whose spelling is not stored."""
        return [
            word
            for block, symbols in self._slices(first, last)
            for word in _decoded(block, symbols[symbols > 0])
        ]

    def suffix(self, place: int, length: int) -> list[str]:
        words: list[str] = []
        for block, symbols in self._slices(place, place + length):
            if len(ends := np.flatnonzero(symbols & 1 == 0)):
                return words + _decoded(block, symbols[: ends[0] + 1])
            words += _decoded(block, symbols)
        return words

    def _slices(self, first: int, last: int) -> Iterator[tuple[Arrays, np.ndarray]]:
        while first < min(last, self._layout.length):
            number, index = divmod(first, self._layout.block_length)
            size = min(last - first, self._layout.block_length - index)
            block = self._block(number)
            yield block, block["symbols"][BEFORE + index :][:size]
            first += size

    def _read_block(self, block: int) -> Arrays:
        group, index = self._addresses[block]
        return unpacked(group.read("arrays")["arrays"][index], widened=False)


def _decoded(block: Arrays, symbols: np.ndarray) -> list[str]:
    return [block["words"][index].as_py() for index in word_indices(block, symbols).tolist()]
