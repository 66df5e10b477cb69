"""Every class of repeated phrase, from ranges of the suffix array.

A class inside a range is found there. For the rest, each range summarises its edges as runs,
and the runs of one first word go to one task. Their documents are matched in a shuffle of their
own, so that task holds a few numbers for each class that crosses a bound, and no suffixes.
"""

from collections.abc import Callable, Iterator

import numpy as np
from pyspark.sql import DataFrame

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.messages import (
    Arrays,
    Message,
    arrays_in,
    by_hash_of,
    by_kind,
    partitioned,
)
from spark_jobs.pipeline.mapping import map_messages
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.intervals import (
    Links,
    edge_classes,
    edge_runs,
    inner_classes,
    links_between_runs,
)
from spark_jobs.suffixes.suffix_array import documents_at, first_ranks

_BYTES_PER_VISIT = 96


def map_classes(
    suffix_ranges: DataFrame, function: Callable[[Arrays], Iterator[Message]], work: Workspace
) -> list[DataFrame]:
    """Give `function` each class once: `rank`, `first` place, lengths, counts and `is_maximal`."""
    starts = first_ranks(work)
    partitions = work.shuffle(starts[-1] * _BYTES_PER_VISIT).partitions
    shuffle = work.shuffle(starts[-1])

    def described(message: Message) -> tuple[Arrays, Array, int]:
        documents = documents_at(message.arrays["places"], message.arrays["doc_start"])
        return message.arrays, documents, starts[message.key]

    def send_edges(message: Message) -> Iterator[Message]:
        runs, visits = edge_runs(*described(message))
        yield from partitioned("runs", runs["word"] % partitions, runs)
        yield from by_hash_of("visits", "document", visits, partitions)

    def link_documents(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        links = links_between_runs(arrays_in(messages))
        return partitioned("links", links.pop("word") % partitions, links)

    def across_bounds(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        kinds = by_kind(messages)
        no_links = dict.fromkeys(Links._fields, np.empty(0, np.int64))
        return function(edge_classes(kinds["runs"], kinds.get("links", no_links)))

    edges = map_messages(suffix_ranges, send_edges)
    linked = shuffle.exchange([edges], link_documents, passing=["runs"])
    return [
        map_messages(suffix_ranges, lambda message: function(inner_classes(*described(message)))),
        shuffle.exchange([linked], across_bounds),
    ]
