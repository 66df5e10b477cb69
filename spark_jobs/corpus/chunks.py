"""The one way to hand documents to a kernel: in bounded chunks, split documents included."""

from collections.abc import Callable, Iterator
from itertools import groupby

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, segment_bytes
from spark_jobs.pipeline.mapping import (
    Result,
    Results,
    holding_gil,
    map_chunks,
    results_for,
)
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import Words, split_words


def all_segments(documents: DataFrame, segments: DataFrame | None) -> DataFrame:
    """All text in the form of `SEGMENTS`; `split` marks the pieces of large documents."""
    whole = documents.where(F.col("segments") == 0).select(
        "doc_id",
        "batch",
        "language",
        F.lit(0).alias("segment"),
        F.lit(0).cast("long").alias("start"),
        F.lit(None).cast("string").alias("before"),
        "text",
        "layout",
        F.lit(False).alias("split"),
    )
    return (
        whole if segments is None else whole.unionByName(segments.withColumn("split", F.lit(True)))
    )


def text_bytes(work: Workspace) -> int:
    """The size of the corpus. The stage must read `DOCUMENTS`."""
    return int(work.manifest(DOCUMENTS).stats["text_bytes"])


def map_texts(
    texts: DataFrame, kernel: Callable[[pa.Table], Results], schema: pa.Schema, work: Workspace
) -> DataFrame:
    """Give `kernel` rows with a column `text`, about a segment's worth at a time."""
    rows = map_chunks(texts, kernel, schema, "text", segment_bytes(work.task_memory))
    return holding_gil(rows, schema) if work.holds_gil else rows


def map_words(
    texts: DataFrame,
    kernel: Callable[[pa.Table, Words], Results],
    schema: pa.Schema,
    options: WordOptions,
    work: Workspace,
) -> DataFrame:
    """As `map_texts`, with each chunk's plain words. The rows need a `language`."""

    def on_chunk(chunk: pa.Table) -> Results:
        return kernel(chunk, split_words(chunk["text"], options, chunk["language"]))

    return map_texts(texts, on_chunk, schema, work)


def map_split_documents(
    segments: DataFrame,
    kernel: Callable[[Iterator[pa.Table]], Results],
    schema: pa.Schema,
    shuffle: Shuffle,
) -> DataFrame:
    """Stream each split document's rows through `kernel`, one at a time, by `segment`."""

    def on_partition(_: int, chunks: Iterator[pa.Table]) -> Iterator[Result]:
        rows = (chunk.slice(row, 1) for chunk in chunks for row in range(len(chunk)))
        by_key = groupby(rows, lambda row: row.select(DOCUMENT_KEY).to_pylist())
        return results_for(kernel, (of_document for _, of_document in by_key))

    by_document = shuffle.by_hash(*DOCUMENT_KEY)
    return shuffle.stream(segments, by_document, on_partition, schema, [*DOCUMENT_KEY, "segment"])
