"""What another file format or linguistic analysis adds to counting."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Cost, Row

ANALYSES = {
    "Stems": (("--language", "en", "--normalize", "stem"), 1.2),
    "Stop words": (("--language", "en", "--stop-words", "builtin"), 1.2),
    "Sentence boundaries": (("--boundary", "sentence"), 1.5),
}
FORMS = {"JSON Lines": "jsonl", "One text file": "text"}


def suite(bench: Bench) -> Iterator[Row]:
    plain = bench.counting()
    for label, form in FORMS.items():
        yield Cost(f"{label}: Parquet", bench.counting(source=bench.input(form)), plain, 1.3)
    for label, (options, floor) in ANALYSES.items():
        yield Cost(f"{label}: plain words", bench.counting(*options), plain, floor)
