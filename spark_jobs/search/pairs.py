"""The alignments of `--build checks`: each piece of a text meets the pieces proposed for it.

The index's pieces are partitioned by key, and a text goes once to each partition that it needs. So
neither is copied or decoded for each pair, however many texts propose one long source.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import text_bytes
from spark_jobs.corpus.tables import DOCUMENTS
from spark_jobs.kernels.chunks import batches_of, in_chunks, split_at_flag
from spark_jobs.pipeline.joins import join_by_shuffle
from spark_jobs.pipeline.mapping import Rows, arrow_schema, holding_gil, map_each, union
from spark_jobs.pipeline.storage.other_output import OtherOutput
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search.alignment import Passage, shared_passages
from spark_jobs.search.proposals import Rules
from spark_jobs.search.shingles import piece_chunk_bytes
from spark_jobs.search.sides import Side, sides_of
from spark_jobs.search.tables import PIECES
from spark_jobs.search.verdict import is_itself

_TYPES = {str: "string", int: "int64", bytes: "binary"}
_PASSAGE = columns(**{name: _TYPES[kind] for name, kind in Passage.__annotations__.items()})
_PASSAGES = columns(doc_id="string", batch="string", passage=pa.struct(_PASSAGE))
_SIDE = ["doc_id", "batch", "source", "piece", "words", "terms", "codes", "spans"]
_DECODED_BYTES_PER_TEXT_BYTE = 8


def passages_of(
    queries: DataFrame, proposals: DataFrame, index: OtherOutput, rules: Rules, work: Workspace
) -> DataFrame:
    """A row for each `passage`, with the `doc_id` and `batch` of the checked text."""
    indexed_bytes = index.manifests[DOCUMENTS.name].stats["text_bytes"]
    shuffle = work.shuffle(indexed_bytes * _DECODED_BYTES_PER_TEXT_BYTE)
    texts = join_by_shuffle(
        queries.select("query", *_SIDE),
        proposals.select("query", "keys", "is_boilerplate"),
        ["query"],
        "inner",
        work.shuffle(text_bytes(work)),
    )
    routing = columns(partition="int64", is_text="int32")
    routed = pa.schema([*arrow_schema(texts.schema), *routing])
    sources = index.read(PIECES).select(
        *_SIDE,
        "key",
        (F.col("key") % shuffle.partitions).alias("partition"),
        F.lit(0).alias("is_text"),
    )
    both = union([sources, map_each(texts, partial(_copies, shuffle.partitions), routed)])
    align = partial(_align, rules=rules, chunk_bytes=piece_chunk_bytes(work))
    return holding_gil(shuffle.stream(both, "partition", align, _PASSAGES, ["is_text"]), _PASSAGES)


def _copies(partitions: int, texts: pa.RecordBatch) -> Iterator[Rows]:
    of_key = texts["keys"].flatten().to_numpy() % partitions
    text_of_key = pc.list_parent_indices(texts["keys"]).to_numpy()
    for partition in np.unique(of_key):
        own = texts.take(np.unique(text_of_key[of_key == partition]))
        routed = own.append_column("partition", pa.repeat(partition, len(own)))
        yield routed.append_column("is_text", pa.repeat(1, len(own)))


class _Sources:
    """One partition of the index. A piece is decoded when a text first needs it."""

    def __init__(self, rows: pa.Table, shingle_size: int, chunk_bytes: int) -> None:
        self._rows, self._shingle_size, self._chunk_bytes = rows, shingle_size, chunk_bytes
        self._keys = rows["key"].to_numpy()
        self.by_key: dict[int, list[Side]] = {}

    def decode(self, keys: pa.Array) -> None:
        is_new = np.isin(self._keys, [key for key in keys.to_pylist() if key not in self.by_key])
        for rows in in_chunks(self._rows.filter(is_new).to_batches(), "codes", self._chunk_bytes):
            sides = sides_of(rows, self._shingle_size)
            for key, side in zip(rows["key"].to_pylist(), sides, strict=True):
                self.by_key.setdefault(key, []).append(side)


def _align(_: int, tables: Iterator[pa.Table], rules: Rules, chunk_bytes: int) -> Iterator[Rows]:
    indexed, texts = split_at_flag(tables, "is_text")
    sources = _Sources(indexed, rules.size, chunk_bytes)
    for chunk in in_chunks(batches_of(texts), "codes", chunk_bytes):
        sources.decode(pc.list_flatten(chunk["keys"]))
        sides = sides_of(chunk, rules.size, rules.template)
        proposed = chunk["keys"].to_pylist(), chunk["is_boilerplate"].to_pylist()
        rows = []
        for text, keys, marks in zip(sides, *proposed, strict=True):
            is_boilerplate = np.frombuffer(marks, np.bool_)
            rows += [
                (text.names["doc_id"], text.names["batch"], passage)
                for source in chain.from_iterable(sources.by_key.get(key, ()) for key in keys)
                if not (rules.options.exclude_self and is_itself(text, source, is_whole_file=False))
                for passage in shared_passages(text, source, is_boilerplate, rules.size)
            ]
        yield pa.Table.from_struct_array(pa.array(rows, pa.struct(_PASSAGES)))
