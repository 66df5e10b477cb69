"""The shuffle's transport on one machine: tasks hand each other Arrow files.

Rows never pass through the engine, and memory holds one buffer or one partition's sort keys.
"""

import mmap
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import offsets_of
from spark_jobs.kernels.chunks import batches_of, coalesced, in_sizes, runs_of

_BUFFER_BYTES = 16 * 2**20
_MAPPED_BYTES = 64 * 2**20
_WORTH_A_SLICE_BYTES = 16 * 2**10


def write_spill(
    folder: str, schema: pa.Schema, order: Sequence[str], batches: Iterator[pa.RecordBatch]
) -> dict[str, list[str]]:
    """Write one task's rows, and beside them the partition of each batch in the file."""
    path, partitions = f"{folder}/{uuid.uuid4().hex}", []
    with pa.OSFile(path, "wb") as file, pa.ipc.new_file(file, schema) as writer:
        for buffer in in_sizes(batches, _BUFFER_BYTES):
            for rows in _sorted(buffer.select(schema.names).cast(schema).to_batches(), order):
                for partition, run in runs_of(rows, order[0]):
                    for batch in filter(len, run.to_batches()):
                        writer.write_batch(batch)
                        partitions.append(partition)
    np.save(path, np.array(partitions, np.int64))
    return {"path": [path]}


def read_spills(
    paths: Sequence[str], order: Sequence[str], tasks: int, numbers: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The rows of the tasks with these `numbers`, in order. Tasks get the partitions in turn."""
    own = [number for batch in numbers for number in batch["id"].to_pylist()]
    places: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        partitions = np.load(f"{path}.npy")
        for index in np.flatnonzero(np.isin(partitions % tasks, own)).tolist():
            places[int(partitions[index])][path].append(index)
    for partition in sorted(places):
        yield from _read_partition(places[partition], order)


def _read_partition(places: dict[str, list[int]], order: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """The batches at these places of each file, which are mapped and not copied."""
    mappings: list[mmap.mmap] = []
    batches: list[pa.RecordBatch] = []
    for path, indices in places.items():
        with open(path, "rb") as file:
            mappings.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        batches += map(pa.ipc.open_file(pa.py_buffer(mappings[-1])).get_batch, indices)
    tables = _sorted(batches, order) if len(order) > 1 else None
    passed_bytes = 0
    for batch in coalesced(batches if tables is None else batches_of(tables)):
        yield batch
        passed_bytes += batch.nbytes
        if passed_bytes > _MAPPED_BYTES:
            # A kernel that streams is done with these pages. Any other finds them in the cache.
            for mapping in mappings:
                mapping.madvise(mmap.MADV_DONTNEED)
            passed_bytes = 0


def _sorted(batches: list[pa.RecordBatch], order: Sequence[str]) -> Iterator[pa.Table]:
    """Only the keys are sorted at once. The rows follow, a buffer or a long stretch at a time."""
    rows = pa.Table.from_batches(batches)
    positions = pc.sort_indices(rows, [(name, "ascending") for name in order]).to_numpy()
    positions, starts = positions.astype(np.int64), offsets_of(np.array([*map(len, batches)]))
    batch_of = np.searchsorted(starts, positions, "right") - 1
    cuts = [0, *np.flatnonzero((np.diff(positions) != 1) | (np.diff(batch_of) != 0)) + 1, len(rows)]
    if rows.nbytes >= _WORTH_A_SLICE_BYTES * (len(cuts) - 1):
        for first, end in pairwise(cuts):
            batch = batch_of[first]
            yield pa.table(batches[batch].slice(positions[first] - starts[batch], end - first))
        return
    step = max(len(rows) * _BUFFER_BYTES // (rows.nbytes + 1), 1)
    for first in range(0, len(rows), step):
        wanted = positions[first : first + step]
        ascending = np.sort(wanted)
        bounds = np.searchsorted(ascending, starts)
        taken = [
            batches[batch].take(ascending[bounds[batch] : bounds[batch + 1]] - starts[batch])
            for batch in np.flatnonzero(np.diff(bounds))
        ]
        yield pa.Table.from_batches(taken).take(np.searchsorted(ascending, wanted))
