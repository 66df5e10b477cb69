"""The default job on fifty times the input. It needs about 50 GB of disk."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Cost, Row
from benchmarks.suites.scale import fits

_EMBEDDED = "--engine", "embedded"


def suite(bench: Bench) -> Iterator[Row]:
    large = bench.job(*_EMBEDDED, source=bench.input("fiftyfold"))
    yield Cost("Fifty times the input: once", large, bench.job(*_EMBEDDED), 55)
    yield fits("Fifty times the input", large)
