"""What adding a twentieth of the corpus costs, against building the rest from nothing.

A run's start-up is what the same run takes on two documents: the JVM, planning and the commits.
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
    yield _adding_to_tenfold(bench)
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
    rest = _batch(bench, tables, "first-95")
    return _net_cost(bench, label, tables, _batch(bench, tables, "last-5", rest), rest)


def _adding_to_tenfold(bench: Bench) -> Cost:
    """Finding the corpus's own duplicates takes less time than starting Spark."""
    tenfold, twentieth = bench.input("tenfold"), "copy9-[0-3].parquet"
    build = "--build", "duplicates"
    rest = bench.job(*build, "--exclude", twentieth, source=tenfold)
    added = bench.job(*build, "--batch", "second", source=tenfold / twentieth, after=rest)
    return _net_cost(bench, "Duplicates at ten times the size", "duplicates", added, rest)


def _net_cost(bench: Bench, label: str, tables: str, added: Run, rest: Run) -> Cost:
    first_pair = _batch(bench, tables, "pair")
    second_pair = _batch(bench, tables, "pair", first_pair)
    label = f"{label}, adding 5%: building, net of start-up"
    return Cost(label, _net(added, second_pair), _net(rest, first_pair), 0.25)


def _net(run: Run, start_up: Run) -> Run:
    return replace(run, seconds=run.seconds - start_up.seconds)


def _batch(bench: Bench, tables: str, form: str, after: Run | None = None) -> Run:
    options = "--build", tables, "--n", "1-5", "--batch", "second" if after else "first"
    return bench.job(*options, source=bench.input(form), after=after)
