"""The largest Python worker of each result on Apache Spark, at ten times the input."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Check, Row
from benchmarks.measure import Run
from benchmarks.suites.model import MODEL
from benchmarks.suites.scale import chains, flags, keep_only_word_ids

WORKER_LIMIT_BYTES = 10**9  # What Databricks serverless gives a function.


def suite(bench: Bench) -> Iterator[Row]:
    source = bench.input("tenfold")
    encoded = bench.job("--build", "encoded", source=source, submit=())
    yield workers_fit("encoded, ten times the input,", encoded)
    for chain in chains(bench.job(*MODEL).output):
        for options in chain:
            run = bench.job(*flags(options), source=source, after=encoded, in_place=True, submit=())
            yield workers_fit(f"{options['build']}, ten times the input,", run)
        keep_only_word_ids([encoded])


def workers_fit(label: str, submitted: Run) -> Check:
    return Check(
        f"{label} by spark-submit, in 1 GB for each Python worker",
        not submitted.failure and submitted.python_bytes < WORKER_LIMIT_BYTES,
        f"{submitted.python_bytes / 1e6:.0f} MB",
    )
