"""Running kernels over DataFrames, as Arrow batches."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from spark_jobs.errors import RemoteError, RunError, UserError
from spark_jobs.kernels.chunks import coalesced, in_chunks, in_sizes
from spark_jobs.kernels.messages import MESSAGES, Message, message_row, messages_in
from spark_jobs.pipeline.engines import engine_of
from spark_jobs.pipeline.engines.apache_spark import Task
from spark_jobs.pipeline.engines.null_structs import with_nulls_inside_nulls

type Rows = pa.RecordBatch | pa.Table | dict[str, Any]
"""What a kernel gives back. It is cast to the declared schema."""

type Result = Rows | Message
type Results = Result | Iterable[Result]
"""A kernel returns one result, or yields several. Messages need the schema `MESSAGES`."""

_BRANCHES = "_spark_ngrams_branches"
# PySpark 4.2 has to be told the zone that earlier versions take by themselves.
_IN_UTC: dict[str, Any] = (
    {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_schema).parameters else {}
)
_SMALL_COLUMNS_PER_BATCH = 8
_ROWS_PER_BATCH = 16_000  # The JVM reads a batch of this size from its cache.


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema)


def arrow_schema(schema: StructType) -> pa.Schema:
    """Every field is nullable, whatever the engine believes."""
    return to_arrow_schema(schema.toNullable(), **_IN_UTC)


class _Branch(NamedTuple):
    """A share of a DataFrame's rows: what a task makes of the rows of `source`."""

    source: DataFrame
    task: Task | None = None
    holds_gil: bool = False


def map_batches(
    rows: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Results], schema: pa.Schema
) -> DataFrame:
    """Stream each task's rows through `function`.

    If `rows` comes straight from a kernel, or a `union` of such, the two are fused: they run in one
    task, and the engine never sees the rows between them.
    """
    return _united(_followed_by(rows, function, schema), schema)


def run_tasks(
    rows: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Results], schema: pa.Schema
) -> list[Row]:
    """As `map_batches`, at once, for a function that writes its rows to files and names these."""
    frames = [_mapped(branch, schema) for branch in _followed_by(rows, function, schema)]
    return engine_of(rows.sparkSession).collect(frames)


def holding_gil(rows: DataFrame, schema: pa.Schema) -> DataFrame:
    """Mark a kernel's result as the work of Python code, which needs a process to use a core."""
    return _united([branch._replace(holds_gil=True) for branch in _branches(rows)], schema)


def map_each(
    rows: DataFrame,
    kernel: Callable[[Any], Results],
    schema: pa.Schema,
    regroup: Callable[[Iterator[pa.RecordBatch]], Iterable[Any]] = iter,
) -> DataFrame:
    """Give `kernel` each batch, or each item that `regroup` makes of a task's batches."""
    return map_batches(rows, lambda batches: results_for(kernel, regroup(batches)), schema)


def map_chunks(
    rows: DataFrame,
    kernel: Callable[[pa.Table], Results],
    schema: pa.Schema,
    column: str | None,
    size: int,
) -> DataFrame:
    """Give `kernel` rows whose `column`, or else all, hold about `size` bytes, or one row."""
    regroup = partial(in_chunks, column=column) if column else in_sizes
    return map_each(rows, kernel, schema, partial(regroup, size=size))


def map_messages(
    messages: DataFrame, kernel: Callable[[Message], Results], schema: pa.Schema = MESSAGES
) -> DataFrame:
    """Give `kernel` each message where it lies."""
    return map_each(messages, kernel, schema, messages_in)


def union(frames: Iterable[DataFrame]) -> DataFrame:
    """The rows of all DataFrames. Columns match by name, and are null where one is missing."""
    listed = with_all_columns(list(frames))
    united = reduce(lambda earlier, later: earlier.unionByName(later), listed)
    if any(_BRANCHES in vars(frame) for frame in listed):
        columns = united.dtypes
        # The engine reorders columns and widens types, which a fused kernel would not see.
        conformed = (each if each.dtypes == columns else each.to(united.schema) for each in listed)
        vars(united)[_BRANCHES] = [branch for each in conformed for branch in _branches(each)]
    return united


def with_all_columns(frames: list[DataFrame]) -> list[DataFrame]:
    """A column that only some frames have is null in the others, with the type that it has."""
    known = {field.name.lower(): field for frame in frames for field in frame.schema.fields}
    widened = []
    for frame in frames:
        own = {name.lower() for name in frame.columns}
        lacking = [field for name, field in known.items() if name not in own]
        nulls = [F.lit(None).cast(field.dataType).alias(field.name) for field in lacking]
        widened.append(frame.select("*", *nulls) if nulls else frame)
    return widened


def results_of(results: Results) -> Iterable[Result]:
    is_single = isinstance(results, pa.RecordBatch | pa.Table | dict | Message)
    return [results] if is_single else results


def results_for[Item](kernel: Callable[[Item], Results], items: Iterable[Item]) -> Iterator[Result]:
    return (result for item in items for result in results_of(kernel(item)))


def _branches(rows: DataFrame) -> list[_Branch]:
    return vars(rows).get(_BRANCHES) or [_Branch(rows)]


def _followed_by(
    rows: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Results], schema: pa.Schema
) -> list[_Branch]:
    def after(earlier: Task | None) -> Task:
        def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with _known_errors_sent_home():
                results = results_of(function(iter(earlier(batches)) if earlier else batches))
                for rows in _with_messages_packed(results):
                    yield from _conformed(rows, schema).to_batches()

        return engine_of(rows.sparkSession).interruptible(task)

    return [branch._replace(task=after(branch.task)) for branch in _branches(rows)]


def _united(branches: list[_Branch], schema: pa.Schema) -> DataFrame:
    frames = [_mapped(branch, schema) for branch in branches]
    united = reduce(lambda earlier, later: earlier.unionByName(later), frames)
    vars(united)[_BRANCHES] = branches
    return united


def _mapped(branch: _Branch, schema: pa.Schema) -> DataFrame:
    source, task, holds_gil = branch
    assert task is not None
    engine = engine_of(source.sparkSession)
    run = engine.with_memory_returned(engine.in_own_process(task) if holds_gil else task)
    # `mapInArrow` would take a dot in a column's name for a way into a struct.
    names = source.columns
    if is_renamed := any("." in name or "`" in name for name in names):
        source = source.toDF(*(f"_{place}" for place in range(len(names))))

    def on_task(batches):  # type: ignore[no-untyped-def]  # Spark reads annotations as modes.
        with _known_errors_sent_home():
            if is_renamed:
                batches = (batch.rename_columns(names) for batch in batches)
            for batch in run(map(_with_own_small_columns, batches)):
                arrays = [*map(with_nulls_inside_nulls, batch.columns)]
                yield from pa.table(arrays, schema=batch.schema).to_batches(_ROWS_PER_BATCH)

    return source.mapInArrow(on_task, spark_schema(schema))


def _with_own_small_columns(batch: pa.RecordBatch) -> pa.RecordBatch:
    """An engine's columns share one allocation, so an id that is passed on would pin its text."""
    small = batch.nbytes // _SMALL_COLUMNS_PER_BATCH
    arrays = [pa.concat_arrays([each]) if each.nbytes < small else each for each in batch.columns]
    return pa.record_batch(arrays, schema=batch.schema) if arrays else batch


def _with_messages_packed(results: Iterable[Any]) -> Iterator[Rows]:
    for are_messages, some in groupby(results, lambda result: isinstance(result, Message)):
        rows = (message_row(each) if are_messages else each for each in some)
        yield from coalesced(rows) if are_messages else rows


def _conformed(rows: Rows, schema: pa.Schema) -> pa.Table:
    # `pa.table` would tie a batch's columns together, so that one pins those that are dropped.
    table = pa.Table.from_batches([rows]) if isinstance(rows, pa.RecordBatch) else pa.table(rows)
    return table.select(schema.names).cast(schema)


@contextmanager
def _known_errors_sent_home() -> Iterator[None]:
    try:
        yield
    except (UserError, RunError) as error:
        raise RemoteError(error) from None
