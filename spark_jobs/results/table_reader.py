"""Reading a Delta table without an engine, by Parquet row group.

Statistics decide which row groups are skipped. Only speed depends on the order of the rows, so a
table may have been compacted.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby, islice
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.pipeline.storage.delta_log import data_files
from spark_jobs.results.arrow_values import scalar
from spark_jobs.results.locations import LocalFolder, Location

_THREADS = min(os.cpu_count() or 1, 8)
_GROUPS_PER_READ = 64
_NARROW_ROWS_PER_READ = 2**18
_INT64 = np.iinfo(np.int64)


class Condition(NamedTuple):
    column: str
    holds: Callable[[pa.ChunkedArray], pa.ChunkedArray]


def between(column: str, least: float, most: float | None = None) -> Condition:
    def holds(values: pa.ChunkedArray) -> pa.ChunkedArray:
        reaches = pc.greater_equal(values, scalar(least))
        return reaches if most is None else pc.and_(reaches, pc.less_equal(values, scalar(most)))

    return Condition(column, holds)


def one_of(column: str, wanted: pa.Array) -> Condition:
    return Condition(column, lambda values: pc.is_in(values, wanted))


@dataclass(frozen=True, eq=False)
class _File:
    path: str
    footer: pq.FileMetaData
    types: dict[str, pa.DataType]
    location: Location

    def read(
        self, groups: list[int], columns: Sequence[str], dictionaries: Sequence[str] = ()
    ) -> pa.Table:
        with self.location.opened(self.path) as file:
            reader = pq.ParquetFile(
                file,
                metadata=self.footer,
                read_dictionary=dictionaries,
                pre_buffer=self.location.is_remote,
            )
            rows = reader.read_row_groups(groups, columns or None, use_threads=len(groups) > 1)
        # Compacting with the deltalake library leaves views, which few Arrow functions take.
        schema = pa.schema(
            field if field.name in dictionaries else (field.name, self.types[field.name])
            for field in rows.schema
        )
        return rows if rows.schema == schema else rows.cast(schema)

    def batches(self, group: int, size: int) -> Iterator[pa.RecordBatch]:
        stored = self.footer.row_group(group)
        rows = min(max(stored.num_rows * size // max(stored.total_byte_size, 1), 1), 2**16)
        with self.location.opened(self.path) as file:
            reader = pq.ParquetFile(
                file,
                metadata=self.footer,
                pre_buffer=False,
                buffer_size=2**20,
                coerce_int96_timestamp_unit="us",
            )
            yield from reader.iter_batches(rows, [group], use_threads=False)

    def statistics(self, column: str) -> Iterator[pq.Statistics | None]:
        """For each row group; None if its writer noted no minimum and maximum."""
        place = self.footer.schema.names.index(column)
        for group in range(self.footer.num_row_groups):
            statistics = self.footer.row_group(group).column(place).statistics
            yield statistics if statistics is not None and statistics.has_min_max else None


class RowGroup(NamedTuple):
    file: _File
    number: int

    def read(self, *columns: str, dictionaries: Sequence[str] = ()) -> pa.Table:
        """The named columns, or else all. Those in `dictionaries` come dictionary-encoded."""
        return self.file.read([self.number], columns, dictionaries)

    def batches(self, size: int) -> Iterator[pa.RecordBatch]:
        """In pieces of about `size` bytes, with the file's own types."""
        return self.file.batches(self.number, size)

    @property
    def rows(self) -> int:
        return int(self.file.footer.row_group(self.number).num_rows)

    @property
    def stored_bytes(self) -> int:
        """Encoded, but not compressed."""
        return int(self.file.footer.row_group(self.number).total_byte_size)

    def read_where(self, conditions: Sequence[Condition], *columns: str) -> pa.Table | None:
        """The matching rows, if any. `columns` are read only then, and join the tested ones."""
        rows = self.read(*dict.fromkeys(column for column, _ in conditions))
        matches = reduce(pc.and_, (holds(rows[column]) for column, holds in conditions))
        if not pc.any(matches).as_py():
            return None
        others = self.read(*columns)
        names = rows.column_names + others.column_names
        return pa.table(rows.columns + others.columns, names).filter(matches)


class RowAddress(NamedTuple):
    group: RowGroup
    row: int


class TableReader:
    """One version of a table. Its log and footers are read on first use."""

    def __init__(
        self, path: Path, version: int | None = None, location: Location | None = None
    ) -> None:
        self._path, self._version = path, version
        self._location = location or LocalFolder(path.parent)
        self._bounds: dict[str, tuple[Array, Array]] = {}

    @cached_property
    def stored_schema(self) -> pa.Schema:
        """With the fields' metadata."""
        return pa.schema(self._log.schema().to_arrow())

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema((each.name, each.type) for each in self.stored_schema)

    @cached_property
    def row_groups(self) -> list[RowGroup]:
        return [
            RowGroup(file, number)
            for file in self._files
            for number in range(file.footer.num_row_groups)
        ]

    def bounds(self, column: str) -> tuple[Array, Array]:
        """A lower and an upper bound on a numeric column, for each of `row_groups`."""
        if column not in self._bounds:
            is_float = pa.types.is_floating(self.schema.field(column).type)
            unknown = (-inf, inf) if is_float else (_INT64.min, _INT64.max)
            pairs = [
                (known.min_raw, known.max_raw) if known else unknown
                for file in self._files
                for known in file.statistics(column)
            ]
            lows, highs = np.array(pairs, np.float64 if is_float else np.int64).reshape(-1, 2).T
            self._bounds[column] = lows.copy(), highs.copy()
        return self._bounds[column]

    def groups_between(self, column: str, least: float, most: float) -> list[RowGroup]:
        """The row groups that may hold a value in this closed range."""
        lows, highs = self.bounds(column)
        return self._groups((lows <= most) & (highs >= least))

    def scan(self, *columns: str) -> Iterator[pa.Table]:
        """The whole table, a row group at a time."""
        return (group.read(*columns) for group in self.row_groups)

    def scan_narrow(self, *columns: str) -> Iterator[tuple[list[RowGroup], pa.Table]]:
        """As `scan`, for columns so small that several row groups are best read at once."""
        for file, of_file in groupby(self.row_groups, lambda group: group.file):
            rows_per_group = max(file.footer.num_rows // file.footer.num_row_groups, 1)
            while groups := list(islice(of_file, max(_NARROW_ROWS_PER_READ // rows_per_group, 1))):
                yield groups, file.read([group.number for group in groups], columns)

    def groups_where(self, conditions: Sequence[Condition]) -> list[RowGroup]:
        """The row groups in which some row meets all conditions, which are on narrow columns."""
        found = []
        for groups, rows in self.scan_narrow(*dict.fromkeys(column for column, _ in conditions)):
            matches = reduce(pc.and_, (holds(rows[column]) for column, holds in conditions))
            if pc.any(matches).as_py():
                ends = np.cumsum([group.rows for group in groups])
                places = to_numpy(pc.indices_nonzero(matches)).astype(np.int64)
                holders = np.bincount(np.searchsorted(ends, places, "right"))
                found += [groups[place] for place in np.flatnonzero(holders)]
        return found

    def rows_with(self, column: str, values: pa.Array, *columns: str) -> Iterator[pa.Table]:
        """Stream the rows whose integer `column` is one of `values`, with further `columns`."""
        groups = self._groups(_holds_any(*self.bounds(column), np.sort(to_numpy(values))))
        wanted = [one_of(column, values)]
        return filter(None, in_parallel(lambda group: group.read_where(wanted, *columns), groups))

    def look_up(
        self,
        keys: Array,
        low: str,
        high: str | None = None,
        columns: Sequence[str] = (),
        unless: str | None = None,
    ) -> pa.Table:
        """The rows whose range from column `low` to column `high` holds one of the int64 `keys`.

        This suits a table in key order with small row groups, of which it reads many at once.
        Rows in which the column `unless` is true are left out.
        """
        keys, high, columns = np.sort(keys), high or low, list(columns or self.schema.names)
        may_match = _holds_any(self.bounds(low)[0], self.bounds(high)[1], keys)
        if unless:
            may_match &= self.bounds(unless)[0] <= 0
        found = [self.schema.empty_table().select(columns)]
        for file, groups in groupby(self._groups(may_match), lambda group: group.file):
            while numbers := [group.number for group in islice(groups, _GROUPS_PER_READ)]:
                rows = file.read(numbers, columns)
                matches = _holds_any(to_numpy(rows[low]), to_numpy(rows[high]), keys)
                if unless:
                    matches &= ~rows[unless].to_numpy()
                found.append(rows.filter(matches))
        return pa.concat_tables(found).combine_chunks()

    def sorted_addresses(self, *columns: str) -> list[tuple[tuple[Any, ...], RowAddress]]:
        """Each row's values in `columns` and its address, in the order of those values."""
        listed = [
            (values, RowAddress(group, row))
            for group in self.row_groups
            for row, values in enumerate(
                zip(*group.read(*columns).to_pydict().values(), strict=True)
            )
        ]
        return sorted(listed, key=lambda each: each[0])

    @cached_property
    def _log(self) -> DeltaTable:
        return DeltaTable(self._path, version=self._version)

    @cached_property
    def _files(self) -> list[_File]:
        types = {field.name: field.type for field in self.schema}

        def with_footer(path: str) -> _File:
            with self._location.opened(path) as file:
                return _File(path, pq.read_metadata(file), types, self._location)

        each = in_parallel if self._location.is_remote else map
        return list(each(with_footer, data_files(self._log)))

    def _groups(self, is_chosen: Array) -> list[RowGroup]:
        return [self.row_groups[place] for place in np.flatnonzero(is_chosen).tolist()]


def _holds_any(lows: Array, highs: Array, ascending: Array) -> Array:
    return np.searchsorted(ascending, lows, "left") < np.searchsorted(ascending, highs, "right")


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`map` on threads. It looks only a few items ahead, so results may decide on later items."""
    items = iter(items)
    with ThreadPoolExecutor(_THREADS) as pool:
        running = [pool.submit(function, item) for item in islice(items, 2 * _THREADS)]
        while running:
            yield running.pop(0).result()
            running += [pool.submit(function, item) for item in islice(items, 1)]
