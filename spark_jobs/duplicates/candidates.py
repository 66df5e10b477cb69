"""LSH: the groups of documents that may hold duplicates."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.arrays import in_portions, offsets_of, pack, unpack
from spark_jobs.duplicates.minhash import SIGNATURE_VALUES, band_keys, band_size
from spark_jobs.duplicates.signatures import signature_matrix
from spark_jobs.pipeline.arrow import Rows, map_batches, map_groups
from spark_jobs.pipeline.components import EDGES, connected_components
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.union_find import smallest_connected

_ENTRIES = columns(part="int32", buckets="binary", nodes="binary")
_BYTES_AN_ENTRY = 96


def candidate_groups(
    minhashes: DataFrame, documents: int, threshold: float, work: Workspace
) -> DataFrame:
    """`digest_high` and `group`, for the word sequences that a chain of shared buckets connects.

    A bucket becomes one edge for each member, never its pairs, so a hot one costs no more.
    """
    band = band_size(threshold)
    bands = SIGNATURE_VALUES // band
    entry_bytes = documents * bands * _BYTES_AN_ENTRY
    parts = work.parts_for(entry_bytes)
    portion_bytes = work.task_memory // (bands * _BYTES_AN_ENTRY) * 2 * SIGNATURE_VALUES

    def deal_out(batches: Iterator[pa.RecordBatch]) -> Iterator[Rows]:
        for rows in in_portions(batches, "signature", portion_bytes):
            nodes, originals = np.unique(rows["digest_high"].to_numpy(), return_index=True)
            buckets = band_keys(signature_matrix(rows["signature"])[originals], band).ravel()
            part_of_entry = (buckets % np.uint64(parts)).astype(np.min_scalar_type(parts))
            order = np.argsort(part_of_entry, kind="stable")
            sizes = np.bincount(part_of_entry.astype(np.int64))
            offsets = offsets_of(sizes[sizes > 0])
            yield {
                "part": np.flatnonzero(sizes),
                "buckets": pack(buckets[order], offsets),
                "nodes": pack(nodes[order // bands], offsets),
            }

    entries = map_batches(minhashes.select("digest_high", "signature"), deal_out, _ENTRIES)
    edges = map_groups(entries, "part", _bucket_edges, EDGES, work.tasks_for(entry_bytes))
    return connected_components(edges, documents, work).toDF("digest_high", "group")


def _bucket_edges(entries: pa.Table) -> Iterator[Rows]:
    buckets, _ = unpack(entries["buckets"], np.uint64)
    order = np.argsort(buckets)
    buckets, nodes = buckets[order], unpack(entries["nodes"], np.int64)[0][order]
    is_edge = (buckets[1:] == buckets[:-1]) & (nodes[1:] != nodes[:-1])
    linked, roots = smallest_connected(nodes[1:][is_edge], nodes[:-1][is_edge])
    yield {"left": linked[linked != roots], "right": roots[linked != roots]}
