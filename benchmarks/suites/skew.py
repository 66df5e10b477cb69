"""Input in which one key stands for much of the work."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.suites.scale import fits

FORMS = {
    "refrain": "One passage in every document",
    "copies": "A million copies of one document",
    "rare-words": "Twenty million more words that occur once",
}


def suite(bench: Bench) -> Iterator[Row]:
    for form, label in FORMS.items():
        yield fits(f"{label}, the default job", bench.job(source=bench.input(form)))
    skewed = bench.counting(source=bench.input("tenfold:skewed"))
    yield fits("1- to 5-grams of three huge documents, half of them one phrase", skewed)
