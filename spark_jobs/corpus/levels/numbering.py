"""Numbering paragraphs and sentences across the segments of a split document."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import all_segments
from spark_jobs.corpus.levels.units import Unit, count_units
from spark_jobs.corpus.tables import DOCUMENT_KEY, SEGMENT_COLUMNS, SEGMENT_KEY, segment_bytes
from spark_jobs.pipeline.mapping import Rows, map_chunks
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import split_words


def numbered_segments(
    documents: DataFrame,
    segments: DataFrame | None,
    work: Workspace,
    units: Sequence[Unit] = ("sentence",),
    words: WordOptions | None = None,
) -> DataFrame:
    """`all_segments`, with `sentences_before`: the document's sentences that opened earlier.

    With paragraphs among the `units` there is `paragraphs_before`, and with `words`
    `words_before`.
    """
    counted = [*units, *(["word"] if words else [])]
    none_before = {f"{unit}s_before": F.lit(0).cast("long") for unit in counted}
    whole = all_segments(documents, None).withColumns(none_before)
    if segments is None:
        return whole
    counts = _counts_before(segments, units, words, segment_bytes(work.task_memory))
    pieces = segments.withColumn("split", F.lit(True)).join(counts, SEGMENT_KEY, "inner")
    return whole.unionByName(pieces)


def _counts_before(
    segments: DataFrame, units: Sequence[Unit], words: WordOptions | None, chunk_bytes: int
) -> DataFrame:
    def count_chunk(chunk: pa.Table) -> Rows:
        counts = {name: chunk[name] for name in SEGMENT_KEY}
        for unit in units:
            counts[f"{unit}s"], counts[f"extra_{unit}s"] = count_units(chunk, unit)
        if words:
            counts["words"] = np.diff(split_words(chunk["text"], words, chunk["language"]).first)
        return counts

    numbers = {f"{prefix}{unit}s": "int64" for unit in units for prefix in ("", "extra_")}
    numbers |= {"words": "int64"} if words else {}
    schema = columns(**SEGMENT_COLUMNS, **numbers)
    counts = map_chunks(segments.drop("layout"), count_chunk, schema, "text", chunk_bytes)
    in_order = Window.partitionBy(*DOCUMENT_KEY).orderBy("segment")
    earlier = in_order.rowsBetween(Window.unboundedPreceding, -1)
    totals = {
        f"{unit}s_before": F.coalesce(
            F.sum(f"{unit}s").over(earlier) + F.first(f"extra_{unit}s", True).over(earlier),
            F.lit(0),
        )
        for unit in units
    }
    if words:
        totals["words_before"] = F.coalesce(F.sum("words").over(earlier), F.lit(0))
    return counts.withColumns(totals).select(*SEGMENT_KEY, *totals)
