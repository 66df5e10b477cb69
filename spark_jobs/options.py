"""The base of every group of options, and the value types that several groups share."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

_SIZE_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}


class Options(BaseModel):
    """A few options that belong together.

    A stage names the groups that it uses as parameters. Each field becomes a flag of `run`,
    a key of the TOML file and a keyword of `spark_jobs.run`, and enters the stage's fingerprint.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)

    may_differ_between_batches: ClassVar[bool] = False
    rewires_stages: ClassVar[bool] = False
    """Whether the options also decide which tables other stages read."""


def _parse_size(size: Any) -> Any:
    if not isinstance(size, str):
        return size
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmg]?)i?b?", size.strip().lower())):
        raise ValueError("give a size such as 64m or 2g")
    return int(float(parts[1]) * _SIZE_UNITS[parts[2]])


def text_of(file: Path, advice: str) -> str:
    """A file that an option names."""
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"{error.strerror}; {advice}") from error
    except UnicodeDecodeError as error:
        raise ValueError("the file is not UTF-8; save it as UTF-8") from error


def _as_place(place: object) -> object:
    if not isinstance(place, str | Path):
        return place
    path = Path(str(place).removeprefix("file://").removeprefix("file:")).expanduser()
    return str(path.resolve()) if place and path.exists() else str(place)


def _read_word_list(source: Any) -> Any:
    if source == "none":
        return frozenset()
    if source == "builtin" or not isinstance(source, str | Path):
        return source
    lines = text_of(Path(source), "give 'builtin', 'none' or a file of words").splitlines()
    return {line.strip() for line in lines if line.strip() and not line.startswith("#")}


Size = Annotated[int, BeforeValidator(_parse_size)]

# A local path is made absolute, so that a later run finds it from anywhere.
Place = Annotated[str | None, BeforeValidator(_as_place)]

# A file is read at once, so that a fingerprint covers its words and not its name.
WordList = Annotated[
    Literal["builtin", "none"] | frozenset[str],
    BeforeValidator(_read_word_list),
    PlainSerializer(lambda words: words if isinstance(words, str) else sorted(words)),
]


class MemoryOptions(Options):
    """No result depends on these, so they are in no fingerprint."""

    task_memory: Size = Field(
        "512m",  # type: ignore[assignment]
        ge=2**16,
        le=2**33,
        description="what one kernel may hold; ranges, segments and the dictionary's head "
        "are sized from it",
    )
