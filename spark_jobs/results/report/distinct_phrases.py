"""The phrases that score highest, with each copied passage once.

A passage has a row in `phrases` for each of its words, and they would fill any list.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf
from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import to_numpy
from spark_jobs.results.arrow_values import numbers
from spark_jobs.results.document_text import document_keys
from spark_jobs.results.table_reader import TableReader, in_parallel

Row = dict[str, Any]

_SHARED_WORDS = 5
_ABOUT_AS_COMMON = 0.8
_CANDIDATES_PER_ROW = 200
_MOST_CANDIDATES = 200_000
_TEXTS_PER_ROW = 5
_PLACE = ["doc_id", "batch", "position"]


def distinct_phrases(table: TableReader, score: str, least_words: int, limit: int) -> list[Row]:
    """By `score`, then the longest first. None overlaps a higher one, in place or in wording."""
    most = min(_CANDIDATES_PER_ROW * limit, _MOST_CANDIDATES)
    candidates = _best_of_each_end(table, score, least_words, most)
    apart = list(islice(_apart_in_place(candidates), _TEXTS_PER_ROW * limit))
    return list(islice(_apart_in_wording(_with_text(table, apart)), limit))


def distinct_ngrams(rows: list[Row]) -> Iterator[Row]:
    """Of ranked n-grams, the first of each chain that is shifted by a word and about as common."""
    starting, ending = defaultdict(list), defaultdict(list)
    for row in rows:
        starting[row["ngram"].rpartition(" ")[0]].append(row)
        ending[row["ngram"].partition(" ")[2]].append(row)
    seen: set[str] = set()
    for first in rows:
        if first["ngram"] in seen:
            continue
        yield first
        chain = [first]
        for row in chain:
            seen.add(ngram := row["ngram"])
            for other in starting[ngram.partition(" ")[2]] + ending[ngram.rpartition(" ")[0]]:
                fewer, more = sorted((row["count"], other["count"]))
                if other["ngram"] not in seen and fewer >= _ABOUT_AS_COMMON * more:
                    seen.add(other["ngram"])
                    chain.append(other)


def _best_of_each_end(table: TableReader, score: str, least_words: int, most: int) -> list[Row]:
    """The shifted rows of a passage all end at one word of its first occurrence."""
    order = [(score, "descending"), ("max_n", "descending"), *((it, "ascending") for it in _PLACE)]
    ceilings = table.bounds(score)[1]
    best: list[pa.Table] = []
    cutoff = -inf

    def contenders(number: int) -> pa.Table | None:
        group = table.row_groups[number]
        sizes = group.read(*dict.fromkeys([score, "max_n"]))
        reaches = (to_numpy(sizes[score]) >= cutoff) & (to_numpy(sizes["max_n"]) >= least_words)
        if not len(places := np.flatnonzero(reaches)):
            return None
        rows = group.read("max_n", "count", "doc_count", "ridf", *_PLACE).take(numbers(places))
        rows = rows.append_column("group", numbers(np.full(len(places), number)))
        return rows.append_column("row", numbers(places))

    promising = (number for number in np.argsort(-ceilings) if ceilings[number] >= cutoff)
    for found in filter(None, in_parallel(contenders, promising)):
        rows = pa.concat_tables([*best, found]).sort_by(order)
        documents = to_numpy(document_keys(rows).combine_chunks().dictionary_encode().indices)
        ends = to_numpy(rows["position"]) + to_numpy(rows["max_n"])
        _, firsts = np.unique(ends * len(rows) + documents, return_index=True)
        best = [rows.take(numbers(np.sort(firsts)[:most]))]
        if len(best[0]) == most:
            cutoff = best[0][score][-1].as_py()
    return best[0].to_pylist() if best else []


def _apart_in_place(rows: Iterable[Row]) -> Iterator[Row]:
    taken: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for row in rows:
        start, end = row["position"], row["position"] + row["max_n"]
        spans = taken[row["doc_id"], row["batch"]]
        if not any(start < other_end and other_start < end for other_start, other_end in spans):
            spans.append((start, end))
            yield row


def _with_text(table: TableReader, rows: list[Row]) -> list[Row]:
    in_group = defaultdict(list)
    for row in rows:
        in_group[row["group"]].append(row)

    def add_text(number: int) -> None:
        phrases = table.row_groups[number].read("phrase")["phrase"]
        for row in in_group[number]:
            row["phrase"] = phrases[row["row"]].as_py()

    list(in_parallel(add_text, in_group))
    return rows


def _apart_in_wording(rows: Iterable[Row]) -> Iterator[Row]:
    """Parts of a passage may first occur elsewhere. They share a run of words, or one is inside."""
    listed: set[tuple[str, ...]] = set()
    listed_runs: set[tuple[str, ...]] = set()
    for row in rows:
        words = tuple(row["phrase"].split(" "))
        runs = {
            words[start : start + length]
            for start in range(len(words))
            for length in range(1, _SHARED_WORDS + 1)
        }
        longest = {run for run in runs if len(run) == min(len(words), _SHARED_WORDS)}
        if listed.isdisjoint(runs) and listed_runs.isdisjoint(longest):
            listed |= longest
            listed_runs |= runs
            yield row
