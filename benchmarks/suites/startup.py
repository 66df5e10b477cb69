"""Fixed costs: a megabyte of text, and a run with nothing to do."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Cost, Row

# Under this name a session gets the compiler settings that the job has.
_OUR_JVM = ("--conf", "spark.app.name=spark-ngrams")


def suite(bench: Bench) -> Iterator[Row]:
    small = bench.named_input("small")
    one_table = bench.peer("bare_session", source=small, submit=_OUR_JVM)
    start_only = bench.peer("bare_session", "--start-only", source=small, submit=_OUR_JVM)
    for program, submit in (("spark-submit", ()), ("spark-ngrams", None)):
        first = bench.job(source=small, submit=submit)
        again = bench.job(source=small, submit=submit, after=first)
        yield Cost(f"1 MB by {program}: a bare session with one table", first, one_table, 2.2, 1.5)
        yield Cost(f"Nothing to do by {program}: starting Spark", again, start_only, 1)
