"""Every result at ten times the input, each from the same stored documents and word ids."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.harness import Bench, Check, Cost, Row
from benchmarks.measure import Run
from benchmarks.suites.model import MODEL

MOST_BYTES = 4 * 10**9
_SHARED = ("documents", "segments", "vocabulary", "encoded")


type Options = dict[str, str | bool]
"""By their names in the Python API."""


def chains(model: Path) -> list[list[Options]]:
    """The options of each run. One goes on from the tables of those before it in its chain."""
    singles = "duplicates deduplicated document_stats passages index levels clusters repeats"
    return [
        *([{"build": result}] for result in singles.split()),
        [{"build": "clean", "keep_if": "words > 20", "cut_lines": "10", "cut_passages": True}],
        [{"build": "ngrams", "n": "1-5"}],
        [{"build": "collocations"}],
        [{"build": "skipgrams", "n": "2"}],
        [{"build": "model", "n": "5"}],
        [{"build": "perplexity", "model": str(model)}],
        [{"build": "phrases"}, {"build": "phrase_scores"}],
    ]


def flags(options: Options) -> list[str]:
    pairs = ((f"--{name.replace('_', '-')}", value) for name, value in options.items())
    return [word for pair in pairs for word in pair if isinstance(word, str)]


def suite(bench: Bench) -> Iterator[Row]:
    sources = bench.input(), bench.input("tenfold")
    encoded = [bench.job("--build", "encoded", source=source) for source in sources]
    yield from compared("Documents and word ids", *encoded)
    for chain in chains(bench.job(*MODEL).output):
        for options in chain:
            runs = (
                bench.job(*flags(options), source=source, after=start, in_place=True)
                for source, start in zip(sources, encoded, strict=True)
            )
            yield from compared(str(options["build"]), *runs)
        keep_only_word_ids(encoded)


def keep_only_word_ids(runs: Iterable[Run]) -> None:
    for table in (each for run in runs for each in run.output.glob("[a-z]*")):
        if table.name not in _SHARED:
            shutil.rmtree(table)


def compared(label: str, once: Run, tenfold: Run) -> Iterator[Row]:
    yield Cost(f"{label}, ten times the input: once", tenfold, once, 11)
    yield fits(f"{label}, ten times the input", tenfold)


def fits(label: str, run: Run) -> Check:
    is_within = not run.failure and run.total_bytes < MOST_BYTES
    return Check(
        f"{label}, in 4 GB for all processes", is_within, f"{run.total_bytes / 1e6:.0f} MB"
    )
