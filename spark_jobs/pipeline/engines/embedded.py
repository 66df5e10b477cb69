"""Sail, a Spark Connect server inside this process, where it differs from Apache Spark.

Sail runs every task of a query at once, each on a thread, and cannot cancel a query.
"""

import re
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Row, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from spark_jobs.errors import RunError, UserError
from spark_jobs.interrupts import in_background
from spark_jobs.pipeline.engines.apache_spark import Engine, Task
from spark_jobs.pipeline.engines.worker_processes import in_worker_process
from spark_jobs.pipeline.sql_names import with_map_subscripts

_SECONDS_BETWEEN_CHECKS = 0.2
_QUOTED_OR_FRACTION = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.])(\d+\.\d*|\.\d+)(?![\w.])""",
    re.DOTALL,
)

_cancelled_tags: set[str] = set()
_kernel_bytes = 0
_is_closing = threading.Event()


class Embedded(Engine):
    name = "embedded"
    stages_at_once = 2
    has_file_metadata = False

    def __init__(self, spark: SparkSession, cores: int) -> None:
        super().__init__(spark)
        self._cores = cores

    @property
    def cores(self) -> int:
        return self._cores

    @property
    def is_one_machine(self) -> bool:
        return True

    def require_delta_writer(self, reason: str) -> None:
        raise UserError(f"{reason}, which only Apache Spark can write. Add --engine spark.")

    def file_url(self, path: str) -> str:
        return f"file://{quote(path)}"

    def table_url(self, path: str) -> str:
        """Sail's Delta reader fails on any path that needs escaping, so it gets a link."""
        if quote(path) == path:
            return self.file_url(path)
        link = Path(self._links.name, uuid.uuid4().hex)
        link.symlink_to(path)
        return self.file_url(str(link))

    @cached_property
    def _links(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="spark-ngrams-")

    def as_spark_reads(self, sql: str, schema: StructType) -> str:
        """Beside a decimal literal, Sail rounds a double to 15 places, and fails on a large one.

        It also takes no dot before a map's key.
        """
        return _QUOTED_OR_FRACTION.sub(
            lambda token: f" CAST('{token[1]}' AS DOUBLE)" if token[1] else token[0],
            with_map_subscripts(sql, schema),
        )

    def task_numbers(self, tasks: int) -> DataFrame:
        return self.spark.range(0, tasks, 1, min(tasks, self.cores))

    def zip_with_index(
        self, rows: DataFrame, order: Sequence[Column | str], name: str
    ) -> DataFrame:
        # A sum, because `row_number` has only 32 bits.
        so_far = (
            Window.partitionBy(F.lit(0)).orderBy(*order).rowsBetween(Window.unboundedPreceding, 0)
        )
        return rows.withColumn(name, F.sum(F.lit(1).cast("long")).over(so_far) - 1)

    def interruptible(self, task: Task) -> Task:
        check = partial(_check_running, frozenset(self.spark.getTags()))

        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in task(batches):
                check()
                _count_bytes(batch)
                yield batch

        return run

    def in_own_process(self, task: Task) -> Task:
        check = partial(_check_running, frozenset(self.spark.getTags()))
        return partial(in_worker_process, task, check)

    def with_memory_returned(self, task: Task) -> Task:
        """Tasks share this process, and those that are running use what another has freed."""
        return task

    def collect(self, frames: Sequence[DataFrame]) -> list[Row]:
        """One frame at a time, or their tasks would all hold their memory at once."""
        tags, rows = frozenset(self.spark.getTags()), []
        for frame in frames:
            result: Future[list[Row]] = in_background(frame.collect)
            while not wait([result], _SECONDS_BETWEEN_CHECKS).done:
                _check_running(tags)
            rows += result.result()
        return rows

    def start_workers(self) -> None:
        """numba takes a moment to set itself up, at the first call of any kernel."""
        from spark_jobs.text.interning import hash_strings

        hash_strings(pa.array(["any text"]))

    @contextmanager
    def reporting(self) -> Iterator[Callable[[], str]]:
        """Sail announces no tasks, but its kernels run in this process."""
        before = _kernel_bytes
        yield lambda: f"{(_kernel_bytes - before) / 1e6:,.0f} MB processed"

    def add_tag(self, tag: str) -> None:
        # PySpark builds a user's UDF for the session that is active in the calling thread.
        session: Any = self.spark
        type(session)._active_session.session = session
        super().add_tag(tag)

    def cancel(self, tag: str) -> None:
        _cancelled_tags.add(tag)

    def cancel_all(self) -> None:
        _is_closing.set()


def _count_bytes(batch: pa.RecordBatch) -> None:
    global _kernel_bytes
    _kernel_bytes += batch.nbytes


def _check_running(tags: frozenset[str]) -> None:
    if _is_closing.is_set() or not tags.isdisjoint(_cancelled_tags):
        raise RunError("The run was stopped.")
