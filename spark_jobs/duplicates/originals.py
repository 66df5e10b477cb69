"""Originals: of the documents with one sequence of signed words, the first in keep order.

Each chunk sends only its own first, so a million copies of a document cost one row a chunk.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.kernels.distinct import (
    begins_run,
    examples_of,
    number_distinct,
    places_among,
    sums_by,
)
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    arrays_of,
    by_hash_of,
    by_kind,
    sorted_by,
    taken,
)
from spark_jobs.pipeline.mapping import Rows, map_chunks
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace

DIGEST = ["digest_high", "digest_low"]

_NUMBERS = dict.fromkeys([*DIGEST, "arrival", "preference", "words"], "int64")
_DOCUMENT = columns(doc_id="string", batch="string", **_NUMBERS)
_ORIGINALS = _DOCUMENT.append(pa.field("group", pa.int64()))
_BYTES_PER_DOCUMENT = 512


def originals_of(
    ranked: DataFrame, groups: DataFrame, documents: int, work: Workspace
) -> DataFrame:
    """Those that have a copy, or else a `group` of candidates. `ranked` comes from `with_order`."""
    shuffle = work.shuffle(documents * _BYTES_PER_DOCUMENT)

    def send_firsts(rows: pa.Table) -> Iterator[Message]:
        firsts = _firsts(arrays_of(rows) | {"copies": np.ones(len(rows), np.int64)})
        return by_hash_of("firsts", "digest_high", firsts, shuffle.partitions)

    def send_groups(rows: pa.Table) -> Iterator[Message]:
        return by_hash_of("groups", "digest_high", arrays_of(rows), shuffle.partitions)

    size = work.task_memory // 32
    sources = [
        map_chunks(ranked.select(*_DOCUMENT.names), send_firsts, MESSAGES, None, size),
        map_chunks(groups, send_groups, MESSAGES, None, size),
    ]
    return shuffle.exchange(sources, _with_groups, _ORIGINALS)


def _with_groups(_: int, messages: Iterator[Message]) -> Rows:
    kinds = by_kind(messages)
    originals = _firsts(kinds["firsts"])
    groups = kinds.get("groups") or dict.fromkeys(["digest_high", "group"], np.empty(0, np.int64))
    places = places_among(originals["digest_high"], groups["digest_high"])
    rows = pa.table(originals | {"group": pa.array(groups["group"]).take(places)})
    return rows.filter((originals["copies"] > 1) | np.asarray(places.is_valid()))


def _firsts(documents: Arrays) -> Arrays:
    """One row for each digest, with the `copies` of all."""
    codes = number_distinct(np.column_stack([documents[name] for name in DIGEST]))[1]
    firsts = examples_of(codes)
    # Most documents have no copy, and need no sorting.
    shared = np.flatnonzero(np.bincount(codes)[codes] > 1)
    order = {name: documents[name] for name in ("arrival", "preference", "doc_id")}
    rivals = sorted_by(
        taken(order, shared) | {"code": codes[shared], "row": shared}, "code", *order
    )
    winners = taken(rivals, begins_run(rivals["code"]))
    firsts[winners["code"]] = winners["row"]
    return taken(documents, firsts) | {"copies": sums_by(codes, documents["copies"])}
