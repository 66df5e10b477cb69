"""Getting a Spark session that has Delta, wherever the program was started."""

from spark_jobs.launch.sessions import session

__all__ = ["session"]
