"""The stages behind the corpus without its duplicates."""

from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage

RESULTS: dict[str, list[str]] = {}


def stages(settings: Settings) -> list[Stage]:
    return []


def adapted(pipeline: list[Stage], settings: Settings) -> list[Stage]:
    """The pipeline as the keep rule and counting without duplicates change it."""
    return pipeline
