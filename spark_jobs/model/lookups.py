"""A model as a hash table that is spread over partitions, and the questions that chunks ask it.

A partition holds only its share of the model. Questions stream past it, one message at a time.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from spark_jobs.errors import RunError
from spark_jobs.kernels.arrays import Array, unpack
from spark_jobs.kernels.grouping import by_high_bits, gathered
from spark_jobs.kernels.hash_tables import empty_table, insert, look_up
from spark_jobs.kernels.messages import MESSAGES, Arrays, Message
from spark_jobs.pipeline.mapping import map_chunks
from spark_jobs.pipeline.workspace import Workspace

_BYTES_PER_ENTRY = 64
_BYTES_PER_QUESTION = 16
_KEYS = 2**31


class Lookup:
    """A chunk is known by a uint64 in an array of one, and its messages carry that as `chunk`."""

    def __init__(self, entries: int, questions: float, work: Workspace) -> None:
        # A small model is spread out too, so that all cores answer.
        busy = min(questions * _BYTES_PER_QUESTION, work.engine.cores * work.task_memory / 2)
        self.shuffle = work.shuffle(max(entries * _BYTES_PER_ENTRY, busy))
        self._buffer_bytes = work.task_memory // 32

    def answers(self, entries: DataFrame, questions: DataFrame) -> DataFrame:
        """Messages of the kind `text` pass through, to meet the answers to their questions."""
        spread = map_chunks(entries, self._spread, MESSAGES, "keys", self._buffer_bytes)
        return self.shuffle.exchange(
            [spread, questions], _answer, first="entries", passing={"text"}
        )

    def ask(self, chunk: Array, keys: Array) -> Iterator[Message]:
        asked = by_high_bits(keys, self.shuffle.partitions)
        for question in asked.messages("question", {"keys": keys}):
            yield question._replace(arrays=question.arrays | {"chunk": chunk})

    def weights(self, keys: Array, answers: list[Arrays]) -> Array:
        """The answers to `ask`: two weights in a uint64 for each key, both NaN if it is missing."""
        in_order = sorted(answers, key=lambda answer: answer["partition"][0])
        asked = by_high_bits(keys, self.shuffle.partitions)
        sizes = [(int(answer["partition"][0]), len(answer["weights"])) for answer in in_order]
        if sizes != [(partition, its.stop - its.start) for partition, its in asked.slices()]:
            raise _mismatch()
        weights = np.concatenate([keys[:0], *(answer["weights"] for answer in in_order)])
        return gathered(weights, asked.places)

    def _spread(self, rows: pa.Table) -> Iterator[Message]:
        entries = {name: unpack(rows[name], np.uint64)[0] for name in ("keys", "weights")}
        return by_high_bits(entries["keys"], self.shuffle.partitions).messages("entries", entries)


def to_chunk(kind: str, arrays: Arrays) -> Message:
    return Message(int(arrays["chunk"][0]) % _KEYS, kind, arrays)


def texts_with_answers(messages: Iterator[Message]) -> Iterator[tuple[Arrays, list[Arrays]]]:
    """Two chunks may share a key of the shuffle, which has only 31 bits."""
    chunks: dict[int, dict[str, list[Arrays]]] = {}
    for message in messages:
        by_kind = chunks.setdefault(int(message.arrays["chunk"][0]), {"text": [], "answer": []})
        by_kind[message.kind].append(message.arrays)
    for by_kind in chunks.values():
        if len(by_kind["text"]) != 1:
            raise _mismatch()
        yield by_kind["text"][0], by_kind["answer"]


def _answer(partition: int, messages: Iterator[Message]) -> Iterator[Message]:
    entries: list[Arrays] = []
    table = None
    for _, kind, arrays, _ in messages:
        if kind == "entries":
            entries.append(arrays)
            continue
        if table is None:
            table = empty_table(sum(len(some["keys"]) for some in entries))
            while entries and (some := entries.pop()):
                insert(table, some["keys"], some["weights"])
        answer = {"partition": np.array([partition]), "weights": look_up(table, arrays["keys"])}
        yield to_chunk("answer", answer | {"chunk": arrays["chunk"]})


def _mismatch() -> RunError:
    return RunError("A repeated task cut its documents into other chunks than before. Run again.")
