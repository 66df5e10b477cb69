"""One pass over the documents that checks them all before any table is written."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import UserError
from spark_jobs.sources.filesystems import spark_reason
from spark_jobs.sources.notes import place_of
from spark_jobs.sources.options import SourceOptions

_STRINGS = {"doc_id": "id", "text": "text", "collection": "collection", "language": "language"}
_MOST_LANGUAGES = 2000
_UNREADABLE_FILE = re.compile(r"FAILED_READ_FILE.*?reading file (?:file:(?://)?)?(\S+?)\.?\s")
_FAILED_EXPRESSION = re.compile(
    r"\[(CAST_\w+|DIVIDE_BY_ZERO|INVALID_\w+|CANNOT_PARSE_\w+)[\].].*"
    r"|(Cannot cast|Divi(de|sion) by zero|Error parsing).*"  # The embedded engine's words.
)


class Survey(NamedTuple):
    documents: int
    text_bytes: int
    too_large: int
    """Documents that are yet to be cut into segments."""

    already_split: int
    has_collections: bool
    languages: list[str]
    without_text: int
    first_without_text: str | None


def is_too_large(largest: int) -> Column:
    return (F.col("segments") == 0) & (F.coalesce("bytes", F.lit(0)) > largest)


def survey(documents: DataFrame, largest: int, options: SourceOptions) -> Survey:
    # The text is checked before the aggregation, which would otherwise have to sort it.
    checked = documents.withColumn("is_garbled", _garbled_column().isNotNull())
    language = F.when(_is_utf8("language"), F.substring("language", 1, 40))
    without_text = F.when(F.isnull("bytes") & (F.col("segments") == 0), F.col("source"))
    totals = checked.agg(
        F.count("*").alias("documents"),
        # Eight bytes an id. Only if two are equal do the ids themselves have to be compared.
        F.count_distinct(F.xxhash64("doc_id")).alias("id_hashes"),
        F.sum("bytes").alias("text_bytes"),
        F.count_if(is_too_large(largest)).alias("too_large"),
        F.count_if(F.col("segments") > 0).alias("already_split"),
        F.count("collection").alias("labels"),
        F.slice(F.collect_set(language), 1, _MOST_LANGUAGES).alias("languages"),
        F.count_if(F.col("doc_id").isNull()).alias("lacks_id"),
        F.count_if("is_garbled").alias("garbled"),
        F.count(without_text).alias("without_text"),
        F.min(without_text).alias("first_without_text"),
    )
    try:
        (found,) = totals.collect()
    except Exception as failure:
        raise _as_user_error(failure, options) or failure from None

    if found.lacks_id:
        raise UserError(
            f"The id is null in {_places(documents, None)}. Name another column with "
            "--id-column, or leave such rows out with --where."
        )
    if found.id_hashes < found.documents:
        _refuse_repeated_id(checked.where(~F.col("is_garbled")))
    if found.garbled:
        raise _not_utf8(documents)
    return Survey(
        found.documents,
        found.text_bytes or 0,
        found.too_large,
        found.already_split,
        bool(found.labels),
        sorted(found.languages),
        found.without_text,
        found.first_without_text,
    )


def _refuse_repeated_id(documents: DataFrame) -> None:
    repeated = documents.groupBy("doc_id").count().where(F.col("count") > 1)
    for doc_id, _ in repeated.orderBy("doc_id").take(1):
        raise UserError(
            f"The id {doc_id} occurs more than once: in {_places(documents, doc_id)}. "
            "Ids are unique within a batch; name another column with --id-column."
        )


def _is_utf8(column: str) -> Column:
    return F.isnull(column) | F.is_valid_utf8(column)


def _garbled_column() -> Column:
    """The name of a document's first column that is not UTF-8."""
    return F.coalesce(*(F.when(~_is_utf8(name), F.lit(name)) for name in _STRINGS))


def _not_utf8(documents: DataFrame) -> UserError:
    found = documents.select(
        "source", "row", F.col("doc_id").cast("binary"), _garbled_column().alias("garbled")
    )
    source, row, doc_id, column = (
        found.where(F.isnotnull("garbled")).orderBy("source", "row", "doc_id").take(1)[0]
    )
    return UserError(
        f"The {_STRINGS[column]} of {doc_id.decode(errors='backslashreplace')} in "
        f"{place_of(source, row)} is not UTF-8, as a string column has to be. "
        "Write the table again, or leave such rows out with --where 'is_valid_utf8(COLUMN)'."
    )


def _places(documents: DataFrame, doc_id: str | None) -> str:
    holders = documents.where(F.col("doc_id").eqNullSafe(F.lit(doc_id))).select("source", "row")
    first_two = holders.orderBy("source", "row").limit(2).collect()
    return " and in ".join(place_of(source, row) for source, row in first_two)


def _as_user_error(failure: Exception, options: SourceOptions) -> UserError | None:
    message = str(failure)
    # A network that fails is no corrupt file, and a retry may help.
    is_transient = re.search(r"Timeout|Socket|Connect(ion)?Exception|OutOfMemory", message)
    if (file := _UNREADABLE_FILE.search(message)) and not is_transient:
        return UserError(
            f"Cannot read {unquote(file[1])}: it is corrupt or gone. Restore it, or --exclude it."
        )
    if options.where and (cause := _FAILED_EXPRESSION.search(message)):
        return UserError(f"--where {options.where}: {spark_reason(Exception(cause[0]))}")
    return None
