"""Every class of repeated phrase, from ranges of the suffix array.

A class inside a range is found there. For the rest, each range sums up its two edges as runs,
and the runs of one first word meet in one task. Their documents are matched in a shuffle of their
own, so that task holds a few numbers for each class that crosses a bound, and no suffixes.
"""

from collections.abc import Callable, Iterator

import numpy as np
from pyspark.sql import DataFrame

from spark_jobs.arrays import Array
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.intervals import (
    Links,
    edge_classes,
    edge_runs,
    inner_classes,
    links_between_runs,
)
from spark_jobs.suffixes.packing import Arrays, Parcel, by_kind, dealt, joined
from spark_jobs.suffixes.parcels import deliver, map_parcels, part_of
from spark_jobs.suffixes.suffix_array import documents_at, first_ranks

_BYTES_A_VISIT = 96


def map_classes(
    suffix_ranges: DataFrame, function: Callable[[Arrays], Iterator[Parcel]], work: Workspace
) -> list[DataFrame]:
    """Give `function` each class once: `rank`, `first` place, lengths, counts and `is_maximal`."""
    starts = first_ranks(work)
    parts, tasks = work.parts_for(starts[-1] * _BYTES_A_VISIT), work.tasks_for(starts[-1])

    def described(parcel: Parcel) -> tuple[Arrays, Array, int]:
        documents = documents_at(parcel.arrays["places"], parcel.arrays["doc_start"])
        return parcel.arrays, documents, starts[parcel.key]

    def send_edges(parcel: Parcel) -> Iterator[Parcel]:
        runs, visits = edge_runs(*described(parcel))
        yield from dealt("runs", runs["word"] % parts, runs)
        yield from dealt("visits", part_of(visits["document"], parts), visits)

    def link_documents(_: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        links = links_between_runs(joined(parcel.arrays for parcel in parcels))
        return dealt("links", links.pop("word") % parts, links)

    def across_bounds(_: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        kinds = by_kind(parcels)
        no_links = dict.fromkeys(Links._fields, np.empty(0, np.int64))
        return function(edge_classes(kinds["runs"], kinds.get("links", no_links)))

    edges = map_parcels(suffix_ranges, send_edges)
    linked = deliver([edges], link_documents, tasks, passing=["runs"])
    return [
        map_parcels(suffix_ranges, lambda parcel: function(inner_classes(*described(parcel)))),
        deliver([linked], across_bounds, tasks),
    ]
