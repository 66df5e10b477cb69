"""The declaration of a table: its name, its columns and how it lies on disk."""

from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa


def columns(**types: str | pa.DataType) -> pa.Schema:
    """A schema from Arrow's type names: `columns(word="string", count="int64")`."""
    return pa.schema(types)


@dataclass(frozen=True)
class Table:
    name: str
    schema: pa.Schema | None
    """None where the columns are the input's own."""

    prune_by: tuple[str, ...] = ()
    """The columns that readers filter by. Only these pay for statistics."""

    distinct: tuple[str, ...] = ()
    """Columns whose values hardly repeat, so that a Parquet dictionary would be wasted work."""

    row_group_bytes: int = 32 * 2**20
    compression: str = "snappy"

    def renamed(self, name: str) -> Self:
        return replace(self, name=name)
