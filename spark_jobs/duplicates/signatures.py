"""Each document's MinHash signature, and the digest that finds its exact copies."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENTS, SEGMENTS
from spark_jobs.duplicates.minhash import SIGNATURE_VALUES, digests, minima
from spark_jobs.duplicates.options import ShingleOptions
from spark_jobs.duplicates.shingling import HashedTexts, hash_segments, map_documents, map_segments
from spark_jobs.kernels.arrays import Array, pack, read_only, unpack
from spark_jobs.pipeline.mapping import Rows, map_each
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table, columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.options import WordOptions

_COLUMNS = columns(
    doc_id="string",
    batch="string",
    words="int64",
    digest_high="int64",
    digest_low="int64",
    signature="binary",
)
MINHASHES = Table(
    "minhashes",
    _COLUMNS,
    prune_by=("batch",),
    distinct=("doc_id", "digest_high", "digest_low", "signature"),
    row_group_bytes=8 * 2**20,
)
"""`signature` packs the low 16 bits of each minimum: more would only spare a rare candidate.

Where the low 32 bits of a document's shingles take less room, it packs those instead.
"""

SIGNATURE_TYPE = np.uint16
_SHINGLES_PER_SIGNATURE = SIGNATURE_VALUES // 2


@stage(reads=[DOCUMENTS, SEGMENTS], writes=[MINHASHES], scope="batch", version=2)
def sign_documents(
    documents: DataFrame,
    segments: DataFrame | None,
    options: WordOptions,
    shingles: ShingleOptions,
    work: Workspace,
) -> DataFrame:
    """Text in; one row a document out, in no order."""
    size = shingles.shingle_size
    whole = documents.where(F.col("segments") == 0).select(*DOCUMENT_KEY, "language", "text")
    signed = map_documents(whole, partial(_sign, size, _abridged), _COLUMNS, options, work)
    if segments is None:
        return signed

    hashed = hash_segments(segments, options, size - 1, work)
    signed_segments = map_segments(hashed, partial(_sign, size, _whole_minima), _COLUMNS, work)
    gathered = signed_segments.groupBy(*DOCUMENT_KEY).agg(
        F.sum("words").alias("words"),
        F.bit_xor("digest_high").alias("digest_high"),
        F.bit_xor("digest_low").alias("digest_low"),
        F.collect_list("signature").alias("of_segments"),
    )
    return signed.unionByName(map_each(gathered, _combine, _COLUMNS))


def signature_matrix(stored: pa.Array | pa.ChunkedArray) -> Array:
    """A row of minima for each value of the column `signature`."""
    items, offsets = unpack(stored, np.uint32)
    is_short = np.diff(offsets) < _SHINGLES_PER_SIGNATURE
    matrix = np.empty((len(stored), SIGNATURE_VALUES), SIGNATURE_TYPE)
    matrix[is_short] = _minima_of(is_short, items, offsets)
    matrix[~is_short] = _rows(stored.filter(~is_short), SIGNATURE_TYPE)
    return matrix


def _sign(size: int, signed: Callable[[Array, Array], pa.Array], texts: HashedTexts) -> Rows:
    high, low = digests(texts.words, texts.first, texts.own, texts.words_before).view(np.int64)
    shingles, offsets = texts.shingles(size)
    return {
        "doc_id": texts.rows["doc_id"],
        "batch": texts.rows["batch"],
        "words": texts.own,
        "digest_high": high,
        "digest_low": low,
        "signature": signed(shingles.astype(np.uint32), offsets),
    }


def _abridged(shingles: Array, offsets: Array) -> pa.Array:
    is_long = np.diff(offsets) >= _SHINGLES_PER_SIGNATURE
    signatures = _packed(_minima_of(is_long, shingles, offsets).astype(SIGNATURE_TYPE))
    return pc.replace_with_mask(pack(shingles, offsets), is_long, signatures)


def _whole_minima(shingles: Array, offsets: Array) -> pa.Array:
    return _packed(_minima_of(slice(None), shingles, offsets))


def _minima_of(chosen: Array | slice, shingles: Array, offsets: Array) -> Array:
    offsets = offsets.astype(np.int64)
    return minima(read_only(shingles), offsets[:-1][chosen], offsets[1:][chosen])


def _rows(signatures: pa.Array | pa.ChunkedArray, dtype: type) -> Array:
    return unpack(signatures, dtype)[0].reshape(-1, SIGNATURE_VALUES)


def _combine(documents: pa.RecordBatch) -> Rows:
    of_segments = documents["of_segments"]
    firsts = of_segments.offsets.to_numpy()[:-1] - of_segments.offsets[0].as_py()
    smallest = np.minimum.reduceat(_rows(of_segments.flatten(), np.uint32), firsts)
    return documents.append_column("signature", _packed(smallest.astype(SIGNATURE_TYPE)))


def _packed(signatures: Array) -> pa.BinaryArray:
    return pack(signatures.ravel(), np.arange(len(signatures) + 1) * SIGNATURE_VALUES)
