"""Planning: which stages a run needs, in what order, and which of them are current."""

import graphlib
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from spark_jobs.errors import UserError
from spark_jobs.pipeline.records import FORMAT_VERSION, Record
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Input, Stage
from spark_jobs.pipeline.store import Store


@dataclass(frozen=True)
class Step:
    """A stage as one run would carry it out."""

    stage: Stage
    settings: Settings
    values: dict[str, Any]
    """The options that the stage uses, as JSON."""

    inputs: dict[str, str]
    fingerprint: str
    stored: dict[str, Record]
    """The records of those of its tables that exist."""

    @property
    def is_current(self) -> bool:
        first = self.stored.get(self.stage.name)
        return first is not None and all(
            table.name in self.stored and self.stored[table.name].fingerprint == self.fingerprint
            for table in self.stage.writes
            if table.name not in first.absent
        )


def fingerprint_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def needed_stages(stages: Sequence[Stage], wanted: Iterable[str]) -> list[Stage]:
    """The stages that lead to the wanted tables, each after those that it reads from."""
    writers = {table.name: stage for stage in stages for table in stage.writes}
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    pending, seen = [writers[name] for name in wanted], set()
    while pending:
        if (stage := pending.pop(0)).name not in seen:
            seen.add(stage.name)
            upstream = [writers[table.name] for table in stage.reads]
            order.add(stage.name, *(each.name for each in upstream))
            pending += upstream
    return [writers[name] for name in order.static_order()]


def plan(
    stages: Sequence[Stage], settings: Settings, source: Input | None, store: Store
) -> list[Step]:
    """Fingerprint stages that are in order. Without a source, the stored documents stand."""
    fingerprints: dict[str, str] = {}
    steps = []
    for stage in stages:
        records = {table.name: store.record(table.name) for table in stage.writes}
        stored = {name: record for name, record in records.items() if record}
        own_settings = settings.overridden(stage.fixed)
        values = {
            name: value
            for group in stage.option_groups
            for name, value in own_settings[group].model_dump(mode="json").items()
        }
        inputs = {table.name: fingerprints[table.name] for table in stage.reads}
        if stage.reads_input and source is None:
            if stage.name not in stored:
                raise UserError(f"Building {stage.name} needs --input PATH or --input-table NAME.")
            fingerprint = stored[stage.name].fingerprint
        else:
            outside = source.fingerprint if source and stage.reads_input else None
            identity = FORMAT_VERSION, stage.name, stage.version
            fingerprint = fingerprint_of(identity, values, inputs, outside)
        fingerprints |= {table.name: fingerprint for table in stage.writes}
        steps.append(Step(stage, own_settings, values, inputs, fingerprint, stored))
    return steps
