"""Looking words and ids up in a vocabulary of any size.

Ids follow frequency, so a head of the smallest ids covers nearly every occurrence. The head
travels to the workers with a kernel. What it lacks, the tail, is looked up through the shuffle.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.counting.ngram_text import Lexicon, decode
from spark_jobs.counting.tables import VOCABULARY
from spark_jobs.counting.trie import Nodes
from spark_jobs.kernels.arrays import Array
from spark_jobs.pipeline.workspace import Workspace

IN_THE_TAIL = -3

_LARGEST_HEAD = 32 * 2**20  # It is sent inside a query plan, which Spark Connect limits.
_OVERHEAD_BYTES_PER_WORD = 8
_SIZING_STEPS = 256


@dataclass(frozen=True)
class Head:
    words: pa.StringArray
    """The words with the ids 0, 1, 2… One that is gone is empty."""

    has_tail: bool

    def ids_of(self, distinct_words: pa.StringArray) -> Array:
        """Each word's id, or `IN_THE_TAIL`."""
        # Probing with the head spares building a hash table of it for every batch.
        asked_as = pc.index_in(self.words, distinct_words).fill_null(-1).to_numpy()
        found = np.flatnonzero(asked_as >= 0)
        ids = np.full(len(distinct_words), IN_THE_TAIL, np.int32)
        ids[asked_as[found]] = found
        return ids

    def tail_of(self, ids: Array) -> Array:
        """The distinct ids that the head lacks, ascending."""
        return np.unique(ids[ids >= len(self.words)])

    def decode(self, nodes: Nodes, found: pa.ListScalar) -> dict[str, Any]:
        """A block as the columns of `ngrams`. `found` has the words of its `tail_of`, if any."""
        if not found.is_valid:
            return decode(nodes, self._lexicon)
        distinct, indices = np.unique(nodes.ids, return_inverse=True)
        head_words = self.words.take(distinct[distinct < len(self.words)])
        lexicon = Lexicon.of(pa.concat_arrays([head_words, found.values]))
        return decode(nodes._replace(ids=indices.astype(np.int32)), lexicon)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.of(self.words)


def load_head(vocabulary: DataFrame, work: Workspace) -> Head:
    """As much of the vocabulary as fits in a worker. The stage must read `VOCABULARY`."""
    room = min(work.task_memory // 16, _LARGEST_HEAD)
    manifest = work.manifest(VOCABULARY)
    size = manifest.rows
    if manifest.stats["text_bytes"] + manifest.rows * _OVERHEAD_BYTES_PER_WORD > room:
        size = min(size, _words_that_fit(vocabulary, room))
    head = vocabulary.where(F.col("word_id") < size).select("word_id", "word").toArrow()
    words = head.sort_by("word_id")["word"].cast(pa.string()).fill_null("").combine_chunks()
    return Head(words, has_tail=size < manifest.rows)


def tail_of_vocabulary(vocabulary: DataFrame, head: Head) -> DataFrame:
    is_in_tail = (F.col("word_id") >= len(head.words)) & F.col("word").isNotNull()
    return vocabulary.where(is_in_tail).select("word", "word_id")


def _words_that_fit(vocabulary: DataFrame, room: int) -> int:
    most = room // _OVERHEAD_BYTES_PER_WORD
    step = max(most // _SIZING_STEPS, 1)
    word_bytes = F.coalesce(F.octet_length("word"), F.lit(0))
    sizes = (
        vocabulary.where(F.col("word_id") < most)
        .groupBy(F.floor(F.col("word_id") / step).alias("step"))
        .agg(F.sum(word_bytes + _OVERHEAD_BYTES_PER_WORD).alias("bytes"))
        .collect()
    )
    running_total = np.cumsum([row.bytes for row in sorted(sizes)])
    return step * int(np.searchsorted(running_total, room, "right"))
