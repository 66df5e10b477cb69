"""The corpus as one text: documents in order of `doc_id`, words numbered in code point order."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.order import DOCUMENT_ORDER
from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.counting.tables import ENCODED, VOCABULARY
from spark_jobs.kernels.arrays import Array, offsets_of, unpack
from spark_jobs.kernels.chunks import batches_of, in_chunks
from spark_jobs.kernels.messages import (
    MESSAGES,
    Message,
    arrays_of,
    by_kind,
    packed,
    partitioned,
    split_first,
    taken,
)
from spark_jobs.pipeline.mapping import Rows, map_each
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.tables import SUFFIX_TEXT
from spark_jobs.suffixes.text_layout import AFTER, BEFORE, Layout, distinct_documents
from spark_jobs.text.markers import BREAK, STOP

_LONGEST_BLOCK = 2**20
_BYTES_PER_DICTIONARY_ENTRY = 200


@stage(reads=[ENCODED, VOCABULARY, DOCUMENT_ORDER], writes=[SUFFIX_TEXT])
def lay_out_text(
    encoded: DataFrame, vocabulary: DataFrame, document_order: DataFrame, work: Workspace
) -> DataFrame:
    """Word ids in; blocks of symbols out, each with its own words and documents."""
    shuffle = work.shuffle(4 * work.manifest(ENCODED).stats["text_bytes"])
    documents = max(work.manifest(DOCUMENT_ORDER).rows, 1)
    partition = F.floor(F.col("doc_number") * shuffle.tasks / documents)
    rows = encoded.join(document_order, DOCUMENT_KEY, "inner")
    sizes = np.zeros(shuffle.tasks, np.int64)
    for key, size in rows.groupBy(partition).agg(F.sum("words")).collect():
        sizes[key] = size
    first_places = offsets_of(sizes)
    layout = Layout(int(first_places[-1]), min(work.task_memory // 256, _LONGEST_BLOCK))
    work.stats.update(words=layout.length, block_words=layout.block_length)
    shards = work.shuffle(work.manifest(VOCABULARY).rows * _BYTES_PER_DICTIONARY_ENTRY).partitions

    def cut_into_blocks(key: int, tables: Iterator[pa.Table]) -> Iterator[Message]:
        place, doc_start = int(first_places[key]), 0
        for chunk in in_chunks(batches_of(tables), "ids", 4 * layout.block_length):
            starts = place + offsets_of(chunk["words"].to_numpy())
            begins_document = chunk["segment"].to_numpy() == 0
            doc_starts = np.maximum.accumulate(np.where(begins_document, starts[:-1], doc_start))
            yield from _slices(chunk, starts, doc_starts, layout, shards)
            place, doc_start = int(starts[-1]), doc_starts[-1]

    def shard_dictionary(entries: pa.RecordBatch) -> Iterator[Message]:
        return partitioned("entries", entries["word_id"].to_numpy() % shards, arrays_of(entries))

    # The words of a removed batch keep their ids, and have no spelling.
    words = vocabulary.where(F.col("word").isNotNull()).select("word", "word_id")
    alphabet = work.keep(zip_with_index(words, ["word"], "letter", work))
    sources = [
        shuffle.stream(rows, partition, cut_into_blocks, MESSAGES, ["doc_number", "segment"]),
        map_each(alphabet, shard_dictionary, MESSAGES),
    ]
    answered = shuffle.exchange(sources, _look_up, first="entries", passing=["slice"])
    return shuffle.exchange([answered], partial(_assembled, layout=layout), SUFFIX_TEXT.schema)


def stored_layout(work: Workspace) -> Layout:
    stats = work.manifest(SUFFIX_TEXT).stats
    return Layout(stats["words"], stats["block_words"])


def as_messages(suffix_text: DataFrame) -> DataFrame:
    no_notes = F.array().cast("array<long>").alias("notes")
    return suffix_text.select(
        F.col("block").alias("key"), F.lit("block").alias("kind"), no_notes, "arrays"
    )


def _look_up(_: int, messages: Iterator[Message]) -> Iterator[Message]:
    """Answer blocks' questions from one shard of the dictionary."""
    entries, questions = split_first("entries", messages)
    entries = taken(entries, np.argsort(entries["word_id"]))
    for question in questions:
        rows = np.searchsorted(entries["word_id"], question.arrays["word_id"])
        yield Message(int(question.arrays["block"][0]), "entries", taken(entries, rows))


def _slices(
    rows: pa.Table, row_starts: Array, doc_starts: Array, layout: Layout, shards: int
) -> Iterator[Message]:
    """Each block's slice of some consecutive rows, and its questions to the dictionary."""
    start = int(row_starts[0])
    with_breaks, _ = unpack(rows["ids"], np.int32)
    breaks = np.flatnonzero(with_breaks == BREAK)
    ids = np.delete(with_breaks, breaks)
    cuts = np.append(start + breaks - np.arange(len(breaks)), doc_starts)
    documents = arrays_of(rows.select(DOCUMENT_KEY)) | {"doc_start": doc_starts}
    first_block = max((start - AFTER - 1) // layout.block_length, 0)
    last_block = min((start + len(ids)) // layout.block_length, layout.blocks - 1)
    for block in range(first_block, last_block + 1):
        origin = layout.origin(block)
        shared = ids[max(origin - start, 0) : max(origin + layout.room - start, 0)]
        own_starts = row_starts.clip(origin + BEFORE, origin + BEFORE + layout.block_length)
        arrays = {
            "span": np.array([max(start - origin, 0), len(shared)]),
            "ids": shared - STOP,
            "cuts": cuts[(cuts > origin) & (cuts < origin + layout.room)] - origin,
            **taken(documents, np.flatnonzero(np.diff(own_starts))),
        }
        yield Message(block, "slice", arrays)
        asked = pc.unique(shared).to_numpy()
        asked = asked[asked != STOP]
        questions = {"word_id": asked, "block": np.full(len(asked), block)}
        yield from partitioned("questions", asked % shards, questions)


def _assembled(block: int, messages: Iterator[Message], layout: Layout) -> Iterator[Rows]:
    kinds = by_kind(messages)
    slices = kinds["slice"]
    ids = np.full(layout.room, STOP)
    spans = slices["span"].reshape(-1, 2)
    for (index, size), offset in zip(spans, offsets_of(spans[:, 1]), strict=False):
        ids[index : index + size] = slices["ids"][offset : offset + size] + STOP

    no_entries = {"word_id": ids[:0], "letter": ids[:0], "word": pa.array([], pa.string())}
    entries = kinds.get("entries", no_entries)
    entries = taken(entries, np.unique(entries["letter"], return_index=True)[1])
    entry_of_id = pc.index_in(ids, pa.array(entries["word_id"])).fill_null(-1).to_numpy()
    symbols = 2 * np.append(entries["letter"] + 1, 0)[entry_of_id]
    goes_on = np.append((symbols[:-1] > 0) & (symbols[1:] > 0), False)
    goes_on[slices["cuts"] - 1] = False

    documents = distinct_documents({name: slices[name] for name in ["doc_start", *DOCUMENT_KEY]})
    arrays = {"symbols": symbols + goes_on, "letters": entries["letter"], "words": entries["word"]}
    yield {
        "block": [block],
        **{name: documents[name][:1] for name in DOCUMENT_KEY},
        "arrays": packed(arrays | documents),
    }
