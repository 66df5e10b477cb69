"""Counting for the model: counting's own sort, on the corpus read from right to left."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from spark_jobs.counting.options import LengthOptions, Lengths
from spark_jobs.counting.public import (
    Windows,
    count_windows,
    cut,
    explode_windows,
    merge_pieces,
    plan_counting,
    with_markers,
)
from spark_jobs.counting.tables import ENCODED
from spark_jobs.kernels.arrays import Array, pack, read_only, unpack
from spark_jobs.model.blocks import tally
from spark_jobs.model.memory import for_exchanges
from spark_jobs.model.tables import MODEL_COUNTS
from spark_jobs.pipeline.mapping import Rows, map_each
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace

# Blocks are as large as fits, because each sends a message to every partition.
_MEMORY_PER_TRIE_BYTE = 48


@stage(reads=[ENCODED], writes=[MODEL_COUNTS])
def count_backwards(encoded: DataFrame, lengths: LengthOptions, work: Workspace) -> DataFrame:
    """Word ids in; blocks of counted n-grams out, in suffix order."""
    order = lengths.n.longest
    marked = with_markers(encoded, work, sentence_markers=True)
    corpus = work.keep(map_each(marked, _reversed, ENCODED.schema))
    every_length = Lengths(1, order)
    # The plan allows only for n-grams as long as the text, and markers add to that.
    plan = replace(plan_counting(corpus, every_length, work), lengths=every_length)
    largest_block = for_exchanges(work).task_memory // _MEMORY_PER_TRIE_BYTE

    def count_chunk(windows: Windows, _: pa.Table) -> Iterator[Array]:
        # A model needs no document counts, and each would cost a cache miss.
        as_one = np.broadcast_to(np.int32(0), len(windows.ids))
        yield count_windows(windows._replace(documents=as_one), every_length)

    def count_range(pieces: pa.Table) -> Iterator[Rows]:
        trie = merge_pieces(pieces, plan, 1)
        even_size = math.ceil(len(trie) / math.ceil(len(trie) / largest_block))
        blocks, offsets, _ = cut(trie, order, plan.bounds[:0], even_size)
        for number, (start, end) in enumerate(pairwise(offsets)):
            block = read_only(blocks[start:end])
            key = {"range": pieces["range"][0].as_py(), "block": number}
            row = key | tally(block, order) | {"trie": block.tobytes()}
            yield pa.Table.from_pylist([row], MODEL_COUNTS.schema)

    pieces = explode_windows(corpus, plan, count_chunk)
    return plan.shuffle.gather(pieces, "range", count_range, MODEL_COUNTS.schema)


def _reversed(rows: pa.RecordBatch) -> Rows:
    """A split document's segments change their order too."""
    ids, offsets = unpack(rows["ids"], np.int32)
    others = rows.drop_columns(["ids", "segment"])[::-1]
    return others.append_column("segment", pc.negate(rows["segment"])[::-1]).append_column(
        "ids", pack(ids[::-1], offsets[-1] - offsets[::-1])
    )
