"""Exact counts of runs of word ids, in bounded memory: hash aggregation that spills to disk."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from spark_jobs.kernels.arrays import GOLDEN, Array
from spark_jobs.kernels.distinct import begins_run, number_distinct, sums_by
from spark_jobs.results.arrow_values import numbers
from spark_jobs.results.questions.scan import Chunk

_HELD_BYTES = 32 * 2**20
_MOST_SHARING = 16
_PARTITIONS = 32


class Counts(NamedTuple):
    ids: Array
    """A row for each distinct run."""

    sums: Array
    """A row for each distinct run, and a column for each figure."""

    def ngrams(self) -> pa.ListArray:
        offsets = np.arange(len(self.ids) + 1, dtype=np.int32) * np.int32(self.ids.shape[1])
        return pa.ListArray.from_arrays(numbers(offsets), numbers(self.ids.ravel()))


class Tally:
    """Runs of one length, each with two figures. Threads may add to it at the same time."""

    def __init__(self, length: int, sharing: int = 1, depth: int = 0) -> None:
        """`sharing` is the number of tallies that are filled side by side."""
        # `document` keeps a split document's share apart until its segments have met.
        self._record = np.dtype(
            [("ids", "i4", (length,)), ("document", "i4"), ("sums", "i8", (2,))]
        )
        self._length, self._depth = length, depth
        self._room = _HELD_BYTES // min(sharing, _MOST_SHARING)
        self._held: list[Array] = []
        self._held_bytes = 0
        self._files: list[IO[bytes]] = []
        self._open, self._lock = ExitStack(), Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def add_with_documents(self, chunk: Chunk, starts: Array) -> None:
        """The runs at `starts`. Their figures are occurrences and documents."""
        if len(starts):
            ids, codes = number_distinct(sliding_window_view(chunk.ids, self._length)[starts])
            pairs = np.sort(chunk.rows_of(starts) << 32 | codes)
            in_rows = pairs[begins_run(pairs)] & 0xFFFFFFFF
            self._add(ids, chunk.split_document, np.bincount(codes), np.bincount(in_rows))

    def add_by_side(self, ids: Array, starts: Array, is_second: Array) -> None:
        """The runs at `starts`. Their figures are occurrences on the first and the second side."""
        if len(starts):
            runs, codes = number_distinct(sliding_window_view(ids, self._length)[starts])
            second = np.bincount(codes[is_second], minlength=len(runs))
            self._add(runs, 0, np.bincount(codes) - second, second)

    def totals(self) -> Iterator[Counts]:
        """Each run once, in parts."""
        if not self._files:
            if self._held:
                records = _merged(np.concatenate(self._held))
                if records["document"].any():
                    records["document"] = 0
                    records = _merged(records)
                yield Counts(np.ascontiguousarray(records["ids"]), records["sums"])
            return
        self._spill(self._held)
        self._held = []
        for file in self._files:
            file.seek(0)
            size = max(self._room // 4 // self._record.itemsize, 1) * self._record.itemsize
            with Tally(self._length, depth=self._depth + 1) as part:
                while block := file.read(size):
                    part._hold(np.frombuffer(block, self._record))
                file.truncate(0)
                yield from part.totals()

    def _add(self, ids: Array, document: int, *figures: Array) -> None:
        records = np.empty(len(ids), self._record)
        records["ids"], records["document"], records["sums"] = ids, document, np.stack(figures, 1)
        self._hold(records)

    def _hold(self, records: Array) -> None:
        with self._lock:
            self._held.append(records)
            self._held_bytes += records.nbytes
            if self._held_bytes <= self._room:
                return
            if not self._files:
                self._held = [_merged(np.concatenate(self._held))]
                self._held_bytes = self._held[0].nbytes
                ids = self._held[0]["ids"]
                if self._held_bytes <= self._room // 2 or (ids == ids[0]).all():
                    return
            self._spill(self._held)
            self._held, self._held_bytes = [], 0

    def _spill(self, held: list[Array]) -> None:
        self._files = self._files or [
            self._open.enter_context(TemporaryFile(prefix="spark-ngrams-"))  # noqa: SIM115
            for _ in range(_PARTITIONS)
        ]
        for records in held:
            hashes = np.full(len(records), self._depth, np.uint64)
            for column in records["ids"].T:
                hashes = (hashes + column.astype(np.uint64) + np.uint64(1)) * GOLDEN
                hashes ^= hashes >> np.uint64(32)
            partitions = ((hashes * GOLDEN >> np.uint64(56)) % np.uint64(_PARTITIONS)).astype("u1")
            ends = np.cumsum(np.bincount(partitions, minlength=_PARTITIONS))
            in_order = records.take(np.argsort(partitions, kind="stable"))
            for file, part in zip(self._files, np.split(in_order, ends[:-1]), strict=True):
                file.write(part.tobytes())


def _merged(records: Array) -> Array:
    has_documents = bool(records["document"].any())
    keys = (
        np.column_stack([records["ids"], records["document"]]) if has_documents else records["ids"]
    )
    distinct, codes = number_distinct(keys)
    merged = np.zeros(len(distinct), records.dtype)
    merged["ids"] = distinct[:, : records["ids"].shape[1]]
    for figure in range(2):
        merged["sums"][:, figure] = sums_by(codes, records["sums"][:, figure])
    if has_documents:
        merged["document"] = distinct[:, -1]
        merged["sums"][merged["document"] > 0, 1] = 1
    return merged
