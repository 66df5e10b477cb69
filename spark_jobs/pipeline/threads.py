"""Stages run on threads of their own, which Spark ML has to be told about."""

from pyspark.sql import SparkSession


def make_active(spark: SparkSession) -> None:
    """Through Spark Connect a model talks to its thread's active session, and no other."""
    # There is no public way to activate a session that already exists.
    if activate := getattr(type(spark), "_set_default_and_active_session", None):
        activate(spark)
