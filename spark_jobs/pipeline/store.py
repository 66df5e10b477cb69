"""Reading and committing Delta tables, wherever they live."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriterV2, SparkSession
from pyspark.sql import functions as F

from spark_jobs.errors import RunError
from spark_jobs.pipeline.on_disk import table_properties, with_plain_strings
from spark_jobs.pipeline.records import (
    Commit,
    Record,
    foreign_table,
    latest_record,
)
from spark_jobs.pipeline.tables import Table

SessionOnDemand = Callable[[], SparkSession]
"""Starts Spark on the first call, so that a run with nothing to do never does."""

SCRATCH = "_scratch"


class Store(ABC):
    """Where a run's tables live."""

    has_lock = False
    """Whether other runs are kept out. If not, Delta checks each commit, in two more jobs."""

    def __init__(self, place: str, session: SessionOnDemand) -> None:
        self.place = place
        self.session = session
        self._versions_seen: dict[str, int] = {}

    @abstractmethod
    def identifier(self, name: str) -> str:
        """The table's name in SQL."""

    @abstractmethod
    def scratch_name(self, label: str) -> str: ...

    @abstractmethod
    def drop(self, name: str) -> None: ...

    @abstractmethod
    def _exists(self, name: str) -> bool: ...

    @contextmanager
    def opened_for_writing(self) -> Iterator[None]:
        yield

    def listed_names(self) -> list[str]:
        """The tables here, where they can be listed."""
        return []

    def record(self, name: str) -> Record | None:
        """What made a table's present rows; None if there is no such table."""
        record = self._stored_record(name)
        self._versions_seen[name] = record.version if record else -1
        return record

    def _stored_record(self, name: str) -> Record | None:
        if not self._exists(name):
            return None
        try:
            history = self.session().sql(f"DESCRIBE HISTORY {self.identifier(name)}").collect()
        except AnalysisException as not_delta:
            raise foreign_table(self.identifier(name)) from not_delta
        commits = (
            Commit(
                entry.version,
                entry.timestamp.timestamp(),
                entry.operation,
                entry.userMetadata,
                entry.operationMetrics or {},
            )
            for entry in history
        )
        return latest_record(commits, self.identifier(name))

    def read(self, name: str, version: int) -> DataFrame:
        """One version of a table, so that another run's later commit cannot mix in."""
        return self.session().read.option("versionAsOf", version).table(self.identifier(name))

    def write(self, table: Table, rows: DataFrame, record: Record) -> Record:
        """Replace a table in one commit, and return the record as it was stored."""
        writer = self._writer(table, rows, record).using("delta")
        if table.name in self._versions_seen and not self.has_lock:
            writer = writer.options(**_only_onto(self._versions_seen[table.name]))
        for key, value in table_properties(table, dict(rows.dtypes)).items():
            writer = writer.tableProperty(key, value)
        writer.createOrReplace()
        return self._committed(table, record)

    def write_batches(
        self, table: Table, rows: DataFrame, record: Record, replaced: list[str], onto: int
    ) -> Record:
        """Add rows to version `onto` of a table and drop the `replaced` batches, in one commit."""
        guard = {} if self.has_lock else _only_onto(onto)
        writer = self._writer(table, rows, record).options(mergeSchema="true", **guard)
        if replaced:
            writer.overwrite(F.col("batch").isin(replaced))
        else:
            writer.append()
        if self.has_lock and (stored := self.record(table.name)) and stored.version == onto:
            # Delta leaves out a commit that changes no row, unless it names a transaction.
            self._writer(table, rows.limit(0), record).options(**_only_onto(onto)).append()
        return self._committed(table, record)

    def vacuum(self, name: str, retain_hours: int, mode: str = "FULL") -> None:
        """`LITE` reads the log instead of listing files, and misses those of killed writes."""
        # As a property, a short retention needs no change to the session's safety check.
        retention = f"'delta.deletedFileRetentionDuration' = 'interval {retain_hours} hours'"
        self.session().sql(f"ALTER TABLE {self.identifier(name)} SET TBLPROPERTIES ({retention})")
        self.session().sql(f"VACUUM {self.identifier(name)} {mode}")

    def _writer(self, table: Table, rows: DataFrame, record: Record) -> DataFrameWriterV2:
        options = {"userMetadata": record.to_json(), "compression": table.compression}
        return with_plain_strings(rows).writeTo(self.identifier(table.name)).options(**options)

    def _committed(self, table: Table, record: Record) -> Record:
        stored = self.record(table.name)
        if stored is None or stored.started != record.started:
            raise RunError(f"Another run changed {table.name}. Try again when it has finished.")
        return stored


def is_scratch(name: str) -> bool:
    return name.startswith(SCRATCH)


def _only_onto(version: int) -> dict[str, str]:
    """Writer options by which Delta skips the write if another run has built on that version."""
    return {"txnAppId": "spark-ngrams", "txnVersion": str(version + 1)}
