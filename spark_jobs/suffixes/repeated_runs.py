"""The runs of words that windows of plain words cover, if those also occur earlier.

Earlier means by `doc_number`, and then by position. Only equality of windows matters, so windows
are grouped by hash and never sorted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus import overlap
from spark_jobs.corpus.chunks import all_segments, map_words, text_bytes
from spark_jobs.corpus.tables import DOCUMENT_KEY, segment_bytes
from spark_jobs.kernels.arrays import Array, offsets_of, pack, unpack
from spark_jobs.kernels.messages import (
    MESSAGES,
    Message,
    arrays_in,
    by_kind,
    partition_of,
    partitioned,
)
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.mapping import Rows, map_chunks, union
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.repeated_windows import (
    HASH_BYTES,
    HIGH,
    PLACE,
    POSITION_BITS,
    covered_runs,
    find_repeats,
    hash_windows,
    hash_words,
)
from spark_jobs.suffixes.spans import cuts_in, marked, passages_in, without_passages
from spark_jobs.suffixes.tables import PASSAGES, WITHOUT_PASSAGES
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import Words

_HASHED = columns(
    doc_id="string", batch="string", doc_number="int64", segment="int32", hashes="binary"
)
_RUNS = columns(doc_number="int64", first="int64", last="int64", is_original="bool")
_FRAGMENTS = pa.unify_schemas([PASSAGES.schema, columns(began_earlier="bool")])
_NUMBERED_SEGMENT = ["doc_number", "segment"]
_BYTES_PER_TEXT_BYTE = 24  # Enough for a word in every three bytes.
_STRETCH_BITS = 16


@dataclass(frozen=True)
class RepeatedRuns:
    whole: DataFrame
    split: DataFrame | None
    """With each segment's `offset` in words, and the `runs` near it."""

    runs: DataFrame
    word_options: WordOptions
    work: Workspace

    @classmethod
    def find(
        cls,
        whole: DataFrame,
        split: DataFrame | None,
        size: int,
        word_options: WordOptions,
        work: Workspace,
        *,
        gaps: DataFrame | None = None,
        protected: DataFrame | None = None,
    ) -> Self:
        """`whole` and `split` are rows of `numbered_texts`.

        No window touches the words of `gaps`, and those of `protected` are never cut. Both have a
        `doc_number`, and the positions from `first` up to `last`.
        """
        shuffle = work.shuffle(text_bytes(work) * _BYTES_PER_TEXT_BYTE)
        chunk_bytes = segment_bytes(work.task_memory)

        def of_whole(rows: pa.Table, words: Words) -> Iterator[Message]:
            return _windows(rows, hash_words(words), words.first, size, shuffle.partitions)

        def of_segments(rows: pa.Table) -> Iterator[Message]:
            hashes, offsets = unpack(overlap.joined(rows, "hashes"), np.uint64)
            first = offsets.astype(np.int64) // 2
            return _windows(rows, hashes.reshape(-1, 2).copy(), first, size, shuffle.partitions)

        # The positions at which a window would touch a gap.
        barred = None if gaps is None else _as_runs(gaps, reach=size - 1)
        texts = whole if barred is None else _with_runs(whole, barred, "left", work)
        sources = [map_words(texts, of_whole, MESSAGES, word_options, work)]
        if split is not None:
            hashed = work.keep(map_words(split, _hashed, _HASHED, word_options, work))
            extended = overlap.with_following(hashed, "hashes", HASH_BYTES, size - 1, shuffle)
            if barred is not None:
                near = _runs_by_segment(hashed, barred, chunk_bytes).drop("offset")
                extended = _joined_by_segment(extended, near, work)
            sources.append(map_chunks(extended, of_segments, MESSAGES, "hashes", 4 * chunk_bytes))
        runs = work.keep(_repeated_runs(sources, size, shuffle))
        if protected is not None:
            runs = runs.unionByName(_as_runs(protected))
        if split is not None:
            split = _joined_by_segment(split, _runs_by_segment(hashed, runs, chunk_bytes), work)
        return cls(whole, split, runs, word_options, work)

    def passages(self) -> DataFrame:
        """The maximal spans of words that also occur earlier, as `PASSAGES`."""
        return self._spans(passages_in)

    def cuts(self) -> DataFrame:
        """The same, less the words in the first occurrence of any repeated window."""
        return self._spans(cuts_in)

    def remaining_texts(self) -> DataFrame:
        """All texts without their `cuts`, as `WITHOUT_PASSAGES`."""
        texts = [_with_runs(self.whole, self.runs, "left", self.work), self.split]
        schema = WITHOUT_PASSAGES.schema
        return union(self._mapped(each, _shortened, schema) for each in texts if each is not None)

    def _spans(self, kernel: Callable[[pa.Table, Words], Rows]) -> DataFrame:
        with_runs = _with_runs(self.whole, self.runs, "inner", self.work)
        spans = self._mapped(with_runs, kernel, PASSAGES.schema)
        if self.split is None:
            return spans
        return union([spans, _joined_up(self._mapped(self.split, kernel, _FRAGMENTS))])

    def _mapped(
        self, texts: DataFrame, kernel: Callable[[pa.Table, Words], Rows], schema: pa.Schema
    ) -> DataFrame:
        return map_words(texts, kernel, schema, self.word_options, self.work)


def numbered_texts(
    documents: DataFrame, segments: DataFrame | None, order: DataFrame, work: Workspace
) -> tuple[DataFrame, DataFrame | None]:
    """The whole documents and the segments that `order` gives a `doc_number`."""

    def numbered(texts: DataFrame) -> DataFrame:
        shuffle = work.shuffle(text_bytes(work))
        return join_by_shuffle(texts.drop("layout", "split"), order, DOCUMENT_KEY, "inner", shuffle)

    whole = all_segments(documents, None).withColumn("offset", F.lit(0).cast("long"))
    return numbered(whole), None if segments is None else numbered(segments)


def _as_runs(ranges: DataFrame, reach: int = 0) -> DataFrame:
    first = F.greatest(F.col("first") - reach, F.lit(0).cast("long")).alias("first")
    return ranges.select("doc_number", first, "last", F.lit(True).alias("is_original"))


def _with_runs(
    whole: DataFrame, runs: DataFrame, how: Literal["inner", "left"], work: Workspace
) -> DataFrame:
    each, shuffle = runs.select("doc_number", _run().alias("runs")), work.shuffle(text_bytes(work))
    return join_by_shuffle(whole, each, ["doc_number"], how, shuffle, as_lists=True)


def _joined_by_segment(segments: DataFrame, runs: DataFrame, work: Workspace) -> DataFrame:
    shuffle = work.shuffle(text_bytes(work))
    return join_by_shuffle(segments, runs, _NUMBERED_SEGMENT, "left", shuffle)


def _hashed(rows: pa.Table, words: Words) -> Rows:
    return rows.append_column("hashes", pack(hash_words(words).ravel(), 2 * words.first))


def _shortened(rows: pa.Table, words: Words) -> Rows:
    return rows.drop_columns("text").append_column("text", without_passages(rows, words))


def _windows(
    rows: pa.Table, hashes: Array, first: Array, size: int, partitions: int
) -> Iterator[Message]:
    """Mark repeats within the chunk here, so that no partition gets every copy of a window."""
    first_places = (rows["doc_number"].to_numpy() << POSITION_BITS) + rows["offset"].to_numpy()
    windows = hash_windows(hashes, first, first_places, size)
    if "runs" in rows.column_names:
        windows = windows.compress(~_is_barred(rows, first, size), axis=0)
    is_first, is_repeated = find_repeats(windows)
    yield from _marks("later", windows[~is_first, PLACE], partitions)
    firsts = np.flatnonzero(is_first)
    for message in partitioned("windows", windows[firsts, HIGH] % partitions, {"row": firsts}):
        row = message.arrays["row"]
        arrays = {"windows": windows.take(row, axis=0), "is_repeated": is_repeated[row]}
        yield message._replace(arrays=arrays)


def _is_barred(rows: pa.Table, first: Array, size: int) -> Array:
    """For each window of these texts, whether it starts in one of their `runs`."""
    counts = np.maximum(np.diff(first) - size + 1, 0)
    slots, lists = offsets_of(counts), rows["runs"].combine_chunks()
    text, runs = lists.value_parent_indices().to_numpy(), lists.flatten()
    starts, ends = (
        slots[text]
        + (runs.field(end).to_numpy() - rows["offset"].to_numpy()[text]).clip(0, counts[text])
        for end in ("first", "last")
    )
    return marked(starts, ends, slots[-1])


def _marks(kind: str, places: Array, partitions: int) -> Iterator[Message]:
    return partitioned(kind, partition_of(places >> _STRETCH_BITS, partitions), {"places": places})


def _repeated_runs(sources: list[DataFrame], size: int, shuffle: Shuffle) -> DataFrame:
    def mark(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        arrays = arrays_in(messages)
        is_first, is_repeated = find_repeats(arrays["windows"])
        places = arrays["windows"][:, PLACE]
        is_original = is_first & (is_repeated | arrays["is_repeated"])
        yield from _marks("later", places[~is_first], shuffle.partitions)
        yield from _marks("original", places[is_original], shuffle.partitions)

    def as_runs(_: int, messages: Iterator[Message]) -> Iterator[Rows]:
        for kind, arrays in by_kind(messages).items():
            firsts, lasts = covered_runs(arrays["places"], size)
            doc_numbers = firsts >> POSITION_BITS
            yield {
                "doc_number": doc_numbers,
                "first": firsts - (doc_numbers << POSITION_BITS),
                "last": lasts - (doc_numbers << POSITION_BITS),
                "is_original": np.full(len(firsts), kind == "original"),
            }

    return shuffle.exchange([shuffle.exchange(sources, mark, passing=["later"])], as_runs, _RUNS)


def _run() -> Column:
    return F.struct("first", "last", "is_original")


def _runs_by_segment(hashed: DataFrame, runs: DataFrame, stretch: int) -> DataFrame:
    """The runs near each segment. The join is by buckets of positions, so it stays linear."""

    def stretches(first: Column, last: Column) -> Column:
        return F.explode(F.sequence(F.floor(first / stretch), F.floor(last / stretch)))

    words = (F.octet_length("hashes") / HASH_BYTES).cast("long")
    in_order = Window.partitionBy("doc_number").orderBy("segment")
    extents = hashed.select(*_NUMBERED_SEGMENT, words.alias("words")).withColumn(
        "offset", F.sum("words").over(in_order) - F.col("words")
    )
    offset = F.col("offset")
    near = extents.withColumn("stretch", stretches(offset - 1, offset + F.col("words"))).join(
        runs.withColumn("stretch", stretches(F.col("first"), F.col("last"))),
        ["doc_number", "stretch"],
        "inner",
    )
    return near.groupBy(*_NUMBERED_SEGMENT, "offset").agg(F.collect_list(_run()).alias("runs"))


def _joined_up(fragments: DataFrame) -> DataFrame:
    """Merge the fragments of each passage that crosses a cut between segments."""
    in_order = Window.partitionBy(*DOCUMENT_KEY).orderBy("start")
    passage = F.count_if(~F.col("began_earlier")).over(in_order)
    return (
        fragments.withColumn("passage", passage)
        .groupBy(*DOCUMENT_KEY, "passage")
        .agg(
            F.min("start").alias("start"), F.max("end").alias("end"), F.sum("words").alias("words")
        )
        .drop("passage")
    )
