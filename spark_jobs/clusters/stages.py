"""The stages behind document clusters."""

from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage

RESULTS: dict[str, list[str]] = {}


def stages(settings: Settings) -> list[Stage]:
    return []
