"""The commands that start no JVM, on all 1- to 5-grams, against DuckDB on the same table."""

import sys
from collections.abc import Iterator

from benchmarks.harness import ROOT, Bench, Check, Row, Speedup
from benchmarks.measure import Run

PROGRAM = [sys.executable, str(ROOT / "spark_jobs/ngrams.py")]
LIMIT_SECONDS = 2
LARGEST_PAGE_BYTES = 500_000
_FIRST = "ORDER BY count DESC, ngram LIMIT 20"

# Each look-up's arguments, and the end of the query that asks DuckDB the same.
LOOKUPS: dict[tuple[str, ...], str | None] = {
    ("status",): None,
    ("top",): _FIRST,
    ("top", "--n", "5"): f"WHERE n = 5 {_FIRST}",
    ("top", "--prefix", "of the"): f"WHERE starts_with(ngram || ' ', 'of the ') {_FIRST}",
    ("top", "--contains", "kernel"): f"WHERE contains(' ' || ngram || ' ', ' kernel ') {_FIRST}",
    ("top", "--contains", "zebra"): None,
    ("count", "one of the most"): "WHERE ngram = 'one of the most'",
    ("count", "don’t use"): None,
}


def suite(bench: Bench) -> Iterator[Row]:
    counted = bench.counting().output

    def ours(command: str, *arguments: str) -> Run:
        call = [*PROGRAM, command, str(counted), *arguments]
        return bench.run(" ".join([command, *arguments]), lambda _: call)

    # The first use after an installation compiles the kernels.
    ours("top", "--contains", "the")
    ours("count", "warming up!")
    for arguments, query in LOOKUPS.items():
        run = ours(*arguments)
        is_quick = not run.failure and run.seconds < LIMIT_SECONDS
        yield Check(f"{run.name}: under {LIMIT_SECONDS} s", is_quick, f"{run.seconds:.2f} s")
        if query:
            sql = f"FROM '{counted}/ngrams/*.parquet' {query}"
            call = [sys.executable, "-c", f"import duckdb; duckdb.sql({sql!r}).fetchall()"]
            duck = bench.run(f"DuckDB: {run.name}", lambda _, call=call: call)
            yield Speedup(f"{run.name}: DuckDB", run, duck, aim=1)

    page = bench.outputs / "report.html"
    report = ours("report", "--to", str(page))
    size = 0 if report.failure else page.stat().st_size
    detail = f"{size / 1000:.0f} kB in {report.seconds:.1f} s"
    yield Check("The report stays small", 0 < size < LARGEST_PAGE_BYTES, detail)
