"""Fuzzy repeats, against the paper's direct implementation and against counting.

Their quality is measured by `python -m benchmarks.repeats_evidence FOLDER`.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from benchmarks import corpus
from benchmarks.harness import Bench, Check, Cost, Row, Speedup
from benchmarks.measure import Run
from benchmarks.repeats_in_memory import groups_of, sentences_of

MANUALS = 10
MANUAL_BYTES = 2_000_000
SAMPLE_MANUAL_BYTES = 150_000
REPEATS = ("--build", "repeats")


def suite(bench: Bench) -> Iterator[Row]:
    sample, manuals = _manuals(bench, SAMPLE_MANUAL_BYTES), _manuals(bench, MANUAL_BYTES)
    direct = bench.peer("direct_repeats", source=sample)
    on_sample = bench.job(*REPEATS, "--language", "en", source=sample)
    result = json.loads((direct.output / "result.json").read_text())
    yield Check(
        "Repeats equal the direct implementation's on a sample",
        _groups_in(on_sample.output) == result["groups"],
        f"{len(result['groups']):,} groups",
    )
    seconds = result["seconds"] * _comparisons(manuals) / _comparisons(sample)
    yield Speedup(
        "Repeats in ten manuals: the direct implementation, extrapolated by its comparisons",
        bench.job(*REPEATS, "--language", "en", source=manuals),
        Run("extrapolated", direct.output, seconds),
        20,
    )
    ours = bench.job(*REPEATS)
    yield Cost("Repeats: 1- to 5-grams", ours, bench.counting(), 3)


def _manuals(bench: Bench, size: int) -> Path:
    """Ten runs of neighbouring pages, evenly spread over the corpus without its dictionaries."""
    folder = bench.outputs / f"manuals-{size}"
    folder.mkdir()
    pages = corpus.read(bench.corpus, bench.data).filter(~pc.starts_with(pc.field("id"), "dict-"))
    ends = np.cumsum(pc.binary_length(pages["text"]).to_numpy())
    starts = np.append(0, ends[:-1])
    stride = ends[-1] // MANUALS + 1
    corpus.write_parquet(pages.filter(starts % stride + (ends - starts) <= size), folder)
    return folder


def _comparisons(folder: Path) -> int:
    """How often the listing compares a sentence with a group."""
    sentences = sentences_of(pq.read_table(folder).sort_by("id")["text"].to_pylist(), "en")
    begins_group = np.ones(len(sentences), np.int64)
    for group in groups_of(sentences):
        begins_group[group[1:]] = 0
    return int((np.cumsum(begins_group) - begins_group).sum())


def _groups_in(output: Path) -> list[list[int]]:
    """Each group as the numbers of its sentences among all that have a trigram."""

    def rows(table: str, *names: str) -> list[tuple]:
        found = DeltaTable(output / table).to_pyarrow_dataset().to_table(list(names))
        return sorted(zip(*found.to_pydict().values(), strict=True))

    sentences = [row[:2] for row in rows("repeat_sentences", "doc_id", "start", "size") if row[2]]
    numbers = {sentence: number for number, sentence in enumerate(sentences)}
    groups: dict[int, list[int]] = {}
    for group, doc_id, start in rows("repeats", "group_id", "doc_id", "start"):
        groups.setdefault(group, []).append(numbers[doc_id, start])
    return list(groups.values())
