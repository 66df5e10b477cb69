"""One run, from what the user asked for to up-to-date tables. The CLI and the API both call it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from spark_jobs import inheritance
from spark_jobs.cleaning.filtering import check_condition
from spark_jobs.cleaning.items import with_pinned_test_sets
from spark_jobs.corpus.tables import DOCUMENTS
from spark_jobs.counting.association.options import GroupOptions
from spark_jobs.errors import UserError
from spark_jobs.inheritance import Values
from spark_jobs.model.checks import pinned_model
from spark_jobs.options import MemoryOptions, Options
from spark_jobs.pipeline.assembly import needed_stages
from spark_jobs.pipeline.batches import Batches, BatchOptions
from spark_jobs.pipeline.outdated import check_other_batches, differences
from spark_jobs.pipeline.plan import Step, plan
from spark_jobs.pipeline.plugins.tokenizer import load_stored_tokenizer
from spark_jobs.pipeline.plugins.user_pipeline import Pipeline, load_pipeline, with_tokenizer
from spark_jobs.pipeline.plugins.wiring import assembled
from spark_jobs.pipeline.runner import execute
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.pipeline.storage.options import LockOptions
from spark_jobs.pipeline.storage.removal import empty_unrenewed
from spark_jobs.pipeline.storage.store import Store
from spark_jobs.search.stored import pinned_index
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.recutting import recut, recut_manifests
from spark_jobs.sources.relabelling import relabel, relabelled
from spark_jobs.sources.source import Source, open_source
from spark_jobs.sources.stored_reading import check_without_input
from spark_jobs.stages import DEFAULT_RESULTS, RESULTS, implied_tables, standard_stages, upkeep
from spark_jobs.terminal import nearest
from spark_jobs.text.languages import check_supported, is_language_code, language_code
from spark_jobs.text.options import AnalysisOptions

# A TOML file may hold these for the command line. A call from Python gives its own.
_OF_THE_CALL = ("input", "input_table", "output", "output_schema", "verbose", "build", "engine")
_RESERVED = (*_OF_THE_CALL, "source", "config", "pipeline", "stage", "mermaid", "help")


@dataclass(frozen=True)
class Outcome:
    place: str
    manifests: dict[str, Manifest]
    built: list[str]
    """The tables that this run wrote; the others were current."""

    emptied: list[str]
    """The tables that held rows of a removed batch, and that this run did not renew."""

    asked_for: list[str]
    """The tables that `--build` and the options name. The others are steps on the way."""


@dataclass(frozen=True)
class _Run:
    """A job, laid against what its output holds."""

    steps: list[Step]
    batches: Batches
    stored_options: Values
    options: Values
    """What the output remembers afterwards."""

    relabelled: dict[str, Manifest]
    recut: dict[str, Manifest]
    asked_for: list[str]


@dataclass(frozen=True)
class Job:
    wanted: list[str]
    given: Values
    """The options of the call. None resets one to its default."""

    source: Source | None
    store: Store
    pipeline: Pipeline

    @classmethod
    def checked(
        cls, given_input: Any, store: Store, build: Sequence[str], options: Mapping[str, Any]
    ) -> Self:
        """Find the mistakes in the call that do not depend on the output, before Spark starts."""
        given = {name: value for name, value in options.items() if value is not None}
        pipeline = load_pipeline(given.pop("pipeline", None))
        defaults = {
            name: value for name, value in pipeline.defaults.items() if name not in _OF_THE_CALL
        }
        own_groups = users_option_groups(pipeline)
        given = defaults | with_tokenizer(given)
        given = inheritance.with_resets(given, [*own_groups, *option_groups()])
        given = with_pinned_test_sets(given, store)
        load_stored_tokenizer(given)
        settings = Settings(given)
        # The user's groups are checked stage by stage, since each may fix values of its own.
        own = _fields(own_groups) - _fields(option_groups())
        settings.overridden(dict.fromkeys(own)).check(option_groups())
        job = cls([], given, None, store, pipeline)
        stages = job._stages(settings, is_batched=bool(settings[BatchOptions].batch))
        job = replace(job, wanted=_wanted(build or pipeline.defaults.get("build", ()), stages))
        if given_input is None:
            return job
        if not settings[BatchOptions].batch:
            job._check_options(settings, stages)
        source = open_source(given_input, settings[SourceOptions], store.place, store.session)
        return replace(job, source=source)

    def plan(self) -> list[Step]:
        return self._prepared().steps

    def run(self) -> Outcome:
        with self.store.opened_for_writing(alone=Settings(self.given)[LockOptions].alone):
            run = self._prepared()
            check_condition(run.steps, self.source, run.batches, self.store)
            rewritten = list(run.relabelled | run.recut)
            if run.relabelled:
                relabel(self.store, run.relabelled)
                run = self._prepared()
            if run.recut:
                recut(self.store, run.recut, run.steps[0].settings[MemoryOptions].task_memory)
                run = self._prepared()
            try:
                manifests = execute(run.steps, self.source, run.batches, self.store)
            except UserError:
                self._remember(self._options_of_built_tables(run), run)
                raise
            self._remember(run.options, run)
            # That may have made a new version, and delta-spark refuses to read a week-old one.
            manifests[DOCUMENTS.name] = (
                self.store.manifest(DOCUMENTS.name) or manifests[DOCUMENTS.name]
            )
            emptied = empty_unrenewed(self.store, manifests[DOCUMENTS.name])
        stale = [step.stage for step in run.steps if not step.is_current]
        built = [*rewritten, *(table.name for stage in stale for table in stage.writes)]
        return Outcome(self.store.place, manifests, built, emptied, run.asked_for)

    def _stages(self, settings: Settings, *, is_batched: bool) -> list[Stage]:
        return assembled(self.pipeline.wirings, standard_stages(settings, is_batched=is_batched))

    def _prepared(self) -> _Run:
        store, given = self.store, self.given
        documents = store.manifest(DOCUMENTS.name)
        asked = Settings(given)[BatchOptions]
        batches = Batches.after_run(asked, documents, has_input=bool(self.source))
        starts_afresh = bool(self.source and not asked.batch)
        stages = self._stages(Settings(given), is_batched=batches.is_batched)
        stored = inheritance.stored_options(documents, store.manifests, stages)
        inherited = {} if starts_afresh else inheritance.left_out(stored, given)

        load_stored_tokenizer(inherited)
        settings = Settings(inherited | given)
        if inherited:
            stages = self._stages(settings, is_batched=batches.is_batched)
        wanted = self._check_options(settings, stages)
        new_labels = self._new_labels(settings)
        cuts = recut_manifests(lambda name: new_labels.get(name) or store.manifest(name), batches)

        def planned(tables: list[str]) -> list[Step]:
            def manifest_of(name: str) -> Manifest | None:
                return cuts.get(name) or new_labels.get(name) or store.manifest(name)

            return plan(needed_stages(stages, tables), settings, self.source, batches, manifest_of)

        removals = planned([DOCUMENTS.name])[0].goal.removals
        kept_up = upkeep(stages, settings, store, removals, has_input=bool(self.source))
        steps = planned([*wanted, *kept_up])

        if starts_afresh and stored:
            inherited = inheritance.of_untouched_tables(stored, steps, store.manifests())
        options = inherited | inheritance.as_stored(settings, stages)
        options |= pinned_index(steps, given, stored, store.session)
        options |= pinned_model(steps, given, stored, store)
        if documents and self.source and batches.changes_some:
            changed = {name for name in stored | options if stored.get(name) != options.get(name)}
            in_run = {name: manifest for step in steps for name, manifest in step.stored.items()}
            check_other_batches(stages, settings, store.manifests() if changed else in_run, changed)
        outdated = documents.outdated if documents else {}
        steps[0] = replace(
            steps[0], goal=replace(steps[0].goal, options=options, outdated=outdated)
        )
        return _Run(steps, batches, stored, options, new_labels, cuts, wanted)

    def _check_options(self, settings: Settings, stages: Sequence[Stage]) -> list[str]:
        """Refuse options that do not go together. Returns the tables that they ask for."""
        for stage in filter(lambda stage: stage.origin, stages):
            try:
                stage.option_values(settings)
            except UserError as error:
                raise UserError(f"{stage.label}: {error}") from None
        language = settings[SourceOptions].language
        is_one_for_all = language is None and not settings[SourceOptions].language_from_folder
        # The languages of a column or of folders are checked as the stages meet them.
        if is_one_for_all or is_language_code(language):
            check_supported(language_code(language), settings[AnalysisOptions])
        return [*self.wanted, *implied_tables(settings, self.wanted)]

    def _new_labels(self, settings: Settings) -> dict[str, Manifest]:
        if not self.source:
            check_without_input(self.store.manifest(DOCUMENTS.name), self.given)
        if self.source or "language" not in self.given:
            return {}
        manifests = relabelled(self.store.manifest, self.given["language"])
        if manifests and (settings[GroupOptions].group_by or "").strip().lower() == "language":
            raise UserError(
                "--group-by language was read with the input, and would keep the old languages. "
                "Add --group-by documents.language."
            )
        return manifests

    def _remember(self, options: Values, run: _Run) -> None:
        """Store the options, and which tables disagree. New documents already carry the former."""
        documents = self.store.manifest(DOCUMENTS.name)
        if not documents or (
            options == run.stored_options and documents.options in (None, options)
        ):
            return
        outdated: dict[str, str] = {}
        if run.steps[0].stored:
            settings, manifests = Settings(options), self.store.manifests()
            stages = self._stages(settings, is_batched=run.batches.is_batched)
            found = differences(stages, settings, manifests)
            outdated = {each.table: manifests[each.table].fingerprint for each in found}
        if (options, outdated) != (documents.options, documents.outdated):
            self.store.amend(DOCUMENTS.name, replace(documents, options=options, outdated=outdated))

    def _options_of_built_tables(self, run: _Run) -> Values:
        """What a refused run leaves. A value that a stage has refused must not be inherited."""

        def is_built(step: Step) -> bool:
            manifest = self.store.manifest(step.stage.name)
            return bool(manifest and manifest.fingerprint == step.goal.fingerprint)

        used = inheritance.used_by(
            step for step in run.steps if not step.is_current and is_built(step)
        )
        kept = {name: value for name, value in run.stored_options.items() if name not in used}
        return kept | {name: value for name, value in run.options.items() if name in used}


def option_groups() -> list[type[Options]]:
    """Every group of options that a run takes."""
    used = [group for stage in standard_stages(Settings({})) for group in stage.option_groups]
    return list(dict.fromkeys([*used, BatchOptions, MemoryOptions, LockOptions]))


def users_option_groups(pipeline: Pipeline) -> list[type[Options]]:
    """Those that the user's own stages add."""
    groups: dict[type[Options], None] = {}
    for stage in pipeline.own_stages():
        for group in stage.option_groups:
            groups[group] = None
            for name in sorted(group.model_fields.keys() & _RESERVED):
                raise UserError(f"{stage.label} has an option {name}, a name that is taken.")
    return list(groups)


def _fields(groups: Sequence[type[Options]]) -> set[str]:
    return {name for group in groups for name in group.model_fields}


def _wanted(build: Sequence[str], stages: Sequence[Stage]) -> list[str]:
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
    return [DOCUMENTS.name, *(own if own and not names else named)]
