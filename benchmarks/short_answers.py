"""The verdict of `check` on Clough and Stevenson's corpus of plagiarised short answers.

`python -m benchmarks.short_answers FOLDER LABELS.csv` hides the corpus's sources, the files
`orig_*`, among the benchmark's documents, builds the index, and checks every answer.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import corpus
from benchmarks.harness import ROOT, Bench

FLOOR = 0.9
PROGRAM = [sys.executable, str(ROOT / "spark_jobs/ngrams.py")]


def build_index(bench: Bench, answers: Path) -> Path:
    sources = bench.outputs / "sources"
    sources.mkdir()
    for source in answers.glob("orig_*"):
        shutil.copy(source, sources)
    run = bench.job("--build", "index", "--input", str(sources), "--encoding", "auto")
    if run.failure:
        sys.exit(run.failure)
    return run.output


def verdicts(index: Path, files: list[Path]) -> dict[str, bool]:
    """The corpus mixes UTF-8 and Windows-1252."""
    by_encoding: dict[str, list[str]] = {}
    for file in files:
        content = file.read_bytes()
        is_utf8 = content.decode(errors="ignore").encode() == content
        by_encoding.setdefault("utf-8" if is_utf8 else "cp1252", []).append(str(file))
    return {
        Path(finding["file"]).name: finding["borrowed"]
        for encoding, paths in by_encoding.items()
        for finding in json.loads(
            subprocess.check_output(
                [*PROGRAM, "check", str(index), *paths, "--json", "--encoding", encoding]
            )
        )
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, help="the folder of answers and sources")
    parser.add_argument("labels", type=Path, help="a CSV file with the columns File and Category")
    parser.add_argument("--data", type=Path, default=corpus.DEFAULT_DATA)
    parser.add_argument("--corpus", choices=corpus.SOURCES, default="corpus")
    parser.add_argument("--index", type=Path, help="an index that already holds the sources")
    arguments = parser.parse_args()
    with arguments.labels.open(encoding="utf-8-sig", newline="") as file:
        labels = {row["File"]: row["Category"] for row in csv.DictReader(file)}
    labels = {name: label for name, label in labels.items() if not name.startswith("orig_")}

    with tempfile.TemporaryDirectory() as outputs:
        bench = Bench(arguments.data, Path(outputs), arguments.corpus)
        index = arguments.index or build_index(bench, arguments.answers)
        borrowed = verdicts(index, [arguments.answers / name for name in labels])
    right = Counter(label for name, label in labels.items() if borrowed[name] == (label != "non"))
    for label, answers in Counter(labels.values()).items():
        print(f"{label:<6} {right[label]} of {answers}")
    print(f"all    {right.total()} of {len(labels)}: {right.total() / len(labels):.1%}")
    return 0 if right.total() >= FLOOR * len(labels) else 1


if __name__ == "__main__":
    sys.exit(main())
