"""spark-ngrams: what repeats in a text corpus of any size."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spark_jobs.errors import UserError

if TYPE_CHECKING:
    from spark_jobs.api import Results, run

__all__ = ["Results", "UserError", "run"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that workers and the commands without a JVM do not load it all.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("spark_jobs.api"), name)
