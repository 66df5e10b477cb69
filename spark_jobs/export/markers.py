"""The stages that put `<s>`, `</s>` and `<unk>` into the vocabulary and the encoded corpus."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.counting.markers import with_markers
from spark_jobs.counting.marking import CLOSING, MARKERS, OPENING, UNKNOWN, escaped
from spark_jobs.counting.tables import ENCODED, VOCABULARY
from spark_jobs.export.options import MarkerOptions
from spark_jobs.kernels.arrays import Array
from spark_jobs.pipeline.mapping import Rows, map_each, union
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace

MARKED_VOCABULARY = VOCABULARY.renamed("marked_vocabulary")
MARKED = ENCODED.renamed("marked")

_MARKER_ROWS = columns(word="string", word_id="int32")


@stage(reads=[VOCABULARY], writes=[MARKED_VOCABULARY])
def mark_vocabulary(vocabulary: DataFrame, options: MarkerOptions, work: Workspace) -> DataFrame:
    """The markers, then the words, `escaped`.

    A row with a null word stays, as decoding needs ids without gaps, and no n-gram has its id.
    """
    work.stats["text_bytes"] = work.manifest(VOCABULARY).stats["text_bytes"]
    in_use = [MARKERS[OPENING], MARKERS[CLOSING]] * options.sentence_markers
    in_use += [MARKERS[UNKNOWN]] * bool(options.vocabulary_size)

    def escape(rows: pa.RecordBatch) -> Rows:
        return rows.drop_columns("word").append_column("word", escaped(rows["word"], in_use))

    moved = vocabulary.withColumn("word_id", F.col("word_id") + len(MARKERS))
    words = map_each(moved, escape, VOCABULARY.schema)
    markers = work.spark.createDataFrame(
        pa.table([MARKERS, range(len(MARKERS))], schema=_MARKER_ROWS)
    )
    return union([markers, words])


@stage(reads=[ENCODED, VOCABULARY], writes=[MARKED])
def mark_corpus(
    encoded: DataFrame, vocabulary: DataFrame, options: MarkerOptions, work: Workspace
) -> DataFrame:
    """Word ids in; the same rows out, with the ids of `MARKED_VOCABULARY`."""
    corpus = work.manifest(ENCODED).stats
    # `text_bytes` bounds the length of an n-gram, and two markers can add to that.
    work.stats["text_bytes"] = corpus["text_bytes"] + 2
    work.stats["split_documents"] = corpus["split_documents"]
    known = _commonest_words(vocabulary, options.vocabulary_size, work)
    return with_markers(encoded, work, sentence_markers=options.sentence_markers, known=known)


def _commonest_words(vocabulary: DataFrame, size: int | None, work: Workspace) -> Array | None:
    """A bitmap by id, or None for all. Ids follow frequency only until a batch is added."""
    if size is None or size >= work.manifest(VOCABULARY).rows:
        return None
    words = vocabulary.where(F.col("word").isNotNull())
    ranked = zip_with_index(words, [F.desc("count"), "word"], "rank", work)
    ids = ranked.where(F.col("rank") < size).select("word_id").toArrow()["word_id"].to_numpy()
    known = np.zeros(ids.max(initial=0) // 8 + 2, np.uint8)
    np.bitwise_or.at(known, ids >> 3, (1 << (ids & 7)).astype(np.uint8))
    return known
