"""The search index: its cost and size, the speed of `check`, and what each signature finds."""

import sys
from collections.abc import Iterator
from pathlib import Path

from deltalake import DeltaTable

from benchmarks import corpus
from benchmarks.harness import ROOT, Bench, Check, Cost, Row
from benchmarks.measure import Run
from spark_jobs.search.tables import SIGNATURE_KINDS

INDEX = ("--build", "index")
TABLES = ("pieces", "shingles", "terms", "tfidf", "signatures")
CHECKED_WORDS = 2000
SOURCES = 5
MOST_SECONDS = 3


def suite(bench: Bench) -> Iterator[Row]:
    index = bench.job(*INDEX)
    yield Cost("Building the index: 1- to 5-grams", index, bench.counting(), 1)
    if index.failure:
        return
    yield _size(index.output)

    text = _patchwork(bench)
    _check(bench, index, text, "to compile the kernels")
    once = _check(bench, index, text, "once")
    is_quick = not once.failure and once.seconds < MOST_SECONDS
    yield Check(
        f"Checking 2,000 words in under {MOST_SECONDS} s", is_quick, f"{once.seconds:.2f} s"
    )

    duplicates = bench.job("--build", "duplicates")
    if not duplicates.failure:
        for kind, precision, recall in signature_quality(index.output, duplicates.output):
            detail = f"precision {precision:.1%}, recall {recall:.1%}"
            yield Check(f"The signature {kind} finds duplicates", recall > 0, detail)

    large = bench.job(*INDEX, source=bench.input("tenfold"))
    yield Cost("The index, ten times the input: once", large, index, 11)
    yield Cost(
        "Checking, ten times the corpus: once", _check(bench, large, text, "tenfold"), once, 2
    )
    texts = bench.input("last-5")
    against_once, against_tenfold = (
        bench.job("--build", "checks", "--against", str(each.output), source=texts)
        for each in (index, large)
    )
    yield Cost(
        "A table of texts, against ten times the corpus: once", against_tenfold, against_once
    )


def signature_quality(index: Path, verified: Path) -> Iterator[tuple[str, float, float]]:
    """Keep the first document of each signature's groups, and compare with `duplicates`."""
    duplicates = set(DeltaTable(verified / "duplicates").to_pyarrow_table()["doc_id"].to_pylist())
    signatures = DeltaTable(index / "signatures").to_pyarrow_table()
    in_keep_order = signatures.sort_by([("words", "descending"), ("doc_id", "ascending")])
    doc_ids = in_keep_order["doc_id"].to_pylist()
    for kind in SIGNATURE_KINDS.names:
        keepers: dict[object, str] = {}
        dropped = {
            doc_id
            for doc_id, value in zip(doc_ids, in_keep_order[kind].to_pylist(), strict=True)
            if value is not None and keepers.setdefault(value, doc_id) != doc_id
        }
        right = len(dropped & duplicates)
        yield kind, right / max(len(dropped), 1), right / max(len(duplicates), 1)


def _size(index: Path) -> Check:
    words = DeltaTable(index / "signatures").to_pyarrow_table(columns=["words"])["words"]
    sizes = {
        table: sum(file.stat().st_size for file in (index / table).glob("*.parquet"))
        / words.to_numpy().sum()
        for table in TABLES
    }
    shares = ", ".join(f"{table} {size:.1f}" for table, size in sizes.items())
    return Check(
        "Bytes of index a word", all(sizes.values()), f"{sum(sizes.values()):.1f}: {shares}"
    )


def _patchwork(bench: Bench) -> Path:
    """Stretches of several documents, with every twentieth word changed."""
    share = CHECKED_WORDS // SOURCES
    texts = (text.split() for text in corpus.read(bench.corpus, bench.data)["text"].to_pylist())
    stretches = [words[share : 2 * share] for words in texts if len(words) >= 2 * share]
    words = [word for each in stretches[:: len(stretches) // SOURCES][:SOURCES] for word in each]
    words[::20] = ["changed"] * len(words[::20])
    path = bench.outputs / "patchwork.txt"
    path.write_text(" ".join(words), encoding="utf-8")
    return path


def _check(bench: Bench, index: Run, text: Path, label: str) -> Run:
    program = [sys.executable, str(ROOT / "spark_jobs/ngrams.py")]
    return bench.run(f"check, {label}", lambda _: [*program, "check", str(index.output), str(text)])
