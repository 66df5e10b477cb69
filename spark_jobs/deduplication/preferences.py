"""The keep rule, as a number for each document."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from spark_jobs.deduplication.options import KeepOptions
from spark_jobs.deduplication.rows import INPUT_ROWS, own_columns, storable_name
from spark_jobs.duplicates.stage import PREFERENCES
from spark_jobs.errors import UserError
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.columns import folded
from spark_jobs.text.documents import DOCUMENT_KEY, DOCUMENTS

_OF_DOCUMENTS = ("collection", "source", "language")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = rf"(?i)^\d+[./-]\d+[./-]\d+|\b{_MONTH}\b.*\b\d{{4}}\b"


@stage(reads=[INPUT_ROWS, DOCUMENTS], writes=[PREFERENCES], scope="batch")
def rank_documents(
    input_rows: DataFrame, documents: DataFrame, keep: KeepOptions, work: Workspace
) -> DataFrame:
    """Documents that the rule cannot tell apart get one number, and keep the default order."""
    if work.record(DOCUMENTS).rows == 0:
        return work.empty(PREFERENCES.schema)
    # The input's own column wins over the documents' column of the same name.
    known = {name: F.col(name) for name in _OF_DOCUMENTS} | own_columns(input_rows)
    rows = input_rows.join(documents.select(*DOCUMENT_KEY, *_OF_DOCUMENTS), DOCUMENT_KEY, "inner")

    criteria: dict[str, Column] = {}
    if keep.keep_trusted:
        criteria["trust"] = _trust(rows, known, keep.keep_trusted, work)
    if name := keep.keep_highest or keep.keep_lowest:
        flag = "--keep-highest" if keep.keep_highest else "--keep-lowest"
        criteria |= _comparable(rows, _find(rows, known, name, flag), f"{flag} {name}")
    by_value = F.desc_nulls_last if keep.keep_highest else F.asc_nulls_last
    order = [F.asc_nulls_last(name) if name == "trust" else by_value(name) for name in criteria]

    judged = F.struct(*(value.alias(name) for name, value in criteria.items())).alias("judged")
    rows = rows.select(*DOCUMENT_KEY, judged)
    distinct = rows.select("judged").distinct().select("judged", "judged.*")
    return rows.join(zip_with_index(distinct, [*order], "preference", work), "judged", "inner")


def _find(rows: DataFrame, known: dict[str, Column], name: str, flag: str) -> Column:
    """By name or as a nested field, in any letter case."""
    by_name = {folded(each): column for each, column in known.items()}
    path = folded(storable_name(name.strip().replace("`", "")))
    outermost, *inner = [path] if path in by_name else path.split(".")
    column = by_name.get(outermost)
    for field in inner:
        kind = None if column is None else _type_of(rows, column)
        has_field = isinstance(kind, T.StructType) and field in map(folded, kind.names)
        column = column[field] if column is not None and has_field else None
    if column is None:
        raise UserError(f"{flag} {name}: no such column. Choose from {', '.join(known)}.")
    if not isinstance(kind := _type_of(rows, column), T.AtomicType):
        raise UserError(f"{flag} {name}: the column holds {kind.simpleString()}. Name a plain one.")
    return column


def _type_of(rows: DataFrame, column: Column) -> T.DataType:
    return rows.select(column).schema[0].dataType


def _trust(rows: DataFrame, known: dict[str, Column], rule: str, work: Workspace) -> Column:
    name, _, listed = rule.partition("=")
    value = F.lower(F.trim(_find(rows, known, name, "--keep-trusted").cast("string")))
    trusted = [F.lit(each.strip().lower()) for each in listed.split(",") if each.strip()]
    place = F.nullif(F.array_position(F.array(*trusted), value), F.lit(0))
    if rows.where(place.isNotNull()).isEmpty():
        work.facts["notes"] = [f"--keep-trusted {rule}: no row has any of these values."]
    return place


def _comparable(rows: DataFrame, value: Column, option: str) -> dict[str, Column]:
    """Files such as CSV hold numbers and dates as text, in which 10 would come before 9."""
    kind = _type_of(rows, value)
    if isinstance(kind, T.FloatType | T.DoubleType):
        return {"value": F.when(~F.isnan(value), value)}
    if not isinstance(kind, T.StringType):
        return {"value": value}
    text = F.nullif(F.trim(value), F.lit(""))
    number = F.when(~F.isnan(text.try_cast("double")), text.try_cast("double"))
    digits = text.try_cast("decimal(38,0)")  # A double rounds long ids.
    time = F.when(number.isNull(), text.try_cast("timestamp"))
    other = F.when(number.isNull() & time.isNull(), text)
    if unclear := rows.where(other.rlike(_LIKE_A_DATE)).select(text).take(1):
        raise UserError(
            f"{option}: the order of values such as {unclear[0][0][:40]!r} is not clear. "
            "Write dates as 2024-12-31, or give a column of numbers."
        )
    return {"number": number, "digits": digits, "time": time, "other": other}
