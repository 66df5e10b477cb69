"""What each step took from the corpus, as stats and as lines of the summary."""

from functools import reduce
from operator import or_
from typing import Any

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from spark_jobs.cleaning.tables import CUTS, FILTERED, STEPS, TEST_RUNS
from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.pipeline.mapping import union
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.terminal import clipped, counted

_CUT_REASONS = ("line", "passage")
_EXAMPLE_CHARACTERS, _ID_CHARACTERS = 60, 200
_FILES_SHOWN = 20


def note_steps(
    removals: DataFrame, cuts: DataFrame, sizes: DataFrame, documents: DataFrame, work: Workspace
) -> None:
    """A step's example is its longest document, or its commonest line or longest passage."""
    is_emptied = F.col("reason") == "emptied"
    removed = removals.join(sizes, DOCUMENT_KEY, "inner").select(
        *DOCUMENT_KEY,
        "reason",
        F.when(is_emptied, 0).otherwise(F.col("words")).alias("words"),
        F.col("words").alias("weight"),
        "kept_id",
    )
    taken = union([removed, cuts.withColumn("weight", F.coalesce("documents", "words"))])
    by_document = taken.groupBy("reason", *DOCUMENT_KEY).agg(
        F.sum("words").alias("words"), F.max("weight").alias("weight")
    )
    by_reason = by_document.groupBy("reason").agg(F.count("*"), F.sum("words"), F.max("weight"))
    found = {reason: rest for reason, *rest in by_reason.collect()}
    [(total, words)] = sizes.agg(F.count("*"), F.sum("words")).collect()

    steps = {reason: found.get(reason, [0, 0])[:2] for reason in _steps_taken(work)}
    left = total - sum(count for reason, (count, _) in steps.items() if reason not in _CUT_REASONS)
    before, after = (total, words or 0), (left, (words or 0) - sum(n for _, n in steps.values()))
    heaviest = _first_rows(taken, {reason: weight for reason, (*_, weight) in found.items()})
    examples = {reason: _example(row, documents) for reason, row in heaviest}
    work.stats.update(before=before, steps=steps, after=after)
    work.stats["notes"] = [
        _line("Cleaning", "documents", "words"),
        _line("  Input", *before),
        *(
            _line(f"  {STEPS[reason]}", count, size, examples.get(reason, ""))
            for reason, (count, size) in steps.items()
        ),
        _line("  Clean", *after),
    ]


def note_test_files(contamination: DataFrame, items: dict[str, int], work: Workspace) -> None:
    """For each file: its items, those that were found, and the documents that hold them."""
    hits = {}
    if items:
        counts = [F.count_distinct("test_row"), F.count_distinct(F.to_json(F.array(*DOCUMENT_KEY)))]
        hits = {
            file: rest for file, *rest in contamination.groupBy("test_file").agg(*counts).collect()
        }
    files: list[list[Any]] = [
        [file, count, *hits.get(file, [0, 0])] for file, count in items.items()
    ]
    work.stats["test_files"] = files = sorted(files, key=lambda each: -each[3])
    work.stats["notes"] += [
        f"Test set {file}: {found:,} of {count:,} items found, in {counted(holders, 'document')}."
        for file, count, found, holders in files[:_FILES_SHOWN]
    ]
    if rest := files[_FILES_SHOWN:]:
        hit = sum(bool(each[3]) for each in rest)
        work.stats["notes"].append(
            f"The report lists {len(rest):,} more test sets, {hit:,} with hits."
        )


def _steps_taken(work: Workspace) -> list[str]:
    cutting = work.manifest(CUTS).settings
    options = {
        "filter": work.manifest(FILTERED).settings["keep_if"],
        "contaminated": work.manifest(TEST_RUNS).stats["items"],
        "line": cutting["cut_lines"],
        "passage": cutting["cut_passages"],
        "emptied": cutting["cut_lines"] or cutting["cut_passages"],
    }
    return [reason for reason in STEPS if options.get(reason, True)]


def _first_rows(taken: DataFrame, weights: dict[str, int]) -> list[Row]:
    """Each reason with its first row of that weight. Sail compares structs slowly, so few are."""
    if not weights:
        return []
    pairs = ((F.col("reason") == each) & (F.col("weight") == weights[each]) for each in weights)
    first = F.min(F.struct(*DOCUMENT_KEY, "start", "end", "kept_id"))
    return taken.where(reduce(or_, pairs)).groupBy("reason").agg(first).collect()


def _line(label: str, documents: int | str, words: int | str, example: str = "") -> str:
    cells = (each if isinstance(each, str) else f"{each:,}" for each in (documents, words))
    return "{:<22} {:>13} {:>15}   {}".format(label, *cells, example).rstrip()


def _example(row: Row, documents: DataFrame) -> str:
    name = clipped(row.doc_id, _ID_CHARACTERS)
    if row.kept_id is not None:
        return f"such as {name}, a copy of {clipped(row.kept_id, _ID_CHARACTERS)}"
    if row.start is None:
        return f"such as {name}"
    holder = documents.where((F.col("doc_id") == row.doc_id) & (F.col("batch") == row.batch))
    length = min(row.end - row.start, 4 * _EXAMPLE_CHARACTERS)
    [(text,)] = holder.select(F.substring("text", row.start + 1, length)).collect()
    if text is None:  # The document is split.
        return f"such as {name}"
    return f'such as "{clipped(" ".join(text.split()), _EXAMPLE_CHARACTERS)}" in {name}'
