"""Letting windows run across the cuts between a large document's segments."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY, SEGMENT_COLUMNS, SEGMENT_KEY
from spark_jobs.pipeline.engines import field_of_each
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.mapping import Rows, arrow_schema, map_each
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.tables import columns

_HEADS = columns(**SEGMENT_COLUMNS, size="int64", head="binary")
_SURROUNDINGS = columns(**SEGMENT_COLUMNS, offset="int64", following="binary")


def with_following(
    pieces: DataFrame, column: str, item_bytes: int, reach: int, shuffle: Shuffle
) -> DataFrame:
    """Add two columns to the segments of split documents, whose `column` packs their words.

    `offset` is the number of items in the document before the segment, and `following` the
    `reach` items after it. `pieces` is read twice.
    """

    def with_head(rows: pa.RecordBatch) -> Rows:
        return rows.append_column("head", pc.binary_slice(rows[column], 0, reach * item_bytes))

    def join_heads(rows: pa.RecordBatch) -> Rows:
        following = pc.binary_slice(pc.binary_join(rows["heads"], b""), 0, reach * item_bytes)
        return rows.append_column("following", following)

    size, offset = F.col("size"), F.col("offset")
    items = (F.octet_length(column) / item_bytes).cast("long").alias("size")
    sized = pieces.select(*SEGMENT_KEY, column, items)
    heads = map_each(sized, with_head, _HEADS).where(size > 0)

    in_order = Window.partitionBy(*DOCUMENT_KEY).orderBy("segment")
    placed = heads.withColumn("offset", F.sum(size).over(in_order) - size)
    later = F.collect_list(F.struct(offset, "head")).over(in_order.rowsBetween(1, max(reach, 1)))
    in_reach = F.filter("later", lambda other: other["offset"] < offset + size + reach)
    listed = placed.withColumn("later", later).select(
        *SEGMENT_KEY, offset, field_of_each(in_reach, "head").alias("heads")
    )
    surroundings = map_each(listed, join_heads, _SURROUNDINGS)
    extended = join_by_shuffle(pieces, surroundings, SEGMENT_KEY, "left", shuffle)
    # As a kernel, this stays fused with the caller's, and the engine never holds the segments.
    return map_each(extended, _filled, arrow_schema(extended.schema))


def _filled(rows: pa.RecordBatch) -> Rows:
    """An empty segment has no surroundings."""
    filled = {"offset": rows["offset"].fill_null(0), "following": rows["following"].fill_null(b"")}
    return {name: rows[name] for name in rows.column_names} | filled


def joined(chunk: pa.Table, column: str) -> pa.ChunkedArray:
    """In a kernel: each row's packed `column`, with its `following` appended."""
    return pc.binary_join_element_wise(
        chunk[column], chunk["following"], b"", null_handling="replace"
    )
