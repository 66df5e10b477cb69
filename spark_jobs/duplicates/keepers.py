"""Verifying candidates by exact Jaccard similarity, and choosing keepers, in bounded memory.

Whether a document is kept depends on those before it, so each group is cut, in keep order, into
blocks of half a task. A *tile* is the first block with one later block. Tile 1 settles both its
blocks, which is all of nearly every group. In the others, the first block's keepers claim their
duplicates, side by side; the documents left over are narrowed down and go round again.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.corpus.tables import DOCUMENT_KEY
from spark_jobs.duplicates.jaccard import NO_MATCH, earliest_kept_matches, rarest_first
from spark_jobs.duplicates.narrowing import narrow
from spark_jobs.kernels.distinct import begins_run
from spark_jobs.pipeline.mapping import Rows, union
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace

_INTEGERS = pa.list_(pa.int64())
_MEMBER = columns(doc_id="string", batch="string", group="int64", place="int32", stays="bool")
SETS = pa.schema(
    [*_MEMBER, *columns(block="int64", last_block="int64", tokens=_INTEGERS, weights=_INTEGERS)]
)
"""A candidate's shingles, in one row or several. Without `weights`, each token is one shingle."""

VERDICTS = columns(
    doc_id="string", batch="string", kept_id="string", kept_batch="string", similarity="double"
)
_OUTCOMES = pa.unify_schemas([VERDICTS, _MEMBER, columns(tokens=_INTEGERS, weights=_INTEGERS)])
_BYTES_PER_TOKEN = 48
_NO_TILE = -1


def find_keepers(
    members: DataFrame, sets_of: Callable[[DataFrame], DataFrame], threshold: float, work: Workspace
) -> DataFrame:
    """`VERDICTS` for the duplicates among the members of candidate groups.

    A member has a key, `group`, `rank` in keep order, `size`, and `stays` if it is kept in any
    case. `sets_of` gives members their `tokens`.
    """
    verdicts = [work.empty(VERDICTS)]
    is_first_round = True
    while True:
        members, count = work.keep_counted(_in_blocks(members, work, is_first_round))
        if count == 0:
            break
        is_oversized = ~F.col("last_block").between(0, 1)
        [(tokens, goes_on)] = members.agg(F.sum("size"), F.max(is_oversized)).collect()
        sets = sets_of(members.where(F.col("last_block") != _NO_TILE))
        outcomes = _verify(sets, threshold, tokens, work)
        if not goes_on:
            verdicts.append(outcomes.select(*VERDICTS.names))
            break
        outcomes = work.keep(outcomes)
        verdicts.append(outcomes.where(F.col("kept_id").isNotNull()).select(*VERDICTS.names))
        carried = [*_MEMBER.names, "tokens", "weights"]
        undecided = outcomes.where(F.col("kept_id").isNull()).select(*carried)
        if is_first_round:
            untried = sets_of(members.where(F.col("last_block") == _NO_TILE))
            undecided = undecided.unionByName(untried.select(*carried))
        members, sets_of = narrow(undecided, count, threshold, work)
        is_first_round = False
    return union(verdicts)


def _in_blocks(members: DataFrame, work: Workspace, is_first_round: bool) -> DataFrame:
    block_tokens = work.task_memory // _BYTES_PER_TOKEN // 2
    group = Window.partitionBy("group")
    in_order = group.orderBy("rank").rowsBetween(Window.unboundedPreceding, 0)
    blocked = members.withColumns(
        {
            "place": F.row_number().over(in_order),
            "block": F.floor((F.sum("size").over(in_order) - F.col("size")) / block_tokens),
        }
    )
    last_block = F.max("block").over(group)
    if is_first_round:
        # A document that is larger than a block waits until narrowing has condensed it.
        last_block = F.when(F.max("size").over(group) > block_tokens, _NO_TILE).otherwise(
            last_block
        )
    return blocked.withColumn("last_block", last_block).drop("rank")


def _verify(sets: DataFrame, threshold: float, tokens: int, work: Workspace) -> DataFrame:
    """One round. Duplicates come back with a keeper, the undecided with their tokens."""
    chunk_bytes = work.task_memory // _BYTES_PER_TOKEN // 4
    every_tile = F.sequence(F.lit(1), F.greatest("last_block", F.lit(1)))
    tiles = F.when(F.col("block") == 0, every_tile).otherwise(F.array("block"))
    tiled = sets.withColumn("tile", F.explode(tiles))
    keyed = tiled.withColumn("tile_key", F.xxhash64("group", "tile"))
    shuffle = work.shuffle(tokens * _BYTES_PER_TOKEN)
    verify = partial(_verify_tiles, threshold=threshold)
    return shuffle.group(keyed, ["tile_key", "place"], verify, _OUTCOMES, chunk_bytes)


def _verify_tiles(rows: pa.Table, threshold: float) -> Iterator[Rows]:
    tile_keys, places, tiles, blocks = (
        rows[name].to_numpy() for name in ("tile_key", "place", "tile", "block")
    )
    begins_set = begins_run(tile_keys, places)
    set_of_row, first_rows = np.cumsum(begins_set, dtype=np.int32) - 1, np.flatnonzero(begins_set)
    lengths = pc.list_value_length(rows["tokens"]).to_numpy()
    # Salted with their tile, the tokens of different tiles never meet.
    tokens = np.repeat(tile_keys, lengths)
    tokens ^= pc.list_flatten(rows["tokens"]).to_numpy()
    weights = None if rows["weights"].null_count else pc.list_flatten(rows["weights"]).to_numpy()
    sets = rarest_first(
        tokens.view(np.uint64), np.repeat(set_of_row, lengths), weights, len(first_rows)
    )
    del tokens

    stays = rows["stays"].to_numpy()[first_rows]
    matches, similarities = earliest_kept_matches(sets, threshold, blocks[first_rows] <= 1, stays)
    is_reported = ((tiles == 1) | (blocks > 0))[first_rows]
    duplicates = np.flatnonzero((matches != NO_MATCH) & is_reported)
    keys = rows.select(DOCUMENT_KEY)
    keepers = keys.take(first_rows[matches[duplicates]])
    verdicts = keys.take(first_rows[duplicates])
    verdicts = verdicts.append_column("kept_id", keepers["doc_id"])
    verdicts = verdicts.append_column("kept_batch", keepers["batch"])
    verdicts = verdicts.append_column("similarity", [similarities[duplicates]])
    undecided = rows.filter((matches[set_of_row] == NO_MATCH) & (blocks > 1))
    yield pa.concat_tables([verdicts, undecided], promote_options="default")
