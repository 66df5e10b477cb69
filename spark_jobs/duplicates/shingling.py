"""Text to shingles of signed words, for whole documents and for the segments of large ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from spark_jobs.corpus.chunks import map_split_documents, map_words, text_bytes
from spark_jobs.corpus.overlap import joined, with_following
from spark_jobs.corpus.tables import SEGMENT_COLUMNS, SEGMENT_KEY, segment_bytes
from spark_jobs.kernels.arrays import Array, offsets_of, pack, unpack
from spark_jobs.kernels.hashing import shingle_hashes
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.mapping import Rows, map_chunks
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions
from spark_jobs.text.signed_words import EDGES, inner_hashes, sign_across_cuts, signed_hashes
from spark_jobs.text.words import Words

_HASH_BYTES = 8
_HASHED = columns(**SEGMENT_COLUMNS, hashes="binary")
_OUTER_WORDS = columns(**SEGMENT_COLUMNS, outer="binary")
"""`outer` packs the hashes of a segment's first and last word, or of its only one."""

_OPEN = pa.unify_schemas([_HASHED, _OUTER_WORDS, EDGES])
"""A segment whose outer words still lack the signs that a cut runs through."""


@dataclass(frozen=True)
class HashedTexts:
    """The word hashes of some rows. A segment's own words are followed by the next few."""

    rows: pa.Table
    words: Array
    first: Array
    own: Array
    words_before: Array

    def shingles(self, size: int) -> tuple[Array, Array]:
        begins_document = (self.words_before == 0) & (self.own > 0)
        return shingle_hashes(self.words, self.first, self.own, begins_document, size)


def map_documents(
    documents: DataFrame,
    function: Callable[[HashedTexts], Rows],
    schema: pa.Schema,
    options: WordOptions,
    work: Workspace,
) -> DataFrame:
    """Give `function` the hashed words of whole documents, a chunk at a time."""

    def hashed(rows: pa.Table, words: Words) -> Rows:
        hashes = signed_hashes(words) if options.has_signs else words.hashes()
        own = np.diff(words.first)
        return function(HashedTexts(rows, hashes, words.first, own, np.zeros_like(own)))

    return map_words(documents, hashed, schema, options, work)


def hash_segments(
    segments: DataFrame, options: WordOptions, reach: int, work: Workspace
) -> DataFrame:
    """The word hashes of each segment, with those of the `reach` words after it."""
    texts = segments.select(*SEGMENT_KEY, "language", "text")
    if options.has_signs:
        hashed = _signed_at_cuts(
            work.keep(map_words(texts, _with_edges, _OPEN, options, work)), work
        )
    else:
        hashed = work.keep(map_words(texts, _with_hashes, _HASHED, options, work))
    return with_following(hashed, "hashes", _HASH_BYTES, reach, work.shuffle(text_bytes(work)))


def map_segments(
    hashed: DataFrame, function: Callable[[HashedTexts], Rows], schema: pa.Schema, work: Workspace
) -> DataFrame:
    """As `map_documents`, for the rows of `hash_segments`."""

    def on_chunk(rows: pa.Table) -> Rows:
        words, first = unpack(joined(rows, "hashes"), np.uint64)
        own = pc.binary_length(rows["hashes"]).to_numpy() // _HASH_BYTES
        # Plain copies have the types that the kernels were compiled for.
        places = (each.astype(np.int64) for each in (first, own, rows["offset"].to_numpy()))
        return function(HashedTexts(rows, words.copy(), *places))

    return map_chunks(hashed, on_chunk, schema, "hashes", segment_bytes(work.task_memory))


def _with_hashes(rows: pa.Table, words: Words) -> Rows:
    return rows.append_column("hashes", pack(words.hashes(), words.first))


def _with_edges(rows: pa.Table, words: Words) -> Rows:
    hashes, edges = inner_hashes(words)
    return {
        **{name: rows[name] for name in SEGMENT_KEY},
        **{name: edges[name] for name in EDGES.names},
        "hashes": pack(hashes, words.first),
        "outer": pack(
            hashes[_outer_places(words.first)], offsets_of(np.diff(words.first).clip(max=2))
        ),
    }


def _outer_places(first: Array) -> Array:
    """The indices of each text's first and last word, ascending."""
    has_words = np.diff(first) > 0
    return np.union1d(first[:-1][has_words], first[1:][has_words] - 1)


def _signed_at_cuts(segments: DataFrame, work: Workspace) -> DataFrame:
    """`_OPEN` rows in, `_HASHED` out. Only the segments' edges go to their document's one task."""
    shuffle = work.shuffle(text_bytes(work))
    outer = map_split_documents(segments.drop("hashes"), _sign_outer_words, _OUTER_WORDS, shuffle)
    both = join_by_shuffle(segments.select(*_HASHED.names), outer, SEGMENT_KEY, "left", shuffle)
    return map_chunks(both, _with_outer_words, _HASHED, "hashes", segment_bytes(work.task_memory))


def _sign_outer_words(document: Iterator[pa.Table]) -> Iterator[Rows]:
    rows = (segment.to_pylist()[0] for segment in document)
    segments = (row | {"outer": np.frombuffer(row["outer"], np.uint64).copy()} for row in rows)
    for segment in sign_across_cuts(segments):
        yield pa.Table.from_pylist([segment | {"outer": segment["outer"].tobytes()}], _OUTER_WORDS)


def _with_outer_words(rows: pa.Table) -> Rows:
    unsigned, first = unpack(rows["hashes"], np.uint64)
    hashes = unsigned.copy()
    hashes[_outer_places(first)] = unpack(rows["outer"].fill_null(b""), np.uint64)[0]
    return rows.drop_columns("hashes").append_column("hashes", pack(hashes, first))
