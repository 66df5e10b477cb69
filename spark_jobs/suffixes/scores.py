"""Yamamoto and Church's mutual information: MI(xYz) = log2(tf(xYz) tf(Y) / (tf(xY) tf(Yz))).

Each of the three shorter phrases is known by a length and the rank of one of its occurrences.
Either it is the longest member of the class of that length around that rank, or there is no such
class, and it occurs as often as the phrase that is one word longer.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.corpus.order import DOCUMENT_ORDER
from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.messages import (
    Arrays,
    Message,
    by_kind,
    partition_of,
    partitioned,
    split_first,
    taken,
)
from spark_jobs.pipeline.mapping import Rows, map_messages
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.classes import map_classes
from spark_jobs.suffixes.options import PhraseOptions
from spark_jobs.suffixes.phrases import BYTES_PER_WORD, CLASS_COLUMNS, decoded, is_wanted
from spark_jobs.suffixes.suffix_array import first_ranks
from spark_jobs.suffixes.tables import PHRASE_SCORES, SUFFIX_RANGES, SUFFIX_TEXT
from spark_jobs.suffixes.text import as_messages, stored_layout
from spark_jobs.suffixes.text_layout import BEFORE

# The words that each shorter phrase leaves out: at the front, and in all.
_SHORTER = {"xY": (0, 1), "Yz": (1, 1), "Y": (1, 2)}
_RANK_BITS = 40


@stage(reads=[SUFFIX_RANGES, SUFFIX_TEXT, DOCUMENT_ORDER], writes=[PHRASE_SCORES])
def score_phrases(
    suffix_ranges: DataFrame,
    suffix_text: DataFrame,
    _document_order: DataFrame,
    options: PhraseOptions,
    work: Workspace,
) -> DataFrame:
    """The suffix array in; the rows of `phrases` out, with `mi`."""
    layout, starts = stored_layout(work), first_ranks(work)
    documents = work.manifest(DOCUMENT_ORDER).rows
    shuffle = work.shuffle(layout.length * BYTES_PER_WORD)

    def send_ranks(message: Message) -> Iterator[Message]:
        places = message.arrays["places"]
        return layout.scattered("ranks", places, starts[message.key] + np.arange(len(places)))

    def send_to_blocks(classes: Arrays) -> Iterator[Message]:
        classes["is_wanted"] = is_wanted(classes, options)
        return partitioned("classes", classes["first"] // layout.block_length, classes)

    def ask(key: int, messages: Iterator[Message]) -> Iterator[Message]:
        kinds = by_kind(messages)
        if "classes" in kinds:
            ranks = layout.gathered([Message(key, "ranks", kinds["ranks"])])
            classes = kinds["classes"] | {"index": kinds["classes"]["first"] - layout.origin(key)}
            yield from _questions(
                key, classes, kinds["block"]["symbols"], ranks, shuffle.partitions
            )

    def decode_block(key: int, messages: Iterator[Message]) -> Iterator[Rows]:
        kinds = by_kind(messages)
        if "wanted" in kinds:
            classes = _with_mi(kinds, layout.origin(key) + BEFORE, starts[-1])
            for rows in decoded(classes, kinds["block"], layout.origin(key), documents):
                yield rows | {"mi": pa.array(rows["mi"], mask=rows["max_n"] == 1)}

    blocks = as_messages(suffix_text)
    classes = map_classes(suffix_ranges, send_to_blocks, work)
    asked = shuffle.exchange([blocks, map_messages(suffix_ranges, send_ranks), *classes], ask)
    answered = shuffle.exchange([asked], _answer, first="counts", passing=["wanted"])
    return shuffle.exchange([blocks, answered], decode_block, PHRASE_SCORES.schema)


def _questions(
    block: int, classes: Arrays, symbols: Array, ranks: Array, partitions: int
) -> Iterator[Message]:
    """Partition classes, and the questions about them, by first word and length."""

    def partition(indices: Array, lengths: Array) -> Array:
        return partition_of((symbols[indices] >> 1 << 24) + lengths, partitions)

    counts = {name: classes[name] for name in ("max_n", "rank", "count")}
    yield from partitioned("counts", partition(classes["index"], classes["max_n"]), counts)
    wanted = taken(classes, classes["is_wanted"])
    yield Message(block, "wanted", {name: wanted[name] for name in CLASS_COLUMNS})
    for kind, (skipped, left_out) in _SHORTER.items():
        asks = wanted["max_n"] > left_out
        if not skipped:
            asks &= wanted["min_n"] == wanted["max_n"]
        indices, max_n = wanted["index"][asks] + skipped, wanted["max_n"][asks]
        asked = {"first": wanted["first"][asks], "max_n": max_n, "rank": ranks[indices]}
        asked["block"] = np.full(len(indices), block)
        yield from partitioned(kind, partition(indices, max_n - left_out), asked)


def _answer(_: int, messages: Iterator[Message]) -> Iterator[Message]:
    classes, questions = split_first("counts", messages)
    if not classes:
        return
    # Classes of one length do not overlap, so length and rank put them in one order.
    lengths = np.unique(classes["max_n"])
    keys = np.searchsorted(lengths, classes["max_n"]) << _RANK_BITS | classes["rank"]
    order = np.argsort(keys)
    keys, classes = keys[order], taken(classes, order)
    for message in questions:
        asked = message.arrays
        length = asked["max_n"] - _SHORTER[message.kind][1]
        sought = np.searchsorted(lengths, length) << _RANK_BITS | asked["rank"]
        near = taken(classes, np.searchsorted(keys, sought, "right") - 1)
        inside = (near["rank"] <= asked["rank"]) & (asked["rank"] < near["rank"] + near["count"])
        answers = {"first": asked["first"], "max_n": asked["max_n"], "count": near["count"]}
        found = taken(answers, inside & (near["max_n"] == length))
        yield Message(int(asked["block"][0]), message.kind, found)


def _with_mi(kinds: dict[str, Arrays], start: int, words: int) -> Arrays:
    def identities(classes: Arrays) -> Array:
        return np.asarray((classes["first"] - start) << 32 | classes["max_n"])

    classes = taken(kinds["wanted"], np.argsort(identities(kinds["wanted"])))

    def count_of(kind: str, otherwise: Array) -> Array:
        counts = otherwise.astype(np.float64)
        if answers := kinds.get(kind):
            counts[np.searchsorted(identities(classes), identities(answers))] = answers["count"]
        return counts

    without_last, without_first = count_of("xY", classes["count"]), count_of("Yz", classes["count"])
    middle = count_of("Y", np.where(classes["max_n"] == 2, words, without_first))
    return classes | {"mi": np.log2(classes["count"] * middle / (without_last * without_first))}
