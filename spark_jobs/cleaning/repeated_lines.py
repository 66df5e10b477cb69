"""Step 4: the lines that many documents hold.

Each chunk sends a tally of its distinct lines ahead of the lines themselves. So a partition holds
only tallies, however many documents have one line.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.cleaning.lines import lines_in, lines_in_split
from spark_jobs.corpus.chunks import map_split_documents, map_words, text_bytes
from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.distinct import number_distinct, places_among, sums_by
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    joined_chunks,
    partition_of,
    partitioned,
    split_first,
    taken,
)
from spark_jobs.pipeline.mapping import Rows
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import Words

REPEATED_LINES = columns(
    doc_number="int64",
    start="int64",
    end="int64",
    first="int64",
    last="int64",
    documents="int64",
    is_cut="bool",
)
"""Each copy that is cut, and the very first copy, which has to survive."""

_POSITION_BITS = 32
_BYTES_PER_TEXT_BYTE = 12  # Enough for a distinct line in every ten bytes.
_BYTES_PER_LINE = 512


def find_repeated_lines(
    whole: DataFrame, split: DataFrame | None, least: int, options: WordOptions, work: Workspace
) -> DataFrame:
    """Texts with a `doc_number` in; `REPEATED_LINES` out, for those in `least` documents."""
    shuffle = work.shuffle(text_bytes(work) * _BYTES_PER_TEXT_BYTE)
    lines_at_once = work.task_memory // _BYTES_PER_LINE

    def sent(lines: Arrays, doc_numbers: Array) -> Iterator[Message]:
        lines["doc_number"] = doc_numbers[lines.pop("text")]
        tallies = _tally(lines["digest"], _places(lines), np.ones(len(lines["first"]), np.int64))
        for kind, arrays in (("tallies", tallies), ("lines", lines)):
            keys = partition_of(arrays["digest"][:, 0], shuffle.partitions)
            yield from partitioned(kind, keys, arrays)

    def of_whole(rows: pa.Table, words: Words) -> Iterator[Message]:
        return sent(lines_in(words, options), rows["doc_number"].to_numpy())

    def of_split(segments: Iterator[pa.Table]) -> Iterator[Message]:
        first = next(segments)
        for lines in lines_in_split(chain([first], segments), options):
            yield from sent(lines, first["doc_number"].to_numpy())

    def judge(_: int, messages: Iterator[Message]) -> Iterator[Rows]:
        tallies, of_lines = split_first("tallies", messages)
        totals = _tally(tallies["digest"], tallies["place"], tallies["documents"])
        common = taken(totals, np.flatnonzero(totals["documents"] >= max(least, 2)))
        for lines in joined_chunks(of_lines, "first", lines_at_once):
            found = places_among(lines["digest"], common["digest"])
            lines = taken(lines, np.flatnonzero(found.is_valid()))
            first_copy = taken(common, found.drop_null().to_numpy())
            is_cut = lines["doc_number"] != first_copy["place"] >> _POSITION_BITS
            lines |= {"is_cut": is_cut, "documents": first_copy["documents"]}
            chosen = np.flatnonzero(is_cut | (_places(lines) == first_copy["place"]))
            yield {name: lines[name][chosen] for name in REPEATED_LINES.names}

    sources = [map_words(whole, of_whole, MESSAGES, options, work)]
    if split is not None:
        sources.append(
            map_split_documents(split, of_split, MESSAGES, work.shuffle(text_bytes(work)))
        )
    return shuffle.exchange(sources, judge, REPEATED_LINES, first="tallies")


def _places(lines: Arrays) -> Array:
    return np.asarray((lines["doc_number"] << _POSITION_BITS) + lines["first"])


def _tally(digests: Array, places: Array, documents: Array) -> Arrays:
    """Each distinct line's first place and documents. Entries from one document count once."""
    distinct, codes = number_distinct(digests)
    first_places = np.full(len(distinct), np.iinfo(np.int64).max)
    np.minimum.at(first_places, codes, places)
    # Most lines have one entry, and only the others can count a document twice.
    shared = np.flatnonzero(np.bincount(codes)[codes] > 1)
    pairs = codes[shared] << _POSITION_BITS | places[shared] >> _POSITION_BITS
    counted = documents.copy()
    counted[shared] = 0
    once = shared[np.unique(pairs, return_index=True)[1]]
    counted[once] = documents[once]
    return {"digest": distinct, "place": first_places, "documents": sums_by(codes, counted)}
