"""What the tables that hold the input's own rows and columns have in common."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.pipeline.plan import fingerprint_of
from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.pipeline.tables import Table
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.rows.input_rows import INPUT_ROWS
from spark_jobs.sources.rows.names import storable_names, storable_type
from spark_jobs.sources.rows.packed_rows import joined_shape
from spark_jobs.sources.rows.shapes import Path, Shape
from spark_jobs.sources.rows.tagged_rows import all_packed
from spark_jobs.terminal import abridged


def rows_to_write(
    input_rows: DataFrame, table: Table, verdicts: list[Manifest], work: Workspace
) -> tuple[DataFrame, Shape]:
    """The stored rows that `table` lacks, and the shape of all.

    The table has no `batch` column, so it is written again unless the input and the `verdicts`
    have only gained batches, with no new column.
    """
    stored = work.manifest(INPUT_ROWS)
    shape = joined_shape(all_packed(input_rows), list(stored.batches))
    work.stats["notes"] = _notes_on(shape, table.name)
    work.stats["columns"] = fingerprint_of([(path, each.form) for path, each in shape.walk()])
    added = work.batches_added(stored, *verdicts)
    before = work.previous_manifest.stats if work.previous_manifest else {}
    if added and before["columns"] == work.stats["columns"]:
        input_rows, work.only_adds = input_rows.where(F.col("batch").isin(added)), True
    return input_rows, shape


def as_columns(rows: DataFrame) -> DataFrame:
    """The fields of the struct `row`, under names that Delta accepts."""
    renamed = F.col("row").cast(storable_type(rows.schema["row"].dataType))
    return rows.select(renamed.alias("row")).select("row.*")


def _notes_on(shape: Shape, table: str) -> list[str]:
    everything = list(shape.walk())
    renamed = [
        f"{_shown((*path, own))} as {name}"
        for path, each in everything
        if each.form == "struct"
        for own, name in zip(each.members, storable_names(list(each.members)), strict=True)
        if name != own
    ]
    findings = {
        "Delta allows no space or any of ,;{}()= in a name, no empty name, and no names that "
        f"differ only in letter case, so {table} has": renamed,
        "No one type of Delta's holds all their values exactly, so these are ISO or JSON text in "
        f"{table}:": [_shown(path) for path, each in everything if each.form in ("text", "json")],
        "These have too many different keys for a column each, or are maps in some rows, so they "
        f"are maps in {table}:": [
            _shown(path)
            for path, each in everything
            if each.form == "map" and each.kinds != {"map"}
        ],
    }
    distinct = {finding: list(dict.fromkeys(names)) for finding, names in findings.items()}
    return [f"{finding} {abridged(names, '; ')}." for finding, names in distinct.items() if names]


def _shown(path: Path) -> str:
    return ".".join(name or '""' for name in path)
