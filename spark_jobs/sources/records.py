"""Records with named fields, as documents."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from spark_jobs.sources.columns import Columns, FieldPath, folded
from spark_jobs.sources.parsed import Row
from spark_jobs.sources.reader import Reader

Record = dict[str, Any]

SAMPLE_RECORDS = 100
"""A file's columns are those of its first records."""

SURROGATE = re.compile("[\ud800-\udfff]")
_TYPE_NAMES = {str: "string", int: "bigint", float: "double", bool: "boolean", list: "array"}
_TYPE_NAMES |= {dict: "struct", type(None): "void"}


def fields_of(records: Iterable[Record]) -> dict[FieldPath, str]:
    """Where records disagree on a type, text wins."""
    fields: dict[FieldPath, str] = {}
    for record in records:
        for path, kind in _fields_in(record, ()):
            if kind == "string" or fields.get(path, "void") == "void":
                fields[path] = kind
    return fields


def _fields_in(record: Record, parent: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    for name, value in record.items():
        yield (*parent, name), _type_name(value)
        if isinstance(value, dict):
            yield from _fields_in(value, (*parent, name))


def _type_name(value: object) -> str:
    return _TYPE_NAMES.get(type(value), type(value).__name__)


def record_document(reader: Reader, chosen: Columns, record: Record, row: int) -> Row:
    text = _value_at(record, chosen.text)
    if not isinstance(text, str | None):
        problem = f"{'.'.join(chosen.text)} holds {_type_name(text)}, not text"
        return reader.reject(problem, row, _as_json(record).encode())
    document = reader.document(row)
    for column, path in chosen._asdict().items():
        if path:
            document[column] = _as_string(_value_at(record, path))
    if document["doc_id"] is None:
        problem = "its id is null or missing. Name another column with --id-column"
        return reader.reject(problem, row, _as_json(record).encode())
    return document | _own_columns(record) if reader.reading.with_records else document


def _own_columns(record: Record) -> Row:
    return {"record": _as_json(record), "shape": _as_json(_shape(record))}


def with_own_columns(parsed: pa.Table) -> pa.Table:
    """A document that is no record gets the columns `id`, `source` and `text`."""
    rows = parsed.to_pylist()
    for row in rows:
        if row["role"] == "document" and row["record"] is None:
            row |= _own_columns({"id": row["doc_id"], "source": row["source"], "text": row["text"]})
    return pa.Table.from_pylist(rows, parsed.schema)


def _value_at(value: Any, path: FieldPath) -> Any:
    for name in path:
        if not isinstance(value, dict):
            return None
        if name not in value:
            name = next((key for key in value if folded(key) == folded(name)), name)
        value = value.get(name)
    return value


def _as_string(value: object) -> str | None:
    if value is None:
        return None
    return _mended(value) if isinstance(value, str) else _as_json(value).strip('"')


def _as_json(value: object) -> str:
    return _mended(json.dumps(value, ensure_ascii=False, default=str))


def _mended(text: str) -> str:
    """JSON can spell half of an emoji, as where a tweet was cut short. UTF-8 cannot."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


def _shape(value: Any) -> Any:
    """A small value of the same type."""
    if isinstance(value, dict):
        return {name: _shape(each) for name, each in value.items()} or None
    if isinstance(value, list):
        return [*{repr(shape): shape for shape in map(_shape, value)}.values()]
    if isinstance(value, float):
        return 1e300  # Spark takes a number without an exponent for a decimal.
    if type(value) is int:
        return 0 if abs(value) < 2**63 else ""
    return value if isinstance(value, bool | None) else ""
