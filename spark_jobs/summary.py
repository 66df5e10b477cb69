"""The few lines that tell a person what a run found."""

from collections.abc import Iterator
from itertools import groupby

from spark_jobs.job import Outcome
from spark_jobs.pipeline.progress import table_line
from spark_jobs.terminal import counted, flag, printable

_LENGTHS_SHOWN = 5
_FOR_CLEAN_ALONE = ("keep_if", "decontaminate", "cut_lines")


def summary(outcome: Outcome) -> str:
    """Made from the tables' manifests alone, so that it needs no Spark job."""
    sections = [_tables(outcome), _top_ngrams(outcome), _notes(outcome)]
    return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in sections)))


def _tables(outcome: Outcome) -> Iterator[str]:
    """The results that were asked for. `status` lists the tables behind them."""
    manifests = outcome.manifests
    built = [manifests[name] for name in outcome.built if name in manifests]
    engine = ""
    if built:
        seconds = max(each.finished for each in built) - min(each.started for each in built)
        engine = f", built in {max(seconds, 0):.1f} s by the engine {built[-1].engine}"
    documents = counted(manifests["documents"].rows, "document")
    yield f"Results of {documents} in {outcome.place.removeprefix('file:')}{engine}"
    results = [name for name in outcome.asked_for if name in manifests and name != "documents"]
    for name in dict.fromkeys(results or ["documents"]):
        state = "built" if name in outcome.built else "up to date"
        yield f"  {table_line(name, manifests[name].rows)}   {state}"
    if outcome.emptied:
        names = ", ".join(outcome.emptied)
        yield f"Emptied, as they held removed rows, and out of date until built again: {names}"


def _top_ngrams(outcome: Outcome) -> Iterator[str]:
    top = outcome.manifests["ngrams"].stats["top"] if "ngrams" in outcome.manifests else []
    by_length = [(length, list(rows)) for length, rows in groupby(top, lambda row: row["n"])]
    for length, rows in by_length[:_LENGTHS_SHOWN]:
        yield f"Top {length}-grams"
        yield from (f"  {row['count']:>15,}  {row['ngram']}" for row in rows)


def _notes(outcome: Outcome) -> Iterator[str]:
    notes = [
        note for manifest in outcome.manifests.values() for note in manifest.stats.get("notes", [])
    ]
    yield from dict.fromkeys(notes)
    options = outcome.manifests["documents"].options or {}
    idle = ", ".join(flag(name) for name in _FOR_CLEAN_ALONE if options.get(name))
    if idle and "clean" not in outcome.asked_for:
        yield f"Only the table clean follows {idle}. To build it, add --build clean."
