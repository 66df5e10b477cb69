"""Building one step: calling its stage, and committing what that returns."""

import time
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from spark_jobs.errors import UserError
from spark_jobs.options import MemoryOptions, Options
from spark_jobs.pipeline.batches import DEFAULT_BATCH, Batches
from spark_jobs.pipeline.mapping import spark_schema
from spark_jobs.pipeline.plan import Step
from spark_jobs.pipeline.stage import Input
from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.pipeline.storage.store import Store
from spark_jobs.pipeline.tables import Table
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.text.languages import is_read_by_python


def build(
    step: Step, manifests: dict[str, Manifest], source: Input | None, batches: Batches, store: Store
) -> dict[str, Manifest]:
    """`manifests` has those of the tables that the step reads. Returns those of its own."""
    stage, started = step.stage, time.time()
    # A rewired stage still asks for its tables by the names that it was declared with.
    inputs = {
        declared.name: manifests[actual.name]
        for declared, actual in zip(stage.declared_reads, stage.reads, strict=True)
        if actual.name in manifests
    }
    # Folders give any language, as a column does.
    language = (
        "folder" if step.settings.get("language_from_folder") else step.settings.get("language")
    )
    work = Workspace(
        store,
        inputs,
        task_memory=step.settings[MemoryOptions].task_memory,
        batch=batches.incoming or DEFAULT_BATCH,
        batches=batches.in_order,
        stale_batches=step.stale_batches if step.goal.batches else batches.in_order,
        holds_gil=is_read_by_python(step.goal.settings, language),
        previous=_previous(step, store),
        previous_manifest=step.stored.get(stage.name),
    )
    try:
        if stage.reads_input and not step.stale_batches:
            results: list[DataFrame | None] = [None] * len(stage.writes)  # Only a removal.
        else:
            tables = [_read(table, step, manifests, store) for table in stage.reads]
            tables += [None] * stage.unread
            result = stage.function(*tables, **_arguments(step, source, work))
            results = list(result) if isinstance(result, tuple) else [result]
        manifest = replace(_with_stats(step, work), started=started)
        by_table = dict(zip(stage.writes, results, strict=True))
        return _commit(step, by_table, manifest, store, only_adds=work.only_adds)
    finally:
        work.drop_scratch()


def _previous(step: Step, store: Store) -> DataFrame | None:
    is_history = step.stage.scope == "history" and step.valid_batches
    if not (is_history or step.goal.lineage):
        return None
    stored = step.stored[step.stage.name]
    rows = store.read(step.stage.name, stored.version)
    invalid = sorted(stored.batches.keys() - step.valid_batches)
    return rows.where(~F.col("batch").isin(invalid)) if invalid else rows


def _read(
    table: Table, step: Step, manifests: dict[str, Manifest], store: Store
) -> DataFrame | None:
    if table.name not in manifests:
        return None
    rows = store.read(table.name, manifests[table.name].version)
    if step.stage.scope == "batch" and step.valid_batches and "batch" in rows.columns:
        return rows.where(F.col("batch").isin(step.stale_batches))
    return rows


def _arguments(step: Step, source: Input | None, work: Workspace) -> dict[str, Any]:
    def argument(kind: type) -> Any:
        if issubclass(kind, Options):
            return step.settings[kind]
        return source if issubclass(kind, Input) else work

    return {name: argument(kind) for name, kind in step.stage.parameters.items()}


def _with_stats(step: Step, work: Workspace) -> Manifest:
    """A stage that reads the input sees one batch, so its numbers are added up over all."""
    if not step.stage.reads_input:
        return replace(step.goal, stats=work.stats)
    numbers = {name: value for name, value in work.stats.items() if isinstance(value, int)}
    stored = step.stored.get(step.stage.name)
    shares = {batch: stored.batch_stats[batch] for batch in step.valid_batches if stored}
    own = {name: value for name, value in work.stats.items() if name != "notes"}
    shares |= dict.fromkeys(step.stale_batches, own)
    before = stored.stats if stored else {}
    names = numbers or [name for name, value in before.items() if isinstance(value, int)]
    totals = {name: sum(share.get(name, 0) for share in shares.values()) for name in names}
    return replace(step.goal, stats=work.stats | totals, batch_stats=shares)


def _commit(
    step: Step,
    results: dict[Table, DataFrame | None],
    manifest: Manifest,
    store: Store,
    *,
    only_adds: bool,
) -> dict[str, Manifest]:
    """The stage's first table goes last, so that the stage counts as done only when all are."""
    growing = step.held if step.valid_batches or only_adds else {}
    others = step.stage.writes[1:]
    absent = [each.name for each in others if results[each] is None and each.name not in growing]
    manifest = replace(manifest, absent=absent)
    written = {}
    for table, rows in reversed(results.items()):
        stored = step.stored.get(table.name)
        if rows is not None:
            rows = _as_declared(rows, table)
        elif stored and (stored.rows or table.name not in absent):
            rows = store.read(table.name, stored.version).limit(0)
        else:
            continue
        if stored and table.name in growing:
            written[table.name] = _write_batches(table, rows, manifest, step, store)
        else:
            written[table.name] = store.write(table, rows, manifest)
    return {name: each for name, each in written.items() if name not in absent}


def _write_batches(
    table: Table, rows: DataFrame, manifest: Manifest, step: Step, store: Store
) -> Manifest:
    stored, valid = step.stored[table.name], step.valid_batches
    replaced = sorted(stored.batches.keys() - valid)
    staying = stored.rows
    if replaced:
        staying = store.read(table.name, stored.version).where(F.col("batch").isin(valid)).count()
        replaced = sorted({*replaced, *step.stale_batches})
    return store.write_batches(
        table, rows, replace(manifest, rows=staying), replaced, stored.version
    )


def _as_declared(rows: DataFrame, table: Table) -> DataFrame:
    if table.schema is None:
        return rows
    found = dict(rows.dtypes)
    for column in spark_schema(table.schema):
        declared = column.dataType.simpleString()
        if found.get(column.name) != declared:
            raise UserError(
                f"The table {table.name} declares the column {column.name} as {declared}, "
                f"but its stage returned {found.get(column.name, 'no such column')}."
            )
    # A needless `select` would keep the stage's last kernel from being fused with the write.
    return rows if rows.columns == table.schema.names else rows.select(*table.schema.names)
