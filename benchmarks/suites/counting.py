"""All 1- to 5-grams, against Spark ML and DuckDB."""

from collections.abc import Iterator

import duckdb
from deltalake import DeltaTable

from benchmarks.harness import COUNTING, Bench, Check, Row, Speedup
from benchmarks.measure import Run
from benchmarks.suites.workers import workers_fit
from spark_jobs.launch.machine import this_machine


def suite(bench: Bench) -> Iterator[Row]:
    ours, pruned = bench.counting(), bench.counting("--min-count", "5")
    # Half the machine's memory keeps Spark ML's aggregation from spilling.
    heap = f"{this_machine().memory_bytes // 2**21}m"
    spark_ml = bench.peer("spark_ml_ngrams", submit=("--driver-memory", heap))
    duck = bench.peer("duckdb_ngrams")
    duck_counts_only = bench.peer("duckdb_ngrams", "--counts-only")
    duck_pruned = bench.peer("duckdb_ngrams", "--min-count", "5")
    submitted = bench.job(*COUNTING, submit=())
    yield Speedup("1- to 5-grams: DuckDB, the same columns", ours, duck, 3, 5)
    yield Speedup("1- to 5-grams: DuckDB without document counts", ours, duck_counts_only, 1.6, 2.5)
    yield Speedup("--min-count 5: DuckDB", pruned, duck_pruned, 5, 8)
    yield Speedup("1- to 5-grams by spark-submit: DuckDB", submitted, duck, 2, 2.5)
    yield Speedup("By spark-submit: Spark ML (no document counts)", submitted, spark_ml, 2.5, 4)

    # The query knows no final sigma, half-width kana, Arabic ligatures, digits of other scripts or
    # nested brackets in an address, which changes some 50 of half a million words.
    yield _same_rows("Rows of each length are within 0.01% of DuckDB's", ours, duck, 0.0001)
    yield _same_rows("Within 0.01% with --min-count 5", pruned, duck_pruned, 0.0001)
    # Spark SQL cannot normalise Unicode, so a few words are spelt differently there.
    yield _same_rows("Rows of each length are within 0.1% of Spark ML's", ours, spark_ml, 0.001)

    tight = bench.job(*COUNTING, submit=("--driver-memory", "2g"))
    yield workers_fit("1- to 5-grams with a 2 GB heap,", tight)


def _same_rows(label: str, ours: Run, peer: Run, tolerance: float) -> Check:
    if ours.failure or peer.failure:
        return Check(label, False, "a run failed")
    our_rows = _rows_by_length(DeltaTable(ours.output / "ngrams").file_uris())
    peer_rows = _rows_by_length([f"{peer.output}/*.parquet"])
    surplus = [mine - theirs for mine, theirs in zip(our_rows, peer_rows, strict=True)]
    passed = all(abs(gap) <= tolerance * rows for gap, rows in zip(surplus, our_rows, strict=True))
    return Check(label, passed, f"{sum(our_rows):,} rows; differences {surplus}")


def _rows_by_length(files: list[str]) -> list[int]:
    query = "SELECT count(*) FROM read_parquet(?) GROUP BY n ORDER BY n"
    return [rows for (rows,) in duckdb.execute(query, [files]).fetchall()]
