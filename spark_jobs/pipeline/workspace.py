"""What a running stage may ask of the pipeline."""

import math
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from spark_jobs.kernels.messages import MESSAGES
from spark_jobs.pipeline.batches import DEFAULT_BATCH
from spark_jobs.pipeline.engines import Engine, engine_of
from spark_jobs.pipeline.mapping import spark_schema
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.pipeline.storage.store import SCRATCH_FINGERPRINT, Store
from spark_jobs.pipeline.tables import Table

_LEAST_BYTES_PER_TASK = 16 * 2**20
_MOST_BYTES_PER_TASK = 512 * 2**20


@dataclass
class Workspace:
    _store: Store
    _inputs: Mapping[str, Manifest]

    task_memory: int
    """The bytes that one kernel may hold."""

    batch: str = DEFAULT_BATCH
    """The batch that the run's input becomes."""

    batches: Sequence[str] = (DEFAULT_BATCH,)
    """Every batch of the output, in order of arrival."""

    stale_batches: Sequence[str] = (DEFAULT_BATCH,)
    """The batches whose rows the stage has to return."""

    holds_gil: bool = False
    """Whether the run's options make reading words the work of Python code, such as an analyser."""

    previous: DataFrame | None = None
    """For a `history` or `growing` stage: what is still valid in its own table."""

    previous_manifest: Manifest | None = None
    """That of the stage's own table, if it exists."""

    only_adds: bool = False
    """A `corpus` stage sets this if the stored rows can stay, and it returns just the new ones."""

    stats: dict[str, Any] = field(default_factory=dict)
    """Small JSON values to store with the stage's tables. `notes` go into the summary."""

    _scratch_tables: list[str] = field(default_factory=list)
    _spill_folders: list[str] = field(default_factory=list)

    @property
    def facts(self) -> dict[str, Any]:
        """The documented name of `stats`."""
        return self.stats

    @property
    def spark(self) -> SparkSession:
        return self._store.session()

    @property
    def engine(self) -> Engine:
        return engine_of(self.spark)

    def manifest(self, table: Table) -> Manifest:
        """The rows and stats of a table that the stage reads, at no cost."""
        return self._inputs[table.name]

    def empty(self, schema: pa.Schema) -> DataFrame:
        return self.spark.createDataFrame([], spark_schema(schema)).limit(0)

    def shuffle(self, kernel_bytes: float) -> Shuffle:
        """A shuffle for work that would take `kernel_bytes` in one kernel."""
        cores = self.engine.cores
        if kernel_bytes <= cores * _MOST_BYTES_PER_TASK:
            tasks = max(1, min(cores, math.ceil(kernel_bytes / _LEAST_BYTES_PER_TASK)))
        else:
            tasks = cores * math.ceil(kernel_bytes / _MOST_BYTES_PER_TASK / cores)
        # Each partition fits in a kernel, and all tasks get equally many.
        partitions = tasks * max(1, math.ceil(kernel_bytes / self.task_memory / tasks))
        name = self._store.scratch_name(uuid.uuid4().hex)
        if folder := self._store.spill_folder(name):
            self._scratch_tables.append(name)
            self._spill_folders.append(folder)
        return Shuffle(partitions, tasks, folder)

    def batches_added(self, *inputs: Manifest) -> list[str] | None:
        """The batches that these tables have gained since the stage last ran.

        None if they have changed in any other way, or the stage has never run.
        """
        first, *others = inputs
        self.stats["batches"] = now = {
            batch: own + "".join(each.batches.get(batch, each.fingerprint) for each in others)
            for batch, own in first.batches.items()
        }
        before = self.previous_manifest.stats.get("batches", {}) if self.previous_manifest else {}
        has_only_grown = before and before.items() <= now.items()
        return [batch for batch in now if batch not in before] if has_only_grown else None

    def stored_rows(self) -> DataFrame:
        """The stage's own table as it stands, to build on with `batches_added`."""
        assert self.previous_manifest is not None
        return self._store.read(self.previous_manifest.stage, self.previous_manifest.version)

    def keep(self, rows: DataFrame) -> DataFrame:
        """Compute rows once, into a scratch Delta table that lasts until the stage ends."""
        return self.keep_counted(rows)[0]

    def keep_counted(self, rows: DataFrame) -> tuple[DataFrame, int]:
        """As `keep`, with the number of rows."""
        name = self._store.scratch_name(uuid.uuid4().hex)
        packed = tuple(column for column, kind in rows.dtypes if kind == "binary")
        manifest = Manifest(SCRATCH_FINGERPRINT, {}, {}, {}, [], time.time())
        # Compressing messages takes longer than a local disk needs for them.
        is_raw = rows.columns == MESSAGES.names and self.engine.is_one_machine
        compression = "uncompressed" if is_raw else "snappy"
        table = Table(name, None, distinct=packed, compression=compression)
        written = self._store.write(table, rows, manifest)
        self._scratch_tables.append(name)
        return self._store.read(name, written.version), written.rows

    def keep_without_spills(self, make: Callable[[], DataFrame]) -> DataFrame:
        """`keep` what `make` gives, and free the disk that its shuffles took."""
        before = self._spill_files()
        kept = self.keep(make())
        for file in self._spill_files() - before:
            file.unlink()
        return kept

    def _spill_files(self) -> set[Path]:
        return {file for folder in self._spill_folders for file in Path(folder).glob("*")}

    def drop_scratch(self) -> None:
        while self._scratch_tables:
            self._store.drop(self._scratch_tables.pop())
