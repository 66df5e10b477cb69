"""Ten times the input."""

from collections.abc import Iterator

from benchmarks.harness import COUNTING, Bench, Check, Cost, Row, Speedup

# The heap is fixed, so the workers tell whether memory grows.
MEMORY_NOISE = 1.25


def suite(bench: Bench) -> Iterator[Row]:
    tenfold = bench.input("tenfold")
    duplicates = ("--build", "duplicates")
    for label, options in (("Duplicates", duplicates), ("1- to 5-grams", COUNTING)):
        once, large = bench.job(*options), bench.job(*options, source=tenfold)
        yield Cost(f"{label}, ten times the input: once", large, once, 11)
        yield Check(
            f"{label}, ten times the input, in the same memory",
            not large.failure and large.python_bytes <= MEMORY_NOISE * once.python_bytes,
            f"largest Python {large.python_bytes / 1e6:.0f} MB, from {once.python_bytes / 1e6:.0f}",
        )
    ours = bench.job(*duplicates, source=tenfold)
    peer = bench.peer("datatrove_minhash", source=tenfold)
    yield Speedup("Duplicates, ten times the input: datatrove", ours, peer, 2.5, 4)
