"""JSON Lines, and JSON arrays of records."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from spark_jobs.errors import UserError
from spark_jobs.sources.columns import Columns, FieldPath, Fields, choose_columns, find_field
from spark_jobs.sources.cutting import BETWEEN_LINES, blocks
from spark_jobs.sources.limits import LARGEST_RECORD, MIB
from spark_jobs.sources.lines import Lines, documents_at, line_blocks
from spark_jobs.sources.parsed import Row
from spark_jobs.sources.reader import Reader, take
from spark_jobs.sources.records import SAMPLE_RECORDS, Record, fields_of, record_document
from spark_jobs.sources.streams import WrongEncoding, decoded, is_utf8

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_BETWEEN_VALUES = re.compile(r"[\s,\x1a\x1e]*")
_ARROW_TYPES = {"string": pa.string(), "void": pa.string(), "bigint": pa.int64()}
_NO_COLUMNS = Columns(("text",), None, None, None)
_TOO_DEEP = "it is nested deeper than the limit of about 300 levels"
_LEAST_ARROW_BYTES = 2**12  # Below this, setting Arrow's parser up takes longer than parsing.


def read(reader: Reader) -> Iterator[Row | pa.Table]:
    try:
        yield from _by_lines(reader) if is_json_lines(reader) else _by_values(reader)
    except RecursionError:
        raise UserError(_TOO_DEEP) from None


def is_json_lines(reader: Reader) -> bool:
    """Whatever the extension says: both kinds are saved under both names."""
    head = take(reader.whole_file().line_chunks(), 0).lstrip()
    first, _, rest = head.partition(b"\n")
    if first.startswith(b"[") or first.strip() == b"{":
        return False
    if reader.file.format.suffix != ".json":
        return True
    # One line alone may be an object around the list of records.
    return first.rstrip().endswith(b"}") and bool(rest.strip())


def _by_lines(reader: Reader) -> Iterator[Row | pa.Table]:
    fields = fields_of(_first_records(reader))
    # Without a single good record there is nothing to choose from, and nothing to choose for.
    chosen = choose_columns(fields, reader.options, reader.file.address) if fields else _NO_COLUMNS
    schema = None if reader.reading.with_records else _arrow_schema(chosen, fields)
    for lines in line_blocks(reader, BETWEEN_LINES):
        if schema and (documents := _regular_block(reader, lines, chosen, schema)):
            yield documents
            continue
        for number, line in lines:
            try:
                record = _record_on(line)
            except UserError as problem:
                yield reader.reject(problem, number, line.rstrip(b"\r\n"))
            else:
                yield record_document(reader, chosen, record, number)


def _first_records(reader: Reader) -> Iterator[Record]:
    """Of the whole file, so that all its splits choose the same columns."""
    found = size = 0
    for block in blocks(reader.whole_file().line_chunks(), BETWEEN_LINES, 0):
        with suppress(UserError):
            yield _record_on(block)
            found += 1
        size += len(block)
        if found >= SAMPLE_RECORDS or (found and size > MIB):
            return


def _record_on(line: bytes) -> Record:
    try:
        return _as_record(_DECODER.decode(decoded(line).strip("\ufeff\x1e\r\n")))
    except json.JSONDecodeError as error:
        raise UserError(f"it is not valid JSON ({error.msg}: column {error.colno})") from None
    except RecursionError:
        raise UserError(_TOO_DEEP) from None
    except ValueError:
        raise UserError("it holds a number with thousands of digits") from None


def _as_record(value: Any) -> Record:
    if not isinstance(value, dict | str):
        raise UserError("it is neither a JSON object nor a string")
    return {"text": value} if isinstance(value, str) else value


def _arrow_schema(chosen: Columns, fields: Fields) -> pa.Schema | None:
    def members(paths: set[FieldPath], depth: int) -> dict[str, pa.DataType]:
        leaves = {
            path[depth]: _ARROW_TYPES[fields[path]] for path in paths if not path[depth + 1 :]
        }
        return leaves | {
            name: pa.struct(members({path for path in paths if path[depth] == name}, depth + 1))
            for name in {path[depth] for path in paths} - leaves.keys()
        }

    paths = {*filter(None, chosen)}
    is_simple = all(fields.get(path) in _ARROW_TYPES for path in paths)
    return pa.schema(members(paths, 0)) if is_simple else None


def _regular_block(
    reader: Reader, lines: Lines, chosen: Columns, schema: pa.Schema
) -> pa.Table | None:
    """All records at once. None if one of them needs a closer look."""
    if len(lines.block) < _LEAST_ARROW_BYTES or not is_utf8(lines.block):
        return None
    try:
        records = pyarrow.json.read_json(
            pa.BufferReader(lines.block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        records.validate(full=True)
    except pa.ArrowInvalid:
        return None
    found = {
        column: pc.struct_field(records[path[0]], list(path[1:])) if path[1:] else records[path[0]]
        for column, path in chosen._asdict().items()
        if path
    }
    if len(records) != len(lines.filled) or any(values.null_count for values in found.values()):
        return None
    return documents_at(reader, lines.first_number + lines.filled, **found)


def _by_values(reader: Reader) -> Iterator[Row]:
    """A record's row number is its place among the values."""
    values = _Values(reader.chunks()).all()
    first = [*islice(values, 2)]
    if len(first) == 1 and (wrapped := _wrapped_records(first[0], reader)) is not None:
        first, values = [], iter(wrapped)
    first += islice(values, SAMPLE_RECORDS)
    fields = fields_of(_as_record(value) for value in first if isinstance(value, dict | str))
    if not first:
        return
    chosen = choose_columns(fields, reader.options, reader.file.address)
    for row, value in enumerate(chain(first, values), 1):
        try:
            record = _as_record(value)
        except UserError as problem:
            yield reader.reject(problem, row, json.dumps(value).encode())
        else:
            yield record_document(reader, chosen, record, row)


def _wrapped_records(value: Any, reader: Reader) -> list[Any] | None:
    """The list in `{"data": [...]}`, unless the object around it has the text."""
    wanted = reader.options.text_column or "text"
    if not isinstance(value, dict) or find_field(fields_of([value]), wanted):
        return None
    lists = [each for each in value.values() if isinstance(each, list) and each]
    of_records = [each for each in lists if isinstance(each[0], dict)]
    return of_records[0] if len(of_records) == 1 else None


class _Values:
    """The values in a stream of JSON, and the items of its outermost arrays, one at a time."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._text = ""
        self._position = 0
        self._lines_before = 0

    def all(self) -> Iterator[Any]:
        in_array = False
        while upcoming := self._next_character():
            if upcoming == ("]" if in_array else "["):
                in_array = not in_array
                self._position += 1
            else:
                yield self._next_value()
        if in_array:
            raise UserError("it is truncated: its JSON array has no end")

    def _next_character(self) -> str:
        while True:
            gap = _BETWEEN_VALUES.match(self._text, self._position)
            self._position = gap.end() if gap else self._position
            if self._position < len(self._text) or not self._read_on():
                return self._text[self._position : self._position + 1]

    def _next_value(self) -> Any:
        while True:
            try:
                value, self._position = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                line = self._lines_before + error.lineno
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (may_go_on and self._read_on()):
                    raise UserError(f"it is not valid JSON ({error.msg}: line {line})") from None
            else:
                return value

    def _read_on(self) -> bool:
        rest = self._text[self._position :]
        if len(rest) > LARGEST_RECORD:
            raise UserError(
                f"a JSON value is longer than the limit of {LARGEST_RECORD // MIB} MiB for one "
                "record. Save the records as JSON Lines"
            )
        chunk = take(self._chunks, len(rest))
        self._lines_before += self._text.count("\n", 0, self._position)
        try:
            self._text, self._position = rest + self._decoder.decode(chunk, not chunk), 0
        except UnicodeDecodeError:
            raise WrongEncoding from None
        return bool(chunk)
