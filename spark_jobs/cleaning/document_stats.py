"""The table `document_stats`: the numbers that a filter judges a document by."""

from dataclasses import replace
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.cleaning.repetition import measure_whole
from spark_jobs.cleaning.split_repetition import measure_split
from spark_jobs.cleaning.tables import DOCUMENT_STATS, STATS_COLUMNS
from spark_jobs.corpus.chunks import map_words
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS
from spark_jobs.model.tables import PERPLEXITY
from spark_jobs.pipeline.mapping import union
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions

_WITH_PERPLEXITY = replace(
    DOCUMENT_STATS, schema=STATS_COLUMNS.append(pa.field("perplexity", "double"))
)


@stage(reads=[DOCUMENTS, SEGMENTS, PERPLEXITY], writes=[_WITH_PERPLEXITY], scope="batch")
def measure_documents(
    documents: DataFrame,
    segments: DataFrame | None,
    perplexity: DataFrame | None,
    options: WordOptions,
    work: Workspace,
) -> DataFrame:
    """Text in; one row a document out, in no order."""
    whole = documents.where(F.col("segments") == 0).select(*DOCUMENT_KEY, "language", "text")
    measure = partial(measure_whole, options=options)
    stats = map_words(whole, measure, DOCUMENT_STATS.schema, options, work)
    if segments is not None:
        stats = union([stats, measure_split(segments, options, work)])
    if perplexity is None:
        return stats
    return stats.join(perplexity.select(*DOCUMENT_KEY, "perplexity"), DOCUMENT_KEY, "left")


measure_without_model = replace(measure_documents.without_last_table(), writes=(DOCUMENT_STATS,))
