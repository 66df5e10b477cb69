"""Pruning the sequential grouping's input in parallel, and partitioning it by component."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.messages import MESSAGES, Message, by_kind, partition_of, partitioned
from spark_jobs.pipeline.components import connected_components
from spark_jobs.pipeline.mapping import Rows, map_chunks
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.repeats import sharing

BYTES_PER_TRIGRAM = 32
BYTES_PER_SENTENCE = 96
"""What the grouping task holds at its peak."""

LARGEST_COMPONENT = 4 * 2**30
"""In those bytes, unless `--task-memory` is larger."""

_BYTES_PER_HOLDING = 160
_SETS = columns(digest="int64", size="int32", trigrams="binary", anchors=pa.list_(pa.int64()))


def sets_that_may_match(
    sentences: DataFrame, trigrams: int, overlap: float, work: Workspace
) -> DataFrame:
    """Two shuffles: by trigram to find the sets that share it, and back by set."""
    shuffle = work.shuffle(trigrams * _BYTES_PER_HOLDING)

    def by_trigram(rows: pa.Table) -> Iterator[Message]:
        return partitioned_by("trigram", sharing.holdings_of(rows), shuffle.partitions)

    def by_set(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        shares = sharing.shares_among(by_kind(messages)["trigram"]["items"])
        return partitioned_by("digest", shares, shuffle.partitions)

    def prune(_: int, messages: Iterator[Message]) -> Rows:
        return sharing.sets_that_may_match(by_kind(messages)["digest"]["items"], overlap)

    needed = sentences.select("digest", "size", "trigrams")
    holdings = map_chunks(needed, by_trigram, MESSAGES, "trigrams", work.task_memory // 32)
    return shuffle.exchange([shuffle.exchange([holdings], by_set)], prune, _SETS)


def partitioned_by(field: str, items: Array, partitions: int) -> Iterator[Message]:
    return partitioned(field, partition_of(items[field], partitions), {"items": items})


def independent_partitions(
    sets: DataFrame, set_count: int, sentences: DataFrame, most_bytes: int, work: Workspace
) -> DataFrame:
    """Each `digest`'s `partition`. Sets that share a trigram, even indirectly, get the same."""
    edges = sets.select(F.col("digest").alias("left"), F.explode("anchors").alias("right"))
    components = work.keep(connected_components(edges, set_count, work)).toDF("digest", "component")
    loads = sets.select("digest", trigram_bytes().alias("bytes")).unionByName(
        sentences.select("digest", F.lit(BYTES_PER_SENTENCE).alias("bytes"))
    )
    limit = max(LARGEST_COMPONENT, work.task_memory)
    if most_bytes > limit:
        _check_largest(loads.join(components, "digest", "inner"), limit)
    partition = work.shuffle(most_bytes).by_hash("component").cast("int").alias("partition")
    return components.join(sets, "digest", "left_semi").select("digest", partition)


def trigram_bytes() -> Column:
    return F.octet_length("trigrams").cast("long") * (BYTES_PER_TRIGRAM // 8)


def _check_largest(loads: DataFrame, limit: int) -> None:
    totals = loads.groupBy("component").agg(F.sum("bytes").alias("bytes"))
    largest = totals.agg(F.max("bytes")).collect()[0][0] or 0
    if largest > limit:
        raise UserError(
            f"Too much text for --build repeats: the sentences that are linked by shared trigrams "
            f"must be grouped in one task, which would need {largest / 2**30:.1f} GiB, and the "
            f"limit is {limit / 2**30:.1f} GiB. Run on a part of the input with --where or "
            "--exclude, remove stop words with --language, or raise --task-memory."
        )
