"""The words near a pattern's hits, and how strongly they are drawn to it."""

from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.results.arrow_values import numbers
from spark_jobs.results.questions.matching import Matcher
from spark_jobs.results.questions.scan import Chunk, Scan
from spark_jobs.results.ranking import Ranking, best_decoded
from spark_jobs.results.vocabulary import Vocabulary

SCORES = ("log_dice", "pmi", "log_likelihood", "count")


class _WordCounts:
    """A count for each word id, which threads share. Stop words are counted in a last place."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.counts = np.zeros(vocabulary.size + 2, np.int64)
        self._lock = Lock()

    def add(self, ids: Array) -> None:
        with self._lock:
            np.add.at(self.counts, ids, 1)


def collocates(
    scan: Scan, matcher: Matcher, vocabulary: Vocabulary, span: int, by: str, limit: int
) -> list[dict[str, Any]]:
    if by not in SCORES:
        raise UserError(f"--by {by}: choose from {', '.join(SCORES)}.")
    if not matcher.can_match:
        return []
    left, right, in_chosen = (_WordCounts(vocabulary) for _ in range(3))

    def in_chunk(chunk: Chunk) -> tuple[int, int]:
        if scan.chosen is not None:
            in_chosen.add(chunk.ids[chunk.own])
        if len(starts := matcher.starts(chunk)):
            firsts, lasts = _boundaries(chunk, starts)
            _count_side(left, chunk.ids, starts, starts - firsts, -1, span)
            ends = starts + (len(matcher) - 1)
            _count_side(right, chunk.ids, ends, lasts - ends, 1, span)
        return len(starts), int(chunk.words.sum())

    sizes = list(scan.map(in_chunk, len(matcher) - 1 + span))
    hits, words = sum(each[0] for each in sizes), sum(each[1] for each in sizes)
    positions = int(left.counts.sum() + right.counts.sum())

    def scored(entries: pa.Table) -> pa.Table:
        ids = to_numpy(entries["word_id"])
        in_corpus = to_numpy(entries["count"]) if scan.chosen is None else in_chosen.counts[ids]
        near = left.counts[ids] + right.counts[ids]
        is_listed = near > 0
        if by == "log_likelihood":  # G² is as high for a word that avoids the pattern.
            is_listed &= near * float(words) >= in_corpus * float(positions)
        ids, near, in_corpus = ids[is_listed], near[is_listed], in_corpus[is_listed]
        columns = {"word": ids, "count": near, "left": left.counts[ids], "right": right.counts[ids]}
        columns |= _scores(near, in_corpus, hits, words, positions)
        return pa.table(list(map(numbers, columns.values())), list(columns))

    if not positions:
        return []
    rows = map(scored, scan.folder.table("vocabulary").scan("word_id", "count"))
    return best_decoded(rows, Ranking(by, "word", limit), vocabulary.spellings)


def _boundaries(chunk: Chunk, starts: Array) -> tuple[Array, Array]:
    """The first and the last place of the document, line or sentence of each start."""
    firsts = np.sort(np.concatenate([chunk.offsets, chunk.breaks + 1]))
    ends = np.sort(np.concatenate([chunk.offsets, chunk.breaks]))
    in_each = np.diff(np.searchsorted(starts, firsts))
    return np.repeat(firsts[:-1], in_each), np.repeat(ends[1:] - 1, in_each)


def _count_side(
    counts: _WordCounts, ids: Array, edges: Array, room: Array, step: int, span: int
) -> None:
    # Most hits have room for the whole span, and need no test at each distance.
    is_roomy = room >= span
    roomy, cramped, room = edges[is_roomy], edges[~is_roomy], room[~is_roomy]
    lowest = roomy + min(step, step * span)
    for shift in range(span if len(lowest) else 0):
        counts.add(ids[shift:].take(lowest, mode="clip"))
    for distance in range(1, room.max(initial=0) + 1):
        counts.add(ids.take(cramped[room >= distance] + step * distance))


def _scores(
    near: Array, in_corpus: Array, hits: int, words: int, positions: int
) -> dict[str, Array]:
    """Rychlý's logDice; and PMI and the binomial G² against the count that chance would give."""
    expected = in_corpus / words * positions
    others, expected_others = positions - near, positions - expected
    ratios = np.divide(
        others, expected_others, out=np.ones(len(near)), where=(others > 0) & (expected_others > 0)
    )
    return {
        "log_dice": 14 + np.log2(2 * near / (hits + in_corpus)),
        "pmi": np.log2(near / expected),
        "log_likelihood": np.maximum(
            2 * (near * np.log(near / expected) + others * np.log(ratios)), 0
        ),
    }
