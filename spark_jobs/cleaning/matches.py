"""Kernels: pairing a corpus's runs with test items, and merging those of one item that overlap.

Spans are arrays: `doc_id`, `batch`, `start` and `end` in code points, and `position` and `words` in
words. Boilerplate pairs each run with many items, so the pairs are merged without being listed.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.compilation import kernel
from spark_jobs.kernels.messages import Arrays, Message, arrays_in, split_first, taken

_SPAN = ("doc_id", "batch", "start", "end", "position", "words")


def match_runs(messages: Iterator[Message]) -> Iterator[Arrays]:
    """The `tests` of some runs, and then the corpus's spans with a `run`, in. Matches out."""
    tests, of_corpus = split_first("tests", messages)
    if not tests:
        return
    tests = taken(tests, np.argsort(tests["run"]))
    items = _numbered(tests["test_file"], tests["test_row"])
    for found in (message.arrays for message in of_corpus):
        runs: Array = found["run"]
        low, high = (
            np.searchsorted(tests["run"], runs),
            np.searchsorted(tests["run"], runs, "right"),
        )
        yield _merged(found, low, high, tests, items)


def merge_spans(_: int, messages: Iterator[Message]) -> Arrays:
    """All that `match_runs` gave for some documents in; their maximal spans out."""
    spans = arrays_in(messages)
    own = np.arange(len(spans["start"]))
    return _merged(spans, own, own + 1, spans, _numbered(spans["test_file"], spans["test_row"]))


def _merged(spans: Arrays, low: Array, high: Array, tests: Arrays, items: Array) -> Arrays:
    """Each span belongs to the `tests` from its `low` up to its `high`."""
    documents = _numbered(spans["batch"], _codes(spans["doc_id"]))
    firsts, lasts = spans["position"], spans["position"] + spans["words"]
    order = np.lexsort([firsts, documents])
    opening, closing, test = _merge(order, documents, firsts, lasts, low, high, items)
    merged = taken({name: spans[name] for name in _SPAN}, opening)
    merged |= {"end": spans["end"][closing], "words": lasts[closing] - firsts[opening]}
    return merged | taken({name: tests[name] for name in ("test_file", "test_row")}, test)


def _codes(values: pa.Array | Array) -> Array:
    return np.asarray(pa.array(values).dictionary_encode().indices, np.int64)


def _numbered(names: pa.Array, numbers: Array) -> Array:
    """A number for each distinct pair, dense from 0."""
    return _codes(_codes(names) * (numbers.max() + 1) + numbers)


@kernel
def _merge(
    order: Array,
    documents: Array,
    firsts: Array,
    lasts: Array,
    low: Array,
    high: Array,
    items: Array,
) -> tuple[Array, Array, Array]:
    """For each merged span: the spans that open and close it, and its test."""
    opening, closing, tests = [0], [0], [0]
    latest = np.zeros(len(items), np.int64)
    for span in order:
        for test in range(low[span], high[span]):
            merged = latest[items[test]]
            before = closing[merged]
            if merged and documents[before] == documents[span] and firsts[span] < lasts[before]:
                if lasts[span] > lasts[before]:
                    closing[merged] = span
            else:
                latest[items[test]] = len(opening)
                opening.append(span)
                closing.append(span)
                tests.append(test)
    # The first entry only lets 0 mean that an item has no span yet.
    return np.array(opening)[1:], np.array(closing)[1:], np.array(tests)[1:]
