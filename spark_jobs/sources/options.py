"""The options that say which documents the input holds."""

import codecs
from typing import Any, Literal

from pydantic import Field, field_validator

from spark_jobs.pipeline.options import Options


class SourceOptions(Options):
    may_differ_between_batches = True

    text_column: str | None = Field(
        None,
        description="the column or nested field (meta.body) with the text "
        "(default: text, or the only string column)",
    )
    id_column: str | None = Field(
        None, description="the column with a unique id (default: id, or the file and row number)"
    )
    where: str | None = Field(None, description="read only the rows that meet this SQL condition")
    exclude: list[str] = Field([], description="leave out the files and folders that match a glob")
    collection: str | None = Field(
        None, description="a label, or a column that holds one (default: the input's name)"
    )
    language: str | None = Field(
        None, description="a language code such as en, or a column that holds one"
    )
    document: Literal["file", "line", "paragraph"] = Field(
        "file", description="what one document is in a plain text file"
    )
    encoding: str = Field(
        "utf-8", description="the codec of text files, or auto; a byte-order mark wins"
    )
    bad_records: Literal["fail", "quarantine"] = Field(
        "fail", description="quarantine writes unreadable records and files to the table rejected"
    )
    other_files: Literal["skip", "txt", "jsonl", "csv", "tsv", "html", "xml", "parquet"] = Field(
        "skip", description="the format of files whose extension names none"
    )
    no_quoting: bool = Field(
        False, description="quotation marks in CSV and TSV files are ordinary characters"
    )

    @field_validator("exclude", mode="before")
    @classmethod
    def _one_glob_is_a_list(cls, globs: Any) -> Any:
        return [globs] if isinstance(globs, str) else globs

    @field_validator("encoding")
    @classmethod
    def _known_codec(cls, name: str) -> str:
        if name.lower() == "auto":
            return "auto"
        try:
            "a".encode(name)
        except (LookupError, UnicodeError):
            raise ValueError("give a codec such as cp1252 or shift_jis, or auto") from None
        return codecs.lookup(name).name.removesuffix("-sig")
