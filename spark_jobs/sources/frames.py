"""The input as a few DataFrames, each with its own columns and the struct `DOCUMENT`."""

from typing import NamedTuple

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import UserError
from spark_jobs.pipeline.engines import engine_of
from spark_jobs.pipeline.mapping import Rows, union, with_all_columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.filesystems import spark_reason
from spark_jobs.sources.listing import Listing
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.parsed import PARSED
from spark_jobs.sources.parsing import parse_files
from spark_jobs.sources.rows.packed_rows import joined_shape, map_blocks, record_shapes, typed
from spark_jobs.sources.schemas import column_at
from spark_jobs.sources.tabular import (
    DOCUMENT,
    DOCUMENT_FIELDS,
    NamedRows,
    delta_part,
    parquet_parts,
    refuse_reserved,
    table_part,
)

_RECORD_FIELDS = [*DOCUMENT_FIELDS, "record", "shape"]


class Parts(NamedTuple):
    tables: list[DataFrame]
    """What Spark reads itself."""

    records: DataFrame | None
    """The documents that Python read: just `DOCUMENT`, with `record` and `shape` on request."""

    parsed: DataFrame | None
    """All rows from the files that Python read, as `PARSED`."""

    @property
    def frames(self) -> list[DataFrame]:
        if self.records is None:
            return self.tables
        document = F.struct(*(F.col(DOCUMENT)[name].alias(name) for name in DOCUMENT_FIELDS))
        return [*self.tables, self.records.select(document.alias(DOCUMENT))]


def read_parts(
    listing: Listing,
    table: NamedRows | None,
    options: SourceOptions,
    work: Workspace,
    *,
    own_columns: bool,
) -> Parts:
    """The rows that meet `--where`. Parsed files keep their `own_columns` only on request."""
    own_columns = own_columns or options.where is not None
    listing = listing if options.language_from_folder else listing.without_languages()
    tables, files = parquet_parts(listing, options, work, own_columns=own_columns)
    for file in listing.files:
        if file.format.kind == "delta":
            tables.append(delta_part(work.spark, file, options, is_alone=len(listing.files) == 1))
        elif file.format.kind != "parquet":
            files.append(file)
    if table:
        tables.append(table_part(table, options))
    parsed = records = None
    if files:
        rows = union(parse_files(files, listing, options, work, with_records=own_columns))
        parsed = work.keep(rows.withColumn("bytes", F.coalesce("bytes", F.octet_length("text"))))
        documents = parsed.where(F.col("role") == "document")
        records = documents.select(F.struct(*_RECORD_FIELDS).alias(DOCUMENT))
    elif not tables:
        nothing = work.empty(PARSED).withColumn(DOCUMENT, F.struct(*DOCUMENT_FIELDS))
        own = nothing.select(F.col("doc_id").alias("id"), "source", "text", DOCUMENT)
        return Parts([own], None, None)
    parts = Parts(tables, records, parsed)
    return parts if options.where is None else _where(parts, options.where)


def with_columns(records: DataFrame, query: str) -> DataFrame:
    """`Parts.records` with their own columns beside `DOCUMENT`, as `query` is to see them."""
    flat = records.select(f"{DOCUMENT}.*")
    shape = joined_shape(record_shapes(flat)).for_queries(query)
    refuse_reserved(shape.members)

    def both(block: pa.RecordBatch) -> Rows:
        return {name: block[name] for name in _RECORD_FIELDS} | {"own": typed(block, shape)}

    schema = pa.schema([*map(PARSED.field, _RECORD_FIELDS), ("own", shape.arrow_type)])
    return map_blocks(flat, both, schema).select("own.*", F.struct(*_RECORD_FIELDS).alias(DOCUMENT))


def with_common_types(frames: list[DataFrame]) -> list[DataFrame]:
    """Frames that can be united. A column that they disagree on becomes a number or a string."""
    frames = with_all_columns(frames)
    kinds: dict[str, set[str]] = {}
    for frame in frames:
        for name, kind in frame.dtypes:
            kinds.setdefault(name.lower(), set()).add(kind)
    numbers = {"tinyint", "smallint", "int", "bigint", "float", "double"}
    disputed = {name for name, found in kinds.items() if len(found) > 1 and not found <= numbers}
    if not disputed:
        return frames
    return [
        frame.withColumns(
            {
                name: F.to_json(column_at(name)) if "<" in kind else column_at(name).cast("string")
                for name, kind in frame.dtypes
                if name.lower() in disputed
            }
        )
        for frame in frames
    ]


def _where(parts: Parts, condition: str) -> Parts:
    """Filter each part. The condition sees all parts' columns, and a part keeps only its own."""
    frames = parts.tables
    if parts.records is not None and not parts.records.isEmpty():
        frames = [*frames, with_columns(parts.records, condition)]
    kept = [
        _filtered(widened, condition).drop(*widened.columns[len(frame.columns) :])
        for frame, widened in zip(frames, with_all_columns(frames), strict=True)
    ]
    records = kept.pop().select(DOCUMENT) if len(kept) > len(parts.tables) else parts.records
    return Parts(kept, records, parts.parsed)


def _filtered(frame: DataFrame, condition: str) -> DataFrame:
    try:
        kept = frame.where(engine_of(frame.sparkSession).as_spark_reads(condition, frame.schema))
        _ = kept.select(DOCUMENT).schema  # Spark Connect checks only a schema that is new to it.
    except PySparkException as error:
        names = ", ".join(name for name in frame.columns if name != DOCUMENT)
        reason = spark_reason(error).partition(" Did you mean")[0].rstrip(".")
        raise UserError(f"--where {condition}: {reason}. The columns are: {names}.") from None
    return kept
