"""The lattice, and what is computed over it, at ten times the Russian input."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.suites.lattice import WORDS, russian_input
from benchmarks.suites.scale import compared


def suite(bench: Bench) -> Iterator[Row]:
    words = WORDS.get(bench.corpus, WORDS["corpus"])
    sources = [russian_input(bench.data, each) for each in (words, 10 * words)]
    for result in ("lattice", "lemma_ngrams", "patterns"):
        runs = (bench.job("--build", result, "--language", "ru", source=each) for each in sources)
        yield from compared(f"Russian {result}", *runs)
