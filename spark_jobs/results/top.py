"""The n-grams that score highest, of a length, with a prefix or around a word."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import to_numpy
from spark_jobs.results.arrow_values import numbers, scalar, strings
from spark_jobs.results.ngram_search import CountedBlocks
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.questions.recounting import recounted_ngrams
from spark_jobs.results.questions.scan import Scan
from spark_jobs.results.ranking import Ranking, best_decoded, best_rows
from spark_jobs.results.table_reader import Condition, between
from spark_jobs.results.vocabulary import Vocabulary


@dataclass(frozen=True)
class Listing:
    """How to rank a table: its columns of text and of length, and its scores, the usual first."""

    text: str
    length: str
    scores: tuple[str, ...]
    ranks_lengths_apart: bool = False
    """Association scores grow with the length, so the longest would fill a single list."""


_PHRASE_SCORES = ("count", "doc_count", "ridf", "max_n")
LISTINGS = {
    "ngrams": Listing("ngram", "n", ("count", "doc_count")),
    "skipgrams": Listing("ngram", "n", ("count", "doc_count")),
    "collocations": Listing(
        "ngram",
        "n",
        ("log_likelihood", "pmi", "t_score", "dice", "count"),
        ranks_lengths_apart=True,
    ),
    "phrases": Listing("phrase", "max_n", _PHRASE_SCORES),
    "phrase_scores": Listing("phrase", "max_n", ("mi", *_PHRASE_SCORES)),
}


@dataclass(frozen=True)
class Query:
    table: str = "ngrams"
    by: str | None = None
    limit: int = 20
    lengths: tuple[int, int] | None = None
    prefix: Sequence[str] = ()
    contained: Sequence[str] = ()
    min_count: int = 1
    stop_words: Collection[str] = ()
    """In lower case. No row begins or ends with one."""


def top(folder: OutputFolder, query: Query, scan: Scan | None = None) -> list[dict]:
    """By score descending, then by text. With a `scan`, of the n-grams in its documents."""
    listing = LISTINGS[query.table]
    ranking = Ranking(query.by or listing.scores[0], listing.text, query.limit)
    if ranking.score not in listing.scores:
        raise UserError(
            f"--by {query.by}: the table {query.table} has {', '.join(listing.scores)}."
        )
    table = folder.table(query.table)
    if query.table == "ngrams":
        counted = query.lengths if scan and query.lengths else folder.settings("ngrams")["n"]
        least, most = _counted_among(query, *counted)
        if scan or query.prefix or query.contained:
            return _from_ids(folder, query, (max(least, counted[0]), most), ranking, scan)
    queries = [query]
    if listing.ranks_lengths_apart:
        shortest, longest = folder.settings(query.table)["n"]
        least, most = query.lengths or (shortest, longest)
        lengths = range(max(least, shortest), min(most, longest) + 1)
        queries = [replace(query, lengths=(length, length)) for length in lengths]
    return [
        row
        for each in queries
        for row in best_rows(table, replace(ranking), _conditions(each, listing, ranking.score))
    ]


def _counted_among(query: Query, shortest: int, longest: int) -> tuple[int, int]:
    """An empty list must mean that nothing occurs, never that nothing was counted."""
    least, most = query.lengths or (1, longest)
    least = max(least, len(query.prefix), len(query.contained))
    if least > longest or most < shortest:
        counted = f"{shortest}-{longest}" if shortest < longest else shortest
        raise UserError(
            f"N-grams of length {least if least > longest else most} were not counted, only those "
            f"of --n {counted}. Run again with a wider --n."
        )
    return least, min(most, longest)


def _conditions(query: Query, listing: Listing, score: str) -> list[Condition]:
    def holding(pattern: str) -> Condition:
        # A line break is in no word, so it can mark the start.
        def holds(texts: pa.ChunkedArray) -> pa.ChunkedArray:
            padded = pc.binary_join_element_wise(scalar("\n"), texts, scalar(""), scalar(" "))
            return pc.match_substring(padded, pattern)

        return Condition(listing.text, holds)

    conditions = []
    if query.lengths:
        conditions.append(between(listing.length, *query.lengths))
    if query.min_count > 1:
        conditions.append(between("count", query.min_count))
    if score == "log_likelihood":
        # G² is as high for words that avoid each other.
        conditions.append(between("pmi", 0))
    if query.prefix:
        conditions.append(holding(f"\n {' '.join(query.prefix)} "))
    if query.contained:
        conditions.append(holding(f" {' '.join(query.contained)} "))
    if query.stop_words:
        any_one = "|".join(map(re.escape, query.stop_words))
        at_an_end = f"(?i)^(?:{any_one})(?: |$)| (?:{any_one})$"
        conditions.append(
            Condition(
                listing.text, lambda texts: pc.invert(pc.match_substring_regex(texts, at_an_end))
            )
        )
    return conditions


def _from_ids(
    folder: OutputFolder,
    query: Query,
    lengths: tuple[int, int],
    ranking: Ranking,
    scan: Scan | None,
) -> list[dict]:
    """Count again, or search `ngram_counts`, which is sorted and far smaller than `ngrams`."""
    vocabulary = Vocabulary(folder)
    entries = vocabulary.entries([*query.prefix, *query.contained])
    if not entries.keys() >= {*query.prefix, *query.contained}:
        return []
    prefix, contained = ([entries[word] for word in of] for of in (query.prefix, query.contained))
    stop_ids = np.empty(0, np.int32)
    if query.stop_words:
        listed = strings(query.stop_words)
        stop_ids, _ = vocabulary.ids_where(lambda words: pc.is_in(pc.utf8_lower(words), listed))

    def eligible(rows: pa.Table) -> pa.Table:
        rows = rows.filter(pc.greater_equal(rows["count"], scalar(query.min_count)))
        if len(stop_ids) and len(rows):
            ngrams = rows["ngram"].combine_chunks()
            is_stop_word, offsets = (
                np.isin(to_numpy(ngrams.values), stop_ids),
                to_numpy(ngrams.offsets),
            )
            is_content = ~(is_stop_word[offsets[:-1]] | is_stop_word[offsets[1:] - 1])
            rows = rows.take(numbers(np.flatnonzero(is_content)))
        return rows

    if scan:
        found = recounted_ngrams(scan, vocabulary, prefix, contained, lengths, ranking)
    else:
        found = CountedBlocks(folder).matches(prefix, contained, lengths, ranking)
    return best_decoded(map(eligible, found), ranking, vocabulary.decode)
