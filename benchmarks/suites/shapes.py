"""The default job on text of other shapes: short rows, huge documents and Japanese."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Cost, Row


def suite(bench: Bench) -> Iterator[Row]:
    usual = bench.job()
    yield Cost("A row for each line: documents", bench.job(source=bench.input("rows")), usual)
    yield Cost("Three huge documents: documents", bench.job(source=bench.input("huge")), usual)
    japanese = bench.named_input("japanese")
    segmented = bench.job("--language", "ja", source=japanese)
    yield Cost("Japanese words: characters", segmented, bench.job(source=japanese))
