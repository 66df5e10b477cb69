"""The table of groups: what each shares, what varies, and what unifying it would save."""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import segment_bytes
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.repeats.members import REPEATS
from spark_jobs.repeats.noise import noise_in
from spark_jobs.repeats.wordings import Wordings, shared_and_variable
from spark_jobs.terminal import counted
from spark_jobs.text.options import WordOptions

_UNRANKED = columns(
    group_id="int64",
    size="int64",
    words="int64",
    words_saved="int64",
    noise="string",
    sentence="string",
    shared_words="string",
    template="string",
    variable_parts=pa.list_(pa.list_(pa.string())),
)
REPEAT_GROUPS = Table(
    "repeat_groups",
    _UNRANKED.insert(0, pa.field("rank", pa.int64())),
    prune_by=("rank", "group_id"),
    distinct=("rank", "group_id", "sentence", "shared_words", "template"),
    row_group_bytes=8 * 2**20,
)
"""Stats: `groups`, and the `sentences`, `words`, `words_saved` and `noise` groups among them."""

_BYTES_PER_MEMBER = 1000


@stage(reads=[REPEATS], writes=[REPEAT_GROUPS])
def describe_groups(repeats: DataFrame, options: WordOptions, work: Workspace) -> DataFrame:
    """Members in; one row a group out, by `rank`, which counts from 1."""
    shuffle = work.shuffle(work.manifest(REPEATS).rows * _BYTES_PER_MEMBER)
    wordings = repeats.groupBy("group_id", "sentence", "language").agg(
        F.count("*").alias("count"), F.min("place").alias("place")
    )
    describe, size = partial(described, options=options), segment_bytes(work.task_memory)
    groups = work.keep(shuffle.group(wordings, ["group_id", "place"], describe, _UNRANKED, size))
    _note_statistics(groups, work)
    ranked = zip_with_index(groups, [F.desc("words_saved"), "group_id"], "rank", work)
    return ranked.withColumn("rank", F.col("rank") + 1)


def described(rows: pa.Table, options: WordOptions) -> dict[str, object]:
    """Unifying writes each wording once, and their shared words once. Noise saves nothing."""
    wordings = Wordings.aligned(rows.combine_chunks(), options)
    lengths, noise = np.diff(wordings.words.first), noise_in(wordings)
    words = wordings.total(lengths)
    in_copies = words - np.add.reduceat(lengths, wordings.firsts)
    in_other_wordings = (np.diff(wordings.group_first) - 1) * wordings.shared_counts
    is_useful = noise.is_null().to_numpy(zero_copy_only=False)
    return {
        "group_id": rows["group_id"].take(wordings.firsts),
        "size": wordings.total(1),
        "words": words,
        "words_saved": (in_copies + in_other_wordings) * is_useful,
        "noise": noise,
        "sentence": rows["sentence"].take(wordings.firsts),
        **shared_and_variable(wordings),
    }


def _note_statistics(groups: DataFrame, work: Workspace) -> None:
    totals = groups.agg(
        F.count("*").alias("groups"),
        F.sum("size").alias("sentences"),
        F.sum("words").alias("words"),
        F.sum("words_saved").alias("words_saved"),
        F.count("noise").alias("noise"),
    ).collect()[0]
    work.stats |= {name: total or 0 for name, total in totals.asDict().items()}
    if not totals.groups:
        work.stats["notes"] = ["Repeats: 0 groups. No sentence resembles another."]
        return
    work.stats["notes"] = [
        f"Repeats: {counted(totals.groups, 'group')}, with a mean of "
        f"{totals.sentences / totals.groups:.2f} sentences and "
        f"{totals.words / totals.groups:.2f} words in a group.",
        f"Unifying them would save {totals.words_saved:,} words."
        + (f" Marked as noise, and not counted in that: {totals.noise:,}." * bool(totals.noise)),
    ]
