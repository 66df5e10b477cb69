"""The tables of the main job: the dictionary, the encoded corpus and the n-grams."""

import pyarrow as pa

from spark_jobs.pipeline.tables import Table, columns

VOCABULARY = Table(
    "vocabulary",
    columns(word="string", word_id="int32", count="int64", doc_count="int64"),
    prune_by=("word_id",),
    distinct=("word", "word_id"),
    row_group_bytes=8 * 2**20,
)

ENCODED_COLUMNS = columns(
    doc_id="string", batch="string", segment="int32", split="bool", words="int32", ids="binary"
)

ENCODED = Table(
    "encoded",
    ENCODED_COLUMNS,
    prune_by=("batch",),
    distinct=("doc_id", "ids"),
    row_group_bytes=8 * 2**20,
    compression="uncompressed",  # Snappy would take most of a question's scan.
)
"""`ids` packs little-endian int32 values: word ids, `STOP` and `BREAK`. `words` counts all but
the breaks. Stats: `text_bytes` and `split_documents`, as for the documents.
"""

TOP_NGRAM = pa.struct(columns(count="int64", ids=pa.list_(pa.int32())))
BLOCK_COLUMNS = columns(
    range="int32", block="int32", first="binary", trie="binary", leaders=pa.list_(TOP_NGRAM)
)

NGRAM_COUNTS = Table(
    "ngram_counts",
    BLOCK_COLUMNS,
    distinct=("trie",),
    row_group_bytes=4 * 2**20,
    compression="uncompressed",
)
"""The n-grams in order of their ids, by `range` and `block`. Each `trie` can be read alone.

`first` is the key of a block's first n-gram, for look-ups. A range's first block has in `leaders`
the range's top k n-grams of each length, for the summary.
"""

# Columns that cannot be null spare the JVM a check of each value.
NGRAM_COLUMNS = pa.schema(
    column.with_nullable(False)
    for column in columns(n="int32", ngram="string", count="int64", doc_count="int64")
)

NGRAMS = Table(
    "ngrams",
    NGRAM_COLUMNS,
    distinct=("ngram",),
    unbounded=("n", "doc_count"),
    bit_packed=("n", "count", "doc_count"),
    row_group_bytes=4 * 2**20,
)
"""Small row groups let `top` skip most rows by their counts.

Stat: `top`, the most frequent n-grams of each length.
"""
