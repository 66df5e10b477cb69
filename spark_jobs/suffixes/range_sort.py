"""Sorting records between sampled range bounds, on the two sides of one shuffle."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame

from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.messages import Arrays, Message, joined, partitioned, taken, unpacked
from spark_jobs.pipeline.mapping import map_messages
from spark_jobs.pipeline.shuffle import sampling_rate
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.sort_keys import (
    IS_SAMPLE,
    MOST_RECORDS,
    PERIOD,
    PLACE,
    RANKED_COLUMNS,
    SYMBOL_BEFORE,
    compare_neighbours,
    make_records,
    ranges_of,
    reduced_length,
    sort_records,
)
from spark_jobs.suffixes.text_layout import BEFORE, Layout, distinct_documents, documents_in

_NO_BOUNDS = np.empty((0, 0), np.int32)
_OVERHEAD_BYTES_PER_RECORD = 64
_BYTES_PER_RANK = 16
_SAMPLES_PER_RANGE = 32_000  # They even the ranges out to about 1%.


@dataclass(frozen=True)
class Text:
    """The corpus, or a reduced text whose symbols each stand for `weight` words."""

    blocks: DataFrame
    layout: Layout
    weight: int = 1


def sort_into_ranges(text: Text, ranks: DataFrame | None, work: Workspace) -> DataFrame:
    """All suffixes, given the sample's `ranks`; without them, the sample by its windows.

    Each range gives a message `range`, and questions (`letters`, `ranks`) that complete its LCPs.
    """
    layout, weight = text.layout, text.weight
    dtype = np.int32 if layout.length < 2**29 else np.int64
    count = reduced_length(layout.length) if ranks is None else layout.length
    record_bytes = 2 * RANKED_COLUMNS * np.dtype(dtype).itemsize + _OVERHEAD_BYTES_PER_RECORD
    shuffle = work.shuffle(count * record_bytes)
    ranges = max(shuffle.partitions, -(-count // MOST_RECORDS))
    rate = sampling_rate(count, ranges, _SAMPLES_PER_RANGE)

    def records_of(key: int, block: Arrays, rate: float) -> Array:
        origin, symbols = layout.origin(key), block["symbols"]
        indices = BEFORE + np.flatnonzero(symbols[BEFORE : BEFORE + layout.block_length])
        if "ranks" not in block:
            indices = indices[IS_SAMPLE[(origin + indices) % PERIOD]]
        if rate < 1:
            indices = indices[np.random.default_rng(key).random(len(indices)) < rate]
        return make_records(symbols, block.get("ranks"), indices, origin, dtype)

    def draw(key: int, block: Arrays) -> Iterator[Message]:
        yield Message(key, "records", {"records": records_of(key, block, rate)})

    def send_to_ranges(key: int, block: Arrays) -> Iterator[Message]:
        records = records_of(key, block, 1)
        for message in partitioned("records", ranges_of(records, bounds), {"records": records}):
            if "ranks" in block and "doc_start" in block:
                message.arrays.update(_documents_of(message.arrays["records"][:, PLACE], block))
            yield message

    def sort_range(key: int, messages: Iterator[Message]) -> Iterator[Message]:
        return sorted_range(key, [each.arrays for each in messages], bounds, weight)

    drawn = _map_blocks(text, ranks, draw, work)
    bounds = _bounds(drawn, ranges) if ranges > 1 else _NO_BOUNDS
    return shuffle.exchange([_map_blocks(text, ranks, send_to_ranges, work)], sort_range)


def range_notes(lcps: Array, is_new: Array | None = None) -> list[int]:
    """A range's suffixes, its distinct windows and its least LCP."""
    return [len(lcps), len(lcps) if is_new is None else int(is_new.sum()), int(lcps.min())]


def _map_blocks(
    text: Text,
    ranks: DataFrame | None,
    function: Callable[[int, Arrays], Iterator[Message]],
    work: Workspace,
) -> DataFrame:
    layout = text.layout
    if ranks is None:
        return map_messages(text.blocks, lambda block: function(block.key, block.arrays))

    def with_ranks(key: int, messages: Iterator[Message]) -> Iterator[Message]:
        # A block of a reduced text is missing if only stop words lie behind it.
        if (block := next(messages)).kind == "block":
            yield from function(key, block.arrays | {"ranks": layout.gathered(messages)})

    shuffle = work.shuffle(layout.length * _BYTES_PER_RANK)
    return shuffle.exchange([text.blocks, ranks], with_ranks, first="block")


def _bounds(drawn: DataFrame, ranges: int) -> Array:
    """The last suffix of each range but the last."""
    sample = joined(map(unpacked, drawn.select("arrays").toArrow()["arrays"])).get("records")
    if sample is None:
        return _NO_BOUNDS
    picks = np.unique(np.arange(1, ranges) * len(sample) // ranges)
    return np.asarray(sample[sort_records(sample)[picks[picks > 0] - 1]])


def _documents_of(ascending_places: Array, block: Arrays) -> Arrays:
    starts = np.append(np.searchsorted(ascending_places, block["doc_start"]), len(ascending_places))
    return taken(documents_in(block), np.flatnonzero(np.diff(starts)))


def sorted_range(key: int, inputs: list[Arrays], bounds: Array, weight: int) -> Iterator[Message]:
    # The bound is the previous range's last suffix, so it gives the first suffix its LCP.
    bound = [bounds[key - 1 : key]] if key else []
    records = np.concatenate(bound + [each.pop("records") for each in inputs])
    documents = joined(inputs)
    inputs.clear()
    own = slice(1 if key else 0, None)
    order = sort_records(records)
    shared, lower, upper, by_rank, is_new = (
        each[own] for each in compare_neighbours(records, order)
    )
    lcps = shared.astype(np.int64) * weight
    result = {"places": records[:, PLACE][order[own]], "lcps": lcps}
    if records.shape[1] != RANKED_COLUMNS:
        result |= {"is_new": is_new, "goes_on": (records[:, PERIOD - 1] & 1 > 0)[order[own]]}
    elif documents:
        before = records[:, SYMBOL_BEFORE][order]
        result |= distinct_documents(documents) | {
            "turns": ((before != np.roll(before, 1)) | (before == 0))[own],
            "edge_words": records[order[own][[0, -1]], 0] >> 1,
        }
    del records, order, shared
    yield Message(key, "range", result, range_notes(lcps, result.get("is_new")))

    # Different words share nothing, but different names may begin with the same words.
    for kind, asks in ("ranks", by_rank), ("letters", ~by_rank & (upper >= 0) & (weight > 1)):
        if len(slots := np.flatnonzero(asks)):
            yield Message(key, kind, {"slot": slots, "lower": lower[slots], "upper": upper[slots]})
