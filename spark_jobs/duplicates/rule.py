"""The rule of duplicates, for a feature that applies it to some documents, or to lines."""

from spark_jobs.duplicates.finding import find_duplicates
from spark_jobs.duplicates.keep_order import by_keep_rule
from spark_jobs.duplicates.minhash import digests
from spark_jobs.duplicates.signatures import MINHASHES
from spark_jobs.duplicates.tables import DUPLICATES
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.tables import Table

__all__ = ["MINHASHES", "digests", "find_duplicates_among"]


def find_duplicates_among(minhashes: Table, duplicates: Table, settings: Settings) -> Stage:
    """The stage that writes `duplicates` for the documents in a subset of `MINHASHES`."""
    finding = by_keep_rule(find_duplicates, settings)
    return finding.rewired({MINHASHES: minhashes, DUPLICATES: duplicates})
