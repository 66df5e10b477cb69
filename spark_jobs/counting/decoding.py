"""The join back to words: blocks of counted ids become rows of text, a block at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.counting.counts import TOP_K
from spark_jobs.counting.dictionary import Head, load_head, tail_of_vocabulary
from spark_jobs.counting.tables import NGRAM_COLUMNS, NGRAM_COUNTS, NGRAMS, VOCABULARY
from spark_jobs.counting.trie import Nodes, read_nodes
from spark_jobs.kernels.arrays import unpack
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.lookups import BYTES_PER_LOOKUP, look_up_lists
from spark_jobs.pipeline.mapping import Rows, map_chunks
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace

_LONGEST_IN_A_SUMMARY = 200
_TRIE_BYTES_PER_WORD = 8  # Of the tail, and distinct within its block.
_BLOCK_KEY = ["range", "block"]
_TAIL_IDS = columns(range="int32", block="int32", asked=pa.list_(pa.int32()))


@stage(reads=[NGRAM_COUNTS, VOCABULARY], writes=[NGRAMS])
def join_words(ngram_counts: DataFrame, vocabulary: DataFrame, work: Workspace) -> DataFrame:
    """Blocks of ids in; a row of text for each n-gram out, in the blocks' order."""
    head = load_head(vocabulary, work)
    work.stats["top"] = _top(ngram_counts, vocabulary, head)
    return decode_blocks(ngram_counts, head, vocabulary, NGRAM_COLUMNS, work)


def nodes_of(blocks: pa.Table) -> Nodes:
    """The nodes of some blocks, which are still a trie when they lie end to end."""
    return read_nodes(unpack(blocks["trie"], np.uint8)[0])


def decode_blocks(
    counts: DataFrame,
    head: Head,
    vocabulary: DataFrame,
    schema: pa.Schema,
    work: Workspace,
    read: Callable[[pa.Table], tuple[Nodes, dict[str, Any]]] = lambda block: (nodes_of(block), {}),
) -> DataFrame:
    """A row for each n-gram. `read` gives a block's nodes of words, and any further columns."""

    def decode_block(block: pa.Table) -> Rows:
        nodes, further_columns = read(block)
        return head.decode(nodes, block["found"][0]) | further_columns

    blocks = with_tail_words(counts, head, vocabulary, lambda block: read(block)[0], work)
    return map_chunks(blocks, decode_block, schema, "trie", size=0)


def with_tail_words(
    counts: DataFrame,
    head: Head,
    vocabulary: DataFrame,
    read: Callable[[pa.Table], Nodes],
    work: Workspace,
) -> DataFrame:
    """`range`, `block`, `trie`, and in `found` the block's words that the head lacks."""
    blocks = counts.select(*_BLOCK_KEY, "trie")
    if not head.has_tail:
        return blocks.withColumn("found", F.lit(None).cast("array<string>"))

    def with_tail_ids(block: pa.Table) -> Rows:
        return block.append_column("asked", pa.array([head.tail_of(read(block).ids)]))

    asking = map_chunks(blocks, with_tail_ids, _TAIL_IDS, "trie", size=0)
    trie_bytes = blocks.select(F.sum(F.octet_length("trie"))).collect()[0][0] or 0
    lookups = max(trie_bytes / _TRIE_BYTES_PER_WORD, work.manifest(VOCABULARY).rows)
    shuffle = work.shuffle(lookups * BYTES_PER_LOOKUP)
    tail = tail_of_vocabulary(vocabulary, head)
    answers = look_up_lists(asking, _BLOCK_KEY, tail, "word_id", shuffle)
    return join_by_shuffle(blocks, answers, _BLOCK_KEY, "left", shuffle)


def _top(ngram_counts: DataFrame, vocabulary: DataFrame, head: Head) -> list[dict[str, Any]]:
    of_a_length = Window.partitionBy(F.size("ids")).orderBy(F.desc("count"), "ids")
    best = (
        ngram_counts.select(F.inline("leaders"))
        .withColumn("place", F.row_number().over(of_a_length))
        .where(F.col("place") <= TOP_K)
        .collect()
    )
    ids = {word_id for row in best for word_id in row["ids"]}
    words = {word_id: head.words[word_id].as_py() for word_id in ids if word_id < len(head.words)}
    if rare := list(ids - words.keys()):
        in_tail = vocabulary.where(F.col("word_id").isin(rare)).collect()
        words |= {row["word_id"]: row["word"] for row in in_tail}
    top = [
        (len(row["ids"]), -row["count"], " ".join(words[each] for each in row["ids"]))
        for row in best
    ]
    return [
        {"n": length, "ngram": ngram[:_LONGEST_IN_A_SUMMARY], "count": -negated}
        for length, negated, ngram in sorted(top)
    ]
