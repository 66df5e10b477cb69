"""Another run's output, of which a stage reads a result: an index, or a model."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pyspark.sql import DataFrame

from spark_jobs.errors import UserError
from spark_jobs.pipeline.storage.delta_log import local_manifest
from spark_jobs.pipeline.storage.manifest import Manifest, is_stale
from spark_jobs.pipeline.storage.store import Store
from spark_jobs.pipeline.tables import Table


@dataclass(frozen=True)
class OtherOutput:
    store: Store
    manifests: dict[str, Manifest]

    @classmethod
    def holding(cls, store: Store, result: str, tables: Sequence[Table]) -> Self:
        """Refuses an output in which these tables of `--build result` are not current."""
        manifests = store.manifests()
        for name in (table.name for table in tables):
            if name not in manifests or is_stale(name, manifests):
                state = "out of date" if name in manifests else "missing"
                raise UserError(
                    f"The {result} in {store.place.removeprefix('file:')} is {state}. "
                    f"Run with --build {result} and that --output first."
                )
        return cls(store, manifests)

    def read(self, table: Table) -> DataFrame:
        return self.store.read(table.name, self.manifests[table.name].version)


def version_of(folder: str | None, tables: Sequence[Table]) -> str:
    """Changes whenever the tables may have. Only local ones can tell before Spark starts."""
    with suppress(UserError):  # Opening the output will say what is wrong with it.
        found = [local_manifest(Path(folder, table.name)) for table in tables] if folder else [None]
        if all(found):
            return " ".join(each.fingerprint for each in found if each)
    return uuid.uuid4().hex
