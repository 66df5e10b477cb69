"""Skip-grams and collocations against NLTK, and what groups and an export cost.

Both sides count within lines, so that every row can be compared. NLTK holds all counts in
memory, so it gets a quarter of the corpus: more than ten million words.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb
from deltalake import DeltaTable

from benchmarks.harness import SCRIPTS, Bench, Check, Cost, Row, Speedup
from benchmarks.measure import Run

COMPARED = {
    "skipgrams": ("count", "doc_count"),
    "collocations": ("count", "pmi", "t_score", "log_likelihood", "dice"),
}
FILES = 2


def suite(bench: Bench) -> Iterator[Row]:
    source = _quarter(bench.input())
    for result in COMPARED:
        ours = bench.job("--build", result, "--boundary", "line", source=source)
        nltk = bench.peer("nltk_association", result, source=source)
        yield Speedup(f"{result.capitalize()}: NLTK", ours, nltk, 3)
        yield _same_rows(result, ours, nltk)

    plain = bench.job("--build", "ngrams", source=source)
    grouped = bench.job("--build", "ngrams", "--group-by", "source", source=source)
    yield Cost("1- to 3-grams, also by group: without", grouped, plain)
    for layout in ("tsv", "srilm", "web1t"):
        command = [str(SCRIPTS / "spark-ngrams"), "export", str(plain.output), "--format", layout]
        exported = bench.run(
            f"export {source.name} {layout}",
            lambda to, command=command: [*command, "--to", str(to)],
        )
        yield Cost(f"Export as {layout}: counting", exported, plain)


def _quarter(corpus: Path) -> Path:
    folder = corpus.with_name(f"{corpus.name}-quarter")
    folder.mkdir(exist_ok=True)
    for file in sorted(corpus.glob("*.parquet"))[:FILES]:
        shutil.copy(file, folder)
    return folder


def _same_rows(result: str, ours: Run, peer: Run) -> Check:
    label = f"{result.capitalize()} equal NLTK's, row by row"
    if ours.failure or peer.failure:
        return Check(label, False, "a run failed")
    rows, different = differences(result, ours.output, peer.output)
    return Check(label, different == 0, f"{different:,} of {rows:,} rows differ")


def differences(result: str, ours: Path, theirs: Path) -> tuple[int, int]:
    # NLTK adds 1e-20 to each expected count, which moves the rarest trigrams' G² by over 1e-6.
    agrees = " AND ".join(f"abs(ours.{name} - theirs.{name}) < 1e-5" for name in COMPARED[result])
    query = (
        f"SELECT count(*), count(*) FILTER (({agrees}) IS NOT TRUE) "
        "FROM read_parquet(?) AS ours FULL JOIN read_parquet(?) AS theirs USING (ngram)"
    )
    files = [DeltaTable(ours / result).file_uris(), f"{theirs}/*.parquet"]
    return duckdb.execute(query, files).fetchall()[0]
