"""The vector builder: each document as the TF-IDF weights of its words."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.clusters.options import VectorOptions
from spark_jobs.clusters.weights import count_dimensions, weigh
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, segment_bytes
from spark_jobs.counting.tables import ENCODED, VOCABULARY
from spark_jobs.pipeline.mapping import Rows, map_chunks, map_each
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace

_DOCUMENT = {"doc_id": "string", "batch": "string", "dimensions": pa.list_(pa.int32())}
_COUNTS = columns(**_DOCUMENT, counts=pa.list_(pa.int64()))
_WEIGHTS = columns(**_DOCUMENT, weights=pa.list_(pa.float32()))

VECTORS = Table("vectors", _WEIGHTS, distinct=("doc_id",), level="document")
DIMENSIONS = Table(
    "vector_words", columns(dimension="int32", word="string", idf="float64"), level="corpus"
)


@stage(reads=[ENCODED, VOCABULARY, DOCUMENTS], writes=[VECTORS, DIMENSIONS])
def build_vectors(
    encoded: DataFrame,
    vocabulary: DataFrame,
    documents: DataFrame,
    options: VectorOptions,
    work: Workspace,
) -> tuple[DataFrame, DataFrame]:
    """Word ids in; sparse vectors of length 1 out, and the word behind each dimension."""
    # A word that only one document has adds nothing to any similarity.
    shared = vocabulary.where(F.col("doc_count") > 1).orderBy(F.desc("doc_count"), "word")
    chosen = shared.limit(options.vector_words).toArrow()
    word_ids = pa.array(chosen["word_id"].to_numpy(), pa.int32())
    idf = np.log((work.manifest(DOCUMENTS).rows + 1) / chosen["doc_count"].to_numpy())
    chunk_bytes = segment_bytes(work.task_memory)

    def count(chunk: pa.Table) -> pa.RecordBatch:
        keys = [chunk[name].combine_chunks() for name in ("doc_id", "batch")]
        return pa.record_batch([*keys, *count_dimensions(chunk["ids"], word_ids)], _COUNTS.names)

    def weighed(rows: pa.RecordBatch) -> Rows:
        keys = {name: rows[name] for name in DOCUMENT_KEY}
        return keys | weigh(rows["dimensions"], rows["counts"], idf)

    whole = encoded.where(~F.col("split"))
    vectors = map_chunks(whole, lambda chunk: weighed(count(chunk)), _WEIGHTS, "ids", chunk_bytes)
    if work.manifest(ENCODED).stats.get("split_documents", True):
        totals = _added_up(map_chunks(encoded.where("split"), count, _COUNTS, "ids", chunk_bytes))
        of_split = map_each(totals, weighed, _WEIGHTS)
        vectors = vectors.unionByName(of_split)
    words = {"dimension": np.arange(len(idf)), "word": chosen["word"], "idf": idf}
    return vectors, small_table(words, DIMENSIONS, work)


def small_table(values: Mapping[str, object], table: Table, work: Workspace) -> DataFrame:
    rows = pa.table(values).cast(table.schema)
    return work.spark.createDataFrame(rows).coalesce(1) if len(rows) else work.empty(table.schema)


def _added_up(counts_by_segment: DataFrame) -> DataFrame:
    entries = counts_by_segment.select(
        *DOCUMENT_KEY, F.inline_outer(F.arrays_zip("dimensions", "counts"))
    )
    totals = entries.groupBy(*DOCUMENT_KEY, "dimensions").agg(F.sum("counts").alias("counts"))
    entry = F.when(F.col("dimensions").isNotNull(), F.struct("dimensions", "counts"))
    lists = totals.groupBy(*DOCUMENT_KEY).agg(F.sort_array(F.collect_list(entry)).alias("entries"))
    return lists.select(*DOCUMENT_KEY, "entries.dimensions", "entries.counts")
