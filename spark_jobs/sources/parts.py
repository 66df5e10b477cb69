"""The input as a few DataFrames, each with its own columns and the struct `DOCUMENT`."""

import re
from functools import reduce
from typing import NamedTuple

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import UserError
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.filesystems import spark_reason
from spark_jobs.sources.listing import Listing
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.parsed import PARSED
from spark_jobs.sources.parsing import parse_files
from spark_jobs.sources.tabular import (
    DOCUMENT,
    DOCUMENT_FIELDS,
    NamedRows,
    delta_part,
    parquet_parts,
    quoted,
    table_part,
)

# A name in backticks is passed over; the rest are the types that only a variant's schema has.
_VARIANT_TYPE_NAMES = r"`[^`]*`|\bOBJECT(?=<)|(?<=[ <])(?:VOID|VARIANT)(?=[,>])"


class Parts(NamedTuple):
    frames: list[DataFrame]
    parsed: DataFrame | None
    """Everything that came of the files that Python read, as `PARSED`."""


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
    frames, files = parquet_parts(work.spark, listing, options)
    for file in listing.files:
        if file.format.kind == "delta":
            frames.append(delta_part(work.spark, file, options))
        elif file.format.kind != "parquet":
            files.append(file)
    if table:
        frames.append(table_part(table, options))
    parsed = None
    if files:
        rows = union(parse_files(files, listing, options, work, with_records=own_columns))
        parsed = work.keep(rows.withColumn("bytes", F.coalesce("bytes", F.octet_length("text"))))
        if (part := _parsed_part(parsed, own_columns)) is not None:
            frames.append(part)
    if not frames:
        nothing = work.empty(PARSED).withColumn(DOCUMENT, F.struct(*DOCUMENT_FIELDS))
        return Parts(
            [nothing.select(F.col("doc_id").alias("id"), "source", "text", DOCUMENT)], parsed
        )
    if options.where is not None:
        frames = [_filtered(frame, options.where) for frame in _with_all_columns(frames)]
    return Parts(frames, parsed)


def union(frames: list[DataFrame]) -> DataFrame:
    return reduce(lambda first, second: first.unionByName(second), frames)


def with_common_types(frames: list[DataFrame]) -> list[DataFrame]:
    """Frames that can be united. A column that they disagree on becomes a number or a string."""
    frames = _with_all_columns(frames)
    kinds: dict[str, set[str]] = {}
    for frame in frames:
        for name, kind in frame.dtypes:
            kinds.setdefault(name.lower(), set()).add(kind)
    numbers = {"tinyint", "smallint", "int", "bigint", "float", "double"}
    disputed = {name for name, found in kinds.items() if len(found) > 1 and not found <= numbers}
    return [
        frame.withColumns(
            {
                name: F.to_json(quoted(name)) if "<" in kind else quoted(name).cast("string")
                for name, kind in frame.dtypes
                if name.lower() in disputed
            }
        )
        if disputed
        else frame
        for frame in frames
    ]


def _with_all_columns(frames: list[DataFrame]) -> list[DataFrame]:
    """A column that only some parts have is null in the others."""
    known = {field.name.lower(): field for frame in frames for field in frame.schema.fields}
    widened = []
    for frame in frames:
        own = {name.lower() for name in frame.columns}
        lacking = [field for name, field in known.items() if name not in own]
        nulls = [F.lit(None).cast(field.dataType).alias(field.name) for field in lacking]
        widened.append(frame.select("*", *nulls) if nulls else frame)
    return widened


def _filtered(frame: DataFrame, condition: str) -> DataFrame:
    try:
        kept = frame.where(condition)
        _ = kept.select(DOCUMENT).schema  # Spark Connect checks only a schema that is new to it.
    except PySparkException as error:
        names = ", ".join(name for name in frame.columns if name != DOCUMENT)
        reason = spark_reason(error).partition(" Did you mean")[0].rstrip(".")
        raise UserError(f"--where {condition}: {reason}. The columns are: {names}.") from None
    return kept


def _parsed_part(parsed: DataFrame, own_columns: bool) -> DataFrame | None:
    documents = parsed.where(F.col("role") == "document")
    document = F.struct(*DOCUMENT_FIELDS).alias(DOCUMENT)
    if not own_columns:
        return documents.select(document)
    found = documents.select(F.schema_of_variant_agg(F.parse_json("shape"))).collect()[0][0]
    if not found.startswith("OBJECT"):
        return None
    record = F.from_json("record", _struct_type(found))
    return _spellings_merged(
        documents.select(record.alias("own"), document).select("own.*", DOCUMENT)
    )


def _struct_type(variant_schema: str) -> str:
    ordinary = {"OBJECT": "STRUCT", "VOID": "STRING", "VARIANT": "STRING"}
    return re.sub(_VARIANT_TYPE_NAMES, lambda name: ordinary.get(name[0], name[0]), variant_schema)


def _spellings_merged(rows: DataFrame) -> DataFrame:
    """One file's `Text` and another's `text` are one column."""
    places: dict[str, list[int]] = {}
    names, kinds = zip(*rows.dtypes, strict=True)
    for place, name in enumerate(names):
        places.setdefault(name.lower(), []).append(place)

    def merged(alike: list[int]) -> Column:
        values = [F.col(f"column{place}") for place in alike]
        if len({kinds[place] for place in alike}) > 1:
            values = [value.cast("string") for value in values]
        return F.coalesce(*values).alias(names[alike[-1]])

    numbered = rows.toDF(*(f"column{place}" for place in range(len(names))))
    return numbered.select(*map(merged, places.values()))
