"""Duplicate documents: exact copies by digest, candidates by LSH, then exact Jaccard."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS
from spark_jobs.duplicates.candidates import candidate_groups
from spark_jobs.duplicates.keep_order import keep_order, with_order
from spark_jobs.duplicates.keepers import SETS, find_keepers
from spark_jobs.duplicates.options import ShingleOptions, ThresholdOptions
from spark_jobs.duplicates.originals import DIGEST, originals_of
from spark_jobs.duplicates.shingling import HashedTexts, hash_segments, map_documents, map_segments
from spark_jobs.duplicates.signatures import MINHASHES
from spark_jobs.duplicates.tables import DUPLICATES, PREFERENCES
from spark_jobs.pipeline.mapping import Rows
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions


@stage(
    reads=[DOCUMENTS, SEGMENTS, MINHASHES, PREFERENCES],
    writes=[DUPLICATES],
    scope="history",
    version=2,
)
def find_duplicates(
    documents: DataFrame,
    segments: DataFrame | None,
    minhashes: DataFrame,
    preferences: DataFrame | None,
    options: WordOptions,
    shingles: ShingleOptions,
    similar: ThresholdOptions,
    work: Workspace,
) -> DataFrame:
    """Text and signatures in; one row for each duplicate out, in no order."""
    contenders, count = _contenders(minhashes, work), work.manifest(MINHASHES).rows
    groups = candidate_groups(contenders, count, shingles.shingle_size, similar.threshold, work)
    ranked = with_order(contenders.drop("signature"), preferences, work)
    originals = work.keep(originals_of(ranked, groups, count, work))
    members = originals.where(F.col("group").isNotNull()).select(
        *DOCUMENT_KEY,
        "group",
        F.struct(*keep_order()).alias("rank"),
        F.col("words").alias("size"),
        (~F.col("batch").isin(*work.stale_batches)).alias("stays"),
    )

    def sets_of(chosen: DataFrame) -> DataFrame:
        return _shingle_sets(chosen, documents, segments, options, shingles.shingle_size, work)

    verdicts = find_keepers(members, sets_of, similar.threshold, work)
    return _with_exact_copies(contenders.where("is_new"), originals, verdicts)


def _contenders(minhashes: DataFrame, work: Workspace) -> DataFrame:
    """The new documents and the old keepers."""
    worded = minhashes.where(F.col("words") > 0)
    if work.previous is not None:
        worded = worded.join(work.previous, DOCUMENT_KEY, "left_anti")
    return worded.withColumn("is_new", F.col("batch").isin(*work.stale_batches))


def _shingle_sets(
    members: DataFrame,
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    size: int,
    work: Workspace,
) -> DataFrame:
    """Only candidates need their shingles, so these are made again rather than stored."""

    def with_tokens(texts: HashedTexts) -> Rows:
        hashes, offsets = texts.shingles(size)
        tokens = pa.ListArray.from_arrays(offsets, hashes.view("int64"))
        rows = texts.rows.append_column("tokens", tokens)
        return rows.append_column("weights", pa.nulls(len(rows), tokens.type))

    whole = documents.where(F.col("segments") == 0).select(*DOCUMENT_KEY, "language", "text")
    sets = map_documents(
        whole.join(members, DOCUMENT_KEY, "inner"), with_tokens, SETS, options, work
    )
    if segments is None:
        return sets
    hashed = hash_segments(
        segments.join(members, DOCUMENT_KEY, "left_semi"), options, size - 1, work
    )
    return sets.unionByName(
        map_segments(hashed.join(members, DOCUMENT_KEY, "inner"), with_tokens, SETS, work)
    )


def _with_exact_copies(worded: DataFrame, originals: DataFrame, verdicts: DataFrame) -> DataFrame:
    """An exact copy gets its original's verdict, or is a duplicate of it if that is kept."""
    as_original = {"doc_id": "original_id", "batch": "original_batch"}
    fates = originals.select(*DIGEST, *DOCUMENT_KEY).join(verdicts, DOCUMENT_KEY, "left")
    is_near = F.col("kept_id").isNotNull()
    is_copy = (F.col("doc_id") != F.col("original_id")) | (
        F.col("batch") != F.col("original_batch")
    )
    return (
        fates.withColumnsRenamed(as_original)
        .join(worded.select(*DIGEST, *DOCUMENT_KEY), DIGEST, "inner")
        .where(is_near | is_copy)
        .select(
            *DOCUMENT_KEY,
            F.coalesce("kept_id", "original_id").alias("kept_id"),
            F.coalesce("kept_batch", "original_batch").alias("kept_batch"),
            F.coalesce("similarity", F.lit(1.0)).alias("similarity"),
            F.when(is_near, "near").otherwise("exact").alias("kind"),
        )
    )
