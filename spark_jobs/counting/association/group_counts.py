"""N-gram counts for each group: the usual counting, with the group's id before each window."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.counting.association.groups import DOCUMENT_GROUPS, GROUPS
from spark_jobs.counting.association.window_kinds import grouped_windows
from spark_jobs.counting.counts import count_ranges, explode_windows, plan_counting
from spark_jobs.counting.decoding import decode_blocks, nodes_of
from spark_jobs.counting.dictionary import load_head
from spark_jobs.counting.options import CountOptions, LengthOptions
from spark_jobs.counting.tables import ENCODED, NGRAM_COUNTS, NGRAMS, VOCABULARY
from spark_jobs.counting.trie import Nodes
from spark_jobs.counting.windows import Windows, count_windows
from spark_jobs.kernels.arrays import Array
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace

GROUP_COUNTS = NGRAM_COUNTS.renamed("group_counts")
"""The tries' first level holds group ids."""

_COUNTS = {"n": "int32", "ngram": "string", "count": "int64", "doc_count": "int64"}
NGRAMS_BY_GROUP = Table(
    "ngrams_by_group",
    columns(group="string", **_COUNTS),
    prune_by=("group",),
    distinct=("ngram",),
    bit_packed=NGRAMS.bit_packed,
)


@stage(reads=[ENCODED, DOCUMENT_GROUPS, GROUPS], writes=[GROUP_COUNTS])
def count_by_group(
    encoded: DataFrame,
    document_groups: DataFrame,
    groups: DataFrame,
    lengths: LengthOptions,
    counts: CountOptions,
    work: Workspace,
) -> DataFrame:
    """Word ids in; blocks of counted n-grams out, sorted by group and then by their ids."""
    same_group = document_groups["group"].eqNullSafe(groups["group"])
    ids = document_groups.join(groups, same_group, "inner").select(*DOCUMENT_KEY, "group_id")
    grouped = encoded.join(ids, DOCUMENT_KEY, "inner")
    plan = plan_counting(grouped, lengths.n, work, "group_id")

    def count_in_groups(windows: Windows, rows: pa.Table) -> Iterator[Array]:
        prefixed = grouped_windows(windows, rows["group_id"].to_numpy(), plan.lengths.longest - 1)
        yield count_windows(prefixed, plan.lengths)

    return count_ranges(explode_windows(grouped, plan, count_in_groups), plan, counts.min_count)


@stage(reads=[GROUP_COUNTS, GROUPS, VOCABULARY], writes=[NGRAMS_BY_GROUP])
def join_groups_and_words(
    group_counts: DataFrame, groups: DataFrame, vocabulary: DataFrame, work: Workspace
) -> DataFrame:
    """Blocks of ids in; a row of text for each n-gram of each group out."""
    head = load_head(vocabulary, work)
    schema = columns(group_id="int32", **_COUNTS)
    rows = decode_blocks(group_counts, head, vocabulary, schema, work, _words_and_groups)
    return groups.select("group_id", "group").join(rows, "group_id", "inner")


def _words_and_groups(block: pa.Table) -> tuple[Nodes, dict[str, Array]]:
    """The trie without its first level, and the group of each n-gram that counts."""
    nodes = nodes_of(block)
    is_group = nodes.depths == 1
    group_ids = nodes.ids[is_group][np.cumsum(is_group)[nodes.counts > 0] - 1]
    words = Nodes(*(values[~is_group] for values in nodes))
    return words._replace(depths=words.depths - 1), {"group_id": group_ids}
