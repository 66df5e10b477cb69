"""The declaration of a table: its name, its columns and how it lies on disk."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import pyarrow as pa

Level = Literal["corpus", "cluster", "document", "paragraph", "sentence", "word"]

LEVEL_KEYS: dict[Level, str | None] = {
    "corpus": None,
    "cluster": "cluster_id",
    "document": "doc_id",
    "paragraph": "paragraph_id",
    "sentence": "sentence_id",
    "word": "position",
}
"""A table that declares no level passes for any level whose column it has."""

ORIGINAL_NAME = "spark_ngrams.original_name"
"""In a field's metadata: the input's name for it, where Delta does not accept that."""


def columns(**types: str | pa.DataType) -> pa.Schema:
    """A schema from Arrow's type names: `columns(word="string", count="int64")`."""
    return pa.schema(types)


@dataclass(frozen=True)
class Table:
    name: str
    schema: pa.Schema | None = None
    """None for whichever columns there are. A reader may declare just those that it needs."""

    prune_by: tuple[str, ...] = ()
    """The columns that readers filter by. Only these pay for statistics."""

    distinct: tuple[str, ...] = ()
    """Columns whose values hardly repeat, so that a Parquet dictionary would be wasted work."""

    unbounded: tuple[str, ...] = ()
    """Further columns for which no reader wants a row group's least and greatest value."""

    bit_packed: tuple[str, ...] = ()
    """Integers that are mostly small. Packing them is quicker than a dictionary and compression."""

    row_group_bytes: int = 32 * 2**20
    page_bytes: int | None = None
    """Small pages with an index let an engine read a few rows without their whole row groups."""

    compression: str = "snappy"

    level: Level | None = None
    """What one row stands for."""

    @property
    def is_ordered(self) -> bool:
        """Whether readers prune by an order of the rows, which merging files would spoil."""
        return bool({*self.prune_by} - {"batch", "doc_id", "start"})

    def renamed(self, name: str) -> Self:
        return replace(self, name=name)
