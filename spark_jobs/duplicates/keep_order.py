"""Keep order, which says which copy of a document or passage is the earlier one."""

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.duplicates.keep_options import KeepOptions
from spark_jobs.duplicates.signatures import MINHASHES
from spark_jobs.duplicates.tables import KEEP_ORDER, PREFERENCES
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage, stage
from spark_jobs.pipeline.workspace import Workspace


def with_order(documents: DataFrame, preferences: DataFrame | None, work: Workspace) -> DataFrame:
    """With the `arrival` of each one's batch, and its `preference` under the keep rule, if any."""
    names = ["", *work.batches]  # Spark makes no DataFrame of no rows.
    arrivals = work.spark.createDataFrame(pa.table({"batch": names, "arrival": range(len(names))}))
    documents = F.broadcast(arrivals).join(documents, "batch", "inner")
    if preferences is None:
        return documents.withColumn("preference", F.lit(0).cast("long"))
    preferred = documents.join(preferences, DOCUMENT_KEY, "left")
    return preferred.withColumn("preference", F.coalesce("preference", F.lit(2**63 - 1)))


def keep_order() -> list[Column]:
    """For rows of `with_order`: by arrival, keep rule, most `words`, and smallest id."""
    return [F.col("arrival"), F.col("preference"), -F.col("words"), F.col("doc_id")]


@stage(reads=[MINHASHES, PREFERENCES], writes=[KEEP_ORDER])
def number_in_keep_order(
    minhashes: DataFrame, preferences: DataFrame | None, work: Workspace
) -> DataFrame:
    """Each document's number of words in; its place in keep order out, dense from 0."""
    ranked = with_order(minhashes.select(*DOCUMENT_KEY, "words"), preferences, work)
    return zip_with_index(ranked, [*keep_order()], "doc_number", work)


def by_keep_rule(stage: Stage, settings: Settings) -> Stage:
    """A stage whose last table is `PREFERENCES` reads it only if the run has a keep rule."""
    return stage if settings[KeepOptions].is_given else stage.without_last_table()
