"""The sentences of prose, each with its place and its trigrams."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import all_segments, map_texts
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENT_KEY, SEGMENTS
from spark_jobs.kernels.distinct import begins_run, places_in_run
from spark_jobs.pipeline.mapping import union
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.repeats.fragments import FRAGMENTS, LONGEST_SENTENCE, cut_into_fragments
from spark_jobs.repeats.options import StopWordOptions, analysis_for
from spark_jobs.repeats.trigrams import with_trigrams
from spark_jobs.text.options import AnalysisOptions, WordOptions

_COLUMNS = columns(
    doc_id="string",
    batch="string",
    language="string",
    number="int64",
    start="int64",
    end="int64",
    line="int32",
    page="int32",
    sentence="string",
    words="int32",
    size="int32",
    digest="int64",
    trigrams="binary",
)
REPEAT_SENTENCES = Table(
    "repeat_sentences",
    _COLUMNS,
    prune_by=("batch",),
    distinct=("start", "end", "sentence", "digest", "trigrams"),
    row_group_bytes=16 * 2**20,
)
"""`trigrams` packs `size` distinct hashes, and `digest` is a hash of that set.

`number` counts a document's rows from 0. A sentence that is too long has no text and size 0.
"""

_UNNUMBERED = _COLUMNS.set(_COLUMNS.get_field_index("number"), pa.field("segment", pa.int32()))
_Describe = Callable[[pa.Table], pa.Table]


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[REPEAT_SENTENCES], scope="batch")
def find_sentences(
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    analysis: AnalysisOptions,
    stop_words: StopWordOptions,
    work: Workspace,
) -> DataFrame:
    """Text in; one row for each sentence with a trigram out, in no order."""
    in_language = partial(analysis_for, given=analysis, stop_words=stop_words)
    describe = partial(with_trigrams, options=options, analysis_for=in_language)
    texts = all_segments(documents, segments)

    def in_whole(rows: pa.Table) -> pa.Table:
        return _numbered(describe(cut_into_fragments(rows)))

    of_whole = map_texts(texts.where(~F.col("split")), in_whole, _COLUMNS, work)
    if segments is None:
        return of_whole
    of_split = work.keep(_in_segments(texts.where("split"), describe, work))
    return union([of_whole, _numbered_across_segments(of_split)])


def _numbered(sentences: pa.Table) -> pa.Table:
    names = (sentences[name].combine_chunks().dictionary_encode() for name in DOCUMENT_KEY)
    is_first = begins_run(*(each.indices.to_numpy() for each in names))
    return sentences.append_column("number", [places_in_run(is_first)])


def _in_segments(segments: DataFrame, describe: _Describe, work: Workspace) -> DataFrame:
    """Cutting is cheap, so it is done twice: only the fragments at the cuts are shuffled."""

    def fragments(rows: pa.Table, at_edge: bool) -> pa.Table:
        return cut_into_fragments(rows).filter(pc.field("is_edge") == at_edge)

    inner = map_texts(segments, lambda rows: describe(fragments(rows, False)), _UNNUMBERED, work)
    edges = map_texts(segments, partial(fragments, at_edge=True), FRAGMENTS, work)
    return union([inner, map_texts(_stitched(edges), describe, _UNNUMBERED, work)])


def _stitched(edges: DataFrame) -> DataFrame:
    """Join the fragments of each sentence that a cut went through."""
    in_order = Window.partitionBy(*DOCUMENT_KEY).orderBy("start")
    opens = F.col("opens") | ~F.col("kind").eqNullSafe(F.lag("kind").over(in_order))
    runs = edges.withColumn("opens", opens.cast("int")).withColumn(
        "run", F.sum("opens").over(in_order)
    )
    length = F.coalesce(F.length("text"), F.lit(LONGEST_SENTENCE + 1))
    in_run = F.array_sort(F.collect_list(F.struct("start", "text")))
    text = F.array_join(F.transform(in_run, lambda fragment: fragment["text"]), "")
    visible_start = F.when(~F.col("is_blank"), F.col("start"))
    return runs.groupBy(*DOCUMENT_KEY, "language", "kind", "run").agg(
        F.min("segment").alias("segment"),
        F.min("start").alias("start"),
        F.when(F.sum(length) <= LONGEST_SENTENCE, text).alias("text"),
        F.min_by("line", visible_start).alias("line"),
        F.min_by("page", visible_start).alias("page"),
    )


def _numbered_across_segments(sentences: DataFrame) -> DataFrame:
    """Number within each segment and add its offset, so no task sorts a whole split document."""
    so_far = F.sum("count").over(Window.partitionBy(*DOCUMENT_KEY).orderBy("segment"))
    firsts = (
        sentences.groupBy(*SEGMENT_KEY)
        .count()
        .select(*SEGMENT_KEY, (so_far - F.col("count")).alias("first"))
    )
    in_segment = F.row_number().over(Window.partitionBy(*SEGMENT_KEY).orderBy("start")) - 1
    numbered = sentences.join(firsts, SEGMENT_KEY, "inner")
    return numbered.withColumn("number", F.col("first") + in_segment).select(*_COLUMNS.names)
