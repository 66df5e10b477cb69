"""The same work through the console script, spark-submit and the Python API."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Cost, Row
from benchmarks.measure import Run
from benchmarks.suites.model import MODEL
from benchmarks.suites.scale import Options, chains, flags, keep_only_word_ids
from benchmarks.suites.workers import workers_fit
from spark_jobs.stages import RESULTS

# `checks` needs an index of other documents.
EVERY_RESULT = ",".join(name for name in RESULTS if name != "checks")
_CALL = "import spark_jobs, sys; spark_jobs.run(*sys.argv[1:], **{options!r})"


def suite(bench: Bench) -> Iterator[Row]:
    yield from each_result(bench)
    small = bench.named_input("small")
    model = str(bench.job(*MODEL, "--language", "en", source=small).output)
    every: Options = {"build": EVERY_RESULT, "language": "en", "model": model}
    console, submitted = (bench.job(*flags(every), source=small, submit=how) for how in (None, ()))
    yield Cost("Every result on 1 MB by spark-submit: spark-ngrams", submitted, console)
    yield Cost(
        "Every result on 1 MB by the API: spark-submit", _api(bench, small, every), submitted
    )


def each_result(bench: Bench) -> Iterator[Row]:
    """Each interface goes on from word ids that it stored itself."""

    def three_ways(options: Options, starts: tuple[Run | None, ...]) -> tuple[Run, Run, Run]:
        return (
            bench.job(*flags(options), after=starts[0], in_place=True),
            bench.job(*flags(options), after=starts[1], in_place=True, submit=()),
            _api(bench, bench.input(), options | {"engine": "embedded"}, starts[2]),
        )

    encoded = three_ways({"build": "encoded"}, (None, None, None))
    yield from _compared("encoded", *encoded)
    for chain in chains(bench.job(*MODEL).output):
        for options in chain:
            yield from _compared(str(options["build"]), *three_ways(options, encoded))
        keep_only_word_ids(encoded)


def _compared(result: str, console: Run, submitted: Run, api: Run) -> Iterator[Row]:
    yield Cost(f"{result} by spark-submit: spark-ngrams", submitted, console)
    yield Cost(f"{result} by the API on the embedded engine: spark-ngrams", api, console)
    yield workers_fit(result, submitted)


def _api(bench: Bench, source: Path, options: Options, after: Run | None = None) -> Run:
    call = [sys.executable, "-c", _CALL.format(options=options), str(source)]
    name = " ".join(["API", source.name, *flags(options)])
    return bench.run(name, lambda output: [*call, str(output)], after, in_place=True)
