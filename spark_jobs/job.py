"""One run, from what the user asked for to up-to-date tables. The CLI and the API both call it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from spark_jobs.errors import UserError
from spark_jobs.pipeline.options import MemoryOptions, Options
from spark_jobs.pipeline.plan import Step, needed_stages, plan
from spark_jobs.pipeline.progress import Progress
from spark_jobs.pipeline.records import Record
from spark_jobs.pipeline.runner import execute
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.store import Store
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.source import Source, open_source
from spark_jobs.stages import DEFAULT_RESULTS, RESULTS, standard_stages
from spark_jobs.text.languages import check_supported, is_language_code, language_code
from spark_jobs.text.options import AnalysisOptions


@dataclass(frozen=True)
class Outcome:
    place: str
    records: dict[str, Record]
    built: list[str]
    """The tables that this run wrote; the others were current."""


@dataclass(frozen=True)
class Job:
    stages: list[Stage]
    settings: Settings
    source: Source | None
    store: Store

    @classmethod
    def checked(
        cls, given_input: Any, store: Store, build: Sequence[str], options: Mapping[str, Any]
    ) -> Self:
        """Find every mistake that can be found before a Spark job starts."""
        settings = Settings(options)
        settings.check(option_groups())
        _check_language(settings)
        stages = needed_stages(standard_stages(settings), _wanted_tables(build))
        source = None
        if given_input is not None:
            source = open_source(given_input, settings[SourceOptions], store.place, store.session)
        return cls(stages, settings, source, store)

    def plan(self) -> list[Step]:
        return plan(self.stages, self.settings, self.source, self.store)

    def run(self) -> Outcome:
        with self.store.opened_for_writing():
            steps = self.plan()
            records = execute(steps, self.source, self.store, Progress())
        built = [table.name for step in steps if not step.is_current for table in step.stage.writes]
        return Outcome(self.store.place, records, built)


def option_groups() -> list[type[Options]]:
    """Every group of options that a run takes."""
    used = [group for stage in standard_stages(Settings({})) for group in stage.option_groups]
    return list(dict.fromkeys([*used, AnalysisOptions, MemoryOptions]))


def _wanted_tables(build: Sequence[str]) -> list[str]:
    listed = [build] if isinstance(build, str) else build
    names = [name.strip() for names in listed for name in names.split(",") if name.strip()]
    for name in names:
        if name not in RESULTS:
            raise UserError(f"--build {name}: no such result. Choose from {', '.join(RESULTS)}.")
    return ["documents", *(table for name in names or DEFAULT_RESULTS for table in RESULTS[name])]


def _check_language(settings: Settings) -> None:
    language = settings[SourceOptions].language
    # The languages in a column are checked as the stages meet them.
    if language is None or is_language_code(language):
        check_supported(language_code(language), settings[AnalysisOptions])
