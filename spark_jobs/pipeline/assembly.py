"""Assembly: checking that stages fit together, and putting the needed ones in order."""

import graphlib
from collections.abc import Iterable, Sequence
from itertools import pairwise

from spark_jobs.errors import UserError
from spark_jobs.pipeline.mapping import spark_schema
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.tables import LEVEL_KEYS, Table
from spark_jobs.terminal import nearest


def needed_stages(stages: Sequence[Stage], wanted: Iterable[str]) -> list[Stage]:
    """The stages that lead to the wanted tables, each after those that it reads from."""
    writers = {table.name: stage for stage in stages for table in stage.writes}
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    pending, seen = [writers[name] for name in wanted], set()
    while pending:
        if (stage := pending.pop(0)).name not in seen:
            seen.add(stage.name)
            upstream = [_writer_of(table, stage, writers) for table in stage.reads]
            order.add(stage.name, *(each.name for each in upstream))
            pending += upstream
    try:
        return [writers[name] for name in order.static_order()]
    except graphlib.CycleError as cycle:
        raise _cycle([writers[name] for name in cycle.args[1]]) from None


def check_assembly(stages: Sequence[Stage]) -> None:
    """Refuse a pipeline in which a stage of the user's does not fit, needed in this run or not."""
    written: dict[str, tuple[Stage, Table]] = {}
    for stage in stages:
        for table in stage.writes:
            if table.name in written and stage.origin:
                raise _two_writers(table, written[table.name][0], stage)
            written[table.name] = stage, table
    writers = {name: stage for name, (stage, _) in written.items()}
    for reader in stages:
        for needed, source in zip(reader.declared_reads, reader.reads, strict=True):
            if reader.origin or source.name in written:
                writer = _writer_of(source, reader, writers)
                if reader.origin or writer.origin:
                    _check_connection(writer, written[source.name][1], reader, needed)
    needed_stages(stages, [stage.name for stage in stages if stage.origin])


def column_types(table: Table) -> dict[str, str]:
    """As Spark spells them."""
    fields = [] if table.schema is None else spark_schema(table.schema).fields
    return {field.name: field.dataType.simpleString() for field in fields}


def check_columns(reader: Stage, needed: Table, found: dict[str, str], source: str) -> None:
    for column, kind in column_types(needed).items():
        if column not in found:
            raise UserError(
                f"Missing column: {reader.label} reads {column}, but {source} has only "
                f"{', '.join(found)}."
            )
        if found[column] != kind:
            raise UserError(
                f"Wrong column type: {reader.label} reads {column} as {kind}, but {source} has it "
                f"as {found[column]}. Declare the same type at both ends."
            )


def _writer_of(table: Table, reader: Stage, writers: dict[str, Stage]) -> Stage:
    if table.name not in writers:
        raise UserError(
            f"Missing input: {reader.label} reads the table {table.name}, which no stage writes."
            + (nearest(table.name, writers) or " Add a stage that does.")
        )
    return writers[table.name]


def _check_connection(writer: Stage, given: Table, reader: Stage, needed: Table) -> None:
    source = f"the table {given.name} from {writer.label}"
    if needed.level and (found := _other_level(given, needed)):
        raise UserError(
            f"Wrong level: {reader.label} reads a row for each {needed.level}, but {source} has "
            f"{found}. Connect it to a table of that level."
        )
    if given.schema is not None:
        check_columns(reader, needed, column_types(given), source)


def _other_level(given: Table, needed: Table) -> str | None:
    if given.level:
        return None if given.level == needed.level else f"one for each {given.level}"
    key = LEVEL_KEYS[needed.level or "corpus"]
    return f"no {key}" if key and given.schema and key not in given.schema.names else None


def _two_writers(table: Table, first: Stage, second: Stage) -> UserError:
    or_replace = "" if first.origin else ", or wire yours in with `replace` set to true"
    return UserError(
        f"Two writers: both {first.label} and {second.label} write the table {table.name}. "
        f"Rename one's table{or_replace}."
    )


def _cycle(ring: list[Stage]) -> UserError:
    links = []
    for writer, reader in pairwise(ring):
        written = {table.name for table in writer.writes}
        table = next(table.name for table in reader.reads if table.name in written)
        links.append(f"{reader.label} reads {table} from {writer.label}")
    return UserError(f"Cycle: {'; '.join(links)}. One of them has to read another table.")
