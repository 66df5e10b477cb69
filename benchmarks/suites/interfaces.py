"""The same work through spark-submit, the console script and the Python API."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Cost, Row
from benchmarks.measure import Run
from benchmarks.suites.model import MODEL
from spark_jobs.stages import RESULTS

# `checks` needs an index of other documents.
EVERY_RESULT = ",".join(name for name in RESULTS if name != "checks")
_CALL = "import spark_jobs, sys; spark_jobs.run(*sys.argv[1:], **{options!r})"


def suite(bench: Bench) -> Iterator[Row]:
    small = bench.named_input("small")
    model = str(bench.job(*MODEL, "--language", "en", source=small).output)
    every = {"language": "en", "model": model}
    yield from _compared(bench, "Every result on 1 MB", small, EVERY_RESULT, **every)
    yield from _compared(bench, "1- to 5-grams", bench.input(), "ngrams", n="1-5")


def _compared(bench: Bench, label: str, source: Path, build: str, **options: str) -> Iterator[Row]:
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]

    def command(submit: tuple[()] | None) -> Run:
        return bench.job("--build", build, *flags, source=source, submit=submit)

    call = [sys.executable, "-c", _CALL.format(options=options), str(source)]
    api = bench.run(f"API {source.name} {build}", lambda output: [*call, str(output), build])
    yield Cost(f"{label} by the API: spark-submit", api, command(()))
    yield Cost(f"{label} by spark-ngrams: spark-submit", command(None), command(()))
