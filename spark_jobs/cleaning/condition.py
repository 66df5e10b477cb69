"""`--keep-if`: finding the columns that a condition names, on the input's side and the stats'."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from spark_jobs.errors import UserError
from spark_jobs.pipeline.engines import engine_of
from spark_jobs.pipeline.sql_names import TOKEN, parts_of
from spark_jobs.pipeline.storage.properties import quoted
from spark_jobs.sources.filesystems import spark_reason
from spark_jobs.sources.schemas import fields_in
from spark_jobs.terminal import abridged

SIDES = ("input", "stats")

_OPERATOR = r"[-+*/%<>=!]+"
_NUMBER_FOLLOWS = re.compile(
    rf"\s*(?:{_OPERATOR}|(?:not\s+)?(?:between|in\s*\())\s*[-+]?\.?\d", re.IGNORECASE
)
_NUMBER_PRECEDES = re.compile(rf"(?<!\w)\d[\d.]*\s*{_OPERATOR}\s*$")
# A column may be named like a keyword: `cast(date AS date)`, `date '2024-01-31'`, `interval 3 day`.
_KEYWORD_AFTER = re.compile(r"(?:\bas|::|\binterval\s+\S+|\bextract\s*\()\s*$", re.IGNORECASE)
_LITERAL_FOLLOWS = re.compile(r"""\s*['"]""")
_PLAIN_TYPE = re.compile(r"string|boolean|\w*int|float|double|decimal.*|date|timestamp.*")
_UNREPEATABLE = {
    *("rand", "randn", "random", "uniform", "uuid", "shuffle"),
    *("monotonically_increasing_id", "spark_partition_id"),
}
_MOST_LISTED = _VALUE_CHARACTERS = 60


class _Mention(NamedTuple):
    """A name in the condition that is a column's."""

    token: re.Match[str]
    sql: str
    kind: str


@dataclass(frozen=True)
class Condition:
    """It is judged on rows that have a struct for each of `SIDES`."""

    sql: str

    def may_name(self, column: str) -> bool:
        return any(column.lower() in map(str.lower, path[:2]) for _, path in self._paths())

    def value(self, rows: DataFrame, known: dict[str, list[str]]) -> Column:
        """A wrong condition is refused with the `known` names of each side."""
        columns = {each.token.start(): self._as_compared(each) for each in self._mentions(rows)}

        sql = TOKEN.sub(lambda token: columns.get(token.start(), token[0]), self.sql)
        value = F.expr(engine_of(rows.sparkSession).as_spark_reads(sql, rows.schema))
        if fault := _fault_of(value, rows):
            needs_model = "" if "perplexity" in known["stats"] else ", and with --model perplexity"
            self.refuse(
                f"{fault}. The input has {_listed(known['input'])}. "
                f"document_stats has {_listed(known['stats'])}{needs_model}."
            )
        return value

    def evidence(self, rows: DataFrame) -> Column:
        """The plain values that it names, as text: `words = 12, site = wiki`."""
        named: dict[str, Column] = {}
        for token, sql, kind in self._mentions(rows):
            if _PLAIN_TYPE.fullmatch(kind):
                text = F.expr(sql).cast("string")
                more = F.when(F.length(text) > _VALUE_CHARACTERS, "…").otherwise("")
                shown = F.concat(F.substring(text, 1, _VALUE_CHARACTERS), more)
                label = F.lit(f"{token['path']} = ")
                named.setdefault(sql, F.concat(label, F.coalesce(shown, F.lit("null"))))
        return F.concat_ws(", ", *named.values()) if named else F.lit("")

    def refuse(self, reason: str) -> NoReturn:
        raise UserError(f"--keep-if {self.sql}: {reason}") from None

    def _paths(self) -> Iterator[tuple[re.Match[str], list[str]]]:
        """Each dotted name, with its parts."""
        return ((each, parts_of(each["path"])) for each in TOKEN.finditer(self.sql) if each["path"])

    def _mentions(self, rows: DataFrame) -> Iterator[_Mention]:
        kinds = {
            side.name: {(*map(str.lower, path),): kind for path, kind in fields_in(side.dataType)}
            for side in rows.schema
            if side.name in SIDES and isinstance(side.dataType, T.StructType)
        }
        for token, path in self._paths():
            if token["call"] and path[0].lower() in _UNREPEATABLE:
                self.refuse(f"{path[0]}() gives another result in each run. Use a hash of the id.")
            if not self._is_keyword(token) and (full := self._with_side(path, kinds)):
                kind = kinds[full[0]].get((*map(str.lower, full[1:]),), "")
                yield _Mention(token, ".".join(map(quoted, full)), kind)

    def _is_keyword(self, token: re.Match[str]) -> bool:
        return bool(
            token["call"]
            or _KEYWORD_AFTER.search(self.sql, 0, token.start())
            or _LITERAL_FOLLOWS.match(self.sql, token.end())
        )

    def _with_side(self, path: list[str], kinds: dict[str, dict[tuple, str]]) -> list[str] | None:
        first, *rest = map(str.lower, path)
        if (*rest[:1],) in kinds.get(first, {}):
            return [first, *path[1:]]
        if len(sides := [side for side in kinds if (first,) in kinds[side]]) > 1:
            self.refuse(
                f"both the input and document_stats have a column {path[0]}. "
                f"Write input.{path[0]} or stats.{path[0]}."
            )
        return [*sides, *path] if sides else None

    def _as_compared(self, mention: _Mention) -> str:
        """A CSV file holds numbers as text, which each engine would compare in its own way."""
        token, sql, kind = mention
        meets_number = _NUMBER_FOLLOWS.match(self.sql, token.end()) or _NUMBER_PRECEDES.search(
            self.sql, 0, token.start()
        )
        return f"try_cast(trim({sql}) AS double)" if kind == "string" and meets_number else sql


def _fault_of(value: Column, rows: DataFrame) -> str | None:
    try:
        # A column beside it rules out an aggregate.
        kind = rows.select("stats", value.alias("value")).schema["value"].dataType
        if not isinstance(kind, T.BooleanType | T.NullType):
            return f"it gives {kind.simpleString()}, and not true or false"
        _ = rows.where(value).schema
    except PySparkException as error:
        reason = spark_reason(error).partition(" Did you mean")[0].rstrip(".")
        missing = re.findall(r'Identifier\("(.*?)"\)', reason)
        return f"there is no column {'.'.join(missing)}" if missing else reason
    return None


def _listed(names: list[str]) -> str:
    return abridged(names, most=_MOST_LISTED) or "no column"
