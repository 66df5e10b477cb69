"""The one shuffle: rows or packed messages go to partitions, and a kernel gets each in order.

An engine may drop a sort without an error, so the receiving side checks the order it was promised.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import RunError
from spark_jobs.kernels.chunks import batches_of, in_whole_groups, runs_of
from spark_jobs.kernels.messages import MESSAGES, Message, messages_in
from spark_jobs.pipeline.engines import engine_of
from spark_jobs.pipeline.mapping import (
    Result,
    Results,
    arrow_schema,
    map_batches,
    map_each,
    results_for,
    results_of,
    run_tasks,
    union,
)
from spark_jobs.pipeline.spill import read_spills, write_spill
from spark_jobs.pipeline.tables import columns

_PARTITION, _TURN = "_partition", "_turn"
_SAMPLES_PER_RANGE = 2_000
_ENOUGH_SAMPLES = 200_000
_LEAST_SAMPLES_PER_RANGE = 100  # The largest of many thousand ranges is then under 1.5 means.


@dataclass(frozen=True)
class Shuffle:
    """Sized by `Workspace.shuffle`. Partitions count from 0, and a task takes its own in turn."""

    partitions: int
    """Each of so many fits in a kernel's memory."""

    tasks: int
    spill_folder: str | None = None
    """Where tasks on one machine leave each other files. Without it, the engine moves the rows."""

    def by_hash(self, *columns: str) -> Column:
        return F.pmod(F.xxhash64(*columns), F.lit(self.partitions))

    def stream(
        self,
        rows: DataFrame,
        partition: Column | str,
        kernel: Callable[[int, Iterator[pa.Table]], Results],
        schema: pa.Schema,
        order_by: Sequence[str] = (),
    ) -> DataFrame:
        """Give `kernel` each partition's number and its rows, ascending, a batch at a time."""
        if not isinstance(partition, str):
            rows, partition = rows.withColumn(_PARTITION, partition), _PARTITION
        key, order = partition, [partition, *order_by]
        names = [name for name in rows.columns if name != _PARTITION]

        def on_task(batches: Iterator[pa.RecordBatch]) -> Iterator[Result]:
            runs = (run for some in checked(batches, order) for run in runs_of(some, key))
            for number, its_runs in groupby(runs, itemgetter(0)):
                yield from results_of(kernel(number, (run.select(names) for _, run in its_runs)))

        move = self._through_files if self.spill_folder else self._through_engine
        return map_batches(move(rows, order), on_task, schema)

    def gather(
        self,
        rows: DataFrame,
        partition: Column | str,
        kernel: Callable[[pa.Table], Results],
        schema: pa.Schema,
    ) -> DataFrame:
        """Give `kernel` each partition's rows at once, in no order."""
        return self.stream(rows, partition, lambda _, run: kernel(pa.concat_tables(run)), schema)

    def group(
        self,
        rows: DataFrame,
        order_by: Sequence[str],
        kernel: Callable[[pa.Table], Results],
        schema: pa.Schema,
        size: int,
    ) -> DataFrame:
        """Give `kernel` about `size` bytes of sorted rows, never parting equal `order_by[0]`."""

        def on_partition(_: int, tables: Iterator[pa.Table]) -> Results:
            return results_for(kernel, in_whole_groups(batches_of(tables), order_by[0], size))

        return self.stream(rows, self.by_hash(order_by[0]), on_partition, schema, order_by)

    def sort(
        self, rows: DataFrame, partition: Column | str, schema: pa.Schema, order_by: Sequence[str]
    ) -> DataFrame:
        """The same rows, so that a table's files and row groups lie in order."""
        return self.stream(rows, partition, _untouched, schema, order_by)

    def exchange(
        self,
        sources: Iterable[DataFrame],
        kernel: Callable[[int, Iterator[Message]], Results],
        schema: pa.Schema = MESSAGES,
        *,
        first: str = "",
        passing: Collection[str] = (),
    ) -> DataFrame:
        """Give `kernel` each partition's messages, one at a time, those of the kind `first` ahead.

        The kinds in `passing` go on untouched, which spares computing their source twice.
        """

        def on_partition(key: int, tables: Iterator[pa.Table]) -> Iterator[Result]:
            messages = messages_in(tables)
            for passes, some in groupby(messages, lambda message: message.kind in passing):
                yield from results_of((_untouched if passes else kernel)(key, some))

        def with_turns(rows: pa.RecordBatch) -> pa.RecordBatch:
            turns = [2 * (kind in passing) + (kind != first) for kind in rows["kind"].to_pylist()]
            return rows.append_column(_TURN, pa.array(turns, pa.int32()))

        if not (first or passing):
            return self.stream(union(sources), "key", on_partition, schema)
        in_turns = map_each(union(sources), with_turns, MESSAGES.append(pa.field(_TURN, "int32")))
        return self.stream(in_turns, "key", on_partition, schema, [_TURN])

    def _through_engine(self, rows: DataFrame, order: list[str]) -> DataFrame:
        partition = F.col(order[0]).cast("int")
        if hasattr(DataFrame, "repartitionById"):
            return rows.repartitionById(self.tasks, partition).sortWithinPartitions(*order)
        # Spark 4.0 can only hash, which is even when there are more tasks than cores.
        return rows.repartition(4 * self.tasks, partition).sortWithinPartitions(*order)

    def _through_files(self, rows: DataFrame, order: list[str]) -> DataFrame:
        """The sending side runs now, and once, however often the result is used."""
        schema = arrow_schema(rows.schema)
        write = partial(write_spill, str(self.spill_folder), schema, order)
        paths = [row.path for row in run_tasks(rows, write, columns(path="string"))]
        numbers = engine_of(rows.sparkSession).task_numbers(self.tasks)
        return map_batches(numbers, partial(read_spills, paths, order, self.tasks), schema)


def _untouched(_partition: int, items: Iterator[Result]) -> Results:
    return items


def sampling_rate(expected_items: float, ranges: int, per_range: int = _SAMPLES_PER_RANGE) -> float:
    """The share of a sort's items to sample for its range bounds. It follows the ranges alone."""
    samples = max(min(per_range * ranges, _ENOUGH_SAMPLES), _LEAST_SAMPLES_PER_RANGE * ranges)
    return min(samples / max(expected_items, 1), 1)


def checked(batches: Iterable[pa.RecordBatch], order: Sequence[str]) -> Iterator[pa.Table]:
    """The same rows, for as long as they ascend by these columns, which hold no null."""
    last: list[pa.Table] = []
    for rows in map(pa.table, filter(len, batches)):
        keys = pa.concat_tables([*last, rows.select(order)])
        is_tied = np.ones(len(keys) - 1, np.bool_)
        for column in keys.columns:
            before, after = column[:-1], column[1:]
            if (is_tied & pc.greater(before, after).to_numpy()).any():
                raise RunError(
                    f"The engine gave a task its rows out of order by {', '.join(order)}, so the "
                    "stage was stopped. This is a fault of the engine or of spark-ngrams."
                )
            is_tied &= pc.equal(before, after).to_numpy()
        last = [keys.take([len(keys) - 1])]
        yield rows
