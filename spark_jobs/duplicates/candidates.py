"""LSH: the groups of documents that may hold duplicates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.duplicates.minhash import SIGNATURE_VALUES, band_keys, band_size
from spark_jobs.duplicates.signatures import signature_matrix
from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.kernels.chunks import in_chunks
from spark_jobs.kernels.distinct import examples_of, number_distinct, sums_by
from spark_jobs.kernels.grouping import by_high_bits
from spark_jobs.kernels.messages import MESSAGES, Message, arrays_in
from spark_jobs.kernels.union_find import smallest_connected
from spark_jobs.pipeline.components import EDGES, connected_components
from spark_jobs.pipeline.mapping import Rows, map_each
from spark_jobs.pipeline.workspace import Workspace

_BYTES_PER_ENTRY = 96
_ONE = np.uint64(1)


def candidate_groups(
    minhashes: DataFrame, documents: int, shingle_size: int, threshold: float, work: Workspace
) -> DataFrame:
    """`digest_high` and `group`, for the word sequences that a chain of shared buckets connects.

    A bucket becomes one edge for each member, never its pairs, so a hot one costs no more.
    Only buckets with a member that `is_new` count.
    """
    band = band_size(threshold)
    bands = SIGNATURE_VALUES // band
    shuffle = work.shuffle(documents * bands * _BYTES_PER_ENTRY)

    def send_to_buckets(rows: pa.Table) -> Iterator[Message]:
        nodes, codes = number_distinct(to_numpy(rows["digest_high"]))
        distinct = rows.select(["signature", "words"]).take(examples_of(codes))
        # A bucket's lowest bit says whether the member is new.
        buckets = band_keys(signature_matrix(distinct["signature"]), band) & ~_ONE
        buckets |= (sums_by(codes, rows["is_new"].to_numpy()) > 0)[:, None]
        # With so few shingles only an equal set reaches the threshold, and that shares every band.
        shingles = np.maximum(to_numpy(distinct["words"]) - shingle_size + 1, 1)
        is_tiny = shingles / (shingles + 1) < threshold
        for chosen, used in (is_tiny, 1), (~is_tiny, bands):
            keys = buckets[chosen, :used].ravel()
            entries = {"buckets": keys, "nodes": nodes[chosen].view(np.uint64).repeat(used)}
            yield from by_high_bits(keys, shuffle.partitions).messages("entries", entries)

    size, row_bytes = work.task_memory // 2, bands * _BYTES_PER_ENTRY
    chunks = partial(in_chunks, column="signature", size=size, row_bytes=row_bytes)
    signatures = minhashes.select("digest_high", "signature", "words", "is_new")
    messages = map_each(signatures, send_to_buckets, MESSAGES, chunks)
    edges = shuffle.exchange([messages], _bucket_edges, EDGES)
    return connected_components(edges, documents, work).toDF("digest_high", "group")


def _bucket_edges(_partition: int, messages: Iterator[Message]) -> Iterator[Rows]:
    entries = arrays_in(messages)
    shared = _maybe_shared(entries["buckets"])
    if not len(shared):
        return
    order = shared[np.argsort(entries["buckets"][shared])]
    buckets, nodes = entries["buckets"][order], entries["nodes"][order].view(np.int64)
    # New members sort last, so each member links to its bucket's last one, if that is new.
    lasts = np.flatnonzero(np.append(np.diff(buckets >> _ONE) != 0, True))
    last = np.repeat(lasts, np.diff(lasts, prepend=-1))
    is_edge = (nodes != nodes[last]) & (buckets[last] & _ONE == _ONE)
    linked, roots = smallest_connected(nodes[is_edge], nodes[last[is_edge]])
    yield {"left": linked[linked != roots], "right": roots[linked != roots]}


def _maybe_shared(buckets: Array) -> Array:
    """The entries whose bucket may have another. Most are alone, and `sort` beats `argsort`."""
    index_bits = np.uint64(len(buckets).bit_length())
    # Without the bit that says what is new. The highest bits, which chose the partition, go too.
    tagged = buckets >> _ONE << index_bits | np.arange(len(buckets), dtype=np.uint64)
    tagged.sort()
    continues = np.append(False, (tagged[1:] ^ tagged[:-1]) >> index_bits == 0)
    return np.asarray(tagged[continues | np.roll(continues, -1)] & (_ONE << index_bits) - _ONE)
