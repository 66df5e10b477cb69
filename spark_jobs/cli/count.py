"""`spark-ngrams count`."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from spark_jobs.cli import looking_up
from spark_jobs.pipeline.folder import OutputFolder
from spark_jobs.results.count import PhraseCounter
from spark_jobs.results.terms import Normalizer


def main(arguments: list[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    looking_up.load_arrow_alone()
    folder = OutputFolder(flags.folder)
    counter = PhraseCounter(folder)
    normalizer = Normalizer(folder, "vocabulary", flags.language, flags.verbatim)
    phrases = list(map(normalizer.terms, flags.phrases))
    rows = [
        {
            "phrase": phrase,
            "ngram": " ".join(filter(None, terms)),
            "n": len(terms),
            "count": answer.occurrences,
            "doc_count": answer.doc_count,
            "status": answer.status,
        }
        for phrase, terms, answer in zip(
            flags.phrases, phrases, counter.answers(phrases), strict=True
        )
    ]
    if flags.json:
        looking_up.print_json(rows)
    else:
        looking_up.print_lines(_counts(rows, counter))


def _parser() -> ArgumentParser:
    parser = looking_up.lookup_parser("count")
    add = parser.add_argument
    add("phrases", nargs="+", metavar="PHRASE", help="quote a phrase of several words")
    looking_up.add_phrase_flags(parser)
    return parser


def _counts(rows: list[dict[str, Any]], counter: PhraseCounter) -> Iterator[str]:
    way_out = "--build phrases counts any phrase"
    remarks = {
        "counted": "",
        "never_occurs": "never occurs",
        "below_min_count": f"below --min-count {counter.min_count}",
        "longer_than_counted": f"longer than was counted ({counter.longest} words); {way_out}",
        "shorter_than_counted": f"shorter than was counted ({counter.shortest} words); {way_out}",
        "has_stop_word": "not counted: it holds a stop word",
    }
    cells = [
        [
            *("?" if row[name] is None else f"{row[name]:,}" for name in ("count", "doc_count")),
            row["phrase" if row["status"] == "has_stop_word" else "ngram"],
            remarks[row["status"]],
        ]
        for row in rows
    ]
    return looking_up.aligned([["count", "doc_count", "phrase", ""], *cells], ">><<")
