"""The repetition measures of split documents, whose n-grams do not fit in one task.

Each block of a document sends its distinct n-grams to be added up by hash. It learns which of them
repeat, and sends the characters that they cover to its document. Messages name a document and a
block by hashes, and every n-gram's hash is salted with its document's.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.cleaning.lines import lines_in_split
from spark_jobs.cleaning.repetition import (
    LONGEST,
    LONGEST_TOP,
    as_shares,
    plain_totals,
    word_lengths,
)
from spark_jobs.cleaning.tables import DOCUMENT_STATS, DUPLICATE_LENGTHS, NGRAM_SHARES, TOP_LENGTHS
from spark_jobs.corpus.chunks import map_split_documents
from spark_jobs.corpus.tables import DOCUMENT_KEY, SEGMENTS, segment_bytes
from spark_jobs.kernels.arrays import GOLDEN, Array, offsets_of
from spark_jobs.kernels.distinct import begins_run, examples_of, number_distinct, sums_by
from spark_jobs.kernels.hashing import shingle_hashes
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    arrays_in,
    arrays_of,
    by_hash_of,
    by_kind,
    joined,
    partition_of,
    split_first,
    taken,
)
from spark_jobs.pipeline.mapping import Rows
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.interning import hash_strings
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import split_words

_MARGIN = LONGEST - 1
_LINE = 1
"""In place of an n-gram's length."""

_BYTES_PER_TEXT_BYTE = 128


def measure_split(segments: DataFrame, options: WordOptions, work: Workspace) -> DataFrame:
    """Segments in; rows of `DOCUMENT_STATS` out."""
    size = work.manifest(SEGMENTS).rows * segment_bytes(work.task_memory)
    by_document, shuffle = work.shuffle(size), work.shuffle(size * _BYTES_PER_TEXT_BYTE)
    segments, partitions = segments.drop("layout", "before"), shuffle.partitions
    sources = [
        map_split_documents(segments, partial(send, options, partitions), MESSAGES, by_document)
        for send in (_send_words, _send_lines)
    ]
    added = shuffle.exchange(sources, partial(_add_up, partitions), passing=["block", "totals"])
    covered = shuffle.exchange(
        [added], partial(_cover, partitions), first="repeated", passing=["totals", "amounts"]
    )
    return shuffle.exchange([covered], _assemble, DOCUMENT_STATS.schema)


def _name_of(segment: pa.Table) -> Array:
    return hash_strings(pa.array([repr(segment.select(DOCUMENT_KEY).to_pylist())]))


def _send_words(
    options: WordOptions, partitions: int, segments: Iterator[pa.Table]
) -> Iterator[Message]:
    """A block has its own words, and a margin of its neighbours' on both sides."""
    held: Arrays = {"hashes": np.empty(0, np.uint64), "lengths": np.empty(0, np.int64)}
    totals: Arrays = {}
    first_own = blocks = 0
    for segment in segments:
        words, document = (
            split_words(segment["text"], options, segment["language"]),
            _name_of(segment),
        )
        lengths = word_lengths(words)
        own, ends_open = plain_totals(segment, words, lengths)
        totals = {name: totals.get(name, 0) + own[name].astype(np.int64) for name in own}
        held = joined([held, {"hashes": words.hashes() ^ document, "lengths": lengths}])
        if (last_own := len(held["hashes"]) - _MARGIN) > first_own:
            yield from _send_block(held, first_own, last_own, document, blocks, partitions)
            first_own, blocks = min(last_own, _MARGIN), blocks + 1
            held = taken(held, slice(last_own - first_own, None))
    yield from _send_block(held, first_own, len(held["hashes"]), document, blocks, partitions)
    totals["lines"] += ends_open
    key = arrays_of(segment.select(DOCUMENT_KEY))
    yield from by_hash_of("totals", "document", totals | key | {"document": document}, partitions)


def _send_block(
    words: Arrays, first: int, last: int, document: Array, number: int, partitions: int
) -> Iterator[Message]:
    block, before = document + np.array([number], np.uint64) * GOLDEN, offsets_of(words["lengths"])
    arrays = words | {"own": np.array([first, last]), "document": document}
    yield Message(int(partition_of(block, partitions)[0]), "block", arrays)
    of_lengths = []
    for length in (*TOP_LENGTHS, *DUPLICATE_LENGTHS):
        ngrams = _ngrams(words["hashes"], length)
        positions = np.arange(len(ngrams))
        # An occurrence is worth its characters up to where the next one overlaps it.
        ends = positions + length
        for step in range(length - 1, 0, -1) if length <= LONGEST_TOP else ():
            overlapped = np.flatnonzero(ngrams[step:] == ngrams[:-step])
            ends[overlapped] = overlapped + step
        is_own = (positions >= first) & (positions < last)
        sizes = (before[ends] - before[positions]) * is_own
        of_lengths.append(_tally(ngrams, length, is_own, sizes, document, block))
    yield from by_hash_of("ngrams", "hash", joined(of_lengths), partitions)


def _send_lines(
    options: WordOptions, partitions: int, segments: Iterator[pa.Table]
) -> Iterator[Message]:
    document = _name_of(first := next(segments))
    for lines in lines_in_split(chain([first], segments), options):
        hashes = lines["digest"][:, 0] ^ document
        ones = np.ones(len(hashes))
        yield from by_hash_of(
            "ngrams", "hash", _tally(hashes, _LINE, ones, ones, document, document), partitions
        )


def _ngrams(hashes: Array, length: int) -> Array:
    size = np.array([len(hashes)])
    return shingle_hashes(hashes.copy(), np.append(0, size), size, np.array([False]), length)[0]


def _tally(
    hashes: Array, length: int, counts: Array, sizes: Array, document: Array, block: Array
) -> Arrays:
    distinct, codes = number_distinct(hashes)
    return {
        "hash": distinct,
        "length": np.full(len(distinct), length),
        "count": sums_by(codes, counts),
        "size": sums_by(codes, sizes),
        "document": document.repeat(len(distinct)),
        "block": block.repeat(len(distinct)),
    }


def _add_up(partitions: int, _: int, messages: Iterator[Message]) -> Iterator[Message]:
    ngrams = arrays_in(messages)
    codes = number_distinct(ngrams["hash"])[1]
    counts = sums_by(codes, ngrams["count"])
    sizes = sums_by(codes, ngrams["size"])
    asked = (counts[codes] > 1) & (ngrams["length"] > LONGEST_TOP)
    answers = {name: ngrams[name][asked] for name in ("hash", "block")}
    yield from by_hash_of("repeated", "block", answers, partitions)

    entry_of = examples_of(codes)
    lengths, documents = ngrams["length"][entry_of], ngrams["document"][entry_of]
    amounts = {"document": documents, "length": lengths, "count": counts, "size": sizes}
    # For lines, `count` becomes the distinct ones, and `size` is all of them.
    amounts["count"] = np.where(lengths == _LINE, 1, counts)
    is_needed = (lengths == _LINE) | ((lengths <= LONGEST_TOP) & (counts > 1))
    yield from by_hash_of("amounts", "document", _reduced(taken(amounts, is_needed)), partitions)


def _cover(partitions: int, _: int, messages: Iterator[Message]) -> Iterator[Message]:
    answers, blocks = split_first("repeated", messages)
    repeated = np.unique(answers["hash"]) if answers else np.zeros(1, np.uint64)
    for words in (block.arrays for block in blocks):
        sizes, own = [], slice(*words["own"])
        for length in DUPLICATE_LENGTHS:
            ngrams = _ngrams(words["hashes"], length)
            found = repeated.take(np.searchsorted(repeated, ngrams), mode="clip") == ngrams
            is_covered = (
                np.convolve(np.append(found, 0), np.ones(length))[: len(words["hashes"])] > 0
            )
            sizes.append(words["lengths"][own] @ is_covered[own])
        amounts = {
            "document": words["document"].repeat(len(sizes)),
            "length": np.array(DUPLICATE_LENGTHS),
            "count": np.zeros(len(sizes), np.int64),
            "size": np.array(sizes, np.int64),
        }
        yield from by_hash_of("amounts", "document", amounts, partitions)


def _reduced(amounts: Arrays) -> Arrays:
    """One row for each document and length: the top n-gram's, or else the sum."""
    order = np.lexsort(
        [-amounts["size"], -amounts["count"], amounts["length"], amounts["document"]]
    )
    amounts = taken(amounts, order)
    begins = begins_run(amounts["document"], amounts["length"])
    reduced = taken(amounts, begins)
    is_top = np.isin(reduced["length"], TOP_LENGTHS)
    for name in ("count", "size"):
        sums = sums_by(np.cumsum(begins) - 1, amounts[name])
        reduced[name] = np.where(is_top, reduced[name], sums)
    return reduced


def _assemble(_: int, messages: Iterator[Message]) -> Rows:
    kinds = by_kind(messages)
    totals = taken(kinds["totals"], np.argsort(kinds["totals"]["document"]))
    amounts = _reduced(kinds["amounts"])
    counts, sizes = np.zeros((2, LONGEST + 1, len(totals["document"])), np.int64)
    places = amounts["length"], np.searchsorted(totals["document"], amounts["document"])
    counts[places], sizes[places] = amounts["count"], amounts["size"]
    lines = {"lines_with_words": sizes[_LINE], "duplicate_lines": sizes[_LINE] - counts[_LINE]}
    return as_shares(totals | lines | dict(zip(NGRAM_SHARES, sizes[_LINE + 1 :], strict=True)))
