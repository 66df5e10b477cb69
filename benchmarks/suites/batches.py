"""What adding a twentieth of the corpus costs, against building the rest from nothing.

Start-up is what the same stages take on one document: the JVM, planning and the commits.
"""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness import Bench, Cost, Row
from benchmarks.measure import Run

GROWING = {
    "Counts for each batch": "batch_counts",
    "Duplicates": "duplicates",
    "The index's shingles and term counts": "shingles",
}


def suite(bench: Bench) -> Iterator[Row]:
    for label, table in GROWING.items():
        yield adding(bench, label, table)
    added = _batch(bench, "batch_counts", "last-5", _batch(bench, "batch_counts", "first-95"))
    yield Cost(
        "Folding into ngrams: counting", _batch(bench, "ngrams", "last-5", added), bench.counting()
    )
    added = _batch(bench, "shingles", "last-5", _batch(bench, "shingles", "first-95"))
    whole = bench.job("--build", "index")
    yield Cost(
        "Renewing the rest of the index: building it",
        _batch(bench, "index", "last-5", added),
        whole,
    )


def adding(bench: Bench, label: str, tables: str) -> Cost:
    start_up, rest = _batch(bench, tables, "one"), _batch(bench, tables, "first-95")
    added = _batch(bench, tables, "last-5", rest)
    net = [replace(run, seconds=run.seconds - start_up.seconds) for run in (added, rest)]
    return Cost(f"{label}, adding 5%: building, net of start-up", net[0], net[1], 0.25)


def _batch(bench: Bench, tables: str, form: str, after: Run | None = None) -> Run:
    options = "--build", tables, "--n", "1-5", "--batch", form
    return bench.job(*options, source=bench.input(form), after=after)
