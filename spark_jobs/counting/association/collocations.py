"""Collocations: every n-gram scored against the marginals of the table of its length.

The counted blocks are partitioned to fit a task. Each partition sends its partial marginals to
buckets, by key; a bucket adds them up and sends the totals back. So a frequent word costs a bucket
one entry for each partition, and no task holds a word's n-grams or the vocabulary.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.counting.association.marginals import (
    Ngrams,
    buckets_of,
    keys_of_pattern,
    ngrams_of,
    patterns_of,
    tagged_keys,
)
from spark_jobs.counting.association.measures import SCORES, scores
from spark_jobs.counting.decoding import nodes_of, with_tail_words
from spark_jobs.counting.dictionary import Head, load_head
from spark_jobs.counting.options import CountOptions, LengthOptions, Lengths
from spark_jobs.counting.tables import NGRAM_COUNTS, VOCABULARY
from spark_jobs.counting.trie import Nodes
from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.kernels.distinct import number_distinct, places_among, sums_by
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    arrays_in,
    by_kind,
    joined,
    messages_in,
    partitioned,
)
from spark_jobs.pipeline.mapping import Rows, union
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace

SCORED = Lengths(2, 4)
"""A contingency table doubles with every word."""

COLLOCATION_COUNTS = NGRAM_COUNTS.renamed("collocation_counts")
"""Never pruned, since the marginals come from it."""

_COLUMNS = columns(n="int32", ngram="string", count="int64", **dict.fromkeys(SCORES, "float64"))
COLLOCATIONS = Table("collocations", _COLUMNS, distinct=("ngram", *SCORES))

_SCORING_BYTES_PER_TRIE_BYTE = 128
_BUCKET_BYTES_PER_TRIE_BYTE = 6  # For each cell of the largest contingency table.
_NGRAMS_AT_ONCE = 2**13  # Their contingency tables stay in the processor's cache.


def scored_lengths(asked: Lengths) -> Lengths:
    """The part of `--n` that collocations have. Empty if `shortest` is above `longest`."""
    return Lengths(max(asked.shortest, SCORED.shortest), min(asked.longest, SCORED.longest))


def check_collocations(asked: Lengths) -> None:
    shortest, longest = scored_lengths(asked)
    if shortest > longest:
        raise UserError(
            f"Collocations have {SCORED.shortest} to {SCORED.longest} words, and --n includes "
            "none of these lengths. Give, for example, --n 2-3."
        )


@stage(reads=[COLLOCATION_COUNTS, VOCABULARY], writes=[COLLOCATIONS])
def score_collocations(
    counted: DataFrame,
    vocabulary: DataFrame,
    lengths: LengthOptions,
    counts: CountOptions,
    work: Workspace,
) -> DataFrame:
    """Blocks of ids in; a row of text and scores for each n-gram out, in no order."""
    scored = scored_lengths(lengths.n)
    if lengths.n.longest > scored.longest:
        work.stats["notes"] = [f"Collocations are scored for up to {scored.longest} words."]
    head = load_head(vocabulary, work)
    trie_bytes = counted.select(F.sum(F.octet_length("trie"))).collect()[0][0] or 0
    scoring = work.shuffle(trie_bytes * _SCORING_BYTES_PER_TRIE_BYTE)
    adding = work.shuffle(trie_bytes * _BUCKET_BYTES_PER_TRIE_BYTE * 2**scored.longest)
    key = F.pmod(F.hash("range").cast("long") + F.col("block"), F.lit(scoring.partitions))

    send = partial(_partial_marginals, lengths=scored, buckets=adding.partitions)
    partial_marginals = scoring.gather(
        counted.select(key.alias("key"), "trie"), "key", send, MESSAGES
    )
    marginals = adding.exchange([partial_marginals], _totals)
    blocks = with_tail_words(counted, head, vocabulary, nodes_of, work).withColumn("key", key)
    both = union([blocks, marginals])
    score = partial(_score_partition, lengths=scored, min_count=counts.min_count, head=head)
    return scoring.gather(both, "key", score, _COLUMNS)


def _partial_marginals(blocks: pa.Table, lengths: Lengths, buckets: int) -> Iterator[Message]:
    """A message's kind is the n-grams' length. Patterns share a message, so that there are few."""
    nodes = nodes_of(blocks)
    for length in range(lengths.shortest, lengths.longest + 1):
        ngrams, of_patterns = ngrams_of(nodes, length), []
        for pattern in patterns_of(length):
            keys, codes = number_distinct(ngrams.keys(pattern))
            sums = sums_by(codes, ngrams.counts)
            of_patterns.append({"keys": tagged_keys(keys, pattern), "sums": sums})
        entries = joined(of_patterns)
        entries["sender"] = np.full(len(entries["sums"]), blocks["key"][0].as_py(), np.int32)
        yield from partitioned(str(length), buckets_of(entries["keys"], buckets), entries)


def _totals(_bucket: int, messages: Iterator[Message]) -> Iterator[Message]:
    """The entries go back to their senders, each partial sum replaced by its key's total."""
    for length, entries in by_kind(messages).items():
        for pattern in patterns_of(int(length)):
            rows, keys = keys_of_pattern(entries["keys"], pattern)
            codes = number_distinct(keys)[1]
            entries["sums"][rows] = sums_by(codes, entries["sums"][rows])[codes]
        yield from partitioned(length, entries.pop("sender"), entries)


def _score_partition(
    rows: pa.Table, lengths: Lengths, min_count: int, head: Head
) -> Iterator[Rows]:
    blocks = rows.filter(pc.field("trie").is_valid())
    each_block = [nodes_of(blocks.slice(row, 1)) for row in range(len(blocks))]
    nodes = Nodes(*map(np.concatenate, zip(*each_block, strict=True)))
    node_scores = np.empty((len(SCORES), len(nodes.ids)))
    for length in range(lengths.shortest, lengths.longest + 1):
        messages = messages_in([rows.filter(pc.field("kind") == str(length))])
        if totals := arrays_in(messages):
            _score(ngrams_of(nodes, length, min_count), totals, node_scores)

    first = 0
    for block, found in zip(each_block, blocks["found"], strict=True):
        block.counts[block.counts < min_count] = 0
        written = node_scores.take(first + np.flatnonzero(block.counts), axis=1)
        yield head.decode(block, found) | dict(zip(SCORES, written, strict=True))
        first += len(block.ids)


def _score(ngrams: Ngrams, totals: Arrays, node_scores: Array) -> None:
    marginals = []
    for pattern in patterns_of(len(ngrams.words)):
        rows, keys = keys_of_pattern(totals["keys"], pattern)
        marginals.append(totals["sums"][rows][to_numpy(places_among(ngrams.keys(pattern), keys))])
    for first in range(0, len(ngrams.nodes), _NGRAMS_AT_ONCE):
        some = slice(first, first + _NGRAMS_AT_ONCE)
        tables = np.array([each[some] for each in (*marginals, ngrams.counts)])
        node_scores[:, ngrams.nodes[some]] = scores(tables)
