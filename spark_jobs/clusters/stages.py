"""The stages behind document clusters."""

from spark_jobs.clusters.kmeans import find_clusters
from spark_jobs.clusters.topics import describe_clusters
from spark_jobs.clusters.vectors import build_vectors
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage

RESULTS: dict[str, list[str]] = {"clusters": ["clusters", "cluster_topics"]}


def stages(settings: Settings) -> list[Stage]:
    return [build_vectors, find_clusters, describe_clusters]
