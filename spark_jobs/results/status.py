"""What an output holds, from its tables' manifests alone."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from spark_jobs.results.output import OutputFolder
from spark_jobs.sources import READER
from spark_jobs.terminal import flag
from spark_jobs.text.rules import older_rules_note


@dataclass(frozen=True)
class TableStatus:
    name: str
    rows: int
    is_current: bool
    engine: str
    seconds: float
    finished: str
    version: int
    settings: dict[str, Any]
    """Of the table's own stage."""

    inputs: list[str]


@dataclass(frozen=True)
class Status:
    path: str
    tables: list[TableStatus]
    """In the order in which they were built."""

    batches: list[str]
    batches_of_older_readers: list[str]
    notes: list[str]


def status_of(folder: OutputFolder) -> Status:
    manifests = sorted(folder.manifests.items(), key=lambda named: (named[1].finished, named[0]))
    tables = [
        TableStatus(
            name,
            manifest.rows,
            folder.has(name) and not _is_outdated(name, folder),
            manifest.engine or "spark",
            round(manifest.seconds, 3),
            datetime.fromtimestamp(manifest.finished, UTC).isoformat(timespec="seconds"),
            manifest.version,
            manifest.settings,
            [source for source in manifest.inputs if source in folder.manifests],
        )
        for name, manifest in manifests
    ]
    documents = folder.manifests.get("documents")
    current = [manifest for name, manifest in manifests if folder.has(name)]
    notes = dict.fromkeys(note for manifest in current for note in manifest.stats.get("notes", []))
    batches = list(documents.batches) if documents and documents.is_batched else []
    older = [
        batch
        for batch, stats in (documents.batch_stats if documents else {}).items()
        if stats.get("reader") != str(READER)
    ]
    if older:
        renewal = "To apply the fixes in today's readers, give their files again."
        notes[f"Batches that older readers read: {', '.join(older)}. {renewal}"] = None
    if note := older_rules_note({name: each for name, each in manifests if folder.has(name)}):
        notes[note] = None
    return Status(str(folder.path), tables, batches, older, list(notes))


def _is_outdated(name: str, folder: OutputFolder) -> bool:
    """Whether a table, or one before it, was made with other options than the output now has."""
    documents, manifest = folder.manifests.get("documents"), folder.manifests.get(name)
    if not (documents and manifest):
        return False
    earlier = (_is_outdated(source, folder) for source in manifest.inputs)
    return documents.outdates(manifest.stage, manifest) or any(earlier)


def as_flags(settings: dict[str, Any]) -> str:
    """Option values much as they are typed, without those that are unset."""
    return " ".join(
        f"{flag(name)} {_as_typed(value)}".rstrip()
        for name, value in settings.items()
        if value is not None and value is not False and value != []
    )


def _as_typed(value: Any) -> str:
    match value:
        case True:
            return ""
        case [int(shortest), int(longest)]:
            return f"{shortest}-{longest}" if shortest < longest else str(shortest)
        case list() if len(value) > 5:
            return f"({len(value):,} values)"
        case list():
            return " ".join(map(_as_typed, value))
        case {"file": str(file)}:
            return file
    return str(value)
