"""The word dictionary: every term, numbered from the most frequent down."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import all_segments
from spark_jobs.corpus.split_documents import (
    by_split_document,
    partial_counts,
    split_document,
    total_counts,
)
from spark_jobs.corpus.tables import DOCUMENTS, SEGMENTS, segment_bytes
from spark_jobs.counting.tables import VOCABULARY
from spark_jobs.kernels.chunks import batched_by, for_each_group, in_chunks
from spark_jobs.pipeline.mapping import map_batches
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import AnalysisOptions, WordOptions, WrapOptions
from spark_jobs.text.terms import count_terms, find_terms

PARTIAL_COUNTS = columns(word="string", split_document="string", count="int64", doc_count="int64")


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[VOCABULARY])
def build_vocabulary(
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    analysis: AnalysisOptions,
    wraps: WrapOptions,
    work: Workspace,
) -> DataFrame:
    """Text in; one row a term out, ordered by count descending, then by code point."""
    work.stats["text_bytes"] = work.manifest(DOCUMENTS).stats["text_bytes"]
    totals = count_words(documents, segments, options, analysis, wraps, work)
    return numbered(totals, 0, work)


def numbered(totals: DataFrame, first_id: int, work: Workspace) -> DataFrame:
    indexed = zip_with_index(totals, [F.desc("count"), "word"], "word_id", work)
    return indexed.withColumn("word_id", (F.col("word_id") + first_id).cast("int"))


def count_words(
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    analysis: AnalysisOptions,
    wraps: WrapOptions,
    work: Workspace,
    *,
    by_batch: bool = False,
) -> DataFrame:
    """Each `word` with its `count` and `doc_count`, in the corpus or in each `batch`."""
    also_by = ["batch"] if by_batch else []
    count = partial(_count_chunk, options=options, analysis=analysis, wraps=wraps)
    chunk_bytes, held_bytes = segment_bytes(work.task_memory), work.task_memory // 8

    def count_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
        counted = (
            counts
            for chunk in in_chunks(batches, "text", chunk_bytes)
            for counts in (for_each_group(chunk, "batch", count) if by_batch else count(chunk))
        )
        for held in batched_by(counted, lambda counts: counts.nbytes, held_bytes):
            yield _combined(held, also_by)

    texts = all_segments(documents, segments).select(
        "text", "language", *also_by, split_document(F.col("split"))
    )
    schema = pa.schema([*PARTIAL_COUNTS, *((name, pa.string()) for name in also_by)])
    of_tasks = map_batches(texts, count_partition, schema)
    return total_counts(of_tasks, *also_by, has_split_documents=segments is not None)


def _count_chunk(
    chunk: pa.Table, options: WordOptions, analysis: AnalysisOptions, wraps: WrapOptions
) -> Iterator[pa.Table]:
    for name, texts in by_split_document(chunk):
        terms = find_terms(texts, options, analysis, across_lines=not wraps.lines_end_words)
        counts, doc_counts = count_terms(terms.codes, terms.words.first, len(terms.spellings))
        yield partial_counts(name, counts, doc_counts, word=terms.spellings)


def _combined(counts: list[pa.Table], also_by: list[str]) -> pa.Table:
    """Add up what one task found, so that the shuffle sees each word once."""
    keys = ["word", "split_document", *also_by]
    groups = pa.concat_tables(counts).group_by(keys, use_threads=False)
    sums = groups.aggregate([("count", "sum"), ("doc_count", "sum")])
    return sums.rename_columns({"count_sum": "count", "doc_count_sum": "doc_count"})
