"""`spark-ngrams compact`."""

import os
from argparse import ArgumentParser
from functools import cache

from spark_jobs.launch import session
from spark_jobs.pipeline.maintenance import compact
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.store import open_store
from spark_jobs.stages import standard_stages

_A_WEEK = 168


def main(arguments: list[str]) -> None:
    parser = ArgumentParser(
        prog="spark-ngrams compact",
        description="Merge the small files of many batches, and delete those of old versions.",
    )
    parser.add_argument("folder", nargs="?", metavar="DIR")
    parser.add_argument("--output-schema", metavar="CATALOG.SCHEMA")
    parser.add_argument(
        "--retain-hours",
        type=int,
        default=_A_WEEK,
        help="keep the files of versions this recent, for readers and runs that are under way "
        f"(default: {_A_WEEK})",
    )
    flags = parser.parse_args(arguments)
    if flags.retain_hours < 0:
        parser.error("--retain-hours cannot be negative")
    is_local = "SPARK_REMOTE" not in os.environ
    store = open_store(flags.folder, flags.output_schema, cache(session), shares_files=is_local)
    stages = standard_stages(Settings({}), is_batched=True)
    known = [table for stage in stages for table in stage.writes]
    for line in compact(store, known, flags.retain_hours):
        print(line, flush=True)
