"""Random rows of every type, and a check that a stored value is the one that went in."""

import base64
import json
import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
from hypothesis import strategies as st

ORIGINAL_NAME = b"spark_ngrams.original_name"

names = st.sampled_from(
    ["a", "A", "b", "a b", "a_b", "a.b", "", "`", "é=", "doc_id", "_doc_id", "batch", "row"]
)
integers = st.integers(-3, 3) | st.sampled_from([2**53, 2**53 + 1, -(2**63), 2**63, 10**38])
strings = st.sampled_from(["", " a ", "1", "null", '"', "{}", "ёлка😀", "2024-01-01"])
scalars = st.none() | st.booleans() | integers | st.floats(-1e30, 1e30) | strings
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
records = st.dictionaries(names, json_values, max_size=4)


class Unsigned(int):
    """Spark reads a uint64 as a decimal, whose digits stand in JSON as a string."""


DELTA_TYPES = {
    pa.bool_(): st.booleans(),
    pa.int8(): st.integers(-128, 127),
    pa.int32(): st.integers(-(2**31), 2**31 - 1),
    pa.int64(): st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.decimal128(5, 2): st.decimals(-999, 999, places=2),
    pa.decimal128(38, 20): st.decimals(-1, 1, places=20),
    pa.string(): strings,
    pa.binary(): st.binary(max_size=3),
    pa.date32(): st.dates(date(1600, 1, 1)),
    pa.timestamp("us"): st.datetimes(datetime(1900, 1, 1)),
    pa.timestamp("us", "UTC"): st.datetimes(datetime(1900, 1, 1), timezones=st.just(UTC)),
}
PARQUET_TYPES = DELTA_TYPES | {
    pa.null(): st.none(),
    pa.uint64(): st.integers(0, 2**64 - 1).map(Unsigned),
    pa.uint8(): st.integers(0, 255),
    pa.large_string(): strings,
    pa.time64("us"): st.times(),
    pa.duration("us"): st.timedeltas(timedelta(days=-9), timedelta(days=9)),
    pa.timestamp("ns"): st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)),
}


def typed_values(leaves, keys=names):
    """Pairs of an Arrow type and a strategy for its values."""

    def list_of(item):
        return pa.list_(item[0]), st.lists(st.none() | item[1], max_size=2)

    def map_of(item):
        pairs = st.dictionaries(strings, st.none() | item[1], max_size=2)
        return pa.map_(pa.string(), item[0]), pairs

    def struct_of(fields):
        values = {name: st.none() | each for name, (_, each) in fields.items()}
        kind = pa.struct({name: kind for name, (kind, _) in fields.items()})
        return kind, st.tuples(*values.values()).map(
            lambda row: dict(zip(values, row, strict=True))
        )

    return st.recursive(
        st.sampled_from(list(leaves.items())),
        lambda inner: (
            inner.map(list_of)
            | inner.map(map_of)
            | st.dictionaries(keys, inner, min_size=1, max_size=3).map(struct_of)
        ),
        max_leaves=3,
    )


@st.composite
def tables(draw, leaves=PARQUET_TYPES, keys=names, rows=3, least_columns=1):
    """An Arrow table, and its rows as plain Python values."""
    kinds = draw(
        st.dictionaries(keys, typed_values(leaves, keys), min_size=least_columns, max_size=6)
    )
    made = [
        {name: draw(values | st.none()) for name, (_, values) in kinds.items()} for _ in range(rows)
    ]
    schema = pa.schema({name: kind for name, (kind, _) in kinds.items()})
    return pa.Table.from_pylist(made, schema), made


def original_name(field):
    return (field.metadata or {}).get(ORIGINAL_NAME, field.name.encode()).decode()


def is_same(given, stored, kind):
    """Whether `stored`, of the Arrow type `kind`, says exactly what `given` does."""
    if given is None or stored is None:
        return given is stored
    if pa.types.is_struct(kind):
        return given.keys() <= set(map(original_name, kind)) and all(
            is_same(given.get(original_name(each)), stored[each.name], each.type) for each in kind
        )
    if pa.types.is_map(kind):
        return [key for key, _ in stored] == list(given) and all(
            is_same(given[key], value, kind.item_type) for key, value in stored
        )
    if pa.types.is_list(kind):
        pairs = zip(given, stored, strict=True)
        return isinstance(given, list) and all(is_same(*pair, kind.value_type) for pair in pairs)
    if pa.types.is_string(kind):
        return _reads_as(given, stored) or _reads_as(given, json.loads(stored))
    return _is_equal(given, stored)


def _is_equal(given, stored):
    if isinstance(given, float) and math.isnan(given):
        return math.isnan(stored)
    return given == stored and isinstance(given, bool) == isinstance(stored, bool)


def _reads_as(given, value):
    """Whether a JSON value spells `given`."""
    if isinstance(given, dict | list) and type(value) is not type(given):
        return False
    if isinstance(given, dict):
        return list(given) == list(value) and all(_reads_as(given[k], value[k]) for k in given)
    if isinstance(given, list):
        return len(given) == len(value) and all(map(_reads_as, given, value))
    if isinstance(given, Unsigned):
        return value in (given, str(given))
    if type(given) in _PARSERS:
        return not value.startswith('"') and _PARSERS[type(given)](value) == given
    return type(given) is type(value) and _is_equal(given, value)


_PARSERS = {
    **{kind: kind.fromisoformat for kind in (date, datetime, time)},
    Decimal: Decimal,
    bytes: base64.b64decode,
    timedelta: lambda text: timedelta(
        microseconds=int(Decimal(text.replace("PT", "")[:-1]) * 10**6)
    ),
}
