"""Connected components of a graph of any size."""

from collections.abc import Iterator
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.distinct import examples_of, number_distinct, places_among
from spark_jobs.kernels.messages import (
    MESSAGES,
    Arrays,
    Message,
    arrays_in,
    arrays_of,
    by_hash_of,
    joined_chunks,
    split_first,
    taken,
)
from spark_jobs.kernels.union_find import smallest_connected
from spark_jobs.pipeline.mapping import Rows, arrow_schema, map_chunks
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace

EDGES = columns(left="int64", right="int64")

_COMPONENTS = columns(node="int64", component="int64")
_BYTES_PER_NODE = 160
_BYTES_PER_PAIR = 16


def connected_components(edges: DataFrame, most_nodes: int, work: Workspace) -> DataFrame:
    """`left` and `right` in; each `node` of an edge out, with a node that names its `component`.

    A graph with too many nodes for one task is contracted until it has few enough. Each node
    merges into its first neighbour in a random order, which shrinks any graph by a constant
    factor (Bögeholz, Brand and Todor's randomised contraction).
    """
    room = work.task_memory // _BYTES_PER_NODE
    if most_nodes <= room:
        return _in_one_task(edges, room, work)
    edges, count = work.keep_counted(edges)
    if 2 * count <= room:
        return _in_one_task(edges, room, work)
    shuffle = work.shuffle(count * _BYTES_PER_NODE)
    chunk_rows = room // 2
    merged, nodes = work.keep_counted(_first_neighbours(edges, count, shuffle, chunk_rows))
    if nodes <= room:
        return _in_one_task(edges, room, work)

    for end in EDGES.names:
        edges = _relabelled(edges, end, merged, shuffle, chunk_rows)
    contracted = map_chunks(edges, _spanning_forest, EDGES, None, chunk_rows * _BYTES_PER_PAIR)
    larger = connected_components(contracted, nodes, work)
    return _relabelled(merged, "component", larger, shuffle, chunk_rows)


def _first_neighbours(edges: DataFrame, seed: int, shuffle: Shuffle, chunk_rows: int) -> DataFrame:
    """For each `node`, the first of itself and its neighbours, as its `component`."""
    # An odd factor permutes 64-bit numbers, and its inverse brings them back.
    factor = Random(seed).getrandbits(64) | 1
    scramble, unscramble = np.uint64(factor), np.uint64(pow(factor, -1, 2**64))

    def send_ranks(rows: pa.Table) -> Iterator[Message]:
        ends = np.stack([rows[name].to_numpy() for name in EDGES.names])
        ranks = np.tile((ends.view(np.uint64) * scramble).min(axis=0), 2)
        return by_hash_of("ranks", "node", _least_ranks(ends.ravel(), ranks), shuffle.partitions)

    def choose(_: int, messages: Iterator[Message]) -> Rows:
        least = _least_ranks(*arrays_in(messages).values())
        return {"node": least["node"], "component": (least["rank"] * unscramble).view(np.int64)}

    ranks = map_chunks(edges, send_ranks, MESSAGES, None, chunk_rows * _BYTES_PER_PAIR)
    return shuffle.exchange([ranks], choose, _COMPONENTS)


def _least_ranks(nodes: Array, ranks: Array) -> Arrays:
    distinct, codes = number_distinct(nodes)
    least = ranks[examples_of(codes)]
    np.minimum.at(least, codes, ranks)
    return {"node": distinct, "rank": least}


def _relabelled(
    pairs: DataFrame, column: str, labels: DataFrame, shuffle: Shuffle, chunk_rows: int
) -> DataFrame:
    """With each `node` of the labels replaced, in one column, by its `component`."""

    def sent(kind: str, rows: DataFrame, key: str) -> DataFrame:
        def send(some: pa.Table) -> Iterator[Message]:
            return by_hash_of(kind, key, arrays_of(some), shuffle.partitions)

        return map_chunks(rows, send, MESSAGES, None, chunk_rows * _BYTES_PER_PAIR)

    def replace(_: int, messages: Iterator[Message]) -> Iterator[Rows]:
        own, others = split_first("labels", messages)
        for chunk in joined_chunks(others, column, chunk_rows):
            if own:
                found = pc.take(own["component"], places_among(chunk[column], own["node"]))
                chunk[column] = pc.coalesce(found, chunk[column])
            yield chunk

    sources = [sent("labels", labels, "node"), sent("pairs", pairs, column)]
    return shuffle.exchange(sources, replace, arrow_schema(pairs.schema), first="labels")


def _spanning_forest(edges: pa.Table) -> Rows:
    nodes, roots = smallest_connected(edges["left"].to_numpy(), edges["right"].to_numpy())
    return taken({"left": nodes, "right": roots}, nodes != roots)


def _in_one_task(edges: DataFrame, room: int, work: Workspace) -> DataFrame:
    def label(_partition: int, batches: Iterator[pa.Table]) -> Iterator[Rows]:
        left, right = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        unmerged = 0
        for batch in batches:
            left.append(batch["left"].to_numpy())
            right.append(batch["right"].to_numpy())
            unmerged += len(batch)
            if unmerged > room:
                # One edge from each node to its root says all that the edges so far did.
                nodes, roots = smallest_connected(np.concatenate(left), np.concatenate(right))
                left, right, unmerged = [nodes], [roots], 0
        nodes, roots = smallest_connected(np.concatenate(left), np.concatenate(right))
        yield {"node": nodes, "component": roots}

    return work.shuffle(0).stream(edges, F.lit(0), label, _COMPONENTS)
