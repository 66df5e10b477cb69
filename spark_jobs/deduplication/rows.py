"""The input's own rows: stored batch by batch, and given back without the duplicates."""

import re
import zlib
from collections import defaultdict

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from spark_jobs.duplicates.stage import DUPLICATES
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.tables import Table
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.source import ROW_DOC_ID, Source
from spark_jobs.sources.tabular import quoted
from spark_jobs.text.documents import DOCUMENT_KEY

INPUT_ROWS = Table("input_rows", None, prune_by=("batch",), distinct=("doc_id",))
"""`doc_id`, `batch`, and the input's columns, each with a tag for its type after its name.

So no name clashes with ours, and batches that disagree on a column's type fit one table.
"""

DEDUPLICATED = Table("deduplicated", None)

_TAG_MARK = "__"
_REFUSED_BY_DELTA = re.compile(r"[ ,;{}()\n\t=]")
_NESTED = T.StructType | T.ArrayType | T.MapType


@stage(writes=[INPUT_ROWS], scope="batch")
def store_rows(source: Source, options: SourceOptions, work: Workspace) -> DataFrame:
    rows = source.rows(options, work)
    own = [field for field in rows.schema if field.name != ROW_DOC_ID]
    storable = _storable_fields(own)
    pairs = list(zip(own, storable, strict=True))
    if renamed := [f"{old.name} as {new.name}" for old, new in pairs if old.name != new.name]:
        work.facts["notes"] = [
            f"Delta allows no space or any of ,;{{}}()= in a name, so it has {'; '.join(renamed)}."
        ]
    return rows.select(
        F.col(ROW_DOC_ID).alias("doc_id"),
        F.lit(work.batch).alias("batch"),
        *(quoted(old.name).cast(new.dataType).alias(_tagged(new)) for old, new in pairs),
    )


@stage(reads=[INPUT_ROWS, DUPLICATES], writes=[DEDUPLICATED])
def drop_duplicates(input_rows: DataFrame, duplicates: DataFrame, work: Workspace) -> DataFrame:
    """No column of ours tells its batches apart, so any change but a new batch rewrites it."""
    own = [column.alias(name) for name, column in own_columns(input_rows).items()]
    verdicts = work.record(DUPLICATES)
    work.facts["columns"] = input_rows.select(*own).schema.simpleString()
    work.facts["batches"] = batches = {
        batch: rows + verdicts.batches.get(batch, verdicts.fingerprint)
        for batch, rows in work.record(INPUT_ROWS).batches.items()
    }
    before = work.previous_record.facts if work.previous_record else {}
    held = before.get("batches")
    if held and held.items() < batches.items() and before["columns"] == work.facts["columns"]:
        input_rows, work.only_adds = input_rows.where(~F.col("batch").isin(*held)), True
    return input_rows.join(duplicates, DOCUMENT_KEY, "left_anti").select(*own)


def own_columns(input_rows: DataFrame) -> dict[str, Column]:
    """The input's columns by name. One that batches disagree on becomes a number or a string."""
    alike: dict[str, list[T.StructField]] = defaultdict(list)
    for field in input_rows.schema:
        if field.name not in DOCUMENT_KEY:
            alike[_untagged(field).lower()].append(field)
    return {_untagged(fields[0]): _merged(fields) for fields in alike.values()}


def storable_name(name: str) -> str:
    return _REFUSED_BY_DELTA.sub("_", name)


def _merged(fields: list[T.StructField]) -> Column:
    values = [quoted(field.name) for field in fields]
    if len(fields) > 1 and not all(isinstance(each.dataType, T.NumericType) for each in fields):
        values = [
            F.to_json(value) if isinstance(field.dataType, _NESTED) else value.cast("string")
            for field, value in zip(fields, values, strict=True)
        ]
    return F.coalesce(*values)


def _tagged(field: T.StructField) -> str:
    # Delta itself merges the fields of nested types.
    kind = field.dataType
    tag = kind.typeName() if isinstance(kind, _NESTED) else kind.simpleString()
    return f"{field.name}{_TAG_MARK}{zlib.crc32(tag.encode()):x}"


def _untagged(field: T.StructField) -> str:
    return field.name.rpartition(_TAG_MARK)[0]


def _storable_fields(fields: list[T.StructField]) -> list[T.StructField]:
    taken = {field.name.lower() for field in fields}
    storable = []
    for field in fields:
        name = storable_name(field.name)
        while name != field.name and name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        storable.append(T.StructField(name, _storable_type(field.dataType)))
    return storable


def _storable_type(kind: T.DataType) -> T.DataType:
    if isinstance(kind, T.StructType):
        return T.StructType(_storable_fields(kind.fields))
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_storable_type(kind.elementType))
    if isinstance(kind, T.MapType):
        return T.MapType(_storable_type(kind.keyType), _storable_type(kind.valueType))
    # Delta would drop a column of nothing but nulls.
    return T.StringType() if isinstance(kind, T.NullType) else kind
