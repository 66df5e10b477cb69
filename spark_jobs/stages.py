"""The pipeline: every stage of the product, in the order in which a corpus meets them."""

from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.sources.stage import read_documents

DEFAULT_RESULTS = ("documents",)
RESULTS = {"documents": ["documents"]}


def standard_stages(settings: Settings) -> list[Stage]:
    return [read_documents]
