"""Which of the input's columns hold the text, the id, the collection and the language."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from spark_jobs.errors import UserError
from spark_jobs.sources.options import SourceOptions
from spark_jobs.terminal import abridged
from spark_jobs.text.languages import is_language_code

FIELD_GAP = "\n\n"
"""What joins the strings of a text that comes from several fields."""

ITEM = "[]"
"""The step of a path that leads to every item of a list."""

FieldPath = tuple[str, ...]
Fields = Mapping[FieldPath, str]
"""Every column and nested field, with Spark's name for its type; `void` if only nulls were seen."""

_MOST_COLUMNS_LISTED = 40
_STRING_TYPE = re.compile(r"(?:^|[<:,])(?:string|varchar|char|variant)\b(?!:)")
_NOTES: ContextVar[dict[str, list[str]] | None] = ContextVar("notes", default=None)


class Columns(NamedTuple):
    """Named as the columns of `documents` that they fill."""

    text: tuple[FieldPath, ...]
    doc_id: FieldPath | None
    collection: FieldPath | None
    language: FieldPath | None

    @property
    def labels(self) -> dict[str, FieldPath]:
        """Those other than the text that the input has."""
        return {name: path for name, path in self._asdict().items() if path and name != "text"}

    @property
    def paths(self) -> list[FieldPath]:
        return [*self.text, *self.labels.values()]


class WrongColumns(UserError):
    """A mistake in the call, which no quarantine should hide."""


def folded(name: str) -> str:
    return name.strip().casefold()


def spelled(path: FieldPath) -> str:
    """As the user types it: `messages[].content`."""
    return ".".join(path).replace(f".{ITEM}", ITEM)


def path_of(name: str) -> FieldPath:
    return tuple(name.replace(ITEM, f".{ITEM}").lstrip(".").split("."))


def is_in_list(path: FieldPath) -> bool:
    return ITEM in path[1:]


def find_field(
    fields: Fields, name: str | None, fold: Callable[[str], str] = folded
) -> FieldPath | None:
    """The field of that name outside lists, or else of that name in another letter case."""
    return _closest([path for path in fields if not is_in_list(path)], name, fold) if name else None


def find_text_field(fields: Fields, name: str) -> FieldPath | None:
    """As `find_field`, inside lists too. A list that was always empty may hold any field."""
    if path := _closest([*fields], name, folded):
        return path
    outer, item, rest = name.rpartition(ITEM)
    if item and (path := find_text_field(fields, outer)):
        is_empty = fields.get(path, "void") in ("void", "array", "array<void>")
        return (*path, *path_of(item + rest)) if is_empty else None
    return None


def _closest(paths: list[FieldPath], name: str, fold: Callable[[str], str]) -> FieldPath | None:
    name = name.replace("`", "")
    alike = [path for path in paths if fold(spelled(path)) == fold(name)]
    if not alike and name.startswith("."):
        return _closest(paths, name[1:], fold)  # `.text` is the outer `text` of a JSON file.
    return min(alike, key=lambda path: (spelled(path) != name, len(path)), default=None)


def language_column(options: SourceOptions) -> str | None:
    return None if not options.language or is_language_code(options.language) else options.language


def holds_strings(kind: str) -> bool:
    """At any depth of a type such as `array<struct<content:string>>`."""
    return _STRING_TYPE.search(kind) is not None


def choose_columns(fields: Fields, options: SourceOptions, place: str) -> Columns:
    """The text is `--text-column`, else `text`, else the only field that holds strings."""

    def mistake(problem: str, flag: str) -> WrongColumns:
        return WrongColumns(
            f"{place} {problem}. Its columns: {_listed(fields)}. "
            f"Name one with {flag}, or leave the file out with --exclude."
        )

    if not options.chooses_columns:
        return Columns((), None, None, None)
    doc_id = find_field(fields, options.id_column or "id")
    if options.id_column and not doc_id:
        raise mistake(f"has no column {options.id_column}", "--id-column")
    collection = find_field(fields, options.collection)
    language = find_field(fields, language_column(options))

    text: list[FieldPath] = []
    for name in wanted_columns(options):
        path = find_text_field(fields, name)
        if not path and not options.text_column:
            candidates = string_fields(fields, [doc_id, collection, language])
            if len(candidates) == 1 and fields[candidates[0]] == "string":
                (path,) = candidates
        if not path:
            raise mistake(f"has no column {name}", "--text-column")
        if fields.get(path, "void") not in ("string", "void"):
            problem = f"holds {fields[path]}, not text, in the column {spelled(path)}"
            raise mistake(problem, "--text-column")
        if any(path[: len(each)] == each[: len(path)] for each in text):
            raise WrongColumns(f"--text-column names {name} more than once. Name it once.")
        text.append(path)
    chosen = Columns(tuple(text), doc_id, collection, language)
    if (notes := _NOTES.get()) is not None and is_inferred(chosen, options):
        notes.setdefault(inference_note(chosen), []).append(place)
    return chosen


def wanted_columns(options: SourceOptions) -> list[str]:
    return options.text_column or ["text"]


def string_fields(fields: Fields, apart_from: Iterable[FieldPath | None]) -> list[FieldPath]:
    """The fields that hold strings, other than the given ones and what lies inside those."""
    taken = [*filter(None, apart_from)]
    return [
        path
        for path, kind in fields.items()
        if holds_strings(kind)
        and not is_in_list(path)
        and not any(path[: len(each)] == each for each in taken)
    ]


def is_inferred(chosen: Columns, options: SourceOptions) -> bool:
    """Whether the text's column was taken only because no other holds strings."""
    return not options.text_column and any(folded(spelled(path)) != "text" for path in chosen.text)


def inference_note(chosen: Columns) -> str:
    return f"The text is the column {spelled(chosen.text[0])}, as no other holds strings."


@contextmanager
def noting_inferred_columns() -> Iterator[dict[str, list[str]]]:
    """Collect this thread's `inference_note`s, each with the places that it holds for."""
    notes: dict[str, list[str]] = {}
    token = _NOTES.set(notes)
    try:
        yield notes
    finally:
        _NOTES.reset(token)


def _listed(fields: Fields) -> str:
    lists = {path[:-1] for path, kind in fields.items() if path[-1] == ITEM and kind != "string"}
    paths = [
        path
        for path, kind in fields.items()
        if kind != "struct" and (path not in lists or kind == "string")
    ]
    if len(paths) > _MOST_COLUMNS_LISTED:
        paths.sort(key=lambda path: not holds_strings(fields[path]))
    shown = [f"{spelled(path)[:80]} ({fields[path][:80]})" for path in paths]
    return abridged(shown, most=_MOST_COLUMNS_LISTED) or "none"
