"""The dotted names in a user's SQL expression, outside its strings and comments."""

import re

from pyspark.sql.types import DataType, MapType, StructType

_NAME = r"`(?:[^`]|``)*`|[^\W\d]\w*"
TOKEN = re.compile(
    rf"""[rR]?'(?:[^'\\]|\\.)*'|[rR]?"(?:[^"\\]|\\.)*"|--[^\n]*|/\*.*?\*/|\.\s*(?:{_NAME})
    |\d\w*
    |(?P<path>(?:{_NAME})(?:\s*\.\s*(?:{_NAME}))*)(?P<call>\s*\()?""",
    re.VERBOSE | re.DOTALL,
)
"""A name is a `path`, and that of a function is followed by a `call`."""


def parts_of(path: str) -> list[str]:
    return [*map(_unquoted, re.findall(_NAME, path))]


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name[0] == "`" else name


def with_map_subscripts(sql: str, schema: StructType) -> str:
    """`meta['site']` for `meta.site`, where `meta` is a map."""

    def rewritten(token: re.Match[str]) -> str:
        if not token["path"] or token["call"]:
            return token[0]
        kind: DataType | None = schema
        text = ""
        for written in re.findall(_NAME, token["path"]):
            name = _unquoted(written)
            if isinstance(kind, MapType):
                escaped = re.sub(r"['\\]", r"\\\g<0>", name)
                text, kind = f"{text}['{escaped}']", kind.valueType
            else:
                fields = kind.fields if isinstance(kind, StructType) else []
                kind = {field.name.lower(): field.dataType for field in fields}.get(name.lower())
                text = f"{text}.{written}" if text else written
        return text

    return TOKEN.sub(rewritten, sql)
