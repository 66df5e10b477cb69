"""Planning: which stages a run needs, in what order, and how much of each is current."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spark_jobs.errors import UserError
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
    read_from_input = {each.name for stage in stages if stage.reads_input for each in stage.writes}
    steps: list[Step] = []
    for stage in stages:
        records = {table.name: store.record(table.name) for table in stage.writes}
        stored = {name: record for name, record in records.items() if record}
        own_settings = settings.overridden(stage.fixed)
        inputs = {table.name: goals[table.name] for table in stage.reads}
        step = Step(stage, own_settings, stored, _recipe(stage, own_settings, inputs, batches))
        if stage.reads_input:
            goal = _goal_from_input(step, inputs, source, batches, steps[0].goal if steps else None)
        else:
            goal = _goal_from_tables(step, inputs, batches)
        step = replace(step, goal=goal)
        _check_batches(step, inputs, read_from_input, batches)
        goals |= {table.name: goal for table in stage.writes}
        steps.append(step)
    return steps


def _recipe(
    stage: Stage, settings: Settings, inputs: dict[str, Record], batches: Batches
) -> Record:
    """A record whose fingerprint covers only the stage and its options so far."""
    values: dict[str, Any] = {}
    for group in stage.option_groups:
        values |= settings[group].model_dump(mode="json")
    return Record(
        fingerprint=fingerprint_of(FORMAT_VERSION, stage.name, stage.version, values),
        settings=values,
        inputs={name: record.fingerprint for name, record in inputs.items()},
        facts={},
        absent=[],
        started=0.0,
        stage=stage.name,
        is_batched=batches.is_batched,
    )


def _goal_from_tables(step: Step, inputs: dict[str, Record], batches: Batches) -> Record:
    recipe, scope, stored = step.goal, step.stage.scope, step.stored.get(step.stage.name)
    if scope in ("batch", "history"):
        parts, earlier = {}, None
        for batch in batches.in_order:
            parts[batch] = fingerprint_of(recipe.fingerprint, _of_batch(inputs, batch), earlier)
            earlier = (batch, parts[batch]) if scope == "history" else None
        return _made_of(recipe, parts)
    goal = replace(recipe, fingerprint=fingerprint_of(recipe.fingerprint, recipe.inputs))
    if scope == "growing" and stored and stored.settings == goal.settings:
        return replace(goal, lineage=_identity(stored))
    return goal


def _goal_from_input(
    step: Step,
    inputs: dict[str, Record],
    source: Input | None,
    batches: Batches,
    documents: Record | None,
) -> Record:
    """Only the incoming batch can be read, so the others stand as they were stored."""
    recipe, stored = step.goal, step.stored.get(step.stage.name)
    options = {name: recipe.settings[name] for name in _same_in_every_batch(step.stage)}

    def seal(batch: str) -> str:
        """What else is read from the input holds only beside the documents of the same read."""
        if documents is None:
            return ""
        return fingerprint_of(documents.batches[batch], options, _of_batch(inputs, batch))[:16]

    held = stored.batches if stored else {}
    parts = {}
    for batch in batches.in_order:
        if source and batch == batches.incoming:
            parts[batch] = seal(batch) + fingerprint_of(recipe.fingerprint, source.fingerprint)
        elif batch in held and held[batch].startswith(seal(batch)):
            parts[batch] = held[batch]
    if batches.in_order and not parts:
        raise _lacking_input(step.stage.name, batches.in_order, batches)
    settings = stored.settings if stored and not source else recipe.settings
    return _made_of(replace(recipe, settings=settings), parts)


def _made_of(recipe: Record, parts: dict[str, str]) -> Record:
    return replace(recipe, fingerprint=fingerprint_of(list(parts.items())), batches=parts)


def _same_in_every_batch(stage: Stage) -> list[str]:
    groups = [group for group in stage.option_groups if not group.may_differ_between_batches]
    return [option for group in groups for option in group.model_fields]


def _lacking_input(table: str, missing: list[str], batches: Batches) -> UserError:
    if not batches.is_batched:
        return UserError(f"The table {table} is read from the input. Run again with --input.")
    return UserError(
        f"The table {table} is read from the input, and lacks the batches {listed(missing)}. "
        f"Run each again with its --input, its --batch, these options and --build {table}."
    )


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
            raise _lacking_input(name, missing, batches)
    lost = [batch for batch in step.stale_batches if batch != batches.incoming]
    if lost and step.stage.reads_input:
        raise UserError(
            f"A run stopped while it was replacing the batch {listed(lost)}. "
            "Run it again with its input, or take it out with --remove-batch."
        )
    stored = step.stored.get(step.stage.name)
    if not stored or not batches.changes_some or step.stage.reads_input:
        return
    for option in _same_in_every_batch(step.stage):
        before, now = stored.settings.get(option), step.goal.settings[option]
        if option in stored.settings and before != now:
            raise UserError(
                f"The stored batches were built with {flag(option)} {_shown(before)}, but this "
                f"run has {_shown(now)}. Give the same value. To change it for all batches, "
                "first run with the new value and without --input and --batch."
            )


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(str, value)) if len(value) == 2 else f"({len(value)} values)"
    return "unset" if value is None else str(value)
