"""What a file's name says about its format."""

from posixpath import splitext
from typing import Literal, NamedTuple

from spark_jobs.sources.markup import BINARY_EXTRACTORS, TEXT_EXTRACTORS

Kind = Literal["parquet", "arrow", "delta", "json", "delimited", "plain", "markup"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "delimited"),
    **dict.fromkeys([".txt", ".text"], "plain"),
    **dict.fromkeys([*TEXT_EXTRACTORS, *BINARY_EXTRACTORS], "markup"),
}
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zstd")


class Format(NamedTuple):
    kind: Kind
    suffix: str = ""
    compression: str = ""


def format_of(path: str, other_files: str = "skip", *, named: bool = False) -> Format | None:
    """A file that the user `named` is plain text if it has no extension."""
    stem, suffix = splitext(path.lower())
    compression = ""
    if suffix in COMPRESSIONS:
        compression, suffix = suffix, splitext(stem)[1]
    if suffix not in _KINDS:
        if other_files == "skip" and (suffix or not named):
            return None
        suffix = ".txt" if other_files == "skip" else f".{other_files}"
    if _KINDS[suffix] == "parquet":
        compression = ""  # In a name such as `part.parquet.gz` it is the codec inside.
    return Format(_KINDS[suffix], suffix, compression)


def unsupported(address: str) -> str:
    return (
        f"{address} is in no format that spark-ngrams reads ({', '.join(sorted(_KINDS))}). "
        "If it is plain text, give --other-files txt."
    )
