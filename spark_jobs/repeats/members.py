"""The table `repeats`: each sentence that the paper's algorithm puts in a group with another."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.order import DOCUMENT_ORDER
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS
from spark_jobs.pipeline.mapping import union
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.repeats import pruning
from spark_jobs.repeats.fragments import LONGEST_SENTENCE
from spark_jobs.repeats.options import RuleOptions
from spark_jobs.repeats.partition_groups import group_partition
from spark_jobs.repeats.sentences import REPEAT_SENTENCES

REPEATS = Table(
    "repeats",
    columns(
        group_id="int64",
        doc_id="string",
        batch="string",
        source="string",
        line="int32",
        page="int32",
        start="int64",
        end="int64",
        sentence="string",
        words="int32",
        language="string",
        place="int64",
    ),
    prune_by=("group_id",),
    distinct=("group_id", "start", "end", "place"),
)
"""`place` orders all sentences, and rises by 1 from a sentence to the next in its document."""

_PLACES_PER_DOCUMENT = 2**32
_MOST_SOURCES_BROADCAST = 200_000
_GROUPED = columns(place="int64", founder="int64", group_id="int64")
"""`founder` is the place of a group's first sentence. `group_id` counts within one partition."""


@stage(reads=[DOCUMENTS, DOCUMENT_ORDER, REPEAT_SENTENCES], writes=[REPEATS])
def find_repeats(
    documents: DataFrame,
    document_order: DataFrame,
    sentences: DataFrame,
    rule: RuleOptions,
    work: Workspace,
) -> DataFrame:
    """Sentences in; the members of groups out, in no order. Groups count from 0 as they begin."""
    count, trigrams, too_long = sentences.agg(
        F.count("*"), F.coalesce(F.sum("size"), F.lit(0)), F.count_if(F.col("size") == 0)
    ).collect()[0]
    if too_long:
        work.stats["notes"] = [
            f"Runs of over {LONGEST_SENTENCE:,} characters without a sentence's end, left out of "
            f"repeats: {too_long:,}. If each line is a sentence, give --document line."
        ]
    sentences = sentences.where(F.col("size") > 0)
    place = F.col("doc_number") * _PLACES_PER_DOCUMENT + F.col("number")
    placed = sentences.join(document_order, DOCUMENT_KEY, "inner").withColumn("place", place)

    sentence_bytes = count * pruning.BYTES_PER_SENTENCE
    if sentence_bytes + trigrams * pruning.BYTES_PER_TRIGRAM <= work.task_memory:
        grouped = _grouped(placed.withColumn("partition", F.lit(0)), rule, work.shuffle(0))
    else:
        sets = work.keep_without_spills(
            lambda: pruning.sets_that_may_match(sentences, trigrams, rule.repeat_overlap, work)
        )
        grouped = _grouped_in_partitions(placed, sets, sentence_bytes, rule, work)
    sources = documents.select(*DOCUMENT_KEY, "source")
    if work.manifest(DOCUMENTS).rows <= _MOST_SOURCES_BROADCAST:
        sources = F.broadcast(sources)  # Spark would judge their size by the text beside them.
    members = placed.join(grouped.hint("shuffle_hash"), "place", "inner")
    return members.join(sources, DOCUMENT_KEY, "inner")


def _grouped_in_partitions(
    placed: DataFrame, sets: DataFrame, sentence_bytes: int, rule: RuleOptions, work: Workspace
) -> DataFrame:
    set_count, set_bytes = sets.agg(F.count("*"), F.sum(pruning.trigram_bytes())).collect()[0]
    most_bytes = sentence_bytes + (set_bytes or 0)
    shuffle = work.shuffle(most_bytes)
    # Most of real text is one component, so two partitions would save no memory.
    if most_bytes <= 2 * work.task_memory:
        partitions = sets.select("digest", F.lit(0).alias("partition"))
    else:
        partitions = pruning.independent_partitions(sets, set_count, placed, most_bytes, work)
    sentences = placed.select("digest", "place").join(partitions, "digest", "left")

    partitioned = sentences.where(F.col("partition").isNotNull())
    rows = union([partitioned, sets.join(partitions, "digest", "inner")])
    grouped = _grouped(rows, rule, shuffle).select("place", "founder")
    grouped = work.keep(grouped.unionByName(_copies(sentences.where(F.col("partition").isNull()))))
    founders = grouped.where(F.col("place") == F.col("founder")).select("founder")
    numbered = zip_with_index(founders, ["founder"], "group_id", work)
    return grouped.join(numbered, "founder", "inner")


def _copies(sentences: DataFrame) -> DataFrame:
    """The groups of sentences that can match nothing but their own copies."""
    copies = Window.partitionBy("digest")
    return (
        sentences.select(
            "place",
            F.min("place").over(copies).alias("founder"),
            F.count("*").over(copies).alias("of"),
        )
        .where(F.col("of") > 1)
        .drop("of")
    )


def _grouped(rows: DataFrame, rule: RuleOptions, shuffle: Shuffle) -> DataFrame:
    needed = rows.select("partition", "digest", "place", "size", "trigrams")
    return shuffle.stream(needed, "partition", lambda _, run: group_partition(run, rule), _GROUPED)
