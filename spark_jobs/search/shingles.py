"""The stages of the forward and the inverted index. Each batch adds only its own rows."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import map_split_documents, map_texts, text_bytes
from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS, segment_bytes
from spark_jobs.kernels.chunks import groups_of
from spark_jobs.kernels.messages import MESSAGES, Message, by_kind
from spark_jobs.pipeline.mapping import Results, Rows, map_chunks, union
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search.cutting import cut_documents, cut_segments
from spark_jobs.search.options import IndexOptions
from spark_jobs.search.pieces import KEY_BITS, Pieces
from spark_jobs.search.postings import postings_by_range, sorted_blocks
from spark_jobs.search.tables import PIECE_COLUMNS, PIECES, SHINGLE_COLUMNS, SHINGLES
from spark_jobs.text.options import WordOptions

# A word is about five bytes of text and eight of postings, and a sort holds several copies.
_SORT_BYTES_PER_TEXT_BYTE = 12


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[PIECES], scope="batch")
def index_documents(
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    index: IndexOptions,
    work: Workspace,
) -> DataFrame:
    """Text in; pieces out, by key."""
    pieces = cut_into_pieces(documents, segments, options, index.index_shingle_size, work)
    shuffle = work.shuffle(2 * text_bytes(work))
    return shuffle.sort(pieces, key_range(F.col("key"), shuffle.tasks), PIECE_COLUMNS, ["key"])


@stage(reads=[PIECES, DOCUMENTS], writes=[SHINGLES], scope="batch")
def invert_shingles(
    pieces: DataFrame, documents: DataFrame, index: IndexOptions, work: Workspace
) -> DataFrame:
    """Pieces in; blocks of postings out, by hash. Of `documents`, only the size is used."""
    shuffle = work.shuffle(_SORT_BYTES_PER_TEXT_BYTE * text_bytes(work))
    range_bits = math.ceil(math.log2(shuffle.partitions))

    def send_postings(chunk: pa.Table) -> Iterator[Message]:
        for batch, rows in groups_of(chunk, "batch"):
            shingles = Pieces.of(rows).shingles(index.index_shingle_size)
            yield from postings_by_range(batch, *shingles, rows["key"].to_numpy(), range_bits)

    def invert(hash_range: int, messages: Iterator[Message]) -> Iterator[Rows]:
        for batch, arrays in by_kind(messages).items():
            blocks = pa.table(sorted_blocks(arrays["postings"], hash_range, range_bits))
            yield blocks.append_column("batch", pa.repeat(batch, len(blocks)))

    needed = pieces.select("batch", "key", "piece", "words", "terms", "codes")
    unsorted = map_pieces(needed, send_postings, MESSAGES, work)
    return shuffle.exchange([unsorted], invert, SHINGLE_COLUMNS)


def cut_into_pieces(
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    shingle_size: int,
    work: Workspace,
) -> DataFrame:
    cut_whole = partial(cut_documents, options=options, shingle_size=shingle_size)
    cut_split = partial(cut_segments, options=options, shingle_size=shingle_size)
    whole = documents.where(F.col("segments") == 0)
    texts = whole.select(*DOCUMENT_KEY, "source", "language", "text")
    pieces = map_texts(texts, cut_whole, PIECE_COLUMNS, work)
    if segments is None:
        return pieces
    # MD5 is sequential, so each split document streams through one task.
    sources = documents.where(F.col("segments") > 0).select(*DOCUMENT_KEY, "source")
    split = segments.drop("layout").join(sources, DOCUMENT_KEY, "inner")
    shuffle = work.shuffle(_SORT_BYTES_PER_TEXT_BYTE * text_bytes(work))
    return union([pieces, map_split_documents(split, cut_split, PIECE_COLUMNS, shuffle)])


def map_pieces(
    pieces: DataFrame, kernel: Callable[[pa.Table], Results], schema: pa.Schema, work: Workspace
) -> DataFrame:
    """Give `kernel` chunks of rows that have the column `terms`."""
    return map_chunks(pieces, kernel, schema, "terms", piece_chunk_bytes(work))


def piece_chunk_bytes(work: Workspace) -> int:
    """How much of a packed column of pieces a kernel decodes at once."""
    return segment_bytes(work.task_memory) // 4


def key_range(key: Column, ranges: int) -> Column:
    """Which of so many equal ranges holds a key of `KEY_BITS` bits."""
    return F.shiftright(key * ranges, KEY_BITS)
