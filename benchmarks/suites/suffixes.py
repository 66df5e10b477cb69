"""Phrases against a suffix array in memory; then scores, passages, long repeats and Japanese."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Bench, Check, Cost, Row
from benchmarks.measure import Run
from benchmarks.suites.workers import workers_fit
from spark_jobs.results.output import OutputFolder
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import split_words

PHRASES = ("--build", "phrases")
PAPER_WORDS, PAPER_SECONDS, PAPER_REDUCERS = 1_661_455, 871, 3
REPEAT_WORDS = 1_000_000


def suite(bench: Bench) -> Iterator[Row]:
    ours = bench.job(*PHRASES)
    yield Cost("Phrases: pydivsufsort and Kasai", ours, bench.peer("divsufsort_lcp"), 3.5, 2)
    tight = bench.job(*PHRASES, submit=("--driver-memory", "2g"))
    yield workers_fit("Phrases with a 2 GB heap,", tight)
    yield Cost("Adding MI: phrases", bench.job("--build", "phrase_scores", after=ours), ours)
    yield Cost("Passages: phrases", bench.job("--build", "passages"), ours)
    yield from _long_repeats(bench)
    yield _as_in_the_paper(bench)


def _long_repeats(bench: Bench) -> Iterator[Row]:
    def phrases_of(name: str, texts: list[str]) -> Run:
        source = _saved(pa.table({"text": texts}), bench.outputs / name)
        return bench.job(*PHRASES, source=source)

    words = [f"w{rank % 50_000}" for rank in np.random.default_rng(0).zipf(1.2, REPEAT_WORDS)]
    plain = phrases_of("no-long-repeats", [" ".join(words)])
    book = " ".join(words[: REPEAT_WORDS // 2])
    for name, texts in ("one-word", ["a " * REPEAT_WORDS]), ("two-books", [book, book]):
        yield Cost(f"A million words, {name}: no long repeats", phrases_of(name, texts), plain, 1.5)


def _as_in_the_paper(bench: Bench) -> Check:
    """As many Japanese words, sentence by sentence, with memory that makes three ranges or more."""
    pages = pq.read_table(bench.named_input("japanese"), columns=["id", "text"]).sort_by("id")
    words = split_words(pages["text"], WordOptions(), pa.repeat("ja", len(pages)))
    enough = pages[: int(np.searchsorted(words.first, PAPER_WORDS))]
    options = "--language", "ja", "--boundary", "sentence", "--task-memory", "96m"
    run = bench.job(*PHRASES, *options, source=_saved(enough, bench.outputs / "paper-size"))
    label = f"The paper's size (it took {PAPER_SECONDS} s): ranges within 2% of their mean"
    if run.failure:
        return Check(label, False, "the run failed")
    sizes = OutputFolder(run.output).manifests["suffix_ranges"].stats["range_sizes"]
    spread = np.abs(np.array(sizes) / np.mean(sizes) - 1).max()
    detail = f"{sum(sizes):,} words in {run.seconds:.1f} s; ranges {sizes}, within {spread:.1%}"
    return Check(label, len(sizes) >= PAPER_REDUCERS and bool(spread <= 0.02), detail)


def _saved(texts: pa.Table, folder: Path) -> Path:
    folder.mkdir()
    pq.write_table(texts, folder / "part-0.parquet")
    return folder
