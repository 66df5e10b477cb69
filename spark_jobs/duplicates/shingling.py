"""Text to shingles, for whole documents and for the segments of large ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.arrays import Array, in_portions, pack, unpack
from spark_jobs.duplicates.minhash import shingle_hashes
from spark_jobs.pipeline.arrow import Rows, map_batches
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.documents import segment_bytes
from spark_jobs.text.options import WordOptions
from spark_jobs.text.overlap import with_following
from spark_jobs.text.words import split_words

_HASHED_SEGMENTS = columns(doc_id="string", batch="string", segment="int32", hashes="binary")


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
    """Give `function` the hashed words of whole documents, a portion at a time."""
    portion_bytes = segment_bytes(work.task_memory)

    def on_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[Rows]:
        for rows in in_portions(batches, "text", portion_bytes):
            words = split_words(rows["text"], options, rows["language"])
            own = np.diff(words.first)
            yield function(HashedTexts(rows, words.hashes(), words.first, own, np.zeros_like(own)))

    return map_batches(documents, on_partition, schema)


def hash_segments(
    segments: DataFrame, options: WordOptions, reach: int, work: Workspace
) -> DataFrame:
    """The word hashes of each segment, with those of the `reach` words after it."""

    def packed(texts: HashedTexts) -> Rows:
        return texts.rows.append_column("hashes", pack(texts.words, texts.first))

    texts = segments.select("doc_id", "batch", "segment", "language", "text")
    hashed = work.keep(map_documents(texts, packed, _HASHED_SEGMENTS, options, work))
    return with_following(hashed, "hashes", 8, reach)


def map_segments(
    hashed: DataFrame, function: Callable[[HashedTexts], Rows], schema: pa.Schema, work: Workspace
) -> DataFrame:
    """As `map_documents`, for the rows of `hash_segments`."""
    portion_bytes = segment_bytes(work.task_memory)

    def on_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[Rows]:
        for rows in in_portions(batches, "hashes", portion_bytes):
            words, first = unpack(rows["hashes"], np.uint64)
            own = np.diff(first) - pc.binary_length(rows["following"]).to_numpy() // 8
            arrays = first, own, rows["offset"].to_numpy()
            # Plain copies have the types that the kernels were compiled for.
            yield function(
                HashedTexts(rows, words.copy(), *(each.astype(np.int64) for each in arrays))
            )

    return map_batches(
        hashed.withColumn("hashes", F.concat("hashes", "following")), on_partition, schema
    )
