"""Wiring: a user's choice of stages, and of the tables and options that each works with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spark_jobs.errors import UserError
from spark_jobs.pipeline.assembly import check_assembly
from spark_jobs.pipeline.plan import fingerprint_of
from spark_jobs.pipeline.plugins.user_stages import adopted, check_outputs
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.tables import Table
from spark_jobs.terminal import nearest

Renaming = str | Mapping[str, str] | None
"""New names for a stage's tables, by their declared names. A lone name is for its first table."""


@dataclass(frozen=True)
class Wiring:
    stage: Stage | str
    reads: Renaming
    writes: Renaming
    options: Mapping[str, Any]
    replaces: bool
    origin: str | None = None


def use(
    stage: Stage | str,
    *,
    reads: Renaming = None,
    writes: Renaming = None,
    replace: bool = False,
    **options: Any,
) -> Wiring:
    """A stage on other tables, or with options of its own.

    A standard stage goes by the name of its table. With `replace`, the stage takes the place of
    the standard one that writes the same table.
    """
    return Wiring(stage, reads, writes, options, replace)


def assembled(wirings: Sequence[Wiring], standard: Sequence[Stage]) -> list[Stage]:
    """The standard stages that stay, and then the user's, which are those with an `origin`."""
    library = {table.name: stage for stage in standard for table in stage.writes}
    own, replaced = [], set()
    for wiring in wirings:
        own.append(stage := _wired(wiring, library))
        is_standard_in_its_place = isinstance(wiring.stage, str) and (
            library[wiring.stage].name == stage.name
        )
        if wiring.replaces or is_standard_in_its_place:
            replaced |= {library[each.name].name for each in stage.writes if each.name in library}
    stages = [*(stage for stage in standard if stage.name not in replaced), *own]
    check_assembly(stages)
    return stages


def _wired(wiring: Wiring, library: dict[str, Stage]) -> Stage:
    if isinstance(wiring.stage, Stage):
        stage = adopted(_connected(replace(wiring.stage, origin=wiring.origin), wiring))
    elif wiring.stage in library:
        standard = library[wiring.stage]
        stage = _connected(replace(standard, origin=wiring.origin or "your pipeline"), wiring)
        check_outputs(stage)
        if (stage.reads, stage.writes) != (standard.reads, standard.writes):
            sources = [table.name for table in stage.reads]
            stage = replace(stage, version=fingerprint_of(stage.version, standard.name, sources))
    else:
        where = f"{wiring.origin}: there" if wiring.origin else "There"
        raise UserError(
            f"{where} is no standard stage {wiring.stage!r}.{nearest(wiring.stage, library)} "
            "One goes by the name of its table, and your own as file.py:function."
        )
    known = [name for group in stage.option_groups for name in group.model_fields]
    for name in sorted(wiring.options.keys() - known):
        hint = nearest(name, known) or f" It has: {', '.join(known) or 'none'}."
        raise UserError(f"{stage.label} has no option {name}.{hint}")
    return stage


def _connected(stage: Stage, wiring: Wiring) -> Stage:
    return replace(
        stage,
        reads=_renamed(stage.reads, wiring.reads, f"{stage.label} reads"),
        writes=_renamed(stage.writes, wiring.writes, f"{stage.label} writes"),
        fixed={**stage.fixed, **wiring.options},
    )


def _renamed(tables: tuple[Table, ...], names: Renaming, subject: str) -> tuple[Table, ...]:
    declared = [table.name for table in tables]
    if isinstance(names, str):
        names = {declared[0] if declared else names: names}
    names = names or {}
    for name in sorted(names.keys() - declared):
        raise UserError(f"{subject} {', '.join(declared) or 'nothing'}, and no table {name}.")
    return tuple(table.renamed(names.get(table.name, table.name)) for table in tables)
