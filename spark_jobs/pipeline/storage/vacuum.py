"""Deleting those of a Delta table's files that no version needs, and nobody else's."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow.parquet as pq
from deltalake import DeltaTable
from pyarrow import fs

from spark_jobs.pipeline.storage.delta_log import WRITER_FILE, data_files, log_entries
from spark_jobs.pipeline.storage.hadoop import DriverFiles

# A commit, a checkpoint or a checksum, with its version.
_LOG_FILE = re.compile(r"\.?(\d{20})\..*")
_COMMIT = re.compile(r"(\d{20})\.json")
# One in several parts may be incomplete.
_CHECKPOINT = re.compile(r"(\d{20})\.checkpoint(\.[0-9a-f-]{36})?\.(parquet|json)")
_DRAFTS = f"_delta_log/.{'[0-9a-f]' * 32}.draft"
_KEPT_SECONDS = 7 * 86400
_KEPT_VERSIONS = 40


def expire_versions(table: Path, in_use: Sequence[str], *, is_input: bool) -> None:
    """Delete what only older versions need than the last week's, or than the last forty.

    Rows of the input cannot be built again, so those that were taken out stay the whole week.
    """
    entries, needed, last = log_entries(table), {Path(file).name for file in in_use}, -1
    for place, entry in enumerate(entries):
        is_recent = entry.stat().st_mtime > time.time() - _KEPT_SECONDS
        if is_recent and len(entries) - place < _KEPT_VERSIONS:
            break
        removed = list(_removals(entry))
        if is_recent and is_input and any(each.get("dataChange", True) for each in removed):
            break
        for name in {unquote(each["path"]) for each in removed} - needed:
            if WRITER_FILE.fullmatch(name):
                (table / name).unlink(missing_ok=True)
                (table / f".{name}.crc").unlink(missing_ok=True)
        last = int(entry.stem)
    if last > 0:
        files = fs.LocalFileSystem()
        version = checkpoint_before(files, str(table), time.time(), last)
        if version and version > int(entries[0].stem):
            delete_log_before(files, str(table), version)


def delete_unused_files(table: Path, before: float) -> None:
    """Those that were removed from the table, or written and never committed, before a time."""
    in_use = {Path(file).name for file in data_files(DeltaTable(table))}
    removed = {
        Path(unquote(action["path"])).name: (action.get("deletionTimestamp") or 0) / 1000
        for entry in log_entries(table)
        for action in _removals(entry)
    }
    for file in list(table.rglob("*.parquet*")):
        name = file.name.removeprefix(".").removesuffix(".crc")
        is_unused = WRITER_FILE.fullmatch(name) and name not in in_use
        is_ours = name in removed or file.parent in (table, table / "_change_data")
        if is_unused and is_ours and removed.get(name, file.stat().st_mtime) <= before:
            file.unlink()
    for draft in table.glob(_DRAFTS):  # Of commits that were killed.
        if draft.stat().st_mtime <= before:
            draft.unlink()


def write_checkpoint(table: Path) -> None:
    """Without the removed files, whose statistics hold ids."""
    delta, log = DeltaTable(table), table / "_delta_log"
    delta.create_checkpoint()
    checkpoint = log / f"{delta.version():020}.checkpoint.parquet"
    actions = pq.ParquetFile(checkpoint).read()
    actions = actions.filter(actions["remove"].is_null())
    pq.write_table(actions, draft := log / "_checkpoint.draft")
    # Readers compare the checkpoint with these two, and find it without them.
    for summary in (log / "_last_checkpoint", log / "._last_checkpoint.crc"):
        summary.unlink(missing_ok=True)
    (log / f".{checkpoint.name}.crc").unlink(missing_ok=True)
    draft.replace(checkpoint)


def checkpoint_before(files: DriverFiles, table: str, before: float, newest: int) -> int | None:
    """The last checkpoint, up to version `newest`, that can serve every version since a time."""
    listed = files.get_file_info(fs.FileSelector(f"{table}/_delta_log"))
    for each in listed:
        if (commit := _COMMIT.fullmatch(each.base_name)) and each.mtime_ns > before * 1e9:
            newest = min(newest, int(commit[1]) - 1)
    return max((version for version in _checkpoints(listed) if version <= newest), default=None)


def _checkpoints(listed: list[fs.FileInfo]) -> list[int]:
    return [int(found[1]) for each in listed if (found := _CHECKPOINT.fullmatch(each.base_name))]


def delete_log_before(files: DriverFiles, table: str, version: int) -> bool:
    """Deletes nothing unless that version has a checkpoint. The oldest entries go first."""
    listed = files.get_file_info(fs.FileSelector(f"{table}/_delta_log"))
    if version not in _checkpoints(listed):
        return False
    for each in sorted(listed, key=lambda each: each.base_name.lstrip(".")):
        if (entry := _LOG_FILE.fullmatch(each.base_name)) and int(entry[1]) < version:
            files.delete_file(each.path)
    return True


def _removals(entry: Path) -> Iterator[dict[str, Any]]:
    with entry.open(encoding="utf-8") as lines:
        actions = (json.loads(line) for line in lines if '"remove"' in line)
        yield from filter(None, (action.get("remove") for action in actions))
