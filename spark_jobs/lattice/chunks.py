"""Handing text to the lattice's kernels, so that paths run across the cuts in a large document."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import text_bytes
from spark_jobs.corpus.overlap import with_following
from spark_jobs.corpus.tables import SEGMENT_COLUMNS, SEGMENT_KEY, segment_bytes
from spark_jobs.kernels.arrays import Array
from spark_jobs.lattice.building import LONGEST_RUN
from spark_jobs.lattice.graph import LONGEST_SPAN
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.mapping import (
    Results,
    Rows,
    arrow_schema,
    holding_gil,
    map_chunks,
    map_each,
)
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.words import Words

# A path's last word must be read as its own segment reads it: within its whole run.
_OVERLAP = LONGEST_SPAN + 2 * LONGEST_RUN
_MOST_BYTES_PER_CHARACTER = 4
_LATTICE_BYTES_PER_TEXT_BYTE = 100
_FOLLOWING = columns(**SEGMENT_COLUMNS, following="string")


def map_lattice_texts(
    texts: DataFrame, kernel: Callable[[pa.Table], Results], schema: pa.Schema, work: Workspace
) -> DataFrame:
    """Give `kernel` rows of `all_segments`, as many at a time as make a lattice that fits."""
    # Analysis costs far more than reading, so the text of one file is spread over many tasks.
    shuffle = work.shuffle(text_bytes(work) * _LATTICE_BYTES_PER_TEXT_BYTE)
    chunk_bytes = segment_bytes(work.task_memory) // 2
    rows = texts.drop("layout")
    spread = shuffle.sort(rows, shuffle.by_hash(*SEGMENT_KEY), arrow_schema(rows.schema), ())
    return holding_gil(map_chunks(spread, kernel, schema, "text", chunk_bytes), schema)


def overlapping(texts: DataFrame, segments: DataFrame | None, work: Workspace) -> DataFrame:
    """Lengthen the `text` of each of `segments` by what follows it. `own_bytes` is its old size."""
    sized = texts.withColumn("own_bytes", F.coalesce(F.octet_length("text"), F.lit(0)))
    if segments is None:
        return sized
    opening = F.substring("text", 1, _OVERLAP).cast("binary").alias("opening")
    heads = segments.select(*SEGMENT_KEY, opening)
    shuffle = work.shuffle(text_bytes(work))
    followed = with_following(heads, "opening", 1, _OVERLAP * _MOST_BYTES_PER_CHARACTER, shuffle)
    decoded = map_each(followed, _with_text, _FOLLOWING)
    split = join_by_shuffle(sized.where("split"), decoded, SEGMENT_KEY, "inner", shuffle)
    lengthened = split.withColumn("text", F.concat("text", "following")).drop("following")
    return sized.where(~F.col("split")).unionByName(lengthened)


def _with_text(rows: pa.RecordBatch) -> Rows:
    """The bytes that follow may end inside a character, beyond those that are needed."""
    texts = [each.decode(errors="ignore")[:_OVERLAP] for each in rows["following"].to_pylist()]
    return {name: rows[name] for name in SEGMENT_KEY} | {"following": texts}


def own_atoms(chunk: pa.Table, atoms: Words) -> Array:
    """Which atoms of rows of `overlapping` are not those of a later segment."""
    limits = atoms.text_offsets[:-1] + chunk["own_bytes"].to_numpy()
    return atoms.starts < np.repeat(limits, np.diff(atoms.first))


def not_parted_at(places: Array, atoms: Words) -> Array:
    """For each atom, whether none of these byte offsets separates it from the atom before."""
    is_passable = np.ones(len(atoms.starts) + 1, np.bool_)
    is_passable[np.searchsorted(atoms.starts, places)] = False
    return is_passable[:-1]
