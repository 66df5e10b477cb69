"""What the summary says about how the input was read."""

from collections.abc import Iterator, Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.sources.filesystems import SparkFiles
from spark_jobs.sources.listing import Listing
from spark_jobs.terminal import abridged, and_more

_MOST_NAMED = 20


def notes_on_listing(listing: Listing) -> Iterator[str]:
    for origin, files in listing.systems.items():
        if isinstance(files, SparkFiles):
            yield f"Spark listed the files on {origin}, and hides those whose names start with _."
    if listing.unsupported:
        yield (
            f"Not read, as the format is not supported: {abridged(listing.unsupported)}. "
            "--other-files txt reads such files as plain text."
        )
    if listing.stale:
        yield f"Not read, as no part of the saved data set beside them: {abridged(listing.stale)}."
    if listing.broken:
        yield f"Not read, as a broken symbolic link or no regular file: {abridged(listing.broken)}."


def notes_on_text(
    inferred: Mapping[str, list[str]], without_text: int, first: str | None
) -> Iterator[str]:
    for note, places in inferred.items():
        yield _placed(note, places[0], None, len(places))
    if without_text:
        yield (
            f"Records without text: {without_text:,}, first in {first}. Each is a document "
            "without words. If their text is in another column, see --text-column."
        )


def notes_from_readers(parsed: DataFrame, roles: Mapping[str, int]) -> Iterator[str]:
    if count := roles.get("note"):
        alike = (
            parsed.where(F.col("role") == "note")
            .groupBy("message")
            .agg(F.min(F.struct("source", "row")).alias("first"), F.count("*").alias("places"))
        )
        for note, first, places in (
            alike.orderBy(F.desc("places"), "message").limit(_MOST_NAMED).collect()
        ):
            yield _placed(note, first.source, first.row, places)
            count -= places
        if count:
            yield f"There are {count:,} more such notes."
    if count := roles.get("rejected"):
        yield f"Unreadable records or files: {count:,}. The table rejected lists them."


def place_of(source: str | None, row: int | None) -> str:
    return f"{source}, row {row}" if row else str(source)


def _placed(note: str, source: str | None, row: int | None, places: int) -> str:
    return f"{place_of(source, row)}{and_more(places - 1)}: {note}" if source else note
