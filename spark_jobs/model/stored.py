"""The model that `--model` names: another output's table, or an ARPA file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, pack
from spark_jobs.kernels.messages import MESSAGES, Message
from spark_jobs.model.arpa_file import ArpaFile, Piece
from spark_jobs.model.keys import keys_of
from spark_jobs.model.memory import opaque
from spark_jobs.model.options import ModelOptions
from spark_jobs.model.tables import MODEL
from spark_jobs.pipeline.mapping import Rows, map_batches, map_chunks, map_messages
from spark_jobs.pipeline.plan import fingerprint_of
from spark_jobs.pipeline.storage.other_output import OtherOutput, version_of
from spark_jobs.pipeline.storage.places import open_store
from spark_jobs.pipeline.storage.store import SessionOnDemand
from spark_jobs.pipeline.tables import columns
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.filesystems import ArrowFiles, files_at, full_address

ENTRIES = columns(keys="binary", weights="binary")
"""Many n-grams in a row. Weights are two float32 values: log probability and backoff."""

_LARGEST_PIECE = 8 * 2**20
_BYTES_PER_ARPA_LINE = 40


class Entries(NamedTuple):
    unigrams: DataFrame
    longer: DataFrame


class BuiltModel(OtherOutput):
    @property
    def fingerprint(self) -> str:
        return self.manifests[MODEL.name].fingerprint

    @property
    def order(self) -> int:
        return int(self.manifests[MODEL.name].stats["order"])

    @property
    def words(self) -> int:
        return int(self.manifests[MODEL.name].stats["words"])

    @property
    def ngrams(self) -> int:
        return self.manifests[MODEL.name].rows

    def entries(self, work: Workspace) -> Entries:
        table, size = self.read(MODEL), _piece(work)

        def hashed(rows: pa.Table) -> Rows:
            weights = [rows[name].to_numpy() for name in ("log_prob", "backoff")]
            return _entries_row(keys_of(rows["ngram"]), np.column_stack(weights))

        parts = (table.where(part).drop("n") for part in (F.col("n") == 1, F.col("n") > 1))
        return Entries(*(map_chunks(part, hashed, ENTRIES, None, size) for part in parts))


@dataclass(frozen=True)
class ArpaModel:
    file: ArpaFile

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(self.file.entry.size, self.file.entry.modified)

    @property
    def order(self) -> int:
        return len(self.file.header.counts)

    @property
    def words(self) -> int:
        return self.file.header.counts[0]

    @property
    def ngrams(self) -> int:
        return sum(self.file.header.counts)

    def entries(self, work: Workspace) -> Entries:
        """One task cuts the file, and all parse it. Only unpacked text crosses the shuffle."""
        file, size = self.file, _piece(work)

        def cut(_: Iterator[pa.RecordBatch]) -> Iterator[Message]:
            for number, (piece, text) in enumerate(file.pieces(size)):
                sent = np.frombuffer(text if file.compression else b"", np.uint8)
                yield Message(number, "piece", {"piece": np.array(piece), "text": opaque(sent)})

        def parsed(*, are_unigrams: bool) -> DataFrame:
            def parse(message: Message) -> Iterator[Rows]:
                piece, sent = Piece(*message.arrays["piece"].tolist()), message.arrays["text"]
                if (piece.length == 1) == are_unigrams:
                    text = sent.view(np.uint8) if file.compression else file.text_of(piece)
                    yield _entries_row(*file.entries(piece, text))

            return map_messages(pieces, parse, ENTRIES)

        in_one_task = map_batches(work.engine.task_numbers(1), cut, MESSAGES)
        shuffle = work.shuffle(self.ngrams * _BYTES_PER_ARPA_LINE)
        pieces = shuffle.exchange([in_one_task], lambda _, messages: messages)
        return Entries(parsed(are_unigrams=True), parsed(are_unigrams=False))


Model = BuiltModel | ArpaModel


def open_model(options: ModelOptions, session: SessionOnDemand, *, shares_files: bool) -> Model:
    if bool(options.model) == bool(options.model_schema):
        raise UserError(
            "--build perplexity needs one language model. Give either --model DIR, --model "
            "FILE.arpa or --model-schema CATALOG.SCHEMA."
        )
    if options.model and (file := _arpa_file(options.model, session)):
        return ArpaModel(file)
    store = open_store(options.model, options.model_schema, session, shares_files=shares_files)
    return BuiltModel.holding(store, "model", [MODEL])


def model_version(options: ModelOptions) -> str:
    """As `version_of`, for an ARPA file too."""
    if options.model and os.path.isfile(options.model):
        status = os.stat(options.model)
        return fingerprint_of(status.st_size, status.st_mtime_ns)
    return version_of(options.model, [MODEL])


def _arpa_file(given: str, session: SessionOnDemand) -> ArpaFile | None:
    """None for a folder."""
    address = full_address(given)
    files = files_at(address, session)
    try:
        entry = files.entry(address)
    except OSError as error:
        raise UserError(f"Cannot read the model {given}: {error}.") from None
    if entry is None:
        raise UserError(
            f"--model {given}: there is no such file or folder. Give an ARPA file, or the output "
            "of an earlier run with --build model."
        )
    if entry.is_folder:
        return None
    if not isinstance(files, ArrowFiles):
        raise UserError(
            f"--model {given}: only Spark can reach that file, and it reads a file only whole. "
            "Copy it to a path that the driver and the executors see."
        )
    return ArpaFile(files, entry)


def _piece(work: Workspace) -> int:
    return min(work.task_memory // 8, _LARGEST_PIECE)


def _entries_row(keys: Array, weights: Array) -> Rows:
    ends = np.array([0, len(keys)])
    return {"keys": pack(keys, ends), "weights": pack(weights.view(np.uint64).ravel(), ends)}
