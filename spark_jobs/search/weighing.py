"""Joining the corpus's statistics to each piece's words, for a vocabulary of any size.

The head (the commonest words) is broadcast with the kernel. The tail, if any, through the shuffle.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.kernels.arrays import Array
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.lookups import BYTES_PER_LOOKUP, look_up_lists
from spark_jobs.pipeline.mapping import Rows
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search.pieces import Pieces
from spark_jobs.search.shingles import map_pieces
from spark_jobs.search.signing import NO_BIT, known_words
from spark_jobs.search.tables import STATISTICS

_LARGEST_HEAD = 64 * 2**20  # It is sent inside a query plan, which Spark Connect limits.
_BYTES_PER_WORD = 29
_TERM_BYTES_PER_LOOKUP = 16  # Enough for every other term to be in the tail.
_PIECE_KEY = [*DOCUMENT_KEY, "piece"]
_QUESTIONS = columns(batch="string", doc_id="string", piece="int32", asked=pa.list_(pa.int64()))


@dataclass(frozen=True)
class Weigher:
    terms: DataFrame
    head: pa.Table
    """`STATISTICS`, by hash."""

    vocabulary_size: int
    work: Workspace

    @classmethod
    def load(cls, terms: DataFrame, vocabulary_size: int, work: Workspace) -> "Weigher":
        most = min(work.task_memory // 8, _LARGEST_HEAD) // _BYTES_PER_WORD
        has_tail = vocabulary_size > most
        commonest = terms.orderBy(F.desc("count")).limit(most) if has_tail else terms
        head = commonest.select(*STATISTICS.names).toArrow().cast(STATISTICS).sort_by("hash")
        return cls(terms, head.combine_chunks(), vocabulary_size, work)

    def map(
        self, pieces: DataFrame, function: Callable[[Pieces, pa.Table], Rows], schema: pa.Schema
    ) -> DataFrame:
        """Give `function` some pieces at a time, and their `known_words`."""
        head, has_tail = self.head, self.vocabulary_size > len(self.head)

        def weigh(rows: pa.Table) -> Rows:
            chunk = Pieces.of(rows)
            places, is_found = _find(head, np.sort(chunk.hashes))
            statistics = head.take(places[is_found])
            if has_tail:
                found = pa.Table.from_struct_array(rows["found"].combine_chunks().flatten())
                statistics = pa.concat_tables([statistics, found.cast(STATISTICS)])
            return function(chunk, known_words(chunk, statistics))

        return map_pieces(self._with_tail(pieces) if has_tail else pieces, weigh, schema, self.work)

    def _with_tail(self, pieces: DataFrame) -> DataFrame:
        head = self.head.select(["hash"])

        def ask(rows: pa.Table) -> Rows:
            chunk = Pieces.of(rows)
            gaps = np.flatnonzero(~_find(head, chunk.hashes)[1][chunk.terms])
            first = np.searchsorted(gaps, chunk.first_term)
            asked = pa.ListArray.from_arrays(first, chunk.hashes[chunk.terms[gaps]])
            return rows.append_column("asked", asked)

        asking = map_pieces(pieces.select(*_PIECE_KEY, "terms"), ask, _QUESTIONS, self.work)
        entries = self.terms.select(*STATISTICS.names).fillna(NO_BIT, "bit")
        [(term_bytes,)] = pieces.agg(F.sum(F.octet_length("terms"))).collect()
        lookups = max((term_bytes or 0) / _TERM_BYTES_PER_LOOKUP, self.vocabulary_size)
        shuffle = self.work.shuffle(lookups * BYTES_PER_LOOKUP)
        answers = look_up_lists(asking, _PIECE_KEY, entries, "hash", shuffle)
        return join_by_shuffle(pieces, answers, _PIECE_KEY, "left", shuffle)


def _find(head: pa.Table, hashes: Array) -> tuple[Array, Array]:
    """Each hash's place in the head, and whether it is there."""
    ascending = head["hash"].to_numpy()
    places = np.searchsorted(ascending, hashes)
    is_found = places < len(ascending)
    is_found[is_found] = ascending[places[is_found]] == hashes[is_found]
    return places, is_found
