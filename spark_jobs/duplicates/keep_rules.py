"""The keep rule, as a number for each document."""

from typing import cast

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from spark_jobs.corpus.tables import DOCUMENT_KEY, DOCUMENT_LABELS, DOCUMENTS
from spark_jobs.duplicates.keep_options import KeepOptions
from spark_jobs.duplicates.tables import PREFERENCES
from spark_jobs.errors import UserError
from spark_jobs.pipeline.numbering import zip_with_index
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.rows.input_rows import INPUT_ROWS, rows_for_query
from spark_jobs.sources.schemas import fields_in, find_column

_OF_DOCUMENTS = [name for name in DOCUMENT_LABELS if name not in DOCUMENT_KEY]
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = rf"(?i)^\d+[./-]\d+[./-]\d+|\b{_MONTH}\b.*\b\d{{4}}\b"


@stage(reads=[INPUT_ROWS, DOCUMENTS], writes=[PREFERENCES], scope="batch")
def rank_documents(
    input_rows: DataFrame, documents: DataFrame, keep: KeepOptions, work: Workspace
) -> DataFrame:
    """Documents that the rule cannot tell apart get one number, and keep the default order."""
    if work.manifest(DOCUMENTS).rows == 0 or not work.stale_batches:
        return work.empty(PREFERENCES.schema)
    trusted_name = (keep.keep_trusted or "").partition("=")[0]
    name = keep.keep_highest or keep.keep_lowest or ""
    rows = rows_for_query(input_rows, f"{trusted_name} {name}", work).join(
        documents.select(*DOCUMENT_KEY, *_OF_DOCUMENTS), DOCUMENT_KEY, "inner"
    )
    flag = "--keep-highest" if keep.keep_highest else "--keep-lowest"
    wanted = {"--keep-trusted": trusted_name, flag: name}
    values = [
        _find(rows, each, option, work).alias(option) for option, each in wanted.items() if each
    ]
    # Unpacking reads every column, so it is done once.
    rows = work.keep(rows.select(*DOCUMENT_KEY, *values))

    criteria: dict[str, Column] = {}
    if keep.keep_trusted:
        criteria["trust"] = _trust(rows, rows["--keep-trusted"], keep.keep_trusted, work)
    if name:
        criteria |= _comparable(rows, rows[flag], f"{flag} {name}")
    by_value = F.desc_nulls_last if keep.keep_highest else F.asc_nulls_last
    order = [F.asc_nulls_last(name) if name == "trust" else by_value(name) for name in criteria]

    judged = F.struct(*(value.alias(name) for name, value in criteria.items())).alias("judged")
    rows = rows.select(*DOCUMENT_KEY, judged)
    distinct = rows.select("judged").distinct().select("judged", "judged.*")
    return rows.join(zip_with_index(distinct, [*order], "preference", work), "judged", "inner")


def _find(rows: DataFrame, name: str, flag: str, work: Workspace) -> Column:
    """The input's own column wins over the documents' column of the same name."""
    own, name = cast(T.StructType, rows.schema["row"].dataType), name.strip()
    column = find_column(own, name, parent=("row",))
    if column is None:
        column = find_column(rows.select(*_OF_DOCUMENTS).schema, name)
    if column is None and len(work.stale_batches) < len(work.batches):
        # The rule has held for the other batches, so one of those has the column.
        work.stats["notes"] = [f"{flag} {name}: the new batch has no such column."]
        return F.lit(None).cast("string")
    if column is None:
        known = dict.fromkeys([*(".".join(path) for path, _ in fields_in(own)), *_OF_DOCUMENTS])
        raise UserError(f"{flag} {name}: no such column. Choose from {', '.join(known)}.")
    if not isinstance(kind := _type_of(rows, column), T.AtomicType):
        raise UserError(f"{flag} {name}: the column holds {kind.simpleString()}. Name a plain one.")
    return column


def _type_of(rows: DataFrame, column: Column) -> T.DataType:
    return rows.select(column).schema[0].dataType


def _trust(rows: DataFrame, column: Column, rule: str, work: Workspace) -> Column:
    value, listed = F.lower(F.trim(column.cast("string"))), rule.partition("=")[2]
    trusted = [F.lit(each.strip().lower()) for each in listed.split(",") if each.strip()]
    place = F.nullif(F.array_position(F.array(*trusted), value), F.lit(0))
    if rows.where(place.isNotNull()).isEmpty():
        work.stats["notes"] = [f"--keep-trusted {rule}: no row has any of these values."]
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
