"""Writing a table's data files with Arrow, inside the task that makes the rows."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spark_jobs.kernels.chunks import in_sizes
from spark_jobs.pipeline.tables import Table, columns

DATA_FILES = columns(name="string", size="int64", rows="int64", stats="string")
"""A finished file. `stats` is the JSON by which a Delta reader skips it."""

_LARGEST_FILE = 256 * 2**20
_LONGEST_BOUND = 256
_LARGE_BATCHES = {"write_batch_size": 16_384}


def write_files(
    folder: str, label: str, table: Table, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.Table]:
    """Yields each file once it is whole. Every attempt of a task has names of its own."""
    groups = (
        rows.select(schema.names).cast(schema) for rows in in_sizes(batches, table.row_group_bytes)
    )
    while (rows := next(groups, None)) is not None:
        name = f"part-00000-{uuid.uuid4()}-c000.{label}.parquet"
        path, bounds, count = f"{folder}/{name}", [], 0
        with pa.OSFile(path, "wb") as file, _writer(file, table, rows) as writer:
            while rows is not None:
                writer.write_table(rows, row_group_size=len(rows))
                bounds.append({each: _bounds(rows[each]) for each in _pruned(table, schema)})
                count += len(rows)
                rows = next(groups, None) if file.tell() < _LARGEST_FILE else None
        stats = json.dumps(_delta_stats(count, bounds))
        yield pa.table([[name], [os.path.getsize(path)], [count], [stats]], schema=DATA_FILES)


def _writer(file: pa.NativeFile, table: Table, first: pa.Table) -> pq.ParquetWriter:
    schema = first.schema
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    unbounded = {*table.distinct, *table.unbounded} - {*table.prune_by}
    integers = [each.name for each in schema if each.type in (pa.int32(), pa.int64())]
    without_dictionary = {*table.distinct, *table.bit_packed}
    codec = "none" if table.compression == "uncompressed" else table.compression
    return pq.ParquetWriter(
        file,
        schema,
        # Arrow names a nested column by its leaves, so a table that has one gets a single codec.
        compression={name: "none" if name in table.bit_packed else codec for name in flat}
        if flat == schema.names
        else codec,
        use_dictionary=[name for name in flat if name not in without_dictionary],
        column_encoding={
            name: "DELTA_BINARY_PACKED" for name in integers if name in without_dictionary
        },
        write_statistics=[name for name in flat if name not in unbounded],
        store_schema=False,
        **(_small_pages(table.page_bytes, first) if table.page_bytes else _LARGE_BATCHES),
    )


def _small_pages(size: int, sample: pa.Table) -> dict[str, Any]:
    """Arrow looks at a page's size only after each batch of rows."""
    rows_per_page = size * len(sample) // max(sample.nbytes, 1)
    batch_rows = max(rows_per_page // 2, 1)
    return {"data_page_size": size, "write_batch_size": batch_rows, "write_page_index": True}


def _pruned(table: Table, schema: pa.Schema) -> list[str]:
    kinds = (pa.int32(), pa.int64(), pa.string())
    return [each.name for each in schema if each.name in table.prune_by and each.type in kinds]


def _bounds(values: pa.ChunkedArray) -> tuple[Any, Any, int]:
    extremes = pc.min_max(values)
    return extremes["min"].as_py(), extremes["max"].as_py(), values.null_count


def _delta_stats(rows: int, groups: list[dict[str, tuple[Any, Any, int]]]) -> dict[str, Any]:
    stats: dict[str, Any] = {"numRecords": rows, "minValues": {}, "maxValues": {}, "nullCount": {}}
    for name in groups[0]:
        values = [each for group in groups for each in group[name][:2] if each is not None]
        stats["nullCount"][name] = sum(group[name][2] for group in groups)
        if values and max(len(str(each)) for each in values) <= _LONGEST_BOUND:
            stats["minValues"][name], stats["maxValues"][name] = min(values), max(values)
    return stats
