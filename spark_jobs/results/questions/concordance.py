"""Hits in the original text, each with the words around it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.results.arrow_values import numbers
from spark_jobs.results.document_text import Name, rows_of_documents
from spark_jobs.results.questions.scan import Scan
from spark_jobs.results.questions.word_spans import Spans, aligned_spans, can_align, tokenized_spans
from spark_jobs.results.table_reader import one_of
from spark_jobs.results.vocabulary import Vocabulary
from spark_jobs.text.markers import BREAK

_MOST_WORDS_ALIGNED = 1_000_000  # About the time that the tokenizer takes to load.
_MOST_DOCUMENTS_ALIGNED = 500
_MOST_CHARACTERS_PER_WORD = 200
_Line = dict[str, Any]


class Concordance:
    """`hits` are those of `Hits.shown`. A match has `length` words, and `width` on each side."""

    def __init__(self, scan: Scan, hits: pa.Table, length: int, width: int) -> None:
        self._scan, self._folder, self._length, self._width = scan, scan.folder, length, width
        self._settings = self._folder.tokenizing_settings("encoded")
        self._positions = to_numpy(hits["position"])
        self._hits_of: dict[Name, list[int]] = defaultdict(list)
        self._whole: dict[Name, int] = {}
        columns = (hits[name].to_pylist() for name in ("doc_id", "batch", "split", "row"))
        for hit, (doc_id, batch, is_split, row) in enumerate(zip(*columns, strict=True)):
            self._hits_of[doc_id, batch].append(hit)
            if not is_split:
                self._whole[doc_id, batch] = row

    def lines(self, vocabulary: Vocabulary) -> list[_Line]:
        found = dict(self._in_whole_documents(vocabulary)) | dict(self._in_split_documents())
        return [found[hit] for hit in range(len(self._positions))]

    def _in_whole_documents(self, vocabulary: Vocabulary) -> Iterator[tuple[int, _Line]]:
        known_words = self._first_words(vocabulary)
        documents = self._folder.table("documents")
        for rows in rows_of_documents(documents, self._whole, "language", "text"):
            names, texts = _names(rows), rows["text"].to_pylist()
            spans = [
                aligned_spans(text, known_words[name], self._settings) if known_words else None
                for name, text in zip(names, texts, strict=True)
            ]
            if not all(spans):
                spans = [*tokenized_spans(rows, self._settings)]
            for name, text, (starts, ends) in zip(names, texts, filter(None, spans), strict=True):
                for hit in self._hits_of[name]:
                    marks = self._marks(hit, starts, ends, 0)
                    yield hit, _line(name, marks, text[marks[0] : marks[3]])

    def _first_words(self, vocabulary: Vocabulary) -> dict[Name, list[str]]:
        """Each document's words as far as its lines reach, if aligning them is the faster way."""
        if not (0 < len(self._whole) <= _MOST_DOCUMENTS_ALIGNED and can_align(self._settings)):
            return {}
        needed = {
            name: int(self._positions[self._hits_of[name]].max()) + self._length + self._width + 1
            for name in self._whole
        }
        if sum(needed.values()) > _MOST_WORDS_ALIGNED:
            return {}
        ids_of = self._scan.first_ids(
            {self._whole[name]: 3 * count for name, count in needed.items()}
        )
        of_rows = (ids_of[row] for row in self._whole.values())
        ids = [it[it != BREAK][:count] for it, count in zip(of_rows, needed.values(), strict=True)]
        words = iter(vocabulary.spellings(numbers(np.concatenate(ids))).to_pylist())
        return {name: [next(words) for _ in it] for name, it in zip(needed, ids, strict=True)}

    def _in_split_documents(self) -> Iterator[tuple[int, _Line]]:
        names = self._hits_of.keys() - self._whole.keys()
        if not names:
            return
        marks_of: dict[int, tuple[Name, list[int]]] = {}
        for name, starts, ends, words_before, hit in self._spans_around_hits(names):
            marks_of[hit] = name, self._marks(hit, starts, ends, words_before)
        texts = self._folder.excerpts([(name, it[0], it[3]) for name, it in marks_of.values()])
        for (hit, (name, marks)), text in zip(marks_of.items(), texts, strict=True):
            yield hit, _line(name, marks, text)

    def _spans_around_hits(self, names: set[Name]) -> Iterator[tuple[Name, Array, Array, int, int]]:
        """Tokenizes only the segments that a line touches."""
        sizes: dict[Name, dict[int, int]] = defaultdict(dict)
        for rows in rows_of_documents(self._folder.table("encoded"), names, "segment", "words"):
            for name, row in zip(_names(rows), rows.to_pylist(), strict=True):
                sizes[name][row["segment"]] = row["words"]
        # For each segment, the hits that need some of its words, and which.
        wanted: dict[tuple[Name, int], list[tuple[int, slice]]] = defaultdict(list)
        first_words = {}
        for name in names:
            firsts = np.cumsum([0, *(words for _, words in sorted(sizes[name].items()))]).tolist()
            for hit in self._hits_of[name]:
                position = int(self._positions[hit])
                first = first_words[hit] = max(position - self._width - 1, 0)
                end = min(position + self._length + self._width + 1, firsts[-1])
                for segment in range(bisect_right(firsts, first) - 1, bisect_left(firsts, end)):
                    inside = slice(max(first - firsts[segment], 0), end - firsts[segment])
                    wanted[name, segment].append((hit, inside))

        pieces: dict[int, list[tuple[int, Spans]]] = defaultdict(list)
        segments, columns = self._folder.table("segments"), ("segment", "start", "language", "text")
        numbered = one_of("segment", numbers(np.array([it for _, it in wanted], np.int32)))
        for rows in rows_of_documents(segments, names, *columns, also=[numbered]):
            keys = zip(_names(rows), rows["segment"].to_pylist(), strict=True)
            for row, key in enumerate(keys):
                if key in wanted:
                    ((starts, ends),) = tokenized_spans(rows[row : row + 1], self._settings)
                    offset = rows["start"][row].as_py()
                    for hit, inside in wanted[key]:
                        spans = starts[inside] + np.int64(offset), ends[inside] + np.int64(offset)
                        pieces[hit].append((key[1], spans))
        for name in names:
            for hit in self._hits_of[name]:
                in_order = (spans for _, spans in sorted(pieces[hit], key=lambda piece: piece[0]))
                starts, ends = map(np.concatenate, zip(*in_order, strict=True))
                yield name, starts, ends, first_words[hit], hit

    def _marks(self, hit: int, starts: Array, ends: Array, words_before: int) -> list[int]:
        """The offsets of a line's start, its match's start and end, and its end.

        Where the words run out, a line goes on to the edge of the text.
        """
        first = int(self._positions[hit]) - words_before
        last, width = first + self._length - 1, self._width
        if last >= len(ends):
            raise UserError(
                f"The texts in {self._folder.path} no longer give the words that were counted. "
                "A segmenter or a tokenizer has changed. Build the output again in a new folder."
            )
        start, end, most = int(starts[first]), int(ends[last]), width * _MOST_CHARACTERS_PER_WORD
        left = int(starts[first - width]) if first > width else 0
        right = int(ends[last + width]) if last + width + 1 < len(ends) else end + most
        return [max(left, start - most), start, end, min(right, end + most)]


def _names(rows: pa.Table) -> list[Name]:
    return list(zip(rows["doc_id"].to_pylist(), rows["batch"].to_pylist(), strict=True))


def _line(name: Name, marks: list[int], text: str) -> _Line:
    left, start, end, _ = marks
    return {
        "doc_id": name[0],
        "batch": name[1],
        "start": start,
        "end": end,
        "before": text[: start - left],
        "match": text[start - left : end - left],
        "after": text[end - left :],
    }
