"""The look-ups of `--build checks`: for each piece of a text, the index's pieces to read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.corpus.chunks import text_bytes
from spark_jobs.kernels.arrays import Array
from spark_jobs.kernels.messages import MESSAGES, Message, by_kind, messages_in, partitioned
from spark_jobs.pipeline.mapping import Rows, union
from spark_jobs.pipeline.storage.other_output import OtherOutput
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search.alignment import boilerplate_words
from spark_jobs.search.candidates import probes_of, propose
from spark_jobs.search.options import CheckOptions
from spark_jobs.search.pieces import HASH_BITS, Pieces
from spark_jobs.search.postings import BLOCK_POSTINGS, look_up
from spark_jobs.search.shingles import map_pieces
from spark_jobs.search.sides import IGNORED, without_template
from spark_jobs.search.tables import SHINGLES
from spark_jobs.text.options import WordOptions

# A probe carries a shingle's hash in `value`, and comes back as hits, each with a piece's key.
_PROBE = np.dtype(
    [("value", "i8"), ("query", "i8"), ("probe", "i4"), ("shingles", "i4"), ("asked", "i4")]
)
_PROPOSALS = columns(
    query="int64",
    keys=pa.list_(pa.int64()),
    is_boilerplate="binary",
    boilerplate_words="int64",
    incomplete_pieces="int64",
)
_HIT_BYTES_PER_TEXT_BYTE = 100


@dataclass(frozen=True)
class Rules:
    """How a text is read and compared."""

    words: WordOptions
    size: int
    template: Array
    options: CheckOptions


def propose_sources(
    queries: DataFrame, index: OtherOutput, rules: Rules, work: Workspace
) -> DataFrame:
    """Shuffle probes to their range of hashes, and then their hits by query."""
    hit_bytes = _HIT_BYTES_PER_TEXT_BYTE * text_bytes(work)
    index_bytes = 3 * 8 * BLOCK_POSTINGS * index.manifests[SHINGLES.name].rows
    by_hash, by_query = work.shuffle(hit_bytes + index_bytes), work.shuffle(hit_bytes)
    other_bits = HASH_BITS - math.ceil(math.log2(by_hash.partitions))
    most_holders = rules.options.boilerplate_documents + 1

    def send_probes(rows: pa.Table) -> Iterator[Message]:
        probes = _probes(rows, rules)
        return partitioned("probes", probes["value"] >> other_bits, {"items": probes})

    def find_hits(rows: pa.Table) -> Iterator[Message]:
        if received := by_kind(messages_in([rows.filter(rows["arrays"].is_valid())])):
            probes, blocks = received["probes"]["items"], rows.filter(rows["postings"].is_valid())
            asked, keys = look_up(blocks, probes["value"], most_holders)
            hits = probes[asked]
            hits["value"] = keys
            yield from partitioned("hits", hits["query"] % by_query.partitions, {"items": hits})

    needed = queries.select("query", "piece", "words", "terms", "codes")
    probes = map_pieces(needed, send_probes, MESSAGES, work)
    # The index's blocks are packed already, so they cross the shuffle as the rows that they are.
    ranges = F.sequence(*(F.shiftright(end, other_bits) for end in ("first_hash", "last_hash")))
    blocks = index.read(SHINGLES).where(~F.col("is_overflow")).withColumn("key", F.explode(ranges))
    both = union([probes, blocks])
    hits = by_hash.gather(both, "key", find_hits, MESSAGES)
    return by_query.exchange([hits], partial(_choose, rules=rules), _PROPOSALS)


def _probes(queries: pa.Table, rules: Rules) -> Array:
    shingles, first = Pieces.of(queries).shingles(rules.size)
    of_queries = [
        probes_of(without_template(shingles[start:end], rules.template, rules.size))
        for start, end in pairwise(first)
    ]
    counts = [len(each) for each in of_queries]
    probes = np.empty(sum(counts), _PROBE)
    probes["value"] = np.concatenate(of_queries)
    probes["probe"] = np.concatenate([np.arange(count) for count in counts])
    probes["query"] = np.repeat(queries["query"].to_numpy(), counts)
    probes["shingles"] = np.repeat(np.diff(first), counts)
    probes["asked"] = np.repeat([np.count_nonzero(each != IGNORED) for each in of_queries], counts)
    return probes[probes["value"] != IGNORED]


def _choose(_: int, messages: Iterator[Message], rules: Rules) -> Rows:
    hits, rows = by_kind(messages)["hits"]["items"], []
    hits = hits[np.argsort(hits["query"])]
    for of_query in np.split(hits, np.flatnonzero(np.diff(hits["query"])) + 1):
        query, shingles, asked = of_query[["query", "shingles", "asked"]][0].tolist()
        keys, is_boilerplate, is_complete = propose(
            of_query["probe"], of_query["value"], shingles, asked, rules.size, rules.options
        )
        words = boilerplate_words(is_boilerplate, shingles, rules.size)
        rows.append((query, keys, is_boilerplate.tobytes(), words, int(not is_complete)))
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(_PROPOSALS)))
