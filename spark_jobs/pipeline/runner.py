"""Running a plan: stale stages, side by side where they can be, each into its Delta tables."""

import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from pyspark.sql import DataFrame

from spark_jobs.errors import UserError, user_error_behind
from spark_jobs.pipeline.arrow import spark_schema
from spark_jobs.pipeline.options import MemoryOptions, Options
from spark_jobs.pipeline.plan import Step
from spark_jobs.pipeline.progress import Progress
from spark_jobs.pipeline.records import Record
from spark_jobs.pipeline.stage import Input
from spark_jobs.pipeline.store import Store
from spark_jobs.pipeline.tables import Table
from spark_jobs.pipeline.workspace import DEFAULT_BATCH, Workspace

# While one stage plans or commits on the driver, another keeps the executors busy.
_STAGES_AT_ONCE = 3


def execute(
    steps: Sequence[Step], source: Input | None, store: Store, progress: Progress
) -> dict[str, Record]:
    """Bring the steps' tables up to date, and return the record of each stored one."""
    records: dict[str, Record] = {}
    for step in steps:
        if step.is_current:
            absent = step.stored[step.stage.name].absent
            records |= {name: record for name, record in step.stored.items() if name not in absent}
    waiting = [step for step in steps if not step.is_current]
    if not waiting:
        return records

    running: dict[Future[dict[str, Record]], Step] = {}
    with progress.watching(store.session()), ThreadPoolExecutor(_STAGES_AT_ONCE) as threads:
        while waiting or running:
            unfinished = [*waiting, *running.values()]
            unwritten = {table.name for step in unfinished for table in step.stage.writes}
            for step in [step for step in waiting if unwritten.isdisjoint(step.inputs)]:
                waiting.remove(step)
                work = threads.submit(_run_step, step, dict(records), source, store, progress)
                running[work] = step
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                del running[done]
                records |= done.result()
    return records


def _run_step(
    step: Step, records: dict[str, Record], source: Input | None, store: Store, progress: Progress
) -> dict[str, Record]:
    stage, started = step.stage, time.time()
    progress.started(stage.name)
    # A rewired stage still asks for its tables by the names that it was declared with.
    inputs = {
        declared.name: records[actual.name]
        for declared, actual in zip(stage.declared_reads, stage.reads, strict=True)
        if actual.name in records
    }
    work = Workspace(store, inputs, step.settings[MemoryOptions].task_memory, DEFAULT_BATCH)
    try:
        tables = [
            store.read(table.name, records[table.name].version) if table.name in records else None
            for table in stage.reads
        ]
        result = stage.function(*tables, **_arguments(step, source, work))
        results = dict(zip(stage.writes, _as_tuple(result), strict=True))
        absent = [table.name for table, rows in results.items() if rows is None]
        record = Record(step.fingerprint, step.values, step.inputs, work.facts, absent, started)
        written = {}
        for table, rows in results.items():
            if rows is not None:
                written[table.name] = store.write(table, _as_declared(rows, table), record)
            elif table.name in step.stored:
                store.write(table, work.empty(table.schema), record)
    except Exception as failure:
        if mistake := user_error_behind(failure):
            raise mistake from None
        raise
    finally:
        work.drop_scratch()
    progress.finished(stage.name, written[stage.name].rows, time.time() - started)
    return written


def _arguments(step: Step, source: Input | None, work: Workspace) -> dict[str, Any]:
    def argument(kind: type) -> Any:
        if issubclass(kind, Options):
            return step.settings[kind]
        return source if issubclass(kind, Input) else work

    return {name: argument(kind) for name, kind in step.stage.parameters.items()}


def _as_tuple(result: Any) -> tuple[DataFrame | None, ...]:
    return result if isinstance(result, tuple) else (result,)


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
    return rows.select(*table.schema.names)
