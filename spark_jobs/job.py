"""One run, from what the user asked for to up-to-date tables. The CLI and the API both call it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from spark_jobs.errors import UserError
from spark_jobs.pipeline.assembly import nearest, needed_stages
from spark_jobs.pipeline.batches import Batches, BatchOptions
from spark_jobs.pipeline.options import MemoryOptions, Options
from spark_jobs.pipeline.plan import Step, plan
from spark_jobs.pipeline.records import Record
from spark_jobs.pipeline.runner import execute
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.store import Store
from spark_jobs.pipeline.wiring import assembled
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.source import Source, open_source
from spark_jobs.stages import DEFAULT_RESULTS, RESULTS, implied_tables, standard_stages
from spark_jobs.text.documents import DOCUMENTS
from spark_jobs.text.languages import check_supported, is_language_code, language_code
from spark_jobs.text.options import AnalysisOptions
from spark_jobs.user_pipeline import Pipeline, load_pipeline, with_tokenizer

# A TOML file may hold these for the command line. A call from Python gives its own.
_OF_THE_CALL = ("input", "input_table", "output", "output_schema", "verbose", "build")
_RESERVED = (*_OF_THE_CALL, "source", "config", "pipeline", "stage", "mermaid", "help")


@dataclass(frozen=True)
class Outcome:
    place: str
    records: dict[str, Record]
    built: list[str]
    """The tables that this run wrote; the others were current."""


@dataclass(frozen=True)
class Job:
    wanted: list[str]
    settings: Settings
    source: Source | None
    store: Store
    pipeline: Pipeline = field(default_factory=Pipeline)

    @classmethod
    def checked(
        cls, given_input: Any, store: Store, build: Sequence[str], options: Mapping[str, Any]
    ) -> Self:
        """Find every mistake in the call, before a Spark job starts."""
        given = {name: value for name, value in options.items() if value is not None}
        pipeline = load_pipeline(given.pop("pipeline", None))
        defaults = {
            name: value for name, value in pipeline.defaults.items() if name not in _OF_THE_CALL
        }
        settings = Settings(defaults | with_tokenizer(given))
        standard = standard_stages(settings, is_batched=bool(settings[BatchOptions].batch))
        stages = assembled(pipeline.wirings, standard)
        _check_options(settings, stages, pipeline)
        _check_language(settings)
        wanted = _wanted_tables(build or pipeline.defaults.get("build", ()), settings, stages)
        source = None
        if given_input is not None:
            source = open_source(given_input, settings[SourceOptions], store.place, store.session)
        return cls(wanted, settings, source, store, pipeline)

    def plan(self) -> list[Step]:
        return self._plan(self._batches())

    def run(self) -> Outcome:
        with self.store.opened_for_writing():
            batches = self._batches()
            steps = self._plan(batches)
            records = execute(steps, self.source, batches, self.store)
        built = [table.name for step in steps if not step.is_current for table in step.stage.writes]
        return Outcome(self.store.place, records, built)

    def _batches(self) -> Batches:
        stored = self.store.record(DOCUMENTS.name)
        return Batches.after_run(self.settings[BatchOptions], stored, has_input=bool(self.source))

    def _plan(self, batches: Batches) -> list[Step]:
        standard = standard_stages(self.settings, is_batched=batches.is_batched)
        needed = needed_stages(assembled(self.pipeline.wirings, standard), self.wanted)
        return plan(needed, self.settings, self.source, batches, self.store)


def option_groups() -> list[type[Options]]:
    """Every group of options that a run takes."""
    used = [group for stage in standard_stages(Settings({})) for group in stage.option_groups]
    return list(dict.fromkeys([*used, BatchOptions, MemoryOptions]))


def users_option_groups(pipeline: Pipeline) -> list[type[Options]]:
    """Those that the user's own stages add."""
    groups: dict[type[Options], None] = {}
    for stage in pipeline.own_stages():
        for group in stage.option_groups:
            groups[group] = None
            for name in sorted(group.model_fields.keys() & _RESERVED):
                raise UserError(f"{stage.label} has an option {name}, a name that is taken.")
    return list(groups)


def _check_options(settings: Settings, stages: Sequence[Stage], pipeline: Pipeline) -> None:
    # The user's groups are checked stage by stage, since each stage may fix values of its own.
    own = [name for group in users_option_groups(pipeline) for name in group.model_fields]
    ours = [name for group in option_groups() for name in group.model_fields]
    settings.overridden(dict.fromkeys(set(own) - set(ours))).check(option_groups())
    for stage in filter(lambda stage: stage.origin, stages):
        for group in stage.option_groups:
            try:
                settings.overridden(stage.fixed)[group]
            except UserError as error:
                raise UserError(f"{stage.label}: {error}") from None


def _wanted_tables(build: Sequence[str], settings: Settings, stages: Sequence[Stage]) -> list[str]:
    listed = [build] if isinstance(build, str) else build
    names = [name.strip() for names in listed for name in names.split(",") if name.strip()]
    any_table = [table.name for stage in stages for table in stage.writes]
    known = {name: [name] for name in any_table} | RESULTS
    own = [stage.name for stage in stages if stage.origin]
    for name in names:
        if name not in known:
            choices = ", ".join(dict.fromkeys([*own, *RESULTS]))
            raise UserError(
                f"--build {name}: no such result. Choose from {choices}.{nearest(name, known)}"
            )
    named = [table for name in names or DEFAULT_RESULTS for table in known[name]]
    tables = [DOCUMENTS.name, *(own if own and not names else named)]
    return [*tables, *implied_tables(settings, tables)]


def _check_language(settings: Settings) -> None:
    language = settings[SourceOptions].language
    # The languages in a column are checked as the stages meet them.
    if language is None or is_language_code(language):
        check_supported(language_code(language), settings[AnalysisOptions])
