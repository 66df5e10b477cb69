"""An output folder, read without a JVM."""

import re
from collections.abc import Iterator
from pathlib import Path

from deltalake import DeltaTable

from spark_jobs.pipeline.records import Commit, Record, foreign_table, latest_record

_WRITER_FILE = re.compile(r"\.?part-\d+-[0-9a-f-]{36}[.-]c\d+.*\.parquet(\.crc)?|_delta_log")


def local_record(table: Path) -> Record | None:
    """The record of the table in a local directory, or None if nothing was committed there."""
    if not table.exists():
        return None
    if any(table.glob("_delta_log/*.json")):
        return latest_record(commits(DeltaTable(table, without_files=True)), str(table))
    # A first write that was killed leaves an empty log, and perhaps some data files.
    leftovers = [entry.name for entry in table.iterdir()] if table.is_dir() else [table.name]
    if leftovers and not ("_delta_log" in leftovers and all(map(_WRITER_FILE.match, leftovers))):
        raise foreign_table(str(table))
    return None


def commits(table: DeltaTable) -> Iterator[Commit]:
    """A table's history, newest first."""
    for entry in table.history():
        yield Commit(
            version=entry["version"],
            timestamp=entry["timestamp"] / 1000,
            operation=entry.get("operation", ""),
            metadata=entry.get("userMetadata"),
            metrics=entry.get("operationMetrics") or {},
        )
