"""JSON Lines, and JSON arrays of records."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from spark_jobs.errors import UserError
from spark_jobs.sources.boundaries import BETWEEN_LINES
from spark_jobs.sources.columns import (
    ITEM,
    Columns,
    FieldPath,
    Fields,
    WrongColumns,
    choose_columns,
    find_field,
    inference_note,
    is_inferred,
    language_column,
    path_of,
    string_fields,
    wanted_columns,
)
from spark_jobs.sources.field_texts import joined_texts
from spark_jobs.sources.formats.json_values import TOO_DEEP, JsonStream, value_of
from spark_jobs.sources.formats.json_wrapper import (
    every_record,
    items_under,
    list_of_records,
    lists_in_text,
    outline_of,
)
from spark_jobs.sources.formats.lines import Lines, documents_at, line_blocks
from spark_jobs.sources.formats.records import (
    SAMPLE_RECORDS,
    ambiguous_text_error,
    fields_of,
    has_strings,
    record_document,
)
from spark_jobs.sources.limits import MIB, MOST_VALUES
from spark_jobs.sources.parsed import Row
from spark_jobs.sources.reader import Reader, take
from spark_jobs.sources.rows.own_rows import Record
from spark_jobs.sources.streams import decoded, is_utf8

_ARROW_TYPES = {"string": pa.string(), "void": pa.string(), "bigint": pa.int64()}
_LEAST_ARROW_BYTES = 2**12  # Below this, setting Arrow's parser up takes longer than parsing.
_WIDEST_ARROW_SCHEMA = 4000  # Characters. Arrow fills every field for every row.
_SAMPLE = SAMPLE_RECORDS, MIB
_LARGE_SAMPLE = 100_000, 16 * MIB

_Sized = Iterator[tuple[Any, int]]
"""A file's values from its start, each with its size."""


def read(reader: Reader) -> Iterator[Row | pa.Table]:
    try:
        yield from _read_lines(reader) if is_json_lines(reader) else _read_values(reader)
    except RecursionError:
        raise UserError(TOO_DEEP) from None


def is_json_lines(reader: Reader) -> bool:
    """Decided from the content, since people save both kinds under both extensions."""
    head = take(reader.whole_file().line_chunks(), 0).lstrip()
    first, _, rest = head.partition(b"\n")
    if first.startswith(b"[") or first.strip() == b"{":
        return False
    if reader.file.format.suffix != ".json":
        return True
    # One line alone may be an object around the list of records.
    return first.rstrip().endswith(b"}") and bool(rest.strip())


class _RecordParser:
    """Columns chosen from a file's first records, and checked against each later one."""

    def __init__(self, reader: Reader, values: Callable[[], _Sized]) -> None:
        self.reader, options = reader, reader.options
        self.sample = [*_sample(values(), *_SAMPLE)]
        try:
            self.fields = fields_of(self.sample)
            self.chosen = choose_columns(self.fields, options, reader.file.address)
        except WrongColumns:
            # The column may appear in a larger sample. Without a valid record, any choice will do.
            more = _sample(values(), *_LARGE_SAMPLE)
            if first := [*islice(more, 1)]:
                self.fields = fields_of(chain(first, more))
                self.chosen = choose_columns(self.fields, options, reader.file.address)
            else:
                self.chosen = Columns((*map(path_of, wanted_columns(options)),), None, None, None)
        self.is_inferred = is_inferred(self.chosen, options)
        names = "id", options.collection, language_column(options)
        self.late_columns = {
            spelling: column
            for column, path, name in zip(Columns._fields[1:], self.chosen[1:], names, strict=True)
            if name and not path and options.chooses_columns
            for spelling in (name, name.lower(), name.upper(), name.title())
        }
        """The column of `documents` that a key fills if a later record brings it."""

    def notes(self) -> Iterator[Row]:
        if self.is_inferred and not self.reader.split.lines_before:
            yield self.reader.note_at(inference_note(self.chosen))

    def rows(self, record: Record, row: int) -> Iterator[Row]:
        chosen = self.chosen
        if self.late_columns and not self.late_columns.keys().isdisjoint(record):
            keys = [key for key in self.late_columns if record.get(key) is not None]
            late: dict[str, Any] = {self.late_columns[key]: (key,) for key in keys}
            chosen = chosen._replace(**late)
            if chosen.doc_id != self.chosen.doc_id:
                yield self.reader.note_at("Only some records have an id; the rest got one.", row)
        if self.is_inferred and (others := _other_strings(record, chosen)):
            raise ambiguous_text_error(self.reader, chosen, others, row)
        yield record_document(self.reader, chosen, record, row)


def _sample(values: _Sized, most_values: int, most_bytes: int) -> Iterator[Record]:
    for value, size in islice(values, most_values):
        if isinstance(value, dict | str):
            yield _as_record(value)
        if (most_bytes := most_bytes - size) < 0:
            return


def _other_strings(record: Record, chosen: Columns) -> list[str]:
    paths = chosen.paths
    if not any(has_strings(value) for key, value in record.items() if (key,) not in paths):
        return []
    fields = fields_of([record])
    own = [find_field(fields, ".".join(path)) for path in paths]
    return [".".join(path) for path in string_fields(fields, own)]


def _as_record(value: Any) -> Record:
    if not isinstance(value, dict | str):
        raise UserError("it is neither a JSON object nor a string")
    return {"text": value} if isinstance(value, str) else value


def _read_lines(reader: Reader) -> Iterator[Row | pa.Table]:
    # The sample is of the whole file, so that all its splits choose the same columns.
    records = _RecordParser(reader, partial(_values_on_lines, reader.whole_file()))
    yield from records.notes()
    schema = None if reader.reading.with_records else _arrow_schema(records)
    for lines in line_blocks(reader, BETWEEN_LINES):
        if schema and (documents := _parse_with_arrow(lines, records, schema)):
            yield documents
            continue
        for number, line in lines:
            try:
                record = _record_on(line)
            except UserError as problem:
                yield reader.reject(problem, number, line.rstrip(b"\r\n"))
            else:
                yield from records.rows(record, number)


def _values_on_lines(reader: Reader) -> _Sized:
    in_small_blocks = replace(reader, reading=reader.reading._replace(block_bytes=2**16))
    for lines in line_blocks(in_small_blocks, BETWEEN_LINES):
        for _, line in lines:
            value = None
            with suppress(UserError):
                value = _record_on(line)
            yield value, len(line)


def _record_on(line: bytes) -> Record:
    return _as_record(value_of(decoded(line).strip("\ufeff\x1e\r\n")))


def _arrow_schema(records: _RecordParser) -> pa.Schema | None:
    """The schema of the fast path: a block that fits it needs no check record by record."""
    fields: Fields = records.fields

    def members(paths: set[FieldPath], depth: int) -> dict[str, pa.DataType]:
        leaves = {
            path[depth]: _ARROW_TYPES[fields[path]] for path in paths if not path[depth + 1 :]
        }
        for name in {path[depth] for path in paths} - leaves.keys():
            inner = members({path for path in paths if path[depth] == name}, depth + 1)
            leaves[name] = pa.list_(inner[ITEM]) if ITEM in inner else pa.struct(inner)
        return leaves

    paths = {*records.chosen.paths}
    if not all(fields.get(path) in _ARROW_TYPES for path in paths):
        return None
    types = members(paths, 0)
    if records.is_inferred:
        # Every other field keeps the type that it had, so that a late string stands out.
        try:
            types = {field.name: field.type for field in pa.infer_type(records.sample)}
            for path in paths:
                pc.struct_field(pa.nulls(0, pa.struct(types)), list(path))
        except (pa.ArrowException, TypeError, ValueError):
            return None
    schema = pa.schema(dict.fromkeys(records.late_columns, pa.null()) | types)
    return schema if sum(len(str(field)) for field in schema) < _WIDEST_ARROW_SCHEMA else None


def _parse_with_arrow(lines: Lines, records: _RecordParser, schema: pa.Schema) -> pa.Table | None:
    """Parse a block with Arrow. None if a record needs the Python parser."""
    size = len(lines.block)
    if size < _LEAST_ARROW_BYTES or np.diff(lines.starts).max() > MOST_VALUES:
        return None
    if not is_utf8(lines.block):
        return None
    unexpected = "error" if records.is_inferred else "ignore"
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines.block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=size + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=unexpected),
        )
        found = {
            column: pc.struct_field(table[path[0]], list(path[1:])) if path[1:] else table[path[0]]
            for column, path in records.chosen.labels.items()
        }
        found["text"], has_nulls = joined_texts(table, records.chosen.text)
        for values in found.values():
            values.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    # A null may stand for a key in another letter case.
    has_nulls |= any(found[column].null_count for column in records.chosen.labels)
    if len(table) != len(lines.nonblank) or has_nulls:
        return None
    return documents_at(records.reader, lines.first_number + lines.nonblank, **found)


def _read_values(reader: Reader) -> Iterator[Row]:
    """Read an array, a wrapper object or concatenated values. Rows number the values."""
    head = take(reader.chunks(), MIB)
    chunks: Callable[[], Iterable[bytes]] = reader.chunks if len(head) > MIB else lambda: [head]
    values_in: Callable[[JsonStream], Iterator[Any]] = JsonStream.values
    outline = outline_of(JsonStream(chunks()))
    if outline and not reader.options.chooses_columns:
        values_in = every_record if outline.lists else values_in
    elif outline:
        key, options = list_of_records(outline, reader.options, reader.file.address)
        reader = replace(reader, reading=reader.reading._replace(options=options))
        values_in = values_in if key is None else partial(items_under, key)
        unread = [each for each, fields in outline.lists.items() if string_fields(fields, [])]
        read = [key] if key else lists_in_text(outline, options)
        if unread := [each for each in unread if each not in read]:
            yield reader.note_at(f"The records in the list {', '.join(unread[:10])} were not read.")

    def values() -> _Sized:
        stream, start = JsonStream(chunks()), 0
        for value in values_in(stream):
            yield value, stream.offset - start
            start = stream.offset

    records = None
    for row, (value, _) in enumerate(values(), 1):
        if records is None:
            records = _RecordParser(reader, values)
            yield from records.notes()
        try:
            record = _as_record(value)
        except UserError as problem:
            yield reader.reject(problem, row, json.dumps(value).encode())
        else:
            yield from records.rows(record, row)
