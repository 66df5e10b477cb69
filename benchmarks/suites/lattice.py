"""The lattice against calling the analyser on each word, and what is computed over it.

Debian has too little Russian for ten million words, so its documents are repeated. The
dictionaries among them keep the vocabulary, which is what our time depends on, from being small.
"""

import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import regex
from deltalake import DeltaTable

from benchmarks import corpus, debian
from benchmarks.harness import Bench, Check, Cost, Row, Speedup
from benchmarks.measure import Run
from benchmarks.word_pattern import word_pattern

RUSSIAN = {
    "aptitude-doc-ru": ("*.html",),
    "debian-faq-ru": ("*.html",),
    "debian-handbook": ("ru-RU/*.html",),
    "fortunes-ru": ("fortunes/ru/*",),
    "libreoffice-help-ru": ("*.html",),
    "maint-guide-ru": ("*.html",),
    "manpages-ru": ("*.[1-8].gz",),
    "mueller7-dict": ("*.dict.dz",),
}
WORDS = {"corpus": 10_000_000, "small": 100_000}


def suite(bench: Bench) -> Iterator[Row]:
    source = russian_input(bench.data, WORDS.get(bench.corpus, WORDS["corpus"]))
    ours = bench.job("--build", "lattice", "--language", "ru", source=source)
    peer = bench.peer("analyser_on_each_word", "1", source=source)
    yield Speedup("Russian lattice: pymorphy3 on each word", ours, peer, 3)
    on_all_cores = bench.peer("analyser_on_each_word", str(os.cpu_count()), source=source)
    yield Speedup("Russian lattice: pymorphy3 on each word, on all cores", ours, on_all_cores)
    yield _same_edges(ours, peer)
    for result in ("lemma_ngrams", "patterns"):
        run = bench.job("--build", result, "--language", "ru", source=source)
        yield Cost(f"Russian {result}: the lattice", run, ours)


def russian_input(data: Path, words: int) -> Path:
    folder = data / f"russian-{words}"
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        corpus.write_parquet(pa.Table.from_pylist(list(_documents(data, words))), partial)
        partial.rename(folder)
    return folder


def _documents(data: Path, words: int) -> Iterator[dict[str, str]]:
    word = regex.compile(word_pattern())
    documents = [
        (name, text, len(word.findall(text)))
        for name, text in debian.documents(RUSSIAN, data)
        if not name.endswith(".dat")  # the indexes of fortune files
    ]
    for copy in itertools.count():
        for name, text, size in documents:
            yield {"id": f"{copy}/{name}", "text": text}
            if (words := words - size) <= 0:
                return


def _same_edges(ours: Run, peer: Run) -> Check:
    label = "Each word in plain Russian letters has pymorphy3's readings"
    if ours.failure or peer.failure:
        return Check(label, False, "a run failed")
    # The peer repeats a reading that two paradigms share.
    query = """
        SELECT count(*), sum(hash(doc_id, start, "end", form, lemma, tag)) FROM (
            SELECT {distinct} doc_id, start, "end", form, lemma, tag FROM read_parquet(?)
            WHERE regexp_full_match(form, '[А-яЁё]+') AND starts_with(doc_id, '0/')
        )
    """
    files = DeltaTable(ours.output / "lattice").file_uris()
    found = duckdb.execute(query.format(distinct=""), [files]).fetchone()
    wanted = duckdb.execute(query.format(distinct="DISTINCT"), [f"{peer.output}/*"]).fetchone()
    return Check(label, found == wanted, f"{found[0]:,} edges against {wanted[0]:,}")
