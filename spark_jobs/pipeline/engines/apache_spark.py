"""What the pipeline asks of an engine, as Apache Spark does it, classic or through Connect."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Row, SparkSession
from pyspark.sql.types import StructType

from spark_jobs.errors import RunError
from spark_jobs.pipeline.engines.task_counts import task_counts

type Task = Callable[[Iterator[pa.RecordBatch]], Iterable[pa.RecordBatch]]
"""All the Python that one task runs on its rows."""

_DEFAULT_PARTITIONS = 200


class Engine:
    name = "spark"

    stages_at_once = 3
    """While one stage plans or commits on the driver, another keeps the executors busy."""

    has_file_metadata = True
    """Whether a scan of Parquet files has the column `_metadata`."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        # A classic session's own tags miss the jobs that are no query.
        self._context = spark.sparkContext if isinstance(spark, SparkSession) else None

    @property
    def cores(self) -> int:
        configured = self.spark.conf.get("spark.sql.shuffle.partitions") or ""
        return int(configured) if configured.isdigit() else _DEFAULT_PARTITIONS

    @property
    def is_one_machine(self) -> bool:
        return bool(self._context and str(self._context.master).partition("[")[0] == "local")

    def require_delta_writer(self, reason: str) -> None:
        """Refuse what only delta-spark can do, if this engine lacks it."""

    def file_url(self, path: str) -> str:
        """A local path, spelled so that the engine reads exactly that file."""
        return f"file:{not_a_glob(path)}"

    def table_url(self, path: str) -> str:
        """As `file_url`, for the folder of a Delta table."""
        return f"file:{path}"

    def as_spark_reads(self, sql: str, schema: StructType) -> str:
        """A user's SQL expression, spelled so that it means here what it means to Apache Spark."""
        return sql

    def task_numbers(self, tasks: int) -> DataFrame:
        """A row with an `id` for each task."""
        return self.spark.range(0, tasks, 1, tasks)

    def zip_with_index(
        self, rows: DataFrame, order: Sequence[Column | str], name: str
    ) -> DataFrame | None:
        """None before Spark 4.2, which has no such method."""
        return (
            rows.orderBy(*order).zipWithIndex(name) if hasattr(DataFrame, "zipWithIndex") else None
        )

    def interruptible(self, task: Task) -> Task:
        """A task that ends soon after `cancel`. Spark kills its own."""
        return task

    def in_own_process(self, task: Task) -> Task:
        """A task that shares no GIL with others. Spark runs every task so."""
        return task

    def with_memory_returned(self, task: Task) -> Task:
        """Spark reuses a worker, whose allocators keep up to 500 MB that the last task freed."""

        def run(batches: Iterator[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
            pa.default_memory_pool().release_unused()
            pa.system_memory_pool().release_unused()  # numpy's and numba's
            return task(batches)

        return run

    def collect(self, frames: Sequence[DataFrame]) -> list[Row]:
        """Run tasks that write files and return a few rows about them."""
        return reduce(lambda earlier, later: earlier.unionByName(later), frames).collect()

    def start_workers(self) -> None:
        """Run an empty kernel, which loads all that the first real one would wait for."""
        self.task_numbers(1).mapInArrow(lambda rows: rows, "id long").collect()

    @contextmanager
    def reporting(self) -> Iterator[Callable[[], str]]:
        """Gives a function that says how much work is done, for the progress line."""

        def work_done() -> str:
            finished, tasks = counts()
            return f"{finished} of {tasks} tasks" if tasks else ""

        with task_counts(self.spark) as counts:
            yield work_done

    def add_tag(self, tag: str) -> None:
        """Tag the jobs that this thread starts."""
        (self._context.addJobTag if self._context else self.spark.addTag)(tag)

    def remove_tag(self, tag: str) -> None:
        with suppress(Exception):  # Spark may be gone already.
            (self._context.removeJobTag if self._context else self.spark.removeTag)(tag)

    def cancel(self, tag: str) -> None:
        with suppress(Exception):  # As above.
            cancel: Any = (
                self._context.cancelJobsWithTag if self._context else self.spark.interruptTag
            )
            cancel(tag)

    def check_driver(self) -> None:
        """A signal to spark-submit ends its JVM, and never reaches this process."""
        try:
            if self._context:
                self._context.getJobTags()
        except Exception as failure:
            raise RunError("Spark has stopped. Run again; finished tables are kept.") from failure


def not_a_glob(path: str) -> str:
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)
