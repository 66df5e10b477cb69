"""Files that are one document each."""

from collections.abc import Iterator
from itertools import chain

from spark_jobs.sources.markup import BINARY_EXTRACTORS, TEXT_EXTRACTORS
from spark_jobs.sources.parsed import Row
from spark_jobs.sources.reader import Reader, as_one_record, take
from spark_jobs.sources.streams import decoded


def read(reader: Reader) -> Iterator[Row]:
    suffix = reader.file.format.suffix
    if reader.file.format.kind == "plain":
        yield from _plain(reader)
        return
    if suffix in BINARY_EXTRACTORS:
        text, layout = BINARY_EXTRACTORS[suffix](as_one_record(reader.unpacked()))
        if not text:
            yield reader.note(f"{reader.file.address} has no text. If it is a scan, it needs OCR.")
    else:
        text, layout = TEXT_EXTRACTORS[suffix](decoded(as_one_record(reader.chunks())))
    yield reader.document() | {"text": text, "layout": layout or None}


def _plain(reader: Reader) -> Iterator[Row]:
    chunks, largest = reader.chunks(), reader.reading.largest_whole
    if largest is None:
        yield reader.document() | {"text": decoded(as_one_record(chunks))}
    elif len(head := take(chunks, largest)) <= largest and reader.split.end is None:
        yield reader.document() | {"text": decoded(head)}
    else:
        # Only a Spark job cuts documents, and this module loads without Spark.
        from spark_jobs.sources.segments import stream_in_segments

        yield from stream_in_segments(reader, chain([head], chunks))
