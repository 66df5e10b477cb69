"""Parquet, Delta, catalog tables and DataFrames, which Spark reads without Python."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import CharType, StringType, StructType, VarcharType

from spark_jobs.errors import UserError
from spark_jobs.sources.columns import Columns, FieldPath, choose_columns
from spark_jobs.sources.files import ROW_DIGITS, InputFile
from spark_jobs.sources.filesystems import SparkFiles, origin_of, spark_address, spark_reason
from spark_jobs.sources.listing import THREADS, Listing
from spark_jobs.sources.options import SourceOptions
from spark_jobs.text.layout import LAYOUT_TYPE

DOCUMENT = "_spark_ngrams_document"
"""The struct that stands beside the input's own columns, with the fields `DOCUMENT_FIELDS`."""

DOCUMENT_FIELDS = [
    *("doc_id", "source", "row", "input_name", "collection", "language"),
    *("text", "layout", "segments", "bytes"),
]


class NamedRows(NamedTuple):
    name: str
    rows: DataFrame
    is_delta: bool = False


class _Whereabouts(NamedTuple):
    """Where a row is: its id, if it has none of its own, is `name` and `row`."""

    name: Column
    row: Column
    source: Column
    input_name: Column


def quoted(*path: str) -> Column:
    return F.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


def table_part(table: NamedRows, options: SourceOptions) -> DataFrame:
    if table.rows.isStreaming:
        raise UserError("The input is a streaming DataFrame. Give one batch of it at a time.")
    chosen = _columns_of(table.rows, options, f"The input {table.name}")
    label = F.lit(table.name)
    if chosen.doc_id:
        name, row = label, F.lit(None).cast("long")
    elif table.is_delta and _has_row_numbers(table.rows):
        name, row = _file_in_table(), _row_in_file()
    else:
        # Rows without a file have no order that a second reading would repeat.
        name = F.md5(F.coalesce(quoted(*chosen.text).cast("string"), F.lit("")))
        others = [quoted(each) for each in table.rows.columns if (each,) != chosen.text]
        content = F.to_json(F.struct(quoted(*chosen.text).isNull(), *others))
        row = F.row_number().over(Window.partitionBy(name).orderBy(content)).cast("long")
    return _with_documents(table.rows, chosen, _Whereabouts(name, row, label, label))


def delta_part(spark: SparkSession, table: InputFile, options: SourceOptions) -> DataFrame:
    try:
        reader = spark.read.format("delta").option("versionAsOf", table.version)
        rows = reader.load(spark_address(table.address))
        chosen = _columns_of(rows, options, table.address)
    except UserError:
        raise
    except Exception as failure:
        reason = spark_reason(failure)
        raise UserError(f"Cannot read the Delta table {table.address}: {reason}") from None
    name = F.concat(F.lit(f"{table.name}/"), _file_in_table())
    row = F.lit(None).cast("long") if chosen.doc_id else _row_in_file()
    whereabouts = _Whereabouts(name, row, F.lit(table.address), F.lit(table.input_name))
    return _with_documents(rows, chosen, whereabouts)


def parquet_parts(
    spark: SparkSession, listing: Listing, options: SourceOptions
) -> tuple[list[DataFrame], list[InputFile]]:
    """One part for each set of like files, and the files that Spark would skip or stumble on."""
    files = [file for file in listing.files if file.format.kind == "parquet"]
    with ThreadPoolExecutor(THREADS) as threads:
        schemas = threads.map(lambda file: _schema_for_spark(file, listing), files)
    # Spark would take one file's columns for all, and fill what another file lacks with nulls.
    alike: dict[object, list[InputFile]] = defaultdict(list)
    for file, schema in zip(files, schemas, strict=True):
        input_name = None if file.input_name == file.name else file.input_name
        alike[schema and (schema, _base(file), input_name, _partition_keys(file))].append(file)
    left_over = alike.pop(None, [])
    return [_parquet_part(spark, group, listing, options) for group in alike.values()], left_over


def _schema_for_spark(file: InputFile, listing: Listing) -> str | None:
    if file.address.rpartition("/")[2].startswith(("_", ".")) or ":" in file.name:
        return None
    if isinstance(files := listing.system_of(file), SparkFiles):
        return "unknown"
    try:
        with files.open(file.address) as content:
            schema = pq.read_schema(content)
    except (OSError, pa.ArrowException):
        return None
    return str([(column.name, str(column.type)) for column in schema])


def _base(file: InputFile) -> str:
    return file.address.removesuffix(file.name)


def _partition_keys(file: InputFile) -> tuple[str, tuple[str, ...]] | None:
    """The folder that holds folders such as `year=2024`, and the columns that they stand for."""
    folders = file.name.split("/")[:-1]
    keys: list[str] = []
    while folders and "=" in folders[-1][1:]:
        keys.append(folders.pop().partition("=")[0])
    return (_base(file) + "/".join(folders), tuple(keys)) if keys else None


def _parquet_part(
    spark: SparkSession, files: list[InputFile], listing: Listing, options: SourceOptions
) -> DataFrame:
    first, reader = files[0], spark.read
    if partitioned := _partition_keys(first):
        reader = reader.option("basePath", spark_address(partitioned[0]))
    try:
        rows = reader.parquet(
            *(spark_address(path, globbed=True) for path in _fewest_paths(files, listing))
        )
        chosen = _columns_of(rows, options, first.address)
    except UserError:
        raise
    except Exception as failure:
        raise UserError(f"Spark cannot read {first.address}: {spark_reason(failure)}") from None

    base = _base(first)
    escaped_path = F.regexp_replace("_metadata.file_path", r"^[^/]*:(//[^/]*)?", "")
    path = F.url_decode(F.replace(escaped_path, F.lit("+"), F.lit("%2B")))
    name = F.substr(path, F.lit(len(base.removeprefix(origin_of(base))) + 1))
    input_name = name if first.input_name == first.name else F.lit(first.input_name)
    whereabouts = _Whereabouts(name, _row_in_file(), F.concat(F.lit(base), name), input_name)
    return _with_documents(rows, chosen, whereabouts)


def _fewest_paths(files: list[InputFile], listing: Listing) -> Iterator[str]:
    """Spark spends a task on each of many paths, so a folder stands for all of its files."""
    folders: dict[str, list[str]] = defaultdict(list)
    for file in files:
        folders[file.address.rpartition("/")[0]].append(file.address)
    for folder, addresses in folders.items():
        yield from [folder] if len(addresses) == listing.folder_sizes.get(folder) else addresses


def _file_in_table() -> Column:
    """With its partition folders, as some writers use one file name in all of them."""
    return F.regexp_extract("_metadata.file_path", r"/((?:[^/=]+=[^/]*/)*[^/]*)$", 1)


def _row_in_file() -> Column:
    return F.col("_metadata.row_index") + 1


def _has_row_numbers(rows: DataFrame) -> bool:
    """A catalog may hide a table's files, for example behind a row filter."""
    try:
        return bool(rows.select(_row_in_file()).columns)
    except PySparkException:
        return False


def _columns_of(rows: DataFrame, options: SourceOptions, place: str) -> Columns:
    return choose_columns(dict(_fields(rows.schema)), options, place)


def _fields(struct: StructType, parent: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    for field in struct.fields:
        path, kind = (*parent, field.name), field.dataType
        if isinstance(kind, StructType):
            yield path, "struct"
            yield from _fields(kind, path)
        else:
            is_text = isinstance(kind, StringType | VarcharType | CharType)
            yield path, "string" if is_text else kind.simpleString()


def _with_documents(rows: DataFrame, chosen: Columns, at: _Whereabouts) -> DataFrame:
    def as_string(path: FieldPath | None) -> Column:
        return (quoted(*path) if path else F.lit(None)).cast("string")

    derived_id = F.concat(at.name, F.lit(":"), F.lpad(at.row.cast("string"), ROW_DIGITS, "0"))
    document = {
        "doc_id": as_string(chosen.doc_id) if chosen.doc_id else derived_id,
        "source": at.source,
        "row": at.row,
        "input_name": at.input_name,
        "collection": as_string(chosen.collection),
        "language": as_string(chosen.language),
        "text": as_string(chosen.text),
        "layout": F.lit(None).cast(LAYOUT_TYPE),
        "segments": F.lit(0),
        "bytes": F.octet_length(as_string(chosen.text)).cast("long"),
    }
    fields = [document[name].alias(name) for name in DOCUMENT_FIELDS]
    return rows.select("*", F.struct(*fields).alias(DOCUMENT))
