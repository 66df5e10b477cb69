"""A local Delta table's log, read without an engine."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from deltalake import DeltaTable

from spark_jobs.pipeline.storage.manifest import (
    Commit,
    Manifest,
    foreign_table,
    latest_manifest,
)

WRITER_FILE = re.compile(r"\.?(part|cdc)-\d+-[0-9a-f-]{36}[.-]c\d+[^/]*\.parquet(\.crc)?")
"""The name that a Delta writer gives a data file."""


def local_manifest(table: Path) -> Manifest | None:
    """The manifest of the table in a local directory, or None if nothing was committed there."""
    if not table.exists():
        return None
    if log_entries(table):
        return latest_manifest(local_commits(table), str(table))
    # A first write that was killed leaves an empty log, and perhaps some data files.
    leftovers = [entry.name for entry in table.iterdir()] if table.is_dir() else [table.name]
    others = [name for name in leftovers if not WRITER_FILE.fullmatch(name)]
    if leftovers and (others != ["_delta_log"] or any(table.glob("_delta_log/[0-9]*"))):
        raise foreign_table(str(table))
    return None


def log_entries(table: Path) -> list[Path]:
    """The files of its commits, oldest first."""
    return sorted(table.glob(f"_delta_log/{'[0-9]' * 20}.json"), key=str)


def local_commits(table: Path) -> Iterator[Commit]:
    """Newest first. `DeltaTable.history` finds nothing in a path with `#` or `?` in it."""
    for entry in reversed(log_entries(table)):
        with entry.open(encoding="utf-8") as lines:
            actions = [json.loads(line) for line in lines if line.strip()]
        info: dict[str, Any] = next(filter(None, (each.get("commitInfo") for each in actions)), {})
        files = filter(None, (each.get("add") or each.get("remove") for each in actions))
        yield Commit(
            version=int(entry.stem),
            timestamp=info.get("timestamp", 0) / 1000,
            operation=info.get("operation", ""),
            metadata=info.get("userMetadata"),
            metrics=info.get("operationMetrics") or {},
            changes_data=any(file.get("dataChange", True) for file in files),
        )


def data_files(table: DeltaTable) -> list[str]:
    """The paths of a local table's Parquet files. `file_uris` escapes them only in part."""
    folder = unquote(table.table_uri.removeprefix("file://")).rstrip("/")
    names = table.get_add_actions().column("path").to_pylist()
    return sorted(f"{folder}/{unquote(name)}" for name in names)
