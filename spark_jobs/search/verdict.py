"""From the passages of a text to its sources, its coverage and the verdict."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from spark_jobs.kernels.arrays import Array
from spark_jobs.search.alignment import LONGEST_EDIT, Passage
from spark_jobs.search.options import CheckOptions
from spark_jobs.search.sides import Side
from spark_jobs.search.tables import SIGNATURE_KINDS

Finding = dict[str, Any]
"""What `check --json` prints for a text, and a row of `checks`."""

OFFSETS = ("start", "end", "source_start", "source_end")


class Tally(NamedTuple):
    """What the look-ups say of a text, added up over its pieces."""

    words: int
    ignored_words: int = 0
    boilerplate_words: int = 0
    is_complete: bool = True
    """Whether every document that may be a source was read."""


def is_itself(text: Side, source: Side, is_whole_file: bool) -> bool:
    """Whether an indexed piece is of the checked document, at its old place or moved since."""
    address, name = text.names["source"], text.names["doc_id"]
    indexed_name = source.names["doc_id"]
    has_the_name = f"/{indexed_name}".endswith(f"/{name}")
    if address == source.names["source"] and (is_whole_file or has_the_name):
        return True
    is_named_alike = has_the_name or f"/{name}".endswith(f"/{indexed_name}")
    return is_named_alike and np.array_equal(text.shingles, source.shingles)


def conclude(passages: Iterable[Passage], tally: Tally, options: CheckOptions) -> Finding:
    by_document: dict[tuple[str, str], list[Passage]] = defaultdict(list)
    for passage in passages:
        by_document[passage.doc_id, passage.batch].append(passage)
    sources = [by_document[name] for name in sorted(by_document)]
    matches = list(map(_matching_words, sources))
    is_covered = np.zeros(tally.words, np.bool_)
    needed = set(_cover(matches, is_covered))
    best_first = sorted(range(len(sources)), key=lambda source: -len(matches[source]))
    mirrors = [source for source in best_first if source not in needed][: options.mirrors]

    def share(words: int) -> float:
        return min(words / max(tally.words - tally.ignored_words, 1), 1.0)

    coverage = share(int(is_covered.sum()))
    return {
        "words": tally.words,
        "ignored_words": tally.ignored_words,
        "coverage": coverage,
        "borrowed": coverage >= options.borrowed_coverage,
        "boilerplate": share(tally.boilerplate_words),
        "source_count": len(sources),
        "source_count_is_exact": tally.is_complete,
        "sources": [
            _described(sources[source], share(len(matches[source])))
            for source in best_first
            if source in needed or source in mirrors
        ],
    }


def across_readings(findings: Iterable[Finding], options: CheckOptions) -> Finding:
    """The finding with most coverage, and the sources of other parts that the rest have found.

    Readings differ in their words, so parts are told apart by their characters.
    """
    best, *others = sorted(findings, key=lambda each: (-each["coverage"], each["words"]))
    listed = {_name_of(source): source for source in best["sources"]}
    is_exact, coverage = best["source_count_is_exact"], best["coverage"]
    for other in others:
        for source in other["sources"]:
            own, new = _characters(source), _characters(source, listed.values())
            same = listed.get(_name_of(source))
            if own > _characters(same) if same else 2 * new > own:
                listed[_name_of(source)] = source
                coverage = min(coverage + source["coverage"] * new / own, 1.0)
                is_exact &= other["source_count_is_exact"] and other["source_count"] == 1
    return best | {
        "coverage": coverage,
        "borrowed": coverage >= options.borrowed_coverage,
        "source_count": best["source_count"] + len(listed) - len(best["sources"]),
        "source_count_is_exact": is_exact,
        "sources": sorted(listed.values(), key=lambda source: -source["coverage"]),
    }


def _name_of(source: dict[str, Any]) -> tuple[str, str]:
    return source["doc_id"], source["batch"]


def _characters(source: dict[str, Any], without: Iterable[dict[str, Any]] = ()) -> int:
    """How many of the text's lie in this source's passages, and in none of those others'."""
    is_counted = np.zeros(max(passage["end"] for passage in source["passages"]), np.bool_)
    for each in (source, *without):
        for passage in each["passages"]:
            is_counted[passage["start"] : passage["end"]] = each is source
    return int(is_counted.sum())


def matching_signatures(text: dict[str, Any], source: dict[str, Any]) -> list[str]:
    kinds = SIGNATURE_KINDS.names
    return [kind for kind in kinds if text[kind] is not None and text[kind] == source[kind]]


def _matching_words(passages: list[Passage]) -> Array:
    """Their positions in the text. What an edit put inside a passage is not among them."""
    first = min(each.first_word for each in passages)
    is_match = np.zeros(max(each.end_word for each in passages) - first, np.bool_)
    for each in passages:
        is_match[each.first_word - first : each.end_word - first] |= np.frombuffer(
            each.matches, np.bool_
        )
    return first + np.flatnonzero(is_match)


def _without_overlap(passages: list[Passage]) -> list[Passage]:
    """Two pieces of a long source may both match a stretch of the text. One of them will do."""
    kept: list[Passage] = []
    for passage in sorted(passages, key=lambda each: (each.first_word, -each.end_word, each)):
        if not kept or passage.end_word > kept[-1].end_word:
            kept.append(passage)
    return kept


def _joined(passages: list[Passage]) -> list[Passage]:
    """Merge passages that the cut between two pieces has split."""
    joined = passages[:1]
    for passage in passages[1:]:
        previous = joined[-1]
        gap = passage.first_word - previous.end_word
        source_gap = passage.source_first_word - previous.source_end_word
        is_onward = passage.source_end_word > previous.source_end_word
        if is_onward and max(gap, source_gap, abs(gap - source_gap)) <= LONGEST_EDIT:
            ends = ("end_word", "source_end_word", "end", "source_end")
            joined[-1] = previous._replace(**{name: getattr(passage, name) for name in ends})
        else:
            joined.append(passage)
    return joined


def _cover(matches: list[Array], is_covered: Array) -> Iterator[int]:
    """Greedy set cover: mark all matches, and yield each time the source that adds most."""
    waiting = [(-len(words), source) for source, words in enumerate(matches)]
    heapq.heapify(waiting)
    while waiting:
        promised, source = heapq.heappop(waiting)
        added = int((~is_covered[matches[source]]).sum())
        if added == -promised:
            is_covered[matches[source]] = True
            yield source
        elif added:
            heapq.heappush(waiting, (-added, source))


def _described(passages: list[Passage], coverage: float) -> dict[str, Any]:
    shown = _joined(_without_overlap(passages))
    return {
        "doc_id": passages[0].doc_id,
        "batch": passages[0].batch,
        "source": passages[0].source,
        "coverage": coverage,
        "signatures": [],
        "passages": [{name: getattr(passage, name) for name in OFFSETS} for passage in shown],
    }
