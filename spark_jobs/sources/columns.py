"""Which of the input's columns hold the text, the id, the collection and the language."""

from collections.abc import Mapping
from typing import NamedTuple

from spark_jobs.errors import UserError
from spark_jobs.sources.options import SourceOptions
from spark_jobs.text.languages import is_language_code

FieldPath = tuple[str, ...]
Fields = Mapping[FieldPath, str]
"""Every column and nested field, with Spark's name for its type; `void` if only nulls were seen."""

_MOST_COLUMNS_LISTED = 40


class Columns(NamedTuple):
    """Named as the columns of `documents` that they fill."""

    text: FieldPath
    doc_id: FieldPath | None
    collection: FieldPath | None
    language: FieldPath | None


class WrongColumns(UserError):
    """A mistake in the call, which no quarantine should hide."""


def folded(name: str) -> str:
    return name.strip().casefold()


def find_field(fields: Fields, name: str | None) -> FieldPath | None:
    """The field of that name, or else of that name in another letter case."""
    if name is None:
        return None
    name = name.replace("`", "")
    alike = [path for path in fields if folded(".".join(path)) == folded(name)]
    return min(alike, key=lambda path: (".".join(path) != name, len(path)), default=None)


def language_column(options: SourceOptions) -> str | None:
    return None if not options.language or is_language_code(options.language) else options.language


def choose_columns(fields: Fields, options: SourceOptions, place: str) -> Columns:
    def mistake(problem: str, flag: str) -> WrongColumns:
        found = [f"{'.'.join(path)} ({kind})" for path, kind in fields.items() if kind != "struct"]
        listed = ", ".join(found[:_MOST_COLUMNS_LISTED]) or "none"
        return WrongColumns(
            f"{place} {problem}. Its columns: {listed}. "
            f"Name one with {flag}, or leave the file out with --exclude."
        )

    doc_id = find_field(fields, options.id_column or "id")
    if options.id_column and not doc_id:
        raise mistake(f"has no column {options.id_column}", "--id-column")
    collection = find_field(fields, options.collection)
    language = find_field(fields, language_column(options))

    text = find_field(fields, options.text_column or "text")
    if not text and not options.text_column:
        strings = {path for path, kind in fields.items() if kind == "string"}
        if len(candidates := strings - {doc_id, collection, language}) == 1:
            (text,) = candidates
    if not text:
        raise mistake(f"has no column {options.text_column or 'text'}", "--text-column")
    if fields[text] not in ("string", "void"):
        problem = f"holds {fields[text]}, not text, in the column {'.'.join(text)}"
        raise mistake(problem, "--text-column")
    return Columns(text, doc_id, collection, language)
