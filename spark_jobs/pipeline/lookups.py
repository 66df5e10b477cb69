"""Looking lists of values up in a table that no task could hold, such as a vocabulary's tail.

The values go to the partitions of the table, and their answers come back to the rows that asked.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from spark_jobs.kernels.arrays import GOLDEN, Array, contiguous, offsets_of, to_numpy
from spark_jobs.kernels.distinct import begins_run, examples_of, number_distinct, places_in_run
from spark_jobs.kernels.messages import (
    MESSAGES,
    Message,
    arrays_in,
    arrays_of,
    joined_chunks,
    partition_of,
    partitioned,
    split_first,
    taken,
)
from spark_jobs.pipeline.mapping import Rows, arrow_schema, map_chunks
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.text.interning import hash_strings

BYTES_PER_LOOKUP = 192
"""What an entry of the table, or a value that is asked for, takes in a kernel."""

_CHUNK_BYTES = 16 * 2**20
_ASKED, _SLOT, _HOME = "_asked", "_slot", "_home"


def look_up_lists(
    asking: DataFrame, key: Sequence[str], entries: DataFrame, by: str, shuffle: Shuffle
) -> DataFrame:
    """`key` and `found`, for the rows whose list `asked` has values of the entries' column `by`.

    `found` lists those entries in the order of `asked`: as structs, or as their one other column.
    """
    of_entry = arrow_schema(entries.schema)
    is_pair = len(of_entry) == 2
    wanted = [name for name in of_entry.names if not (is_pair and name == by)]
    item = of_entry.field(wanted[0]).type if is_pair else pa.struct(of_entry)
    schema = pa.schema([*arrow_schema(asking.select(*key).schema), ("found", pa.list_(item))])

    def partition(*columns: Array | pa.Array) -> Array:
        hashes = np.zeros(len(columns[0]), np.uint64)
        for values in columns:
            own = hash_strings(values) if isinstance(values, pa.Array) else values.astype(np.uint64)
            hashes = hashes * GOLDEN + own
        return partition_of(hashes, shuffle.partitions)

    def send_entries(rows: pa.Table) -> Iterator[Message]:
        arrays = arrays_of(rows)
        return partitioned("entries", partition(arrays[by]), arrays)

    def ask(rows: pa.Table) -> Iterator[Message]:
        askers = arrays_of(rows.select(key))
        askers[_HOME] = partition(*askers.values())
        lists = contiguous(rows["asked"])
        row = np.repeat(np.arange(len(rows)), lists.value_lengths().fill_null(0))
        values = arrays_of(pa.table({_ASKED: lists.flatten()}))
        questions = taken(askers, row) | values | {_SLOT: places_in_run(begins_run(row))}
        return partitioned("questions", partition(values[_ASKED]), questions)

    def answer(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        own, questions = split_first("entries", messages)
        # Arrow hashes the entries anew for each call, so it gets as many questions at a time.
        for asked in joined_chunks(questions, _SLOT, len(own[by])) if own else ():
            places = pc.index_in(asked.pop(_ASKED), pa.array(own[by]))
            answers = taken(asked, np.asarray(places.is_valid()))
            answers |= taken({name: own[name] for name in wanted}, to_numpy(places.drop_null()))
            yield from partitioned("answers", answers.pop(_HOME), answers)

    def assemble(_: int, messages: Iterator[Message]) -> Rows:
        answers = arrays_in(messages)
        codes = [pa.array(answers[name]).dictionary_encode().indices for name in key]
        asker = number_distinct(np.column_stack(codes))[1]
        order = np.argsort(asker << 32 | answers[_SLOT])
        found = pa.record_batch(taken({name: answers[name] for name in wanted}, order))
        items = found[wanted[0]] if is_pair else found.to_struct_array()
        lists = pa.ListArray.from_arrays(offsets_of(np.bincount(asker)), items)
        return taken({name: answers[name] for name in key}, examples_of(asker)) | {"found": lists}

    sources = [
        map_chunks(entries, send_entries, MESSAGES, None, _CHUNK_BYTES),
        map_chunks(asking, ask, MESSAGES, None, _CHUNK_BYTES),
    ]
    return shuffle.exchange([shuffle.exchange(sources, answer, first="entries")], assemble, schema)
