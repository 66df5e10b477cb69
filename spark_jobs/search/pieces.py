"""Kernels: reading the forward index.

A piece is a document, or `PIECE_WORDS` words of a longer one, with the few words after them that
complete its last shingles. `terms` holds its distinct words, each followed by a space. The rest
are varints: `counts` for each term, `codes` into the terms for each word, `spans` with each word's
start and end, and `sentences` with each sentence's number of words. The shingles' hashes follow
from that in one pass, and would take twice the room by themselves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, utf8
from spark_jobs.kernels.hashing import shingle_hashes
from spark_jobs.kernels.varint_lists import unpack_varints
from spark_jobs.text.interning import hash_strings, intern

PIECE_WORDS = 500_000  # Most books are one piece, which spares them three shuffles.
KEY_BITS = 32
HASH_BITS = 63
"""Shingle hashes are not negative, so that every reader orders them alike."""


def piece_keys(names: pa.Table, piece: Array | int) -> Array:
    """What stands for a piece in the inverted index. Pieces that share one are all read."""
    both = pc.binary_join_element_wise(names["batch"], names["doc_id"], "\0")
    return (hash_strings(both).view(np.int64) + piece) & (2**KEY_BITS - 1)


@dataclass(frozen=True)
class Pieces:
    """Some rows of `pieces`. A column is needed only by what decodes it."""

    rows: pa.Table
    spellings: pa.StringArray
    """The distinct words of all rows."""

    terms: Array
    """Each piece's distinct words, as indices into `spellings`."""

    first_term: Array

    @classmethod
    def of(cls, rows: pa.Table) -> "Pieces":
        text, offsets = utf8(rows["terms"])
        ends = np.flatnonzero(text == ord(" ")).astype(np.int32)
        starts = np.concatenate([np.zeros(1, np.int32), ends + 1])[:-1]
        return cls(rows, *intern(text, starts, ends), np.searchsorted(ends, offsets))

    @cached_property
    def hashes(self) -> Array:
        """An int64 for each of `spellings`."""
        return hash_strings(self.spellings).view(np.int64)

    def counts(self) -> Array:
        """For each of `terms`. A word that only completes a shingle has 0."""
        return unpack_varints(self.rows["counts"], as_gaps=False)[0]

    def piece_of_term(self) -> Array:
        return np.repeat(np.arange(len(self.rows)), np.diff(self.first_term))

    def words(self) -> tuple[Array, Array]:
        """Every word as an index into `spellings`, and each piece's offset among them."""
        codes, first = unpack_varints(self.rows["codes"], as_gaps=False)
        codes += np.repeat(self.first_term[:-1], np.diff(first))
        return self.terms[codes], first

    def shingles(self, size: int) -> tuple[Array, Array]:
        """Every shingle's hash in document order, and each piece's offset among them."""
        words, first = self.words()
        own = np.array(self.rows["words"].to_numpy())
        begins_document = self.rows["piece"].to_numpy() == 0
        hashes, offsets = shingle_hashes(
            self.hashes.view(np.uint64)[words], first, own, begins_document, size
        )
        hashes >>= np.uint64(64 - HASH_BITS)
        return hashes.view(np.int64), offsets


def spans_in(packed: pa.ChunkedArray) -> Array:
    """From one piece's `spans`, a row for each word: its start and end in the document's text."""
    return unpack_varints(packed, as_gaps=True)[0].reshape(-1, 2)
