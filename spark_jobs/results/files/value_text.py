"""Columns of any type that Delta has, as JSON text or as the text of cells. Null stays null."""

import base64
import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from spark_jobs.kernels.arrays import to_numpy
from spark_jobs.results.arrow_values import numbers
from spark_jobs.results.files.quoting import TEXT, constant, joined, json_strings


def is_literal(kind: pa.DataType) -> bool:
    """Whether its values are numbers or booleans, which need no quotation marks."""
    checks = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)
    return any(check(kind) for check in checks)


def as_text(values: pa.Array) -> pa.Array:
    kind = values.type
    if types.is_nested(kind):
        return as_json(values)
    if types.is_floating(kind):
        return _floats(values.cast(pa.float64()))
    if types.is_timestamp(kind):
        spaced = values.view(pa.timestamp(kind.unit)).cast(TEXT)
        return joined(pc.replace_substring(spaced, " ", "T"), "Z" if kind.tz else "")
    if types.is_binary(kind):
        encoded = [None if each is None else base64.b64encode(each) for each in values.to_pylist()]
        return pa.array(encoded, TEXT)
    return values.cast(TEXT)


def as_json(values: pa.Array) -> pa.Array:
    kind = values.type
    if types.is_struct(kind):
        return _null_as(values, json_objects([field.name for field in kind], values.flatten()))
    if types.is_nested(kind):
        return _null_as(values, _containers(values))
    return as_text(values) if is_literal(kind) else json_strings(as_text(values))


def json_objects(names: list[str], columns: list[pa.Array], end: str = "") -> pa.Array:
    parts: list[str | pa.Array] = []
    for name, column in zip(names, columns, strict=True):
        key = json.dumps(name, ensure_ascii=not name.isprintable())
        parts += [f"{',' if parts else '{'}{key}:", as_json(column)]
    return joined(*parts, "}" + end, null="null")


def count_non_finite(values: pa.Array) -> int:
    """The floats, at any depth, that standard JSON has no way to write."""
    if types.is_struct(values.type):
        return sum(map(count_non_finite, values.flatten()))
    if types.is_nested(values.type):
        return count_non_finite(_items(values)[0])
    return pc.is_finite(values).false_count if types.is_floating(values.type) else 0


def _items(values: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Those of lists or maps, and each one's offset among them."""
    offsets = to_numpy(values.offsets).astype(np.int64)
    return values.values[offsets[0] : offsets[-1]], numbers(offsets - offsets[0])


def _containers(values: pa.Array) -> pa.Array:
    """Lists as arrays, and maps as objects."""
    items, offsets = _items(values)
    if types.is_map(values.type):
        keys, of_keys = items.flatten()
        members = joined(json_strings(as_text(keys)), ":", as_json(of_keys), null="null")
    else:
        members = as_json(items).fill_null(constant("null"))
    lists = pa.LargeListArray.from_arrays(offsets, members)
    opening, closing = "{}" if types.is_map(values.type) else "[]"
    return joined(opening, pc.binary_join(lists, constant(",")), closing)


def _floats(values: pa.Array) -> pa.Array:
    """The shortest digits that read back equal. `1.0` keeps its point, and so its type."""
    digits = values.cast(TEXT)
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(digits, "-"))
    if is_whole.true_count:
        digits = pc.if_else(is_whole, joined(digits, ".0"), digits)
    if pc.is_finite(values).false_count:
        digits = pc.replace_substring(pc.replace_substring(digits, "nan", "NaN"), "inf", "Infinity")
    return digits


def _null_as(values: pa.Array, text: pa.Array) -> pa.Array:
    return pc.if_else(values.is_valid(), text, pa.nulls(1, TEXT)[0]) if values.null_count else text
