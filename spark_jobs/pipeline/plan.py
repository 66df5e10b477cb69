"""Planning: which stages a run needs, in what order, and how much of each is current."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spark_jobs.errors import UserError
from spark_jobs.pipeline.assembly import needed_stages as needed_stages
from spark_jobs.pipeline.batches import Batches, listed
from spark_jobs.pipeline.records import FORMAT_VERSION, Record
from spark_jobs.pipeline.settings import Settings, flag
from spark_jobs.pipeline.stage import Input, Stage
from spark_jobs.pipeline.store import Store


@dataclass(frozen=True)
class Step:
    """A stage as one run would carry it out."""

    stage: Stage
    settings: Settings
    stored: dict[str, Record]
    """The records of those of its tables that exist."""

    goal: Record
    """What the record will say once the stage is current."""

    @property
    def held(self) -> dict[str, Record | None]:
        """The tables that count. The first is written last, and says which of the others do."""
        first = self.stored.get(self.stage.name)
        absent = first.absent if first else []
        names = [table.name for table in self.stage.writes]
        return {name: self.stored.get(name) for name in names if name not in absent}

    @property
    def is_current(self) -> bool:
        records = self.held.values()
        return all(record and record.fingerprint == self.goal.fingerprint for record in records)

    @property
    def valid_batches(self) -> list[str]:
        """The batches whose stored rows can stay."""
        return [
            batch
            for batch, fingerprint in self.goal.batches.items()
            if all(each and each.batches.get(batch) == fingerprint for each in self.held.values())
        ]

    @property
    def stale_batches(self) -> list[str]:
        valid = set(self.valid_batches)
        return [batch for batch in self.goal.batches if batch not in valid]


def fingerprint_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def plan(
    stages: Sequence[Stage],
    settings: Settings,
    source: Input | None,
    batches: Batches,
    store: Store,
) -> list[Step]:
    """Fingerprint stages that are in order. Without a source, what was read before stands."""
    goals: dict[str, Record] = {}
    read_from_input = {
        table.name for stage in stages if stage.reads_input for table in stage.writes
    }
    steps = []
    for stage in stages:
        records = {table.name: store.record(table.name) for table in stage.writes}
        stored = {name: record for name, record in records.items() if record}
        own_settings = settings.overridden(stage.fixed)
        inputs = {table.name: goals[table.name] for table in stage.reads}
        goal = _goal(stage, own_settings, inputs, stored.get(stage.name), source, batches)
        step = Step(stage, own_settings, stored, goal)
        _check_batches(step, inputs, read_from_input, batches)
        goals |= {table.name: goal for table in stage.writes}
        steps.append(step)
    return steps


def _goal(
    stage: Stage,
    settings: Settings,
    inputs: dict[str, Record],
    stored: Record | None,
    source: Input | None,
    batches: Batches,
) -> Record:
    values: dict[str, Any] = {}
    for group in stage.option_groups:
        values |= settings[group].model_dump(mode="json")
    fingerprints = {name: record.fingerprint for name, record in inputs.items()}
    recipe = FORMAT_VERSION, stage.name, stage.version, values
    goal = Record("", values, fingerprints, {}, [], 0.0, stage.name, is_batched=batches.is_batched)

    if stage.reads_input:
        parts = dict(stored.batches) if stored else {}
        if source and batches.incoming:
            of_inputs = _of_batch(inputs, batches.incoming)
            parts[batches.incoming] = fingerprint_of(recipe, of_inputs, source.fingerprint)
        elif stored:
            goal = replace(goal, settings=stored.settings)
        parts = {batch: parts[batch] for batch in batches.in_order if batch in parts}
    elif stage.scope in ("batch", "history"):
        parts, earlier = {}, None
        for batch in batches.in_order:
            parts[batch] = fingerprint_of(recipe, _of_batch(inputs, batch), earlier)
            earlier = (batch, parts[batch]) if stage.scope == "history" else None
    else:
        goal = replace(goal, fingerprint=fingerprint_of(recipe, fingerprints))
        if stage.scope == "growing" and stored and stored.settings == values:
            return replace(goal, lineage=_identity(stored))
        return goal
    return replace(goal, fingerprint=fingerprint_of(list(parts.items())), batches=parts)


def _of_batch(inputs: dict[str, Record], batch: str) -> list[str]:
    return [record.batches.get(batch) or _identity(record) for record in inputs.values()]


def _identity(record: Record) -> str:
    return record.lineage or record.fingerprint


def _check_batches(
    step: Step, inputs: dict[str, Record], read_from_input: set[str], batches: Batches
) -> None:
    for name, record in inputs.items():
        missing = [batch for batch in batches.in_order if batch not in record.batches]
        if missing and name in read_from_input:
            raise UserError(
                f"{step.stage.name} needs the input of the batches {listed(missing)}. Run each "
                f"again with its --input, its --batch if it had one, and --build {name}."
            )
    if step.stage.reads_input:
        if lost := [batch for batch in step.stale_batches if batch != batches.incoming]:
            raise UserError(
                f"A run stopped while it was replacing the batch {listed(lost)}. "
                "Run it again with its input, or take it out with --remove-batch."
            )
    stored = step.stored.get(step.stage.name)
    if not (stored and batches.changes_some):
        return
    for group in step.stage.option_groups:
        for option in () if group.may_differ_between_batches else group.model_fields:
            before, now = stored.settings.get(option), step.goal.settings.get(option)
            if option in stored.settings and before != now:
                raise UserError(
                    f"The stored batches were built with {flag(option)} {_shown(before)}, but "
                    f"this run has {_shown(now)}. Give the same value. To change it for all "
                    "batches, first run with the new value and without --input and --batch."
                )


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(str, value)) if len(value) == 2 else f"({len(value)} values)"
    return "unset" if value is None else str(value)
