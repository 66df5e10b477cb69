"""The options of the index, and of checking texts against it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from spark_jobs.errors import UserError
from spark_jobs.options import Options, Place
from spark_jobs.pipeline.settings import Settings
from spark_jobs.sources.options import SourceOptions
from spark_jobs.text.options import WordOptions

_MOST_TEMPLATE_CHARACTERS = 1_000_000


class IndexOptions(Options):
    # Three words match by chance in any large corpus, and five miss reworded text.
    index_shingle_size: int = Field(
        default=4, ge=2, le=100, description="words in a shingle of the search index"
    )


class Template(BaseModel, frozen=True, defer_build=True):
    """It is read at once, so that a fingerprint covers its text and a later run needs no file."""

    file: str
    text: str


def read_template(path: str | Path, reading: SourceOptions | None = None) -> Template:
    from spark_jobs.sources.reading import read_file

    texts, size = [], 0
    try:
        for document in read_file(path, reading or SourceOptions()):
            texts.append(document.text or "")
            if (size := size + len(texts[-1])) > _MOST_TEMPLATE_CHARACTERS:
                raise UserError(f"{path} has over {_MOST_TEMPLATE_CHARACTERS:,} characters.")
    except UserError as problem:
        hint = "" if reading else " A run reads a template as UTF-8, with default options."
        raise UserError(f"--ignore: {problem}{hint}") from None
    return Template(file=Path(path).name, text="\n\n".join(texts))


def _read_templates(given: Any) -> Any:
    listed = given if isinstance(given, list | tuple) else [given]
    return [read_template(each) if isinstance(each, str | Path) else each for each in listed]


class CheckOptions(Options):
    borrowed_coverage: float = Field(
        default=0.1,
        gt=0,
        le=1,
        description="the coverage from which a checked text counts as borrowed",
    )
    boilerplate_documents: int = Field(
        default=50,
        ge=1,
        le=1000,
        description="text that more indexed documents hold is boilerplate",
    )
    mirrors: int = Field(
        default=5,
        ge=0,
        le=1000,
        description="sources to list that only repeat what better ones cover",
    )
    exclude_self: bool = Field(
        default=False, description="a checked text that is itself indexed is not its own source"
    )
    ignore: Annotated[tuple[Template, ...], BeforeValidator(_read_templates)] = Field(
        default=(), description="a template, such as an assignment, whose wording does not count"
    )


class AgainstOptions(Options):
    against: Place = Field(
        default=None, description="for --build checks: the output folder that holds the index"
    )
    against_schema: str | None = Field(default=None, description="the same, for a catalog schema")


def settings_of(stored: Mapping[str, Any]) -> tuple[WordOptions, int]:
    """What an index takes a word to be, and its shingles' length."""
    settings = Settings(stored)
    return settings[WordOptions], settings[IndexOptions].index_shingle_size
