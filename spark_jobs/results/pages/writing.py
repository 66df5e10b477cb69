"""From a template to a file that opens offline."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from spark_jobs.errors import UserError
from spark_jobs.folders import save_whole
from spark_jobs.results.pages.differences import differences
from spark_jobs.results.pages.provenance import with_digest


def write_page(path: str | Path, template: str, /, **context: Any) -> None:
    """Writes the whole page or nothing. Every value of `context` is shown as text."""
    page = _environment().get_template(template).render(context)
    try:
        save_whole(with_digest(page.encode(errors="replace")), Path(path).expanduser().resolve())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another file.") from error


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("spark_jobs.results.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "differences": differences,
        "clipped": _clipped,
    }
    return environment


def _clipped(value: object, most: int = 300) -> str:
    """A word, an id or a setting can be of any length."""
    text = str(value)
    return text if len(text) <= most else f"{text[: most - most // 3]} … {text[-(most // 3) :]}"
