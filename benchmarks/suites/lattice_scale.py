"""The lattice, and what is computed over it, at ten times the Russian input."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.measure import Run
from benchmarks.suites.lattice import WORDS, russian_input
from benchmarks.suites.scale import compared


def suite(bench: Bench) -> Iterator[Row]:
    words = WORDS.get(bench.corpus, WORDS["corpus"])
    sources = [russian_input(bench.data, each) for each in (words, 10 * words)]
    runs: list[Run | None] = [None, None]
    for result in ("lattice", "lemma_ngrams", "patterns"):
        once, tenfold = (
            bench.job(
                "--build", result, "--language", "ru", source=source, after=run, in_place=True
            )
            for source, run in zip(sources, runs, strict=True)
        )
        yield from compared(f"Russian {result}", once, tenfold)
        runs = [once, tenfold]
